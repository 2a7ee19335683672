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
from slicewise.optimizer.settings import DEFAULT_SCHEDULING, SchedulingSettings
from slicewise.optimizer.values import Strategy

# Runs show which strategies complement each other only up to their limits. Harder problems are assumed to be like the
# solved ones, but slower. So each world scores a schedule as if its budget were one of these multiples of a typical
# run: the world's horizon.
_HORIZONS = np.array([6, 12, 24, 64])


def outlook_of(beliefs: Beliefs, families: Ints, horizon: float, unseen_weight: float) -> Outlook:
    """Reduces beliefs to one chance and one time for each cell.

    An unseen or censored cell gets its chance of a solve within `horizon`, with its hazard multiplied by
    `unseen_weight`, and the geometric mean of that solve's time.
    """
    times = horizon * 0.5 ** np.arange(10, -1, -1)
    solved_by = -np.expm1(-beliefs.unseen_hazard(times) * np.float32(unseen_weight))
    chance = solved_by[:, -1]
    solved = beliefs.state == Cell.SOLVED
    midpoints = np.log(times * 0.7)  # of the intervals that end at `times`
    logs = midpoints @ np.diff(solved_by, axis=1, prepend=np.float32(0)) / np.maximum(chance, 1e-12)
    time = np.where(solved, beliefs.time, np.maximum(np.exp(logs), beliefs.time))
    return Outlook(time.astype(np.float32), np.where(solved, np.float32(1), chance), families)


class ModelledCurves(Curves):
    """The model's curves for the leading `strategies` on a sample of the `problems`.

    Each world has its own horizon and its own hidden ease for each problem. `families` has an entry for each problem of
    the run table.
    """

    def __init__(
        self,
        model: RuntimeModel,
        families: Ints,
        rng: np.random.Generator,
        settings: SchedulingSettings = DEFAULT_SCHEDULING,
    ) -> None:
        self._model, self._unseen_weight = model, settings.unseen_weight
        self.strategies = leading_strategies(model, settings.strategies)
        self.problems = some_problems(model, settings.problems, rng)
        self.families = families[self.problems]
        self._ranks = spread_ranks(self.worlds, len(self.problems), rng)
        self._beliefs = Beliefs(model, self.strategies, self.problems)
        times = self._beliefs.time
        self.typical_run = max(float((times**2).sum() / max(times.sum(), 1e-9)), 1e-3)  # the mean, weighted by length
        self._horizons = _HORIZONS * settings.horizon_scale * self.typical_run
        self.reach_budget = self.typical_run > model.cutoff / 2

    @property
    def worlds(self) -> int:
        return len(_HORIZONS)

    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        paces = [frame.shrunk(horizon).pace for horizon in self._horizons]
        worlds = {pace: self._beliefs.worlds(lengths * frame.grid * pace) for pace in set(paces)}
        pairs = zip(paces, self._ranks, strict=True)
        return np.dstack([worlds[pace].at(ranks, self._unseen_weight) for pace, ranks in pairs])

    def expected(self, rows: Sequence[int], times: Floats) -> Floats:
        """Returns the model's own chances, with no horizon and no discount on unseen cells."""
        return self._in_each_world(self._beliefs.worlds(times, np.array(rows)))

    def expected_of(self, strategies: Sequence[Strategy], times: Floats) -> Floats:
        """As `expected`, for any strategies, whether or not they are among the leading ones."""
        return self._in_each_world(Beliefs(self._model, strategies, self.problems).worlds(times))

    def _in_each_world(self, worlds: Worlds) -> Floats:
        return np.dstack([worlds.at(ranks) for ranks in self._ranks])

    def horizon(self, budget: float) -> float:
        """Returns the single horizon for schedulers that cannot average over several: the median, at most `budget`."""
        return min(budget, float(np.median(self._horizons)))

    def outlook(self, budget: float) -> Outlook:
        """Returns the cautious curves as an `Outlook`, with times scaled so that the horizon falls on `budget`."""
        horizon = self.horizon(budget)
        outlook = outlook_of(self._beliefs, self.families, horizon, self._unseen_weight)
        outlook.time *= np.float32(budget / horizon)
        return outlook
