"""Learning `auto`: an opening that all problems share, and a selector for the time that is left after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.planner import Planner
from slicewise.optimizer.selection.auto.forest import grow_selector
from slicewise.optimizer.selection.auto.selector import Selector, longest_slices
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.selection.base import FEATURE_SHARE
from slicewise.optimizer.selection.scenario import Probed

_CLEAR_LEAD = 2.0  # standard errors, either way, at which the remaining folds are not needed


@dataclass(frozen=True)
class Learned:
    """What `auto` has learned. The opening runs first, then features are computed, and then the selector chooses."""

    opening: Slices
    opening_budget: float
    selector: Selector
    feature_choice: int  # which of the offered feature sets the selector reads
    usage: Floats  # the seconds that the selector gave to each strategy in cross-validation

    def schedules(self, data: CrossValidation, features: Floats, seconds: Floats) -> list[Slices]:
        """Returns the slices that follow the opening, for problems with these features and these seconds left."""
        grid, cores = data.frame.grid, data.frame.cores
        return [
            [(row, steps * grid) for row, steps in self.selector.schedule(values, self.opening, left, grid, cores)]
            for values, left in zip(features, seconds.tolist(), strict=True)
        ]


class _Learner:
    def __init__(self, data: CrossValidation, probes: Sequence[Probed]) -> None:
        self._data = data
        self._probes = probes
        settings, frame = data.settings, data.frame
        share = settings.opening_share if data.planner.curves.reach_budget else settings.opening_share_on_short_runs
        seconds = max(share * frame.budget, min(settings.shortest_opening, FEATURE_SHARE * frame.budget))
        short = replace(frame, budget=min(seconds, frame.seconds(frame.steps - 1)))
        self._opening_budget = short.seconds(short.steps)
        credits = short.credits(data.strategies, len(data.folds), data.portfolio_credit)
        self._planner = Planner(data.planner.curves, short, credits, data.planner.rng)
        self._usage = np.zeros((len(probes), len(data.strategies)))

    def _opening(self, members: Bools) -> Slices:
        return self._data.static(members, self._planner) if self._opening_budget else []

    def _fit(self, choice: int, members: Bools, opening: Slices, trees: int) -> Learned:
        data, probed = self._data, self._probes[choice]
        training = members & data.solvable
        # A problem that computing its features solves never reaches the selector.
        training = training & ~probed.solved if (training & ~probed.solved).any() else training
        settings = replace(data.settings, trees=trees)
        selector = grow_selector(
            data.outlook.on(training), probed.features[training], data.frame.budget, settings, data.planner.rng
        )
        return Learned(opening, self._opening_budget, selector, choice, self._usage[choice])

    def _test(self, learned: Learned, problems: Ints) -> tuple[list[Slices], Floats]:
        """Returns each problem's whole schedule, and its PAR10 with the cost of the features."""
        data, opening = self._data, learned.opening
        probed = self._probes[learned.feature_choice]
        cost, solved = probed.seconds[problems], probed.solved[problems]
        own = learned.schedules(data, probed.features[problems], data.frame.budget - self._opening_budget - cost)
        for row, length in chain(*own):
            learned.usage[row] += length
        whole: list[Slices] = [[*opening, *slices] for slices in own]
        reached, opening_seconds = data.outcomes([opening] * len(problems), problems)
        seconds = opening_seconds + reached * (cost + ~solved * data.outcomes(own, problems)[1])
        failure = data.outcomes([list(longest_slices(slices).items()) for slices in whole], problems)[0]
        return whole, data.par10(failure * ~solved, seconds)

    def _best_choice(self, gains: Floats) -> int:
        """The cheapest features stay, unless the costliest lead them by a standard error."""
        lead, error = self._data.lead(gains[-1] - gains[0])
        return len(gains) - 1 if lead > error else 0

    def learn(self) -> Learned | None:
        data, settings = self._data, self._data.settings
        gains = np.zeros((len(self._probes), len(data.folds)))
        schedules: list[dict[int, Slices]] = [{} for _ in self._probes]
        static: dict[int, Slices] = {}
        for fold in data.usable_folds():
            members = data.folds != fold
            static[fold] = data.static(members)
            opening = self._opening(members)
            tested = data.planner.rng.permutation(np.flatnonzero(data.solvable & ~members))[: settings.tests_per_fold]
            if not len(tested):
                continue
            baseline = data.par10(*data.outcomes([static[fold]] * len(tested), tested))
            for choice in range(len(self._probes)):
                whole, par10 = self._test(self._fit(choice, members, opening, settings.test_trees), tested)
                schedules[choice].update(zip(tested.tolist(), whole, strict=True))
                gains[choice, tested] = baseline - par10
            lead, error = data.lead(gains[self._best_choice(gains)])
            clear = len(schedules[0]) >= settings.tests_per_fold and abs(lead) > _CLEAR_LEAD * error
            if clear and not data.leads_the_prover:  # a comparison with the prover needs every fold
                break
        choice = self._best_choice(gains)
        each = [
            schedules[choice].get(problem, static.get(fold, [])) for problem, fold in enumerate(data.folds.tolist())
        ]
        if not data.accepts(each, gains[choice]):
            return None
        return self._fit(choice, data.planner.everywhere, self._opening(data.planner.everywhere), settings.trees)


def learn_auto(data: CrossValidation, probes: Sequence[Probed]) -> Learned | None:
    """Returns None if cross-validation shows no gain from choosing by the problem.

    `probes` are the sets of features to choose from, with what they cost. The cheapest is first, the costliest last.
    """
    return _Learner(data, probes).learn()
