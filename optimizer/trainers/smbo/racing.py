"""The last stage of `smbo`, and in a small space the only one: it races the schedule's likely strategies."""

import itertools
from collections.abc import Sequence
from itertools import chain, compress, islice

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.base import RuntimeModel, has_solves
from slicewise.optimizer.model.beliefs import Beliefs
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.scheduling.frame import Frame
from slicewise.optimizer.scheduling.shortlist import leading_strategies, some_problems
from slicewise.optimizer.trainers.base import Plan, Task
from slicewise.optimizer.trainers.smbo.acquisition import (
    Stakes,
    best_runs,
    limit_ladder,
    plausible_stakes,
)
from slicewise.optimizer.trainers.smbo.candidates import find_challengers
from slicewise.optimizer.trainers.smbo.long_runs import LongRuns
from slicewise.optimizer.trainers.smbo.rounds import LONGER, Rounds, SmboOptions
from slicewise.optimizer.values import Strategy, Trial

_FEWEST_ROUNDS = 8
_FAIR_RUNS = 8  # once no strategy is new, those that have failed fewer runs are probed again
_EXPLORATION_FADES = (0.5, 0.9)  # between these shares of the train time, exploration falls to nothing
_UNCUT_TURN = 4  # one round in so many is for the strategies without a cut
_LONG_SHARE = 0.75  # of a round, at most, for long runs


class Racing(Rounds):
    """Each round refits the model, admits more problems, probes new strategies, and races the likely ones.

    See "Racing" in docs/method.md.
    """

    def __init__(self, task: Task, table: RunTable, options: SmboOptions, bred: float) -> None:
        """`bred` is the share of the train time that goes to breeding. That leaves no need to probe new strategies."""
        rounds = float(np.clip(np.sqrt(task.train_time), _FEWEST_ROUNDS, options.trainer.rounds / (1 - bred)))
        super().__init__(task, table, options, rounds)
        self._exploration = 0 if bred else options.trainer.exploration
        self._long_runs: LongRuns | None = None
        self._turns = itertools.count()

    @property
    def _frame(self) -> Frame:
        return self.task.frame.shrunk(self._settings.horizon * self._first_limit)

    @property
    def _probe_seconds(self) -> float:
        runs = self.task.train_time / self._first_limit
        return self._first_limit * min(float(np.sqrt(runs)) / 4, self._settings.probe_runs)

    def _runs_in_turn(self) -> RunTable:
        """Exports cannot choose axioms, so some rounds race only the strategies that do not."""
        if next(self._turns) % _UNCUT_TURN == 1 and any(strategy.cut for strategy in self.table.strategies):
            uncut = self.table.without_cuts()
            return uncut if has_solves(uncut, self._budget) else self.table
        return self.table

    def plan(self, spent: float) -> Plan:
        if not has_solves(self.table, self._budget):
            return Plan(self._opening())
        model = fit_model(self.options.model, self._runs_in_turn(), self._budget, self.rng)
        self._keep_limit_above_solves(np.where(model.solved, model.time, np.inf).min(axis=0))
        while not (plan := self._round(model, spent)).trials and self._frame.pace < 1:
            self._set_limit(2 * self._first_limit)  # all is known within the horizon
        return plan

    @property
    def _ladder(self) -> Floats:
        ladder = limit_ladder(self._first_limit, self._budget)
        return ladder[ladder >= self._useful_limit]

    def _asked(self, strategy: Strategy, problems: Ints) -> Floats:
        """Returns the longest limit so far on each of the problems, or infinity where no run may be made."""
        return np.where(self._closed(strategy.prover)[problems], np.inf, self.limits(strategy)[problems])

    def _admit(self, count: float, leaders: Sequence[Strategy]) -> list[Trial]:
        """Returns a run for each of the first `count` problems that has had none, with one of `leaders` if possible."""
        touched = (self.table.state != Cell.UNKNOWN)[self.table.trusted()].any(axis=0)
        for strategy in self.asked.keys() - self.table.banned:
            touched |= (self.asked[strategy] > 0) & (self.asked[strategy] < np.inf)
        problems = self.first_problems(count)
        trials: list[Trial] = []
        for problem in problems[~touched[problems]].tolist():
            preferred = chain([leaders[int(self.rng.integers(len(leaders)))]], self.table.strategies)
            offered = (Trial(problem, s, self._first_limit) for s in preferred if s not in self.table.banned)
            trials += islice((trial for trial in offered if self.is_news(trial, LONGER)), 1)
        return trials

    def _long_trials(self, leader: Strategy) -> list[Trial]:
        if not self.task.parses_each_run:  # Vampire's own modes consist of short slices
            return []
        horizon = self._budget * self._frame.pace
        self._long_runs = self._long_runs or LongRuns(self.task, self.table, leader, horizon, self.rng)
        if self._long_runs.limit <= 2 * self._first_limit:
            return []
        return self._long_runs.trials(_LONG_SHARE * self._round_seconds, lambda trial: self.is_news(trial, LONGER))

    def _round(self, model: RuntimeModel, spent: float) -> Plan:
        rng, settings = self.rng, self._settings
        progress = (spent + self._round_seconds) / self.task.train_time
        strategies = leading_strategies(model, settings.strategies)
        beliefs = Beliefs(model, strategies, some_problems(model, settings.problems, rng))
        credits = self._frame.credits(strategies, len(beliefs.problems), self.options.scheduling.portfolio_credit)
        stakes = plausible_stakes(beliefs, self._frame, credits, settings, rng)
        if not stakes.presence.any():
            return Plan(self._opening())
        favourites = [strategies[index] for index in np.flatnonzero(stakes.presence >= 0.5)]
        if self.options.sampling == "undirected":
            stakes = stakes.flattened()
        members = np.flatnonzero(stakes.presence)
        leaders = [strategies[index] for index in np.argsort(-stakes.presence * beliefs.evidence)[:3]]
        admitted = self._admit(self._problem_count * min(progress / settings.admission_share, 1), leaders)
        seconds = max(self._round_seconds - len(admitted) * self._first_limit / 2, self._round_seconds / 2)
        long = self._long_trials(strategies[int(np.argmax(stakes.presence * stakes.seconds))])
        seconds = max(seconds - sum(trial.limit for trial in long), seconds * (1 - _LONG_SHARE))
        exploring = seconds * float(np.interp(progress, _EXPLORATION_FADES, (self._exploration, 0)))

        asked = np.stack([self._asked(strategies[index], beliefs.problems) for index in members])
        stake = (stakes.need * stakes.sway)[members]
        racing = best_runs(beliefs, members, stake, stakes.seconds[members], asked, self._ladder, seconds - exploring)
        if not racing:  # the likely strategies are fully measured, so the time goes to new problems and strategies
            admitted = self._admit(max(self._problem_count, len(model.problems)) + seconds / self._first_limit, leaders)
            exploring = seconds
        return Plan(long + admitted + self._probe(beliefs, stakes, exploring) + racing, favourites)

    def _barely_tried(self) -> list[Strategy]:
        """Returns the strategies that have solved nothing, perhaps only by bad luck in their few runs."""
        table = self.table
        runs = np.count_nonzero(table.state, axis=1)
        is_unproven = table.trusted() & (runs < _FAIR_RUNS) & (table.state != Cell.SOLVED).all(axis=1)
        return [s for s in compress(table.strategies, is_unproven) if s.prover not in self.resting]

    def _probe(self, beliefs: Beliefs, stakes: Stakes, seconds: float) -> list[Trial]:
        """Returns about `seconds` of runs that try new strategies on the problems that depend on single slices."""
        model, rng = beliefs.model, self.rng
        count = min(int(np.ceil(seconds / self._probe_seconds)), self._settings.newcomers)
        weights = stakes.presence / stakes.presence.sum()
        need = stakes.need.sum(axis=0) / stakes.presence.sum()
        length = float(weights @ stakes.seconds)
        newcomers = self._untried(self.task.starters)[: int(np.ceil(count * self._settings.starter_share))]
        if self.options.search == "off":
            newcomers = self._untried([*self.task.starters, *self.task.suggestions])[:count]
        elif wanted := count - len(newcomers):
            parents = [beliefs.strategies[index] for index in rng.choice(len(weights), wanted, p=weights)]
            chance = need * np.sqrt(np.minimum(beliefs.ease, 1)) + 1e-12
            problems = rng.choice(beliefs.problems, self._settings.search_problems, p=chance / chance.sum())
            found = find_challengers(model, self.task, self._tried(), parents, problems, length, self._settings, rng)
            newcomers = self._untried(newcomers + found)
        if not (newcomers := newcomers or self._barely_tried()[:count]):
            return []
        fresh = Beliefs(model, newcomers, beliefs.problems)
        trials = []
        for index, newcomer in enumerate(newcomers):
            # A newcomer may also replace a slice, so the square root flattens the need. The random factor spreads the
            # newcomers over different problems.
            stake = np.sqrt(need) * rng.gamma(4, size=(1, len(need)))
            asked = self._asked(newcomer, fresh.problems)[None]
            lengths = np.array([length])
            trials += best_runs(fresh, np.array([index]), stake, lengths, asked, self._ladder, seconds / count)
        return trials
