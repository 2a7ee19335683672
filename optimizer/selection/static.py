"""Schedulers that give every problem the same schedule."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from pydantic import Field

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.exact import fewest_timeouts
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.selection.base import OptionsT, Scheduler, SchedulerOptions
from slicewise.optimizer.selection.scenario import Probed, Scenario
from slicewise.optimizer.values import Objective

_STEPS = 4096


def shortest_first(seconds: Floats, total: float | None = None) -> Slices:
    """The slices of an allocation by strategy. What they leave of `total` is shared equally."""
    rows = [int(row) for row in np.argsort(seconds, kind="stable") if seconds[row] > 0]
    spare = max(total - seconds.sum(), 0) / len(rows) if total and rows else 0.0
    return [(row, float(seconds[row] + spare)) for row in rows]


def planner_for(scenario: Scenario, rng: np.random.Generator) -> tuple[Planner, Frame]:
    frame = Frame(scenario.cutoff, scenario.cutoff / _STEPS)
    return Planner(scenario.outlook, frame, np.zeros(len(scenario.strategies)), rng), frame


class _Fixed(Scheduler[OptionsT]):
    slices: Slices = ()

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        return [self.slices or [(self.scenario.single_best, self.scenario.cutoff)]]


class SingleBest(_Fixed[SchedulerOptions]):
    def fit(self) -> None:
        self.settings = {"strategy": self.scenario.strategies[self.scenario.single_best].name}


class StaticOptions(SchedulerOptions, frozen=True):
    objective: Objective = Objective.COVERAGE


class Static(_Fixed[StaticOptions]):
    option_type = StaticOptions

    def fit(self) -> None:
        planner, frame = planner_for(self.scenario, self.rng)
        self.slices = [(row, steps * frame.grid) for row, steps in planner.plan(self.options.objective)]
        self.settings = asdict(planner.strength)


class AspeedOptions(SchedulerOptions, frozen=True):
    time_limit: float = Field(5, gt=0)
    grid: float | None = Field(None, gt=0)


class Aspeed(_Fixed[AspeedOptions]):
    """Times are rounded up to `grid`. By default they stay exact, unless there are too many for the solver."""

    option_type = AspeedOptions
    _MOST_EXACT_TIMES, _LEVELS = 2000, 500

    def fit(self) -> None:
        times, cutoff, grid = (
            self.scenario.times.astype(float),
            self.scenario.cutoff,
            self.options.grid or self.scenario.grid,
        )
        if not self.options.grid and np.isfinite(times).sum() > self._MOST_EXACT_TIMES:
            grid = grid * np.ceil(cutoff / self._LEVELS / grid) if grid else cutoff / self._LEVELS
        times *= 1 - 1e-7  # single precision may have rounded them up
        exact = fewest_timeouts(
            np.ceil(times / grid).clip(1) * grid if grid else times, cutoff, self.options.time_limit
        )
        self.slices = shortest_first(exact.seconds, cutoff)
        self.settings = {"solved": exact.solved, "bound": exact.bound, "optimality_gap": exact.gap, "grid": grid}
