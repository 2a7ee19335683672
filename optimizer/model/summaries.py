"""Summaries of the other runs, which are the models' main inputs for a cell.

They say how easy the cell's problem has been, how skilful its strategy, and how similar strategies did on the problem.
Each leaves the cell's own run out, so that it means the same for a cell that was run and for one that was not.
"""

import numpy as np
from scipy.sparse import csr_array

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.bins import TimeBins

# Pseudo-counts, in expected solves, that pull an estimate from few runs towards its prior.
_PROBLEM_PRIOR = 0.5
_STRATEGY_PRIOR = 5.0
_NEIGHBOUR_PRIOR = 0.5
_OVERLAP_PRIOR = 5.0  # the weight of two strategies' options against their results on shared problems
_BIN_PRIOR = 20.0  # the weight of the previous bin's hazard, in runs
_UNMEASURED_DECAY = 0.7  # the ratio of a bin's prior to the previous bin's hazard
_LEAST_HAZARD = 0.002
_SPARSE_BELOW = 0.04  # the share of known cells under which sparse products beat dense ones


def pooled_hazard(events: Ints, exposure: Floats) -> Floats:
    """Returns solves over exposure in each bin, for all runs together. A bin's prior comes from the bin before it."""
    hazard = np.empty(len(events))
    prior = 0.1
    for index in range(len(events)):
        hazard[index] = (events[index] + _BIN_PRIOR * prior) / (exposure[index] + _BIN_PRIOR)
        prior = max(hazard[index] * _UNMEASURED_DECAY, _LEAST_HAZARD)
    return hazard


class Summaries:
    """Computes the summaries from a simple model: hazard = skill(strategy) * ease(problem) * pooled hazard(bin).

    `known`, `solved` and `time` are indexed by strategy and problem, and `indicators` holds each strategy's options as
    0 or 1. A run's effort is the number of solves that it would be expected to give on a problem of ease 1.
    """

    def __init__(self, known: Bools, solved: Bools, time: Floats, bins: TimeBins, indicators: Floats) -> None:
        self._indicators = indicators
        rows, columns = np.nonzero(known)
        events, seconds = solved[rows, columns], time[rows, columns]
        strategies, problems = known.shape
        exposure = bins.exposure(seconds)
        ends = np.bincount(bins.index(seconds)[events], minlength=bins.count)
        self.hazard = pooled_hazard(ends, exposure.sum(axis=0))
        base = exposure @ self.hazard.astype(np.float32)

        self._solves = np.bincount(columns, events, problems)
        skill: Floats = np.ones(strategies)
        for _ in range(3):  # alternate between estimating ease and skill
            self._effort = np.bincount(columns, base * skill[rows], problems)
            self.ease = (self._solves + _PROBLEM_PRIOR) / (self._effort + _PROBLEM_PRIOR)
            expected_solves = np.bincount(rows, base * self.ease[columns], strategies)
            skill = (np.bincount(rows, events, strategies) + _STRATEGY_PRIOR) / (expected_solves + _STRATEGY_PRIOR)

        def matrix(values: Floats | Bools) -> Floats:
            filled = np.zeros(known.shape, np.float32)
            filled[rows, columns] = values
            return filled

        self._runs = np.bincount(columns, minlength=problems)
        self._known = known.astype(np.float32)
        self._solved = matrix(events)
        self._own_effort = matrix(base * skill[rows])
        self._own_effort_sum = self._own_effort.sum(axis=0, dtype=float)
        self._position = matrix(events * bins.position(seconds))
        self._position_sum = self._position.sum(axis=0)
        self._last_position = bins.count + 1.0

        # Hard skill weighs each run by (1 - the share of the problem's other runs that solved it)^2.
        hardness = (1 - _share(self._solves[columns] - events, self._runs[columns] - 1)) ** 2
        expected = base * self.ease[columns]
        self._hardness = matrix(hardness)
        self._expected = matrix(expected)
        # By strategy: solves, expected solves, and the same two weighted by hardness.
        terms = events, expected, hardness * events, hardness * expected
        self._totals = np.stack([np.bincount(rows, term, strategies) for term in terms])
        self.evidence = self._totals[3]
        self.hard_skill = (self._totals[2] + _STRATEGY_PRIOR) / (self.evidence + _STRATEGY_PRIOR)
        self._residual = matrix(events - np.minimum(expected * skill[rows], 1))

        def factor(dense: Floats) -> Floats | csr_array:
            is_sparse = len(rows) < _SPARSE_BELOW * known.size
            return csr_array((dense[rows, columns], (rows, columns)), known.shape) if is_sparse else dense

        # Some of the same matrices, in the form in which they multiply fastest.
        self._known_factor, self._residual_factor = factor(self._known), factor(self._residual)
        self._near_factors = factor(self._solved), factor(self._own_effort), self._known_factor, factor(self._position)

    def _similarity(self, rows: Ints, indicators: Floats) -> Floats:
        """Returns the weight of each strategy in the table (columns) as a guide to each given strategy (rows).

        It starts from the distance between their options, and moves to the correlation of their residuals as they share
        more problems. A strategy is no guide to itself.
        """
        distance = indicators.sum(axis=1)[:, None] + self._indicators.sum(axis=1) - 2 * indicators @ self._indicators.T
        mean = self._indicators.mean(axis=0)
        similarity = np.exp(-2 * distance / max(2 * float(mean @ (1 - mean)), 1.0))
        given = np.flatnonzero(rows >= 0)  # those that have runs
        residual = self._residual[rows[given]]
        theirs = self._known[rows[given]] @ (self._residual_factor**2).T
        overlap = np.sqrt((residual**2 @ self._known_factor.T) * theirs)
        agreement = residual @ self._residual_factor.T
        similarity[given] = (agreement + _OVERLAP_PRIOR * similarity[given]) / (overlap + _OVERLAP_PRIOR)
        similarity[given, rows[given]] = 0
        return np.square(np.maximum(similarity, 0) * 2, dtype=np.float32)

    def of(self, rows: Ints, indicators: Floats, problems: Ints, cells: tuple[Ints, Ints]) -> Floats:
        """Returns a row of summaries for each cell.

        `rows` gives some strategies' rows in the table (-1 for one with no runs), and `indicators` their options.
        `cells` is a pair of arrays that index `rows` and `problems`.
        """
        row = rows[cells[0]]
        problem = problems[cells[1]]
        has_runs = row >= 0
        known, solved, effort, position, hardness, expected = (
            matrix[row, problem] * has_runs
            for matrix in (self._known, self._solved, self._own_effort, self._position, self._hardness, self._expected)
        )
        solves = self._solves[problem] - solved
        runs = self._runs[problem] - known
        # `_effort` was summed before the last update of skill, so a run that is nearly all of it can exceed it.
        # The prior absorbs a small excess. A large one would make the ease negative, and takes the exact sum.
        rest = self._effort[problem] - effort
        rest = np.where(rest < -_PROBLEM_PRIOR / 2, self._own_effort_sum[problem] - effort, rest)
        ease = (solves + _PROBLEM_PRIOR) / (rest + _PROBLEM_PRIOR)
        share = _share(solves, runs)
        mean_position = (self._position_sum[problem] - position + 0.01 * self._last_position) / (solves + 0.01)
        similarity = self._similarity(rows, indicators)
        near_solves, near_effort, near_runs, near_position = (
            (similarity @ matrix[:, problems])[cells] for matrix in self._near_factors
        )
        near_ease = (near_solves + _NEIGHBOUR_PRIOR * np.minimum(ease, 1)) / (near_effort + _NEIGHBOUR_PRIOR)
        totals = self._totals[:, row] * has_runs + _STRATEGY_PRIOR
        hard_skill = (totals[2] - hardness * solved) / (totals[3] - hardness * expected)
        columns = (
            np.log(ease),  # the problem's ease,
            share,  # the share of its runs that solved it,
            mean_position,  # and their mean time, in bins
            np.log(near_ease * hard_skill),  # the same three among similar strategies
            (near_solves + _NEIGHBOUR_PRIOR * share) / (near_runs + _NEIGHBOUR_PRIOR),
            (near_position + 0.2 * mean_position) / (near_solves + 0.2),
            np.log((totals[0] - solved) / (totals[1] - expected)),  # the strategy's skill
            np.log(hard_skill),
        )
        return np.stack(columns, axis=1, dtype=np.float32)


def _share(solves: Floats | Ints, runs: Floats | Ints) -> Floats:
    """Returns solves over runs. The prior is weak, as most problems are solved by nearly all strategies or by few."""
    return (solves + 0.2) / (runs + 0.6)
