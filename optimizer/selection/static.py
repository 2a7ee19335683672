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

_STEPS = 4096  # the cutoff is divided into this many steps
_MOST_EXACT_TIMES = 2000  # with more solves than this, aspeed rounds times up
_ROUNDED_STEPS = 500  # to about this many steps


def shortest_first(seconds: Floats, total: float | None = None) -> Slices:
    """Turns each strategy's `seconds` into slices, shortest first. What they leave of `total` is shared equally."""
    rows = [int(row) for row in np.argsort(seconds, kind="stable") if seconds[row] > 0]
    spare = max(total - seconds.sum(), 0) / len(rows) if total and rows else 0.0
    return [(row, float(seconds[row] + spare)) for row in rows]


def planner_for(scenario: Scenario, rng: np.random.Generator, steps: int = _STEPS) -> Planner:
    """Returns a planner on the scenario's curves. Its budget is the cutoff, divided into so many `steps`."""
    frame = Frame(scenario.cutoff, scenario.cutoff / steps)
    return Planner(scenario.outlook, frame, np.zeros(len(scenario.strategies)), rng)


class _Fixed(Scheduler[OptionsT]):
    """Runs `slices` on every problem, or the single best strategy if there are none."""

    slices: Slices = ()

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        return [self.slices or [(self.scenario.single_best, self.scenario.cutoff)]]


class SingleBest(_Fixed[SchedulerOptions]):
    def fit(self) -> None:
        self.settings = {"strategy": self.scenario.strategies[self.scenario.single_best].name}


class StaticOptions(SchedulerOptions, frozen=True):
    objective: Objective = Objective.COVERAGE


class Static(_Fixed[StaticOptions]):
    """Slicewise's own static schedule."""

    option_type = StaticOptions

    def fit(self) -> None:
        planner = planner_for(self.scenario, self.rng)
        self.slices = [(row, steps * planner.frame.grid) for row, steps in planner.plan(self.options.objective)]
        self.settings = asdict(planner.strength)


class AspeedOptions(SchedulerOptions, frozen=True):
    time_limit: float = Field(5, gt=0)
    grid: float | None = Field(None, gt=0)


class Aspeed(_Fixed[AspeedOptions]):
    """The static schedule with the fewest timeouts (Hoos et al. 2015).

    Times are rounded up to `grid`. By default they stay exact, unless there are too many for the solver.
    """

    option_type = AspeedOptions

    def fit(self) -> None:
        cutoff = self.scenario.cutoff
        times = self.scenario.times.astype(float) * (1 - 1e-7)  # single precision may have rounded them up
        grid = self.options.grid or self.scenario.grid
        if not self.options.grid and np.isfinite(times).sum() > _MOST_EXACT_TIMES:
            grid = grid * np.ceil(cutoff / _ROUNDED_STEPS / grid) if grid else cutoff / _ROUNDED_STEPS
        if grid:
            times = np.ceil(times / grid).clip(1) * grid
        exact = fewest_timeouts(times, cutoff, self.options.time_limit)
        self.slices = shortest_first(exact.seconds, cutoff)
        self.settings = {"solved": exact.solved, "bound": exact.bound, "optimality_gap": exact.gap, "grid": grid}
