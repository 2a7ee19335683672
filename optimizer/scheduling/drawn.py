"""Failure curves from posterior draws of the low-rank model."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.lowrank.posterior import Posterior
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.scheduling.fitted import FittedCurves, chance_and_time, outlook_times, typical_run
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.shortlist import complementary, distinct
from slicewise.optimizer.settings import SchedulingSettings
from slicewise.optimizer.values import Strategy

_COLUMNS = 8000  # worlds times problems, unless there are so many problems that this leaves under two worlds
_SHORTLIST_COLUMNS = 3000
_TEAM = 25  # strategies that join the shortlist together
_HORIZON_RUNS = 6  # the horizon is the geometric mean of the budget and this many typical runs
_SHORTEST_RUNS = 0.6  # in typical runs: a shorter slice would hardly get past preprocessing
_SEEN_FAILURE = 0.3  # multiplies the chance that a cell fails, if its own run has solved it


class DrawnCurves(FittedCurves):
    """Each world is one draw. A problem that no run has solved counts as unsolvable, whatever the model hopes."""

    def __init__(
        self,
        posterior: Posterior,
        table: RunTable,
        cutoff: float,
        favoured: Sequence[Strategy],
        rng: np.random.Generator,
        settings: SchedulingSettings,
    ) -> None:
        """The strategies have each solved something. They are some of `favoured`, and those that do best together."""
        self._posterior, self._settings = posterior, settings
        cells = posterior.cells
        self.problems = np.sort(rng.permutation(np.unique(cells.columns))[: settings.problems])
        self._solvable = np.isin(self.problems, cells.columns[cells.solved])
        self.families = table.families[self.problems]
        self._draws = posterior.draws[::-1][: max(_COLUMNS // len(self.problems), 2)]
        self.typical_run = typical_run(cells.seconds)
        self.reach_budget = self.typical_run > cutoff / 2
        solvers = dict.fromkeys(table.strategies[row] for row in np.unique(cells.rows[cells.solved]).tolist())
        favoured = [strategy for strategy in favoured if strategy in solvers][: settings.strategies // 4]
        self.strategies = list(dict.fromkeys([*favoured, *self._leading(list(solvers), rng)]))[: settings.strategies]
        block = np.ix_(np.array([table.row(strategy) for strategy in self.strategies]), self.problems)
        self._solve_times = np.where(table.state[block] == Cell.SOLVED, table.time[block], np.inf)

    def _leading(self, solvers: Sequence[Strategy], rng: np.random.Generator) -> list[Strategy]:
        """Returns one team after another, each of the remaining strategies that do best together."""
        posterior, settings = self._posterior, self._settings
        parts = []
        for draw in self._draws:
            problems = rng.permutation(self.problems[self._solvable])[: _SHORTLIST_COLUMNS // self.worlds]
            parts.append(draw.chances(posterior.vectors(solvers, draw), problems, posterior.limit, settings.handicap))
        chances = np.hstack(parts)
        rows: list[int] = []
        while len(rows) < min(settings.strategies, len(solvers)):
            chances[rows] = 0
            rows += complementary(chances, np.ones(chances.shape[1]), _TEAM, settings.hedge).tolist()
        return distinct([solvers[row] for row in rows])

    @property
    def worlds(self) -> int:
        return len(self._draws)

    def _failure(self, strategies: Sequence[Strategy], times: Floats, handicap: float = 0.0) -> Floats:
        """Returns the model's chances, by strategy, time, world and problem.

        Few runs last longer than the usual limit, and from them the model would expect too much of long slices. So
        beyond that limit, the hazard grows only as the square root of the time.
        """
        limit, problems = self._posterior.limit, self.problems[self._solvable]
        powers = np.sqrt(np.maximum(times / limit, 1)).astype(np.float32)[:, None]
        failure = np.ones((len(strategies), len(times), self.worlds, len(self.problems)), np.float32)
        for world, draw in enumerate(self._draws):
            within = draw.failure(
                self._posterior.vectors(strategies, draw), problems, np.minimum(times, limit), handicap
            )
            failure[:, :, world, self._solvable] = within**powers
        return failure

    def _horizon(self, budget: float) -> float:
        return min(budget, float(np.sqrt(budget * _HORIZON_RUNS * self.typical_run)) * self._settings.horizon_scale)

    def cautious(self, frame: Frame, lengths: Ints) -> Floats:
        """Problems count as harder than they were, and a solve counts only in part, since new problems will differ."""
        times = lengths * frame.grid * frame.shrunk(self._horizon(frame.budget)).pace
        failure = self._failure(self.strategies, times, self._settings.handicap)
        failure *= np.where(self._solve_times[:, None] <= times[:, None], np.float32(_SEEN_FAILURE), 1)[:, :, None]
        failure = failure.reshape(len(self.strategies), len(times), -1)
        failure *= 1 - self._settings.hedge
        failure += self._settings.hedge
        failure[:, times < min(_SHORTEST_RUNS * self.typical_run, times.max())] = 1
        return failure

    def expected_of(self, strategies: Sequence[Strategy], times: Floats) -> Floats:
        return self._failure(strategies, times).reshape(len(strategies), len(times), -1)

    def outlook(self, budget: float) -> Outlook:
        horizon = self._horizon(budget)
        times = outlook_times(horizon)
        solved_by = 1 - self._failure(self.strategies, times, self._settings.handicap).mean(axis=2)
        chance, time = chance_and_time(solved_by, times)
        return Outlook((time * budget / horizon).astype(np.float32), chance, self.families)
