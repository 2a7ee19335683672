"""What the published per-problem schedulers share (Lindauer, Bergdoll and Hutter 2016)."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, TypeVar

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
_LEVELS = 50  # of a pre-schedule's slices
Setting = TypeVar("Setting")


class PublishedOptions(SchedulerOptions, frozen=True):
    presolve: float = Field(0, ge=0, le=0.5)  # the share of the cutoff for a static pre-schedule
    presolvers: int | None = Field(None, ge=1)  # the most solvers in it
    presolve_limit: float = Field(1, ge=0)  # seconds for the exact solver to find it
    steps: int | None = Field(None, ge=1)  # only the first so many feature steps


PublishedT = TypeVar("PublishedT", bound=PublishedOptions)


class Published(Scheduler[PublishedT]):
    """Features are z-scored, and a missing one is the mean. If they take too long, the single best solver runs."""

    option_type: ClassVar[type[SchedulerOptions]] = PublishedOptions

    def fit(self) -> None:
        scenario, options = self.scenario, self.options
        self.steps = [step.name for step in scenario.steps[: options.steps]]
        if options.presolve:
            unit = options.presolve * scenario.cutoff / _LEVELS
            levels = np.ceil(scenario.times / unit).clip(1)
            if options.presolvers:
                openers = complementary(1.0 * (levels > _LEVELS / options.presolvers), options.presolvers)
                levels[np.setdiff1d(range(len(levels)), openers)] = np.inf
            self.opening = shortest_first(fewest_timeouts(levels, _LEVELS, options.presolve_limit).seconds * unit)
        probed = scenario.probe(self.steps, self.feature_share * scenario.cutoff)
        self._varied = np.ma.masked_invalid(probed.features).std(axis=0).filled(0) > 0
        self._training = probed.features[:, self._varied]
        kept = np.flatnonzero(self.informative(probed))
        self.features, self.families = self._scaled(probed.features[kept]), scenario.families[kept]
        self.times, self.par10 = scenario.times[:, kept], scenario.par10[:, kept]
        if len(kept):
            self.learn()

    def normalised(self, features: Floats, training: Floats) -> Floats:
        return np.nan_to_num((features - np.nanmean(training, axis=0)) / np.nanstd(training, axis=0)).clip(-1e6, 1e6)

    def _scaled(self, features: Floats) -> Floats:
        """With a constant column, so that there always is one."""
        normalised = self.normalised(features[:, self._varied], self._training)
        return np.column_stack([normalised, np.zeros(len(features))])

    def informative(self, probed: Probed) -> Bools:
        """The training problems to learn from."""
        return ~probed.cut_short & ~probed.solved

    def learn(self) -> None:
        """From `features`, `times` and `par10`."""

    @abstractmethod
    def choose(self, features: Floats, seconds: Floats) -> Sequence[Slices]:
        """An empty schedule calls for the single best solver."""

    def _or_backup(self, schedules: Sequence[Slices], seconds: Floats) -> list[Slices]:
        return [slices or [(self.scenario.single_best, left)] for slices, left in zip(schedules, seconds, strict=True)]

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        usable = np.flatnonzero(~probed.cut_short & ~probed.solved & bool(len(self.features)))
        chosen = self.choose(self._scaled(probed.features[usable]), seconds[usable]) if len(usable) else []
        by_problem = dict(zip(usable.tolist(), chosen, strict=True))
        return self._or_backup([by_problem.get(problem, []) for problem in range(len(seconds))], seconds)

    def distances(self, features: Floats) -> Floats:
        return cdist(features, self.features)

    def tuned(self, settings: Sequence[Setting], choose: Callable[[Setting, Floats, float], Slices]) -> Setting:
        """The setting with the least PAR10 on a sample of the training problems, each with its family left out.

        `choose` takes a setting, a problem's distances to the training problems, and the seconds.
        """
        sample, cutoff = self.rng.permutation(len(self.features))[:_TUNING_PROBLEMS], self.scenario.cutoff
        if len(settings) == 1 or len(np.unique(self.families)) == 1:
            return settings[0]
        distances = np.where(
            self.families[sample, None] == self.families, np.inf, self.distances(self.features[sample])
        )
        never = np.full((len(self.times), len(sample)), np.inf)
        record, seconds = Record(self.times[:, sample], never, never), np.full(len(sample), cutoff)

        def par10(setting: Setting) -> float:
            schedules = self._or_backup([choose(setting, row, cutoff) for row in distances], seconds)
            return float(np.minimum(simulate(record, schedules, cutoff).seconds, PENALTY * cutoff).mean())

        return min(settings, key=par10)


def nearest(distances: Floats, count: int) -> Ints:
    found = np.argpartition(distances, min(count, len(distances)) - 1)[:count]
    return found[np.isfinite(distances[found])]


def complementary(par10: Floats, count: int) -> list[int]:
    """Forward selection of the solvers that lower an oracle's PAR10 most."""
    chosen, best = list[int](), np.full(par10.shape[1], np.inf)
    while len(chosen) < count and (totals := np.minimum(par10, best).sum(axis=1)).min() < best.sum():
        chosen.append(int(totals.argmin()))
        best = np.minimum(best, par10[chosen[-1]])
    return chosen
