"""Growing the selector's forest, whose leaves hold problems on which the same strategies do well."""

from typing import Any

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.trees import Trees, comparable
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.selection.auto.selector import Selector
from slicewise.optimizer.selection.auto.settings import AutoSettings

_MISSING_RANK = -0.3  # known values have ranks from 0 to 1


def targets_of(outlook: Outlook, budget: float, centring: float) -> Floats:
    """Returns a row for each problem: each strategy's chance of failure, and then its log PAR10.

    `centring` times the mean over the strategies is subtracted, so that trees split by which strategy wins, and not
    by how hard the problem is.
    """
    chance = outlook.solves_within(budget)
    log_par10 = chance * np.log10(np.clip(outlook.time / budget, 1e-3, 1)) + (1 - chance)
    return np.vstack([part - centring * part.mean(axis=0) for part in (1 - chance, log_par10 / 3)]).T


def _ranks(column: Floats) -> tuple[Floats, Floats]:
    """Returns a feature's distinct values, with the missing value first, and their ranks."""
    values, counts = np.unique(comparable(column), return_counts=True)
    missing = values == comparable(np.array(np.nan))
    known = counts * ~missing
    return values, np.where(missing, _MISSING_RANK, (known.cumsum() - known / 2) / max(known.sum(), 1))


def _in_raw_values(trees: Trees, scales: list[tuple[Floats, Floats]]) -> Trees:
    """Converts thresholds from ranks back to feature values, so that a new problem needs no ranking."""
    raw = np.zeros_like(trees.threshold)
    for feature, (values, ranks) in enumerate(scales):
        nodes = np.flatnonzero(trees.feature == feature)
        rank = trees.threshold[nodes]
        above = np.searchsorted(ranks.astype(np.float32), rank, side="right").clip(max=len(values) - 1)
        between = np.interp(rank, ranks, values).astype(np.float32)
        raw[nodes] = np.minimum(between, np.nextafter(values[above], np.float32(-np.inf)))
    return trees._replace(threshold=raw)


def grow_selector(
    outlook: Outlook, features: Floats, budget: float, settings: AutoSettings, rng: np.random.Generator
) -> Selector:
    """Fits extremely randomised trees to the ranks of the features, since outliers would attract their thresholds."""
    features = features if features.shape[1] else np.zeros((len(features), 1))
    scales = [_ranks(column) for column in features.T]
    columns = zip(scales, comparable(features).T, strict=True)
    ranked = np.array([ranks[np.searchsorted(values, column)] for (values, ranks), column in columns], np.float32).T
    targets = targets_of(outlook, budget, settings.centring)

    splits = np.random.RandomState(rng.integers(2**31))
    fitted: list[tuple[Any, Ints]] = []
    for _ in range(settings.trees):
        tree = ExtraTreeRegressor(
            min_samples_leaf=settings.leaf_size, max_features=settings.features_per_split, random_state=splits
        )
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(ranked, targets @ rng.normal(size=(targets.shape[1], settings.directions)), check_input=False)
        fitted.append((tree.tree_, np.arange(ranked.shape[1])))

    flat = Trees.flatten(fitted)
    leaves = np.concatenate([root + tree.apply(ranked) for root, (tree, _) in zip(flat.roots, fitted, strict=True)])
    members = (np.argsort(leaves, kind="stable") % len(ranked)).astype(np.int32)
    ends = np.bincount(leaves, minlength=len(flat.feature)).cumsum().astype(np.int32)
    return Selector(
        _in_raw_values(flat, scales), members, ends, outlook.time.T.copy(), outlook.chance.T.copy(), settings
    )
