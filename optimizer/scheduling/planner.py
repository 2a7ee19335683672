"""From failure curves to one schedule for all problems, for any objective and number of cores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.scheduling.curves import Curves, between, trace
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import EXPONENT, greedy
from slicewise.optimizer.scheduling.lanes import allocate_lanes
from slicewise.optimizer.scheduling.ordering import quickest_first, reaching
from slicewise.optimizer.scheduling.restarts import soonest, staged
from slicewise.optimizer.scheduling.steps import Steps, interleave, stretch
from slicewise.optimizer.statistics.splits import folds_of
from slicewise.optimizer.values import Objective

_FOLDS = 5


@dataclass(frozen=True)
class Strength:
    """Regularisation (Bártek, Chvalovský and Suda 2024)."""

    exponent: float = EXPONENT
    extension: float = 1.0  # slices are chosen for a budget this many times smaller, and then stretched


_STRENGTHS = [Strength(*pair) for pair in product((EXPONENT, 1.0, 1.7), (1.0, 1.25))]


class Planner:
    def __init__(self, curves: Curves, frame: Frame, credits: Floats, rng: np.random.Generator) -> None:
        self._curves, self._frame, self._credits, self._rng = curves, frame, credits, rng
        self.everywhere = np.ones(len(curves.families), bool)

    @cached_property
    def _failure(self) -> Floats:
        return self._curves.cautious(self._frame, self._frame.lengths)

    def _room(self, strength: Strength) -> int:
        return int(np.ceil(self._frame.steps / strength.extension))

    @cached_property
    def strength(self) -> Strength:
        """By inner cross-validation. The usual strength stays unless another leads it by a standard error."""
        if not self._curves.reach_budget:
            return Strength()
        frame, curves = self._frame, self._curves
        folds, left = folds_of(curves.families, _FOLDS, self._rng), np.zeros((len(_STRENGTHS), len(self.everywhere)))
        failure = np.ascontiguousarray(self._failure[:, :, -len(folds) :])  # the worlds hardly differ on such runs
        for (index, strength), fold in product(enumerate(_STRENGTHS), np.unique(folds)):
            task = failure, frame.lengths, frame.cores * self._room(strength), 1.0 * (folds != fold)
            allocation = greedy(*task, self._credits, exponent=strength.exponent)
            stretched = stretch(frame.lengths[list(allocation.values())], frame.cores * frame.steps)
            left[index, folds == fold] = self._left(list(allocation), stretched)[folds == fold]
        leads = left[0] - left
        return _STRENGTHS[int((leads.sum(axis=1) - np.sqrt((leads**2).sum(axis=1))).argmax())]

    def _left(self, rows: list[int], steps: Ints) -> Floats:
        """Each problem's chance of staying unsolved, between the lengths that the curves are known at."""
        lengths = self._frame.lengths
        positions = np.interp(steps, lengths, np.arange(len(lengths)))[:, None]
        failure = between(self._failure, np.array(rows, int)[:, None], positions, np.arange(self._failure.shape[2]))
        return failure.prod(axis=0).reshape(self._curves.worlds, -1).mean(axis=0)

    def most_solved(self, weights: Floats | Bools) -> list[Steps]:
        """For each core, in no order."""
        frame, strength = self._frame, self.strength
        task = self._failure, frame.lengths, self._room(strength), frame.cores, self._curves.spread(weights)
        return [
            list(zip(lane, stretch(frame.lengths[list(lane.values())], frame.steps).tolist(), strict=True))
            for lane in allocate_lanes(*task, self._credits, strength.exponent)
            if lane
        ]

    def _trace(self, slices: Steps) -> tuple[Floats, Floats]:
        """Each slice's failure and expected seconds, given that its strategy's earlier slices have failed."""
        rows, steps = np.array(slices).T
        seconds, tried = steps * self._frame.grid, dict[int, Floats]()
        failure, spent = trace(self._curves, rows, seconds)
        for place, row in enumerate(rows.tolist()):
            before = tried.get(row, np.ones(1))
            tried[row] = np.minimum(before, failure[place] + 1e-9)
            failure[place], spent[place] = tried[row] / before, np.minimum(spent[place] / before, seconds[place])
        return failure, spent

    def ordered(self, lanes: Sequence[Steps], weights: Floats | Bools) -> Steps:
        columns = self._curves.spread(weights)
        return interleave([[lane[i] for i in quickest_first(*self._trace(lane), columns)] for lane in lanes])

    def expected_time(self, slices: Steps) -> float:
        """Summed over the cores."""
        failure, spent = self._trace(slices)
        return float((reaching(failure, self._curves.spread(self.everywhere))[:-1] * spent).sum())

    def gains(self, slices: Steps) -> list[float]:
        """The share of the problems that each slice adds to those listed before it."""
        left = reaching(self._trace(slices)[0], self._curves.spread(self.everywhere)).sum(axis=1)
        return (-np.diff(left) / len(self.everywhere)).tolist()

    def plan(self, objective: Objective) -> Steps:
        if objective is Objective.ANYTIME:
            return staged(self._curves, self._frame, self._credits)
        covering = self.ordered(self.most_solved(self.everywhere), self.everywhere)
        if objective is Objective.COVERAGE or not covering:
            return covering
        rivals = soonest(self._curves, self._frame), staged(self._curves, self._frame, self._credits)
        return min(filter(None, (covering, *rivals)), key=self.expected_time)
