"""Plans one schedule for all problems from failure curves, for any objective and number of cores."""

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

FOLDS = 5  # of each cross-validation on the training problems


@dataclass(frozen=True)
class Strength:
    """The strength of the greedy search's regularisation (Bártek, Chvalovský and Suda 2024)."""

    exponent: float = EXPONENT  # the power of a step's gain
    extension: float = 1.0  # slices are chosen for a budget this many times smaller, and then stretched


_STRENGTHS = [Strength(*pair) for pair in product((EXPONENT, 1.0, 1.7), (1.0, 1.25))]


class Planner:
    """Chooses and orders slices that fit `frame`. A slice is a row of `curves` and a number of the frame's steps.

    `credits` gives each strategy a head start, as in `greedy`. The `weights` that methods take have an entry for each
    problem, and `everywhere` weighs all problems alike.
    """

    def __init__(self, curves: Curves, frame: Frame, credits: Floats, rng: np.random.Generator) -> None:
        self.curves, self.frame, self._credits, self.rng = curves, frame, credits, rng
        self.everywhere = np.ones(len(curves.families), bool)

    @cached_property
    def _failure(self) -> Floats:
        return self.curves.cautious(self.frame, self.frame.lengths)

    def _room(self, strength: Strength) -> int:
        return int(np.ceil(self.frame.steps / strength.extension))

    @cached_property
    def strength(self) -> Strength:
        """The regularisation by cross-validation. The default stays unless another leads by a standard error."""
        if not self.curves.reach_budget:
            return Strength()
        frame, curves = self.frame, self.curves
        folds = folds_of(curves.families, FOLDS, self.rng)
        left = np.zeros((len(_STRENGTHS), len(self.everywhere)))
        failure = np.ascontiguousarray(self._failure[:, :, -len(folds) :])  # one world, as they hardly differ here
        for (index, strength), fold in product(enumerate(_STRENGTHS), np.unique(folds)):
            room = frame.cores * self._room(strength)
            training = (folds != fold).astype(float)
            allocation = greedy(failure, frame.lengths, room, training, self._credits, exponent=strength.exponent)
            stretched = stretch(frame.lengths[list(allocation.values())], frame.cores * frame.steps)
            left[index, folds == fold] = self._left(list(allocation), stretched)[folds == fold]
        leads = left[0] - left
        return _STRENGTHS[int((leads.sum(axis=1) - np.sqrt((leads**2).sum(axis=1))).argmax())]

    def _left(self, rows: list[int], steps: Ints) -> Floats:
        """Returns each problem's chance of staying unsolved by these slices, interpolating between lengths."""
        lengths = self.frame.lengths
        positions = np.interp(steps, lengths, np.arange(len(lengths)))[:, None]
        failure = between(self._failure, np.array(rows, int)[:, None], positions, np.arange(self._failure.shape[2]))
        return failure.prod(axis=0).reshape(self.curves.worlds, -1).mean(axis=0)

    def most_solved(self, weights: Floats | Bools) -> list[Steps]:
        """Returns the slices for each core that solve the greatest weight. They are not yet ordered."""
        frame, strength = self.frame, self.strength
        task = self._failure, frame.lengths, self._room(strength), frame.cores, self.curves.spread(weights)
        return [
            list(zip(lane, stretch(frame.lengths[list(lane.values())], frame.steps).tolist(), strict=True))
            for lane in allocate_lanes(*task, self._credits, strength.exponent)
            if lane
        ]

    def _trace(self, slices: Steps) -> tuple[Floats, Floats]:
        """Returns each slice's failure chance and expected seconds, given that its strategy's earlier slices failed."""
        rows, steps = np.array(slices).T
        seconds = steps * self.frame.grid
        tried = dict[int, Floats]()
        failure, spent = trace(self.curves, rows, seconds)
        for place, row in enumerate(rows.tolist()):
            before = tried.get(row, np.ones(1))
            tried[row] = np.minimum(before, failure[place] + 1e-9)
            failure[place] = tried[row] / before
            spent[place] = np.minimum(spent[place] / before, seconds[place])
        return failure, spent

    def ordered(self, lanes: Sequence[Steps], weights: Floats | Bools) -> Steps:
        """Orders each core's slices for the least expected time, and merges them into one list by start time."""
        columns = self.curves.spread(weights)
        return interleave([[lane[i] for i in quickest_first(*self._trace(lane), columns)] for lane in lanes])

    def expected_time(self, slices: Steps) -> float:
        """Returns the seconds that the slices are expected to run one after another, summed over the problems."""
        failure, spent = self._trace(slices)
        return float((reaching(failure, self.curves.spread(self.everywhere))[:-1] * spent).sum())

    def gains(self, slices: Steps) -> list[float]:
        """Returns the share of the problems that each slice adds to those listed before it."""
        left = reaching(self._trace(slices)[0], self.curves.spread(self.everywhere)).sum(axis=1)
        return (-np.diff(left) / len(self.everywhere)).tolist()

    def plan(self, objective: Objective) -> Steps:
        """Returns the ordered schedule for `objective`. It is empty if no slice solves anything."""
        if objective is Objective.ANYTIME:
            return staged(self.curves, self.frame, self._credits)
        covering = self.ordered(self.most_solved(self.everywhere), self.everywhere)
        if objective is Objective.COVERAGE or not covering:
            return covering
        rivals = soonest(self.curves, self.frame), staged(self.curves, self.frame, self._credits)
        return min(filter(None, (covering, *rivals)), key=self.expected_time)
