"""Failure curves from a campaign's sparse, short runs and the model that was fitted to them."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import RuntimeModel
from slicewise.optimizer.model.beliefs import Beliefs, Worlds, spread_ranks
from slicewise.optimizer.runs.table import Cell
from slicewise.optimizer.scheduling.curves import Curves, Outlook
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.shortlist import leading_strategies, some_problems
from slicewise.optimizer.values import Strategy

_STRATEGIES, _PROBLEMS = 200, 8000  # the most that the kernel is given
# Runs show which strategies complement each other only up to their limits. Harder problems are taken to be like the
# solved ones, but slower. So the schedule is chosen as if its budget were each of these multiples of a typical run.
_HORIZONS = np.array([6, 12, 24, 64])
_UNSEEN_WEIGHT = 0.15  # of an unseen cell's hazard, or a heap of barely tried strategies would seem to solve anything


def outlook_of(beliefs: Beliefs, families: Ints, horizon: float, unseen_weight: float) -> Outlook:
    """An open cell gets its chance of a solve within `horizon`, and the geometric mean of that solve's time."""
    times = horizon * 0.5 ** np.arange(10, -1, -1)
    solved_by = -np.expm1(-beliefs.unseen_hazard(times) * np.float32(unseen_weight))
    chance, solved = solved_by[:, -1], beliefs.state == Cell.SOLVED
    logs = np.log(times * 0.7) @ np.diff(solved_by, axis=1, prepend=np.float32(0)) / np.maximum(chance, 1e-12)
    time = np.where(solved, beliefs.time, np.maximum(np.exp(logs), beliefs.time))
    return Outlook(time.astype(np.float32), np.where(solved, np.float32(1), chance), families)


class ModelledCurves(Curves):
    """Of the leading strategies, on a sample of the problems. Each world has its own horizon and hidden eases."""

    def __init__(self, model: RuntimeModel, families: Ints, rng: np.random.Generator) -> None:
        self._model = model
        self.strategies, self.problems = leading_strategies(model, _STRATEGIES), some_problems(model, _PROBLEMS, rng)
        self.families = families[self.problems]
        self._ranks = spread_ranks(self.worlds, len(self.problems), rng)
        self._beliefs = beliefs = Beliefs(model, self.strategies, self.problems)
        self._typical = max(float((beliefs.time**2).sum() / max(beliefs.time.sum(), 1e-9)), 1e-3)  # weighted by length
        self.reach_budget = self._typical > model.cutoff / 2

    @property
    def worlds(self) -> int:
        return len(_HORIZONS)

    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        paces = [frame.shrunk(horizon).pace for horizon in _HORIZONS * self._typical]
        worlds = {pace: self._beliefs.worlds(lengths * frame.grid * pace) for pace in set(paces)}
        return np.dstack([worlds[p].at(ranks, _UNSEEN_WEIGHT) for p, ranks in zip(paces, self._ranks, strict=True)])

    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """The model's own chances, without the caution that goes into choosing."""
        return self._in_each_world(self._beliefs.worlds(times, np.array(rows)))

    def expected_of(self, strategies: Sequence[Strategy], times: Floats) -> Floats:
        """As `expected`, for any strategies."""
        return self._in_each_world(Beliefs(self._model, strategies, self.problems).worlds(times))

    def _in_each_world(self, worlds: Worlds) -> Floats:
        return np.dstack([worlds.at(ranks) for ranks in self._ranks])

    def horizon(self, budget: float) -> float:
        """One horizon for those who cannot weigh several."""
        return min(budget, float(np.median(_HORIZONS)) * self._typical)

    def outlook(self, budget: float) -> Outlook:
        """With times drawn out so that `budget` stands for its horizon."""
        horizon = self.horizon(budget)
        outlook = outlook_of(self._beliefs, self.families, horizon, _UNSEEN_WEIGHT)
        outlook.time *= np.float32(budget / horizon)
        return outlook
