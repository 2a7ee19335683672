"""One schedule for all problems, built from a campaign's runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from optimizer.arrays import Bools, Floats
from optimizer.model import ModelName, fit_model
from optimizer.model.base import RuntimeModel, has_solves
from optimizer.model.beliefs import Beliefs, spread_ranks
from optimizer.scheduling.contenders import leading_strategies, some_problems
from optimizer.scheduling.frame import Frame
from optimizer.scheduling.greedy import exchange, greedy, quickest_first, stretch
from optimizer.table import RunTable
from optimizer.values import Slice

_STRATEGIES, _PROBLEMS = 200, 8000  # the most that the kernel is given
# Runs show which strategies complement each other only up to their limits. Harder problems are taken to be like the
# solved ones, but slower. So the schedule is chosen as if its budget were each of these multiples of a typical run.
_HORIZONS = np.array([6, 12, 24, 64])
_UNSEEN_WEIGHT = 0.15  # of an unseen cell's hazard, or a heap of barely tried strategies would seem to solve anything
_FOLDS, _STANDARD_ERRORS = 5, 2


class _Builder:
    """The kernel's columns are the problems, once for each horizon."""

    def __init__(self, model: RuntimeModel, frame: Frame, rng: np.random.Generator) -> None:
        self._model, self._frame, self._rng = model, frame, rng
        self._strategies, self._problems = leading_strategies(model, _STRATEGIES), some_problems(model, _PROBLEMS, rng)
        self._everywhere = np.ones(len(self._problems), bool)
        self._ranks = spread_ranks(len(_HORIZONS), len(self._problems), rng)
        beliefs = Beliefs(model, self._strategies, self._problems)
        typical = (beliefs.time**2).sum() / max(beliefs.time.sum(), 1e-9)  # weighted by length
        self._failure = np.dstack(
            [
                beliefs.worlds(frame.shrunk(horizon).times).at(ranks, _UNSEEN_WEIGHT)
                for horizon, ranks in zip(_HORIZONS * typical, self._ranks, strict=True)
            ]
        )
        self._credits = frame.credits(self._strategies, len(self._problems))

    def _choose(self, members: Bools) -> list[Slice]:
        frame, weights = self._frame, np.tile(members, len(_HORIZONS)) / len(_HORIZONS)
        task = self._failure, frame.lengths, frame.steps, weights, self._credits
        allocation = exchange(*task, greedy(*task))
        lengths = stretch(frame.lengths[list(allocation.values())], frame.steps)
        return [Slice(self._strategies[row], frame.seconds(n)) for row, n in zip(allocation, lengths, strict=True)]

    def _expected_failure(self, slices: Sequence[Slice], members: Bools) -> Floats:
        """By slice, world and problem: the model's own chances, without the caution that goes into choosing."""
        times, index = np.unique([part.seconds for part in slices], return_inverse=True)
        worlds = Beliefs(self._model, [part.strategy for part in slices], self._problems[members]).worlds(times)
        return np.stack([worlds.at(ranks[members])[np.arange(len(slices)), index] for ranks in self._ranks], axis=1)

    def slices(self) -> list[Slice]:
        if not (chosen := self._choose(self._everywhere)):
            return []
        failure = self._expected_failure(chosen, self._everywhere).reshape(len(chosen), -1)
        order = quickest_first(failure, np.array([part.seconds for part in chosen]))
        return [replace(chosen[index], gain=gain) for index, gain in order]

    def _left_unsolved(self, schedules: Sequence[tuple[Sequence[Slice], Bools]]) -> Floats:
        """By world and problem, when each schedule runs on its own members."""
        left = np.ones(self._ranks.shape)
        for slices, members in schedules:
            if slices and members.any():
                left[:, members] = self._expected_failure(slices, members).prod(axis=0)
        return left

    def beats_incumbents(self) -> bool:
        """Whether schedules built without a problem lead the portfolio on it, on average, by a clear margin."""
        frame, folds = self._frame, self._rng.integers(_FOLDS, size=len(self._problems))
        theirs = self._left_unsolved(
            [(frame.cut(i.slices), np.isin(self._problems, i.problems)) for i in frame.incumbents]
        )
        ours = self._left_unsolved([(self._choose(folds != fold), folds == fold) for fold in range(_FOLDS)])
        lead, disagreement = (theirs - ours).mean(axis=0).sum(), np.abs(theirs - ours).mean(axis=0).sum()
        return bool(lead > _STANDARD_ERRORS * np.sqrt(disagreement + 1))


def learn_slices(
    table: RunTable, frame: Frame, cutoff: float, seed: int, model_name: ModelName = "forest"
) -> list[Slice]:
    """Empty when the runs give no schedule, or none that is shown to beat the frame's incumbents."""
    if not has_solves(table, frame.budget):
        return []
    rng = np.random.default_rng(seed)
    builder = _Builder(fit_model(model_name, table, max(cutoff, frame.budget), rng), frame, rng)
    return builder.slices() if not frame.incumbents or builder.beats_incumbents() else []
