"""`auto` as a `Scheduler`, so that `crossval` can score it. It only offers the scenario's data to `learn_auto`."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.planner import FOLDS
from slicewise.optimizer.selection.auto.learning import learn_auto
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.selection.base import FEATURE_SHARE, Scheduler, SchedulerOptions
from slicewise.optimizer.selection.scenario import Probed, Scenario
from slicewise.optimizer.selection.static import planner_for
from slicewise.optimizer.statistics.splits import folds_of

_CHEAP_SHARE = 0.005  # of the cutoff: a feature step that takes less on average is always paid for
_STEPS = 40_000  # a scenario has no prover, so its grid is just fine enough not to matter


def _cheap_steps(scenario: Scenario) -> list[str]:
    """Returns the cheapest feature step that can run first, and all those that cost next to nothing."""
    cheapest = min((step for step in scenario.steps if not step.needs), key=lambda step: step.seconds.mean())
    names: list[str] = []
    for step in scenario.steps:
        if step is cheapest or (step.seconds.mean() < _CHEAP_SHARE * scenario.cutoff and set(step.needs) <= set(names)):
            names.append(step.name)
    return names


class Auto(Scheduler[SchedulerOptions]):
    def fit(self) -> None:
        scenario = self.scenario
        planner = planner_for(scenario, self.rng, _STEPS)
        folds = folds_of(scenario.families, FOLDS, self.rng)
        self._data = CrossValidation(scenario.strategies, planner, scenario.outlook, folds, np.arange(len(folds)))
        cheap = _cheap_steps(scenario)
        everything = [step.name for step in scenario.steps]
        choices = [cheap] if cheap == everything else [cheap, everything]
        probes = [scenario.probe(steps, FEATURE_SHARE * scenario.cutoff) for steps in choices]
        self._learned = learn_auto(self._data, probes)
        if self._learned:
            self.opening = self._learned.opening
            self.steps = choices[self._learned.feature_choice]
        self.settings = {"per_problem": bool(self._learned), "steps": self.steps}

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        if self._learned:
            return self._learned.schedules(self._data, probed.features, seconds)
        return [self._data.static(self._data.planner.everywhere) or [(self.scenario.single_best, self.scenario.cutoff)]]
