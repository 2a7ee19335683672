"""`auto` on a scenario, where features have a cost."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.curves import expected_outcomes
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.greedy import greedy
from slicewise.optimizer.selection.auto.neighbourhoods import TREES, grow_selector, informative
from slicewise.optimizer.selection.auto.selector import Selector
from slicewise.optimizer.selection.base import FEATURE_SHARE, Scheduler, SchedulerOptions
from slicewise.optimizer.selection.scenario import PENALTY, Probed, Scenario
from slicewise.optimizer.selection.static import Static, StaticOptions, planner_for, shortest_first
from slicewise.optimizer.statistics.splits import folds_of

_OPENING_SHARE, _OPENING_STEPS = 0.003, 20
_CHEAP_SHARE = 0.005  # of the cutoff, for a feature step on average
_FOLDS, _TEST_PROBLEMS, _TEST_TREES = 5, 400, 24
_STEPS, _JUDGING_BLUR = 40_000, 0.35


def _cheap_steps(scenario: Scenario) -> list[str]:
    """The cheapest that can run first, and all that cost next to nothing."""
    cheapest = min((step for step in scenario.steps if not step.needs), key=lambda step: step.seconds.mean())
    names: list[str] = []
    for step in scenario.steps:
        if step is cheapest or (step.seconds.mean() < _CHEAP_SHARE * scenario.cutoff and set(step.needs) <= set(names)):
            names.append(step.name)
    return names


def _opening(scenario: Scenario) -> Slices:
    """Solves the easiest problems before any feature is paid for."""
    lengths, unit = np.arange(1, _OPENING_STEPS + 1), _OPENING_SHARE * scenario.cutoff / _OPENING_STEPS
    failure = scenario.outlook.expected(range(len(scenario.strategies)), lengths * unit)
    allocation = greedy(failure, lengths, _OPENING_STEPS, np.ones(len(scenario)), np.zeros(len(failure)))
    seconds = np.zeros(len(failure))
    seconds[list(allocation)] = lengths[list(allocation.values())] * unit
    return shortest_first(seconds)


def _grow(scenario: Scenario, steps: Sequence[str], rng: np.random.Generator, trees: int) -> Selector | None:
    probed = scenario.probe(steps, FEATURE_SHARE * scenario.cutoff)
    kept = np.setdiff1d(informative(scenario.outlook, scenario.cutoff), np.flatnonzero(probed.solved))
    if not len(kept):
        return None
    return grow_selector(scenario.outlook.on(kept), probed.features[kept], scenario.cutoff, rng, trees)


def _schedules(selector: Selector, probed: Probed, seconds: Floats) -> list[Slices]:
    return [
        []
        if solved
        else [(row, n * left / _STEPS) for row, n in selector.schedule(features, Frame(left, left / _STEPS))]
        for features, solved, left in zip(probed.features, probed.solved, seconds.tolist(), strict=True)
    ]


class Auto(Scheduler[SchedulerOptions]):
    def _par10(self, test: Scenario, schedules: Sequence[Slices], probed: Probed) -> Floats:
        """On blurred times, which is less noisy than the record itself."""
        failure, seconds = expected_outcomes(replace(test.outlook, blur=_JUDGING_BLUR), schedules, np.arange(len(test)))
        return probed.seconds + ~probed.solved * (seconds[0] + failure[0] * (PENALTY - 1) * test.cutoff)

    def _cross_validated(self, choices: Sequence[Sequence[str]]) -> Floats:
        """PAR10 on some of the training problems: of the static schedule, and then with each choice of steps."""
        scenario, columns = self.scenario, [np.empty((len(choices) + 1, 0))]
        folds, (planner, frame) = folds_of(scenario.families, _FOLDS, self.rng), planner_for(scenario, self.rng)
        for fold in np.unique(folds)[: -(-_TEST_PROBLEMS * _FOLDS // len(scenario))] if folds.any() else ():
            training, test = scenario.on(folds != fold), scenario.on(np.flatnonzero(folds == fold)[:_TEST_PROBLEMS])
            fixed = planner.ordered(planner.most_solved(folds != fold), folds != fold)
            rows = [self._par10(test, [[(row, n * frame.grid) for row, n in fixed]] * len(test), test.probe([], 0))]
            for steps in choices:
                selector = _grow(training, steps, self.rng, _TEST_TREES)
                probed = test.probe(steps, FEATURE_SHARE * test.cutoff)
                found = selector and _schedules(selector, probed, test.cutoff - probed.seconds)
                rows.append(self._par10(test, found, probed) if found else rows[0])
            columns.append(np.array(rows))
        return np.hstack(columns)

    def fit(self) -> None:
        scenario = self.scenario
        cheap, everything = _cheap_steps(scenario), [step.name for step in scenario.steps]
        choices = [cheap] if cheap == everything else [cheap, everything]
        static, *others = self._cross_validated(choices)
        # Costly features must earn their place by a clear margin.
        lead = others[0] - others[-1]
        best = len(choices) - 1 if lead.sum() > np.sqrt((lead**2).sum()) else 0
        gains = others[best].sum() < static.sum()
        self._selector = _grow(scenario, choices[best], self.rng, TREES) if gains else None
        if self._selector:
            self.opening, self.steps = _opening(scenario), choices[best]
        else:
            self._static = Static(scenario, StaticOptions(), self.rng)
        self.settings = {"per_problem": bool(self._selector), "steps": self.steps}

    def schedules(self, probed: Probed, seconds: Floats) -> Sequence[Slices]:
        return (
            _schedules(self._selector, probed, seconds) if self._selector else self._static.schedules(probed, seconds)
        )
