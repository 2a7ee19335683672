"""Forests as flat arrays, and the compiled loops that evaluate them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.base import Inputs

_LARGEST = 1e37


def comparable(features: Floats) -> Floats:
    """Returns the features in single precision, with a missing value mapped below all others."""
    return np.where(np.isnan(features), -2 * _LARGEST, features.clip(-_LARGEST, _LARGEST)).astype(np.float32)


class Trees(NamedTuple):
    """The nodes of all trees of a forest, each before its children.

    A node sends a value above `threshold` to its second child. In a runtime model, `feature` indexes the summaries,
    then the problem's features, then the strategy's options.
    """

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints  # two for each node; a leaf is its own child

    @classmethod
    def flatten(cls, fitted: Sequence[tuple[Any, Ints]]) -> "Trees":
        """Joins scikit-learn trees. Each comes with the input columns that it was fitted on."""
        roots = np.cumsum([0, *(tree.node_count for tree, _ in fitted)])[:-1]
        children = []
        for root, (tree, _) in zip(roots, fitted, strict=True):
            pairs = np.column_stack([tree.children_left, tree.children_right])
            children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
        return cls(
            roots,
            np.concatenate([columns[np.maximum(tree.feature, 0)] for tree, columns in fitted]).astype(np.int32),
            np.concatenate([tree.threshold for tree, _ in fitted]).astype(np.float32),
            np.concatenate(children).astype(np.int32),
        )


@njit(cache=True, nogil=True)
def find_leaves(trees: Trees, cells: Inputs) -> Ints:
    """Returns each cell's leaf in each tree."""
    summaries, problems, strategies = cells.summaries, cells.features, cells.options
    leaves = np.empty((len(summaries), len(trees.roots)), np.int32)
    first_problem = summaries.shape[1]
    first_strategy = summaries.shape[1] + problems.shape[1]
    inputs = np.empty(first_strategy + strategies.shape[1], np.float32)
    current = -1
    for cell in range(len(summaries)):
        if cells.strategy[cell] != current:
            current = cells.strategy[cell]
            inputs[first_strategy:] = strategies[current]
        for column in range(first_problem):
            inputs[column] = summaries[cell, column]
        for column in range(problems.shape[1]):
            inputs[first_problem + column] = problems[cells.problem[cell], column]
        nodes = leaves[cell]
        nodes[:] = trees.roots
        # All trees descend in step and without branches, which lets the processor overlap their reads.
        moved = True
        while moved:
            moved = False
            for tree in range(len(nodes)):
                node = nodes[tree]
                nodes[tree] = trees.children[node, np.int32(inputs[trees.feature[node]] > trees.threshold[node])]
                moved |= nodes[tree] != node
    return leaves


@njit(cache=True, nogil=True)
def node_hazards(
    trees: Trees, leaves: Ints, solved: Bools, last_bin: Ints, exposure: Floats, overall: Floats, shrinkage: float
) -> Floats:
    """Returns solves over exposure by node and bin, so that a censored run counts only for the time that it ran.

    Each estimate is shrunk towards a prior with the weight of `shrinkage` solves. The prior is the parent's hazards
    (`overall` for a root), scaled by the node's ratio of observed to expected solves.
    """
    events = np.zeros((len(trees.feature), len(overall)), np.float32)
    exposed = np.zeros_like(events)
    for run in range(len(leaves)):
        for leaf in leaves[run]:
            events[leaf, last_bin[run]] += solved[run]
            for index in range(last_bin[run] + 1):
                exposed[leaf, index] += exposure[run, index]
    parents = np.full(len(events), -1)
    for node in range(len(events) - 1, -1, -1):
        for child in trees.children[node]:
            if child != node:
                parents[child] = node
                events[node] += events[child]
                exposed[node] += exposed[child]
    hazards = np.empty_like(events)
    for node, parent in enumerate(parents):
        prior = overall if parent < 0 else hazards[parent]
        scale = (events[node].sum() + shrinkage) / ((exposed[node] * prior).sum() + shrinkage)
        hazards[node] = (events[node] + shrinkage) / (exposed[node] + shrinkage / (prior * scale))
    return hazards


@njit(cache=True, nogil=True, fastmath=True)
def mean_over_trees(leaves: Ints, values: Floats) -> Floats:
    """Returns, for each cell, the mean of the rows of `values` at its leaves."""
    means = np.zeros((len(leaves), values.shape[1]), np.float32)
    for cell in range(len(leaves)):
        for leaf in leaves[cell]:
            for column in range(values.shape[1]):
                means[cell, column] += values[leaf, column]
    return means / np.float32(leaves.shape[1])
