"""Models of runtimes."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

    from slicewise.optimizer.arrays import Ints
    from slicewise.optimizer.model.base import RuntimeModel
    from slicewise.optimizer.runs.table import RunTable

ModelName = Literal["forest", "survival", "gp"]
_MODELS = {
    "forest": ("forest", "Par10Forest"),
    "survival": ("forest", "SurvivalForest"),
    "gp": ("gaussian_process", "GaussianProcess"),
}


def fit_model(
    name: ModelName, table: "RunTable", cutoff: float, rng: "np.random.Generator", unseen: "Ints | None" = None
) -> "RuntimeModel":
    module, attribute = _MODELS[name]
    return getattr(import_module(f"{__package__}.{module}"), attribute)(table, cutoff, rng, unseen)
