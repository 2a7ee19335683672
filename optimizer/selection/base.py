"""The base class of schedulers, and how a scheduler is scored on test problems."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices, simulate
from slicewise.optimizer.selection.scenario import PENALTY, Probed, Scenario

FEATURE_SHARE = 0.1  # the share of the cutoff that computing features may take


class SchedulerOptions(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """The options of a scheduler, as given in `--method name,option=value`. A subclass adds them as Pydantic fields."""


OptionsT = TypeVar("OptionsT", bound=SchedulerOptions)


class Scheduler(ABC, Generic[OptionsT]):
    """Learns from the training problems of a `Scenario`, and gives schedules for new problems.

    A new problem first gets the slices in `opening`, then the feature steps named in `steps`, and then its schedule. A
    subclass implements `fit` and `schedules`, and sets `option_type` if it takes options.
    """

    option_type: ClassVar[type[SchedulerOptions]] = SchedulerOptions
    feature_share = FEATURE_SHARE

    def __init__(self, scenario: Scenario, options: OptionsT, rng: np.random.Generator) -> None:
        self.scenario, self.options, self.rng = scenario, options, rng
        self.opening: Slices = []
        self.steps: Sequence[str] = []
        self.settings: dict[str, Any] = {}  # what it chose in training, as JSON
        self.fit()

    @abstractmethod
    def fit(self) -> None:
        """Learns from `self.scenario`, and may set `opening`, `steps` and `settings`. The constructor calls it."""

    @abstractmethod
    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        """Returns a schedule for each new problem, or a single one for all. A slice is (a strategy's row, seconds).

        `probed` holds the problems' features, and `seconds` the time that each has left.
        """


class Scores(NamedTuple):
    """A scheduler's results, with one entry for each test problem."""

    seconds: Floats  # infinite if it is unsolved
    size: Ints  # the number of slices in its schedule
    position: Ints  # the number of the slice that solves it, from 1; 0 if none does
    decided: Bools  # whether the record has the outcome of every slice that was reached

    def par10(self, cutoff: float) -> Floats:
        return np.where(np.isfinite(self.seconds), self.seconds, PENALTY * cutoff)


def score(scheduler: Scheduler[Any], test: Scenario) -> Scores:
    """Simulates the scheduler on the `test` problems. It sees their features, and none of their runs."""
    opening = scheduler.opening
    first = simulate(test.record, [opening], test.cutoff)
    opened = sum(seconds for _, seconds in opening)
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
