"""What the other runs say of a cell: of its problem, of its strategy, and of like strategies on that problem.

These are inputs to the forest. Each leaves the cell's own run out, so that it means the same for a cell that was run
and for one that was not.
"""

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.bins import TimeBins

_PROBLEM_PRIOR, _STRATEGY_PRIOR, _NEIGHBOUR_PRIOR = 0.5, 5.0, 0.5  # each is worth this many expected solves
_OVERLAP_PRIOR = 5.0
_BIN_PRIOR, _LEAST_HAZARD = 20.0, 0.002  # the bin before is worth this many runs
_UNMEASURED_DECAY = 0.7  # of the hazard, from one bin to the next where no run has been


def pooled_hazard(events: Ints, exposure: Floats) -> Floats:
    """Events over exposure in each bin. Where there is little exposure, the bin before stands in."""
    hazard, prior = np.empty(len(events)), 0.1
    for index in range(len(events)):
        hazard[index] = (events[index] + _BIN_PRIOR * prior) / (exposure[index] + _BIN_PRIOR)
        prior = max(hazard[index] * _UNMEASURED_DECAY, _LEAST_HAZARD)
    return hazard


class Summaries:
    """Rests on a plain model in which the hazard is a product of one factor each for time, problem and strategy."""

    def __init__(self, known: Bools, solved: Bools, time: Floats, bins: TimeBins, settings: Floats) -> None:
        self._settings = settings
        rows, columns = np.nonzero(known)
        events, seconds = solved[rows, columns], time[rows, columns]
        strategies, problems = known.shape
        exposure = bins.exposure(seconds)
        ends = np.bincount(bins.index(seconds)[events], minlength=bins.count)
        self.hazard = pooled_hazard(ends, exposure.sum(axis=0))
        base = exposure @ self.hazard.astype(np.float32)

        self._solves = np.bincount(columns, events, problems)
        skill: Floats = np.ones(strategies)
        for _ in range(3):
            self._effort = np.bincount(columns, base * skill[rows], problems)
            self.ease = (self._solves + _PROBLEM_PRIOR) / (self._effort + _PROBLEM_PRIOR)
            skill = _ratio(rows, events, base * self.ease[columns], strategies)

        def matrix(values: Floats | Bools) -> Floats:
            filled = np.zeros(known.shape, np.float32)
            filled[rows, columns] = values
            return filled

        self._runs = np.bincount(columns, minlength=problems)
        self._known, self._solved = known.astype(np.float32), matrix(events)
        self._own_effort = matrix(base * skill[rows])
        self._own_effort_sum = self._own_effort.sum(axis=0, dtype=float)
        self._position = matrix(events * bins.position(seconds))
        self._position_sum = self._position.sum(axis=0)
        self._last_position = bins.count + 1.0

        # Skill where it matters: on problems that most other strategies fail.
        others = _share(self._solves[columns] - events, self._runs[columns] - 1)
        expected = base * self.ease[columns]
        self._hardness = matrix((1 - others) ** 2)
        self._expected = matrix(expected)
        self._totals = np.stack(
            [
                np.bincount(rows, weight * value, strategies)
                for weight in (1, (1 - others) ** 2)
                for value in (events, expected)
            ]
        )
        self.evidence = self._totals[3]
        self.hard_skill = (self._totals[2] + _STRATEGY_PRIOR) / (self.evidence + _STRATEGY_PRIOR)
        self._residual = matrix(events - np.minimum(expected * skill[rows], 1))

    def _likeness(self, rows: Ints, settings: Floats) -> Floats:
        """How much each strategy in the table says about each given one: by options, then by shared results."""
        distance = settings @ (1 - self._settings.T) + (1 - settings) @ self._settings.T
        mean = self._settings.mean(axis=0)
        likeness = np.exp(-2 * distance / max(2 * float(mean @ (1 - mean)), 1.0))
        old = np.flatnonzero(rows >= 0)
        squares, residual = self._residual**2, self._residual[rows[old]]
        overlap = np.sqrt((residual**2 @ self._known.T) * (self._known[rows[old]] @ squares.T))
        likeness[old] = (residual @ self._residual.T + _OVERLAP_PRIOR * likeness[old]) / (overlap + _OVERLAP_PRIOR)
        likeness[old, rows[old]] = 0
        return np.square(np.maximum(likeness, 0) * 2, dtype=np.float32)

    def of(self, rows: Ints, settings: Floats, problems: Ints, cells: tuple[Ints, Ints]) -> Floats:
        """A row of inputs for each of `cells`, which index `rows` (-1 for a new strategy) and `problems`."""
        row, problem = rows[cells[0]], problems[cells[1]]
        old = row >= 0
        known, solved, effort, position, hardness, expected = (
            matrix[row, problem] * old
            for matrix in (self._known, self._solved, self._own_effort, self._position, self._hardness, self._expected)
        )
        solves, runs = self._solves[problem] - solved, self._runs[problem] - known
        # `_effort` was summed before the last update of skill, so a run that is nearly all of it can exceed it.
        # The prior absorbs a small excess. A large one would make the ease negative, and takes the exact sum.
        rest = self._effort[problem] - effort
        rest = np.where(rest < -_PROBLEM_PRIOR / 2, self._own_effort_sum[problem] - effort, rest)
        ease = (solves + _PROBLEM_PRIOR) / (rest + _PROBLEM_PRIOR)
        share = _share(solves, runs)
        mean_position = (self._position_sum[problem] - position + 0.01 * self._last_position) / (solves + 0.01)
        likeness = self._likeness(rows, settings)
        near_solves, near_effort, near_runs, near_position = (
            (likeness @ matrix[:, problems])[cells]
            for matrix in (self._solved, self._own_effort, self._known, self._position)
        )
        near_ease = (near_solves + _NEIGHBOUR_PRIOR * np.minimum(ease, 1)) / (near_effort + _NEIGHBOUR_PRIOR)
        totals = self._totals[:, row] * old + _STRATEGY_PRIOR
        hard_skill = (totals[2] - hardness * solved) / (totals[3] - hardness * expected)
        columns = (
            np.log(ease),
            share,
            mean_position,
            np.log(near_ease * hard_skill),
            (near_solves + _NEIGHBOUR_PRIOR * share) / (near_runs + _NEIGHBOUR_PRIOR),
            (near_position + 0.2 * mean_position) / (near_solves + 0.2),
            np.log((totals[0] - solved) / (totals[1] - expected)),
            np.log(hard_skill),
        )
        return np.stack(columns, axis=1, dtype=np.float32)


def _share(solves: Floats | Ints, runs: Floats | Ints) -> Floats:
    """The prior is weak, as most problems are solved by nearly all strategies or nearly none."""
    return (solves + 0.2) / (runs + 0.6)


def _ratio(groups: Ints, observed: Bools, expected: Floats, size: int) -> Floats:
    return (np.bincount(groups, observed, size) + _STRATEGY_PRIOR) / (
        np.bincount(groups, expected, size) + _STRATEGY_PRIOR
    )
