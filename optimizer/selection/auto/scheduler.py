"""`auto` as a `Scheduler`, so that `crossval` can score it. It only offers the scenario's data to `learn_auto`."""

from collections.abc import Sequence

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.selection.auto.learning import learn_auto
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.selection.base import FEATURE_SHARE, Scheduler, SchedulerOptions
from slicewise.optimizer.selection.scenario import Probed, Scenario
from slicewise.optimizer.statistics.splits import folds_of

_CHEAP_SHARE = 0.005  # of the cutoff: a feature step that takes less on average is always paid for
_FOLDS = 5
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
        scenario, outlook, rng = self.scenario, self.scenario.outlook, self.rng
        frame = Frame(scenario.cutoff, scenario.cutoff / _STEPS)
        planner = Planner(outlook, frame, np.zeros(len(scenario.strategies)), rng)
        folds = folds_of(scenario.families, _FOLDS, rng)
        self._data = CrossValidation(
            scenario.strategies, outlook, outlook, frame, planner, folds, np.arange(len(folds)), rng
        )

        cheap = _cheap_steps(scenario)
        everything = [step.name for step in scenario.steps]
        choices = [cheap] if cheap == everything else [cheap, everything]
        self._learned = learn_auto(
            self._data, [scenario.probe(steps, FEATURE_SHARE * frame.budget) for steps in choices]
        )
        if self._learned:
            self.opening = self._learned.opening
            self.steps = choices[self._learned.feature_choice]
        self.settings = {"per_problem": bool(self._learned), "steps": self.steps}

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        if self._learned:
            return self._learned.schedules(self._data, probed.features, seconds)
        return [self._data.static(self._data.planner.everywhere) or [(self.scenario.single_best, self.scenario.cutoff)]]
