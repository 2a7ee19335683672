"""One schedule for all problems, built from a campaign's runs."""

import numpy as np

from optimizer.arrays import Floats
from optimizer.model import ModelName, fit_model
from optimizer.model.base import has_solves
from optimizer.model.beliefs import Beliefs, spread_ranks
from optimizer.scheduling.contenders import leading_strategies, some_problems
from optimizer.scheduling.frame import Frame
from optimizer.scheduling.greedy import Allocation, exchange, greedy, quickest_first, stretch, unsolved
from optimizer.table import RunTable
from optimizer.values import Slice

_STRATEGIES, _COLUMNS = 200, 8000  # the most that the kernel is given
_WORLDS = 4
_FOLDS, _STANDARD_ERRORS = 5, 2


class _Builder:
    """The kernel's columns are the problems, once for each row of `ranks`."""

    def __init__(self, beliefs: Beliefs, frame: Frame, rng: np.random.Generator) -> None:
        self._beliefs, self._frame, self._rng = beliefs, frame, rng
        self._count = len(beliefs.problems)
        self._ranks = spread_ranks(min(_COLUMNS // self._count, _WORLDS), self._count, rng)
        self._failure = beliefs.worlds(frame.times).side_by_side(self._ranks)
        self._credits = frame.credits(beliefs.strategies, self._count)

    def _columns(self, weights: Floats) -> Floats:
        return np.tile(weights, len(self._ranks)) / len(self._ranks)

    def _allocate(self, weights: Floats) -> Allocation:
        task = self._failure, self._frame.lengths, self._frame.steps, self._columns(weights), self._credits
        return exchange(*task, greedy(*task))

    def slices(self) -> list[Slice]:
        frame, everywhere = self._frame, np.ones(self._count)
        allocation = self._allocate(everywhere)
        order = quickest_first(self._failure, frame.lengths, self._columns(everywhere / self._count), allocation)
        lengths = stretch(frame.lengths[[allocation[strategy] for strategy, _ in order]], frame.steps)
        return [
            Slice(self._beliefs.strategies[strategy], frame.seconds(steps), gain)
            for (strategy, gain), steps in zip(order, lengths, strict=True)
        ]

    def _incumbents_failure(self) -> Floats:
        problems, left = self._beliefs.problems, np.ones(self._ranks.shape)
        for incumbent in self._frame.incumbents:
            members, slices = np.isin(problems, incumbent.problems), self._frame.cut(incumbent.slices)
            if members.any() and slices:
                times, index = np.unique([part.seconds for part in slices], return_inverse=True)
                theirs = Beliefs(self._beliefs.model, [part.strategy for part in slices], problems[members])
                failure = theirs.worlds(times).side_by_side(self._ranks[:, members])
                left[:, members] = unsolved(failure, dict(enumerate(index))).reshape(len(left), -1)
        return left

    def beats_incumbents(self) -> bool:
        """Whether schedules built without a problem lead the portfolio on it, on average, by a clear margin."""
        theirs, ours = self._incumbents_failure(), np.ones(self._ranks.shape)
        folds = self._rng.integers(_FOLDS, size=self._count)
        for fold in range(_FOLDS):
            left = unsolved(self._failure, self._allocate((folds != fold) * 1.0))
            ours[:, folds == fold] = left.reshape(ours.shape)[:, folds == fold]
        lead, disagreement = (theirs - ours).mean(axis=0).sum(), np.abs(theirs - ours).mean(axis=0).sum()
        return bool(lead > _STANDARD_ERRORS * np.sqrt(disagreement + 1))


def learn_slices(
    table: RunTable, frame: Frame, cutoff: float, seed: int, model_name: ModelName = "forest"
) -> list[Slice]:
    """Empty when the runs give no schedule, or none that is shown to beat the frame's incumbents."""
    if not has_solves(table, frame.budget):
        return []
    rng, frame = np.random.default_rng(seed), frame.supported_by(table.seconds)
    model = fit_model(model_name, table, max(cutoff, frame.budget), rng)
    beliefs = Beliefs(model, leading_strategies(model, _STRATEGIES), some_problems(model, _COLUMNS, rng))
    builder = _Builder(beliefs, frame, rng)
    return builder.slices() if not frame.incumbents or builder.beats_incumbents() else []
