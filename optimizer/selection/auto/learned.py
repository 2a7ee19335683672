"""Choosing by the problem from a campaign's sparse runs, where cross-validation shows that it gains."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.scheduling.curves import expected_outcomes
from slicewise.optimizer.scheduling.static import StaticLearner
from slicewise.optimizer.selection.auto.neighbourhoods import TREES, grow_selector, informative, targets_of
from slicewise.optimizer.selection.auto.selector import Selector
from slicewise.optimizer.values import Branch, Schedule, Strategy

_FOLDS, _TEST_TREES, _TESTS_PER_FOLD = 5, 24, 300
_FEWEST_PROBLEMS = 20  # that are solved; and in a class of a rule
_OTHER_CLASSES = 0.1  # their weight in a class's schedule


class Specialiser:
    """A rival must lead the static schedule by a standard error, and the prover's portfolio by two."""

    def __init__(self, learner: StaticLearner) -> None:
        self._learner, self._frame, self._curves = learner, learner.frame, learner.curves
        self._outlook = learner.curves.outlook(learner.frame.budget)
        self._solved = informative(self._outlook, self._frame.budget)
        self._folds = learner.folds

    def _training(self, fold: int) -> Ints:
        return self._solved[self._folds[self._solved] != fold]

    @cached_property
    def _enough(self) -> bool:
        return min(len(self._training(fold)) for fold in range(_FOLDS)) >= _FEWEST_PROBLEMS

    def _timed(self, slices: Sequence[tuple[int, int]]) -> Slices:
        return [(row, steps * self._frame.grid) for row, steps in slices]

    def _plan(self, weights: Floats | Bools) -> Slices:
        return self._timed([part for lane in self._learner.planner.most_solved(weights) for part in lane])

    def _left(self, schedules: Sequence[Slices], at_horizon: bool = True) -> Floats:
        """Beyond the horizon the model has only guesses, and they favour many slices."""
        pace = self._curves.horizon(self._frame.budget) / self._frame.budget if at_horizon else 1
        paced = [[(row, seconds * pace) for row, seconds in slices] for slices in schedules]
        return expected_outcomes(self._curves, paced, np.arange(len(schedules)))[0]

    @cached_property
    def _static(self) -> list[Slices]:
        """For each problem, the schedule that was built without its fold."""
        built = [self._plan(self._folds != fold) for fold in range(_FOLDS)]
        return [built[fold] for fold in self._folds]

    def _leads(self, ours: Sequence[Slices], theirs: Sequence[Slices]) -> bool:
        originals = self._learner.originals
        leads = np.bincount(originals, (self._left(theirs) - self._left(ours)).mean(axis=0)) / np.bincount(originals)
        return bool(leads.sum() > max(np.sqrt((leads**2).sum()), 1))

    def _gains(self, schedules: Sequence[Slices]) -> bool:
        learner = self._learner
        return self._leads(schedules, self._static) and (
            not self._frame.modes or learner.leads_the_prover(self._left(schedules, False))
        )

    def _grow(self, features: Floats, members: Bools, trees: int) -> Selector:
        """Sparse runs say little of most strategies on a few neighbours, so the static schedule keeps most time."""
        training, planner = self._solved[members[self._solved]], self._learner.planner
        selector = grow_selector(
            self._outlook.on(training), features[training], self._frame.budget, self._learner.rng, trees
        )
        if self._curves.reach_budget:
            return selector
        lanes = [planner.ordered([lane], members) for lane in planner.most_solved(members)]
        backbone = [(core, *part) for core, lane in enumerate(lanes) for part in lane]
        return replace(selector, backbone=np.array(backbone, int).reshape(-1, 3))

    def selector(self, features: Floats, most: int | None) -> tuple[Selector, list[Strategy]] | None:
        """With the strategies that its rows stand for: the `most` that get most time. `features` are the table's."""
        if not self._enough:
            return None
        features, schedules = features[self._curves.problems], list(self._static)
        used = np.zeros(len(self._curves.strategies))
        for fold in range(_FOLDS):
            selector = self._grow(features, self._folds != fold, _TEST_TREES)
            tested = self._learner.rng.permutation(self._solved[self._folds[self._solved] == fold])
            for problem in tested[:_TESTS_PER_FOLD].tolist():
                schedules[problem] = self._timed(selector.schedule(features[problem], self._frame))
                for row, seconds in schedules[problem]:
                    used[row] += seconds
        if not self._gains(schedules):
            return None
        selector = self._grow(features, self._learner.planner.everywhere, TREES)
        rows, backbone = np.union1d(np.argsort(-used, kind="stable")[:most], selector.backbone[:, 1]), selector.backbone
        backbone[:, 1] = np.searchsorted(rows, backbone[:, 1])
        selector = replace(selector, time=selector.time[:, rows], chance=selector.chance[:, rows])
        return selector, [self._curves.strategies[row] for row in rows.tolist()]

    def rule(self, counts: Ints) -> Branch | None:
        """One or two questions about `counts`, which has a row for each of the curves' problems."""
        if not self._enough:
            return None
        targets = targets_of(self._outlook, self._frame.budget)

        def grow(training: Ints, depth: int) -> DecisionTreeRegressor:
            tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=_FEWEST_PROBLEMS, random_state=0)
            return tree.fit(counts[training], targets[training])

        def schedules_at(depth: int) -> list[Slices]:
            schedules = list(self._static)
            for fold in range(_FOLDS):
                classes, tested = grow(self._training(fold), depth).apply(counts), self._folds == fold
                for leaf in np.unique(classes[tested]):
                    slices = self._plan(np.where(classes == leaf, 1, _OTHER_CLASSES) * ~tested)
                    for problem in np.flatnonzero(tested & (classes == leaf)).tolist():
                        schedules[problem] = slices
            return schedules

        shallow, deep = schedules_at(1), schedules_at(2)
        depth, schedules = (2, deep) if self._leads(deep, shallow) else (1, shallow)
        if not self._gains(schedules):
            return None
        fitted = grow(self._solved, depth)
        tree, classes, planner = fitted.tree_, fitted.apply(counts), self._learner.planner

        def below(node: int) -> Branch | Schedule:
            if tree.children_left[node] >= 0:
                sides = below(tree.children_left[node]), below(tree.children_right[node])
                return Branch(int(tree.feature[node]), int(tree.threshold[node]), *sides)
            weights = np.where(classes == node, 1, _OTHER_CLASSES)
            slices = self._learner.named(planner.ordered(planner.most_solved(weights), weights))
            return Schedule(self._frame.budget, tuple(slices), cores=self._frame.cores)

        return root if isinstance(root := below(0), Branch) else None
