"""What the published per-problem schedulers share (Lindauer, Bergdoll and Hutter 2016)."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from pydantic import Field
from scipy.spatial.distance import cdist

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Record, Slices, simulate
from slicewise.optimizer.scheduling.exact import fewest_timeouts
from slicewise.optimizer.selection.base import Scheduler, SchedulerOptions
from slicewise.optimizer.selection.scenario import PENALTY, Probed
from slicewise.optimizer.selection.static import shortest_first

_TUNING_PROBLEMS = 200
_PRESOLVE_STEPS = 50  # a pre-schedule's time is divided into this many steps

Setting = dict[str, Any]  # values of a scheduler's parameters, by name


class PublishedOptions(SchedulerOptions, frozen=True):
    presolve: float = Field(0, ge=0, le=0.5)  # the share of the cutoff for a static pre-schedule
    presolvers: int | None = Field(None, ge=1)  # the most solvers in it
    presolve_limit: float = Field(1, ge=0)  # seconds for the exact solver to find it
    steps: int | None = Field(None, ge=1)  # use only this many of the first feature steps


PublishedT = TypeVar("PublishedT", bound=PublishedOptions)


class Published(Scheduler[PublishedT]):
    """The base class of the published schedulers: an optional pre-schedule, then a choice by the features.

    Features are z-scored, and a missing one is set to the mean. If they take too long, the single best solver runs. A
    subclass implements `learn` and `choose`.
    """

    option_type: ClassVar[type[SchedulerOptions]] = PublishedOptions

    def fit(self) -> None:
        scenario, options = self.scenario, self.options
        self.steps = [step.name for step in scenario.steps[: options.steps]]
        if options.presolve:
            unit = options.presolve * scenario.cutoff / _PRESOLVE_STEPS
            levels = np.ceil(scenario.times / unit).clip(1)
            if options.presolvers:
                openers = complementary(1.0 * (levels > _PRESOLVE_STEPS / options.presolvers), options.presolvers)
                levels[np.setdiff1d(range(len(levels)), openers)] = np.inf
            exact = fewest_timeouts(levels, _PRESOLVE_STEPS, options.presolve_limit)
            self.opening = shortest_first(exact.seconds * unit)
        probed = scenario.probe(self.steps, self.feature_share * scenario.cutoff)
        self._varied = np.ma.masked_invalid(probed.features).std(axis=0).filled(0) > 0
        self._training = probed.features[:, self._varied]
        kept = np.flatnonzero(self.informative(probed))
        self.features = self._scaled(probed.features[kept])
        self.families = scenario.families[kept]
        self.times, self.par10 = scenario.times[:, kept], scenario.par10[:, kept]
        if len(kept):
            self.learn()

    def normalised(self, features: Floats, training: Floats) -> Floats:
        """Scales `features` by the statistics of the `training` features, and fills in missing ones."""
        return np.nan_to_num((features - np.nanmean(training, axis=0)) / np.nanstd(training, axis=0)).clip(-1e6, 1e6)

    def _scaled(self, features: Floats) -> Floats:
        """Returns the normalised features that vary, and a column of zeros so that there is at least one column."""
        normalised = self.normalised(features[:, self._varied], self._training)
        return np.column_stack([normalised, np.zeros(len(features))])

    def informative(self, probed: Probed) -> Bools:
        """Returns which training problems to learn from."""
        return ~probed.cut_short & ~probed.solved

    @abstractmethod
    def learn(self) -> None:
        """Learns from `self.features`, `self.times` and `self.par10`, which cover the informative problems."""

    @abstractmethod
    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        """Returns a schedule for each row of scaled `features`. An empty one stands for the single best solver."""

    def _backup(self, seconds: float) -> Slices:
        return [(self.scenario.single_best, seconds)]

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        usable = np.flatnonzero(~probed.cut_short & ~probed.solved).tolist()
        chosen = {}
        if usable and len(self.features):
            chosen = dict(zip(usable, self.choose(self._scaled(probed.features[usable]), seconds[usable]), strict=True))
        return [chosen.get(problem) or self._backup(left) for problem, left in enumerate(seconds)]


class ByDistance(Published[PublishedT]):
    """The base class of schedulers that look at the training problems nearest to the new one."""

    @abstractmethod
    def candidates(self) -> list[Setting]:
        """Returns the settings to choose from in training."""

    @abstractmethod
    def schedule_for(self, setting: Setting, distances: Floats, seconds: float) -> Slices:
        """Returns the schedule for a problem that has these `distances` to the training problems."""

    def learn(self) -> None:
        """Chooses the setting with the least PAR10 on a sample of training problems, each with its family left out."""
        sample = self.rng.permutation(len(self.features))[:_TUNING_PROBLEMS]
        candidates = self.candidates()
        if len(candidates) == 1 or len(np.unique(self.families)) == 1:
            self.settings = candidates[0]
            return
        cutoff = self.scenario.cutoff
        distances = cdist(self.features[sample], self.features)
        distances[self.families[sample, None] == self.families] = np.inf
        never = np.full((len(self.times), len(sample)), np.inf)
        record = Record(self.times[:, sample], never, never)

        def par10(setting: Setting) -> float:
            schedules = [self.schedule_for(setting, row, cutoff) or self._backup(cutoff) for row in distances]
            return float(np.minimum(simulate(record, schedules, cutoff).seconds, PENALTY * cutoff).mean())

        self.settings = min(candidates, key=par10)

    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        problems = zip(cdist(features, self.features), seconds, strict=True)
        return [self.schedule_for(self.settings, distances, left) for distances, left in problems]


def nearest(distances: Floats, count: int) -> Ints:
    """Returns the positions of the `count` smallest finite distances, in no particular order."""
    found = np.argpartition(distances, min(count, len(distances)) - 1)[:count]
    return found[np.isfinite(distances[found])]


def complementary(par10: Floats, count: int) -> list[int]:
    """Chooses up to `count` solvers, each time the one that lowers an oracle's total PAR10 most."""
    chosen = list[int]()
    best = np.full(par10.shape[1], np.inf)
    while len(chosen) < count and (totals := np.minimum(par10, best).sum(axis=1)).min() < best.sum():
        chosen.append(int(totals.argmin()))
        best = np.minimum(best, par10[chosen[-1]])
    return chosen
