"""Flattened trees, and the hazards that their leaves hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.base import Inputs

_SHRINKAGE = 5.0  # a parent's hazard is worth this many expected solves in its child
_LARGEST = 1e37


def comparable(features: Floats) -> Floats:
    """In single precision, with a missing one below all others."""
    return np.where(np.isnan(features), -2 * _LARGEST, features.clip(-_LARGEST, _LARGEST)).astype(np.float32)


class Trees(NamedTuple):
    """All nodes of a forest, each before its children. `feature` counts summaries, then problem, then strategy."""

    roots: Ints
    feature: Ints
    threshold: Floats
    children: Ints  # a leaf's are itself

    @classmethod
    def flatten(cls, fitted: Sequence[tuple[Any, Ints]]) -> "Trees":
        """From scikit-learn trees, each with the columns that it saw."""
        roots = np.cumsum([0, *(tree.node_count for tree, _ in fitted)])[:-1]
        children = [
            root + np.where(pair < 0, np.arange(len(pair))[:, None], pair)
            for root, (tree, _) in zip(roots, fitted, strict=True)
            for pair in [np.column_stack([tree.children_left, tree.children_right])]
        ]
        return cls(
            roots,
            np.concatenate([columns[np.maximum(tree.feature, 0)] for tree, columns in fitted]).astype(np.int32),
            np.concatenate([tree.threshold for tree, _ in fitted]).astype(np.float32),
            np.concatenate(children).astype(np.int32),
        )

    def leaves_of(self, features: Floats) -> Ints:
        """Of one problem, in trees that split on its features alone."""
        values, nodes = comparable(np.append(features, 0)), self.roots
        while True:
            below = self.children[nodes, (values[self.feature[nodes]] > self.threshold[nodes]).astype(int)]
            if (below == nodes).all():
                return nodes
            nodes = below


@njit(cache=True, nogil=True)
def find_leaves(trees: Trees, cells: Inputs) -> Ints:
    """Each cell's leaf in each tree."""
    summaries, problems, strategies = cells.summaries, cells.features, cells.options
    leaves = np.empty((len(summaries), len(trees.roots)), np.int32)
    first_problem, first_strategy = summaries.shape[1], summaries.shape[1] + problems.shape[1]
    inputs, current = np.empty(first_strategy + strategies.shape[1], np.float32), -1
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
    trees: Trees, leaves: Ints, solved: Bools, last_bin: Ints, exposure: Floats, overall: Floats
) -> Floats:
    """Solves over exposure in each node and bin, so a timeout counts only for the time that it ran.

    A node leans on its parent's hazards, scaled by how much better than the parent it does overall.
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
        scale = (events[node].sum() + _SHRINKAGE) / ((exposed[node] * prior).sum() + _SHRINKAGE)
        hazards[node] = (events[node] + _SHRINKAGE) / (exposed[node] + _SHRINKAGE / (prior * scale))
    return hazards


@njit(cache=True, nogil=True, fastmath=True)
def mean_over_trees(leaves: Ints, values: Floats) -> Floats:
    means = np.zeros((len(leaves), values.shape[1]), np.float32)
    for cell in range(len(leaves)):
        for leaf in leaves[cell]:
            for column in range(values.shape[1]):
                means[cell, column] += values[leaf, column]
    return means / np.float32(leaves.shape[1])
