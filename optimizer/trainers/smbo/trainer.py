"""Model-based training that spends prover time where it could change the schedule."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Literal

import numpy as np

from slicewise.optimizer.arrays import Floats
from slicewise.optimizer.model.base import RuntimeModel, has_solves
from slicewise.optimizer.model.beliefs import Beliefs
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.table import Cell, RunTable
from slicewise.optimizer.scheduling.shortlist import leading_strategies, some_problems
from slicewise.optimizer.settings import SmboSettings
from slicewise.optimizer.trainers.base import Options, Plan, Task, Trainer
from slicewise.optimizer.trainers.smbo.acquisition import (
    LONGER,
    SHORTEST_LIMIT,
    Stakes,
    best_runs,
    limit_ladder,
    plausible_stakes,
)
from slicewise.optimizer.trainers.smbo.candidates import find_challengers
from slicewise.optimizer.values import Strategy, Trial

_FEWEST_ROUNDS = 8
# The opening, which lasts until something is solved, runs each problem with a few of a handful of strategies.
_OPENING_STRATEGIES = 10
_OPENING_RUNS_PER_PROBLEM = 3
_EXPLORATION_FADES = (0.5, 0.9)  # between these shares of the train time, exploration falls to nothing


class SmboOptions(Options, frozen=True):
    sampling: Literal["directed", "undirected"] = "directed"  # undirected sampling ignores the schedule
    trainer: SmboSettings = SmboSettings()


class Smbo(Trainer[SmboOptions]):
    """Each round refits the model, admits more problems, probes new strategies, and races the likely ones.

    See "Choosing runs" in docs/method.md.
    """

    option_type = SmboOptions
    plans_ahead = True

    def __init__(self, task: Task, table: RunTable, options: SmboOptions) -> None:
        super().__init__(task, table, options)
        self._settings = settings = options.trainer
        self._budget = budget = task.frame.budget
        self._useful_limit = 0.0  # runs with a shorter limit are too short to solve anything
        rounds = float(np.clip(np.sqrt(task.train_time), _FEWEST_ROUNDS, settings.rounds))
        self._round_seconds = task.train_time / rounds
        # Short runs tell most per second. The limit and the number of problems both grow with the train time.
        limit = np.sqrt(task.train_time * budget) / settings.limit_divisor
        self._set_limit(max(min(limit, budget / 8), 2 * SHORTEST_LIMIT))

    def _set_limit(self, seconds: float) -> None:
        """Sets the first limit, and the horizon, number of problems and probe length that follow from it."""
        self._first_limit = round(float(min(seconds, self._budget)), 4)
        self._frame = self.task.frame.shrunk(self._settings.horizon * self._first_limit)
        runs = self.task.train_time / self._first_limit
        self._problem_count = 1 + runs / self._settings.runs_per_problem
        self._probe_seconds = self._first_limit * min(np.sqrt(runs) / 4, self._settings.probe_runs)

    def _keep_limit_above_solves(self, model: RuntimeModel) -> None:
        """Raises the first limit where solves take longer: for a prover that starts slowly, or for hard problems."""
        fastest = np.where(model.solved, model.time, np.inf).min(axis=0)
        wanted = min(self._settings.headroom * np.median(fastest[np.isfinite(fastest)]), self._budget / 2)
        while self._first_limit < wanted:
            self._set_limit(2 * self._first_limit)
        self._useful_limit = min(float(fastest.min()), self._first_limit / LONGER)

    def plan(self, spent: float) -> Plan:
        if not has_solves(self.table, self._budget):
            return Plan(self._opening())
        model = fit_model(self.options.model, self.table, self._budget, self.rng)
        self._keep_limit_above_solves(model)
        while not (plan := self._round(model, spent)).trials and self._frame.pace < 1:
            self._set_limit(2 * self._first_limit)  # all is known within the horizon
        return plan

    @property
    def _ladder(self) -> Floats:
        ladder = limit_ladder(self._first_limit, self._budget)
        return ladder[ladder >= self._useful_limit]

    def _tried(self) -> set[Strategy]:
        """Returns the strategies that are not new. One that has only failed at uselessly short limits is new again."""
        table = self.table
        tried = set(self.asked)
        for strategy, furthest in zip(table.strategies, table.state.max(axis=1), strict=True):
            if furthest == Cell.UNKNOWN:
                continue
            if furthest == Cell.SOLVED or table.longest_limit(strategy) >= self._useful_limit:
                tried.add(strategy)
            else:
                tried.discard(strategy)
        return tried | table.banned.keys()

    def _untried(self, strategies: Sequence[Strategy]) -> list[Strategy]:
        tried = self._tried()
        return [strategy for strategy in dict.fromkeys(strategies) if strategy not in tried]

    def _opening(self) -> list[Trial]:
        """Returns runs for when there is nothing to model: a few strategies on each problem, at a doubling limit."""
        offered = [*self.task.starters, *self.task.source.sample(3 * _OPENING_STRATEGIES, self.rng)]
        strategies = self._untried(offered)[:_OPENING_STRATEGIES]
        strategies = strategies or [strategy for strategy in self.table.strategies if strategy not in self.table.banned]
        limit = min(max(self._first_limit, 2 * float(self.table.time.max(initial=0))), self._budget)
        for count in (self._round_seconds / limit / _OPENING_RUNS_PER_PROBLEM, len(self.queue)):
            trials = (
                Trial(int(problem), strategies[index], round(limit, 4))
                for problem in self.first_problems(count)
                for index in self.rng.permutation(len(strategies))[:_OPENING_RUNS_PER_PROBLEM]
            )
            if news := [trial for trial in trials if self.is_news(trial, LONGER)]:
                break
        return news

    def _admit(self, count: float, leaders: Sequence[Strategy]) -> list[Trial]:
        """Returns a run for each of the first `count` problems that has had none, with one of `leaders` if possible."""
        touched = (self.table.state != Cell.UNKNOWN)[self.table.trusted()].any(axis=0)
        for strategy in self.asked.keys() - self.table.banned:
            touched |= (self.asked[strategy] > 0) & (self.asked[strategy] < np.inf)
        problems = self.first_problems(count)
        trials = []
        for problem in problems[~touched[problems]].tolist():
            preferred = chain([leaders[int(self.rng.integers(len(leaders)))]], self.table.strategies)
            able = (s for s in preferred if s not in self.table.banned and self.limits(s)[problem] == 0)
            trials += [Trial(problem, strategy, self._first_limit) for strategy in islice(able, 1)]
        return trials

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
        exploring = seconds * float(np.interp(progress, _EXPLORATION_FADES, (settings.exploration, 0)))

        asked = np.stack([self.limits(strategies[index])[beliefs.problems] for index in members])
        stake = (stakes.need * stakes.sway)[members]
        racing = best_runs(beliefs, members, stake, stakes.seconds[members], asked, self._ladder, seconds - exploring)
        if not racing:  # the likely strategies are fully measured, so the time goes to new problems and strategies
            admitted = self._admit(max(self._problem_count, len(model.problems)) + seconds / self._first_limit, leaders)
            exploring = seconds
        return Plan(admitted + self._probe(beliefs, stakes, exploring) + racing, favourites, stakes.coverage)

    def _probe(self, beliefs: Beliefs, stakes: Stakes, seconds: float) -> list[Trial]:
        """Returns about `seconds` of runs that try new strategies on the problems that depend on single slices."""
        model, rng = beliefs.model, self.rng
        count = min(int(np.ceil(seconds / self._probe_seconds)), self._settings.newcomers)
        weights = stakes.presence / stakes.presence.sum()
        need = stakes.need.sum(axis=0) / stakes.presence.sum()
        length = float(weights @ stakes.seconds)
        newcomers = self._untried(self.task.starters)[: int(np.ceil(count * self._settings.starter_share))]
        if wanted := count - len(newcomers):
            parents = [beliefs.strategies[index] for index in rng.choice(len(weights), wanted, p=weights)]
            chance = need * np.sqrt(np.minimum(beliefs.ease, 1)) + 1e-12
            problems = rng.choice(beliefs.problems, self._settings.search_problems, p=chance / chance.sum())
            found = find_challengers(model, self.task, self._tried(), parents, problems, length, self._settings, rng)
            newcomers = self._untried(newcomers + found)
        if not newcomers:
            return []
        fresh = Beliefs(model, newcomers, beliefs.problems)
        trials = []
        for index, newcomer in enumerate(newcomers):
            # A newcomer may also replace a slice, so the square root flattens the need. The random factor spreads the
            # newcomers over different problems.
            stake = np.sqrt(need) * rng.gamma(4, size=(1, len(need)))
            asked = self.limits(newcomer)[None, fresh.problems]
            lengths = np.array([length])
            trials += best_runs(fresh, np.array([index]), stake, lengths, asked, self._ladder, seconds / count)
        return trials
