"""What every scheduler takes and gives, and how one is scored."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices, simulate
from slicewise.optimizer.selection.scenario import PENALTY, Probed, Scenario

FEATURE_SHARE = 0.1  # of the cutoff: the most that features may take


class SchedulerOptions(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    pass


OptionsT = TypeVar("OptionsT", bound=SchedulerOptions)


class Scheduler(ABC, Generic[OptionsT]):
    """Learns from the training problems in `fit`. On a new one, `opening` runs, then `steps`, then its schedule."""

    option_type: ClassVar[type[SchedulerOptions]] = SchedulerOptions
    feature_share = FEATURE_SHARE

    def __init__(self, scenario: Scenario, options: OptionsT, rng: np.random.Generator) -> None:
        self.scenario, self.options, self.rng = scenario, options, rng
        self.opening: Slices = []
        self.steps: Sequence[str] = []  # the feature steps that it pays for
        self.settings: dict[str, Any] = {}  # what it chose in training, as JSON
        self.fit()

    @abstractmethod
    def fit(self) -> None: ...

    @abstractmethod
    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        """One for each problem, which has that many `seconds` left; or a single one for all."""


class Scores(NamedTuple):
    """By problem."""

    seconds: Floats  # infinite if it is unsolved
    size: Ints  # of the schedule, in slices
    position: Ints  # of the slice that solves it, from 1; else 0
    decided: Bools

    def par10(self, cutoff: float) -> Floats:
        return np.where(np.isfinite(self.seconds), self.seconds, PENALTY * cutoff)


def score(scheduler: Scheduler[Any], test: Scenario) -> Scores:
    """The scheduler sees the features of the test problems, and none of their runs."""
    opening = scheduler.opening
    first, opened = simulate(test.record, [opening], test.cutoff), sum(seconds for _, seconds in opening)
    probed = test.probe(scheduler.steps, min(scheduler.feature_share * test.cutoff, test.cutoff - opened))
    start = opened + probed.seconds
    schedules = scheduler.schedules(probed, test.cutoff - start)
    rest = simulate(test.record, schedules, test.cutoff - start)
    early = [first.position >= 0, probed.solved]
    return Scores(
        np.select(early, [first.seconds, start], start + rest.seconds),
        np.broadcast_to([len(opening) + len(slices) for slices in schedules], len(test)),
        np.select([*early, rest.position < 0], [first.position + 1, 0, 0], len(opening) + rest.position + 1),
        first.certain & (early[0] | early[1] | rest.certain),
    )
