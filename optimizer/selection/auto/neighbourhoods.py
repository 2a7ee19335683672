"""Growing the forest whose leaves hold problems on which the same strategies do well."""

from typing import Any

import numpy as np
import sklearn
from sklearn.tree import ExtraTreeRegressor

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.trees import Trees, comparable
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.selection.auto.selector import Selector

TREES = 120
_LEAF, _COLUMNS_PER_SPLIT = 2, 0.6
_DIRECTIONS = 6  # each tree splits on its own random projection of the targets
_CENTRING = 0.85  # how much of a problem's overall hardness is taken out of them
_MISSING_RANK = -0.3


def targets_of(outlook: Outlook, budget: float) -> Floats:
    """By problem: whether each strategy fails, and its log PAR10, mostly relative to the other strategies."""
    chance = outlook.solves_within(budget)
    log_par10 = chance * np.log10(np.clip(outlook.time / budget, 1e-3, 1)) + (1 - chance)
    return np.vstack([part - _CENTRING * part.mean(axis=0) for part in (1 - chance, log_par10 / 3)]).T


def _ranks(column: Floats) -> tuple[Floats, Floats]:
    """A column's distinct values, missing ones first, and their ranks."""
    values, counts = np.unique(comparable(column), return_counts=True)
    missing = values == comparable(np.array(np.nan))
    known = counts * ~missing
    return values, np.where(missing, _MISSING_RANK, (known.cumsum() - known / 2) / max(known.sum(), 1))


def _in_raw_values(trees: Trees, scales: list[tuple[Floats, Floats]]) -> Trees:
    """Thresholds were drawn among ranks, where outliers do not attract them."""
    raw = np.zeros_like(trees.threshold)
    for feature, (values, ranks) in enumerate(scales):
        nodes = np.flatnonzero(trees.feature == feature)
        rank = trees.threshold[nodes]
        above = np.searchsorted(ranks.astype(np.float32), rank, side="right").clip(max=len(values) - 1)
        between = np.interp(rank, ranks, values).astype(np.float32)
        raw[nodes] = np.minimum(between, np.nextafter(values[above], np.float32(-np.inf)))
    return trees._replace(threshold=raw)


def informative(outlook: Outlook, budget: float) -> Ints:
    """The problems that some strategy is likely to solve."""
    return np.flatnonzero(outlook.solves_within(budget).max(axis=0, initial=0) > 0.5)


def grow_selector(
    outlook: Outlook, features: Floats, budget: float, rng: np.random.Generator, trees: int = TREES
) -> Selector:
    features = np.column_stack([features, np.zeros(len(features))]) if not features.shape[1] else features
    scales, targets = [_ranks(column) for column in features.T], targets_of(outlook, budget)
    ranked = np.column_stack(
        [
            ranks[np.searchsorted(values, column)]
            for (values, ranks), column in zip(scales, comparable(features).T, strict=True)
        ]
    ).astype(np.float32)
    by_column, splits = np.asfortranarray(ranked), np.random.RandomState(rng.integers(2**31))
    fitted: list[tuple[Any, Ints]] = []
    for _ in range(trees):
        tree = ExtraTreeRegressor(min_samples_leaf=_LEAF, max_features=_COLUMNS_PER_SPLIT, random_state=splits)
        with sklearn.config_context(skip_parameter_validation=True):
            tree.fit(by_column, targets @ rng.normal(size=(targets.shape[1], _DIRECTIONS)), check_input=False)
        fitted.append((tree.tree_, np.arange(ranked.shape[1])))
    flat = Trees.flatten(fitted)
    leaves = np.concatenate([root + tree.apply(ranked) for root, (tree, _) in zip(flat.roots, fitted, strict=True)])
    members = (np.argsort(leaves, kind="stable") % len(ranked)).astype(np.int32)
    ends = np.bincount(leaves, minlength=len(flat.feature)).cumsum().astype(np.int32)
    return Selector(
        _in_raw_values(flat, scales),
        members,
        ends,
        outlook.time.T.copy(),
        outlook.chance.T.copy(),
        np.empty((0, 3), int),
    )
