"""Fits the runtime model that the settings name."""

import numpy as np

from slicewise.optimizer.arrays import Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.settings import ModelSettings


def fit_model(
    settings: ModelSettings, table: RunTable, cutoff: float, rng: np.random.Generator, unseen: Ints | None = None
) -> RuntimeModel:
    """Returns a model fitted to `table`. See `RuntimeModel` for the arguments."""
    # scikit-learn takes long to load, and many commands that import this module never fit a model.
    from slicewise.optimizer.model import forest, gaussian_process  # noqa: PLC0415

    models: dict[str, type[RuntimeModel]] = {
        "forest": forest.Par10Forest,
        "survival": forest.SurvivalForest,
        "gp": gaussian_process.GaussianProcess,
    }
    return models[settings.name](settings, table, cutoff, rng, unseen)
