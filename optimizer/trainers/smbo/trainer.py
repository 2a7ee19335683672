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

_STRATEGIES, _PROBLEMS = 100, 1500  # the most that one round weighs
_FEWEST_ROUNDS, _MOST_ROUNDS = 8, 16
_RUNS_PER_PROBLEM = 14  # of the first limit, that the train time must afford
_OPENING_STRATEGIES, _OPENING_RUNS_PER_PROBLEM = 10, 3
_MOST_PROBE_RUNS = 30  # of the first limit, for a new strategy
_MOST_NEWCOMERS = 128  # in a round; past that, the probes grow longer
_HEADROOM = 1.5  # of the first limit over the median problem's fastest solve
_STARTER_SHARE = 0.6  # of the new strategies, while starters are left
_SEARCH_PROBLEMS = 64
_HORIZON = 32  # in first limits: the budget that schedules are judged at, as no run reaches further
# By the share of the train time that is spent: how many of the problems are in, and how much goes to new strategies.
_ADMISSION = ([0, 0.4], [0, 1])
_EXPLORATION = ([0.5, 0.9], [0.6, 0])


class SmboOptions(Options, frozen=True):
    sampling: Literal["directed", "undirected"] = "directed"


class Smbo(Trainer[SmboOptions]):
    """Each round lets in some problems, probes some new strategies, and races the contenders for the rest of it."""

    option_type, plans_ahead = SmboOptions, True

    def __init__(self, task: Task, table: RunTable, options: SmboOptions) -> None:
        super().__init__(task, table, options)
        self._budget = budget = task.frame.budget
        self._useful_limit = 0.0  # a run with a shorter one shows nothing
        self._round_seconds = task.train_time / float(np.clip(np.sqrt(task.train_time), _FEWEST_ROUNDS, _MOST_ROUNDS))
        # Short runs tell most per second. The limit and the number of problems both grow with the train time.
        self._set_limit(max(min(np.sqrt(task.train_time * budget) / 1000, budget / 8), 2 * SHORTEST_LIMIT))

    def _set_limit(self, seconds: float) -> None:
        self._first_limit = round(float(min(seconds, self._budget)), 4)
        self._frame = self.task.frame.shrunk(_HORIZON * self._first_limit)
        runs = self.task.train_time / self._first_limit
        self._problems = 1 + runs / _RUNS_PER_PROBLEM
        self._probe_seconds = self._first_limit * min(np.sqrt(runs) / 4, _MOST_PROBE_RUNS)

    def _keep_limit_above_solves(self, model: RuntimeModel) -> None:
        """A prover that is slow to start, or a set with no easy problems, needs more than the train time suggests."""
        fastest = np.where(model.solved, model.time, np.inf).min(axis=0)
        while self._first_limit < min(_HEADROOM * np.median(fastest[np.isfinite(fastest)]), self._budget / 2):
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
        table, tried = self.table, set(self.asked)
        for strategy, furthest in zip(table.strategies, table.state.max(axis=1), strict=True):
            if furthest == Cell.UNKNOWN:
                continue
            if furthest == Cell.SOLVED or table.longest_limit(strategy) >= self._useful_limit:
                tried.add(strategy)
            else:
                tried.discard(strategy)
        return tried | table.banned

    def _untried(self, strategies: Sequence[Strategy]) -> list[Strategy]:
        tried = self._tried()
        return [strategy for strategy in dict.fromkeys(strategies) if strategy not in tried]

    def _opening(self) -> list[Trial]:
        """While nothing is solved there is nothing to model: a few strategies a problem, at a limit that grows."""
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
        """A first run for each problem that has had none."""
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
        rng, progress = self.rng, (spent + self._round_seconds) / self.task.train_time
        beliefs = Beliefs(model, leading_strategies(model, _STRATEGIES), some_problems(model, _PROBLEMS, rng))
        stakes = plausible_stakes(beliefs, self._frame, rng)
        if not stakes.presence.any():
            return Plan(self._opening())
        favourites = [beliefs.strategies[index] for index in np.flatnonzero(stakes.presence >= 0.5)]
        if self.options.sampling == "undirected":
            stakes = stakes.flattened()
        members = np.flatnonzero(stakes.presence)
        leaders = [beliefs.strategies[index] for index in np.argsort(-stakes.presence * beliefs.evidence)[:3]]
        admitted = self._admit(self._problems * float(np.interp(progress, *_ADMISSION)), leaders)
        seconds = max(self._round_seconds - len(admitted) * self._first_limit / 2, self._round_seconds / 2)
        exploring = seconds * float(np.interp(progress, *_EXPLORATION))

        asked = np.stack([self.limits(beliefs.strategies[index])[beliefs.problems] for index in members])
        stake = (stakes.need * stakes.sway)[members]
        racing = best_runs(beliefs, members, stake, stakes.seconds[members], asked, self._ladder, seconds - exploring)
        if not racing:  # the contenders are fully known, so the time goes to whatever is not
            admitted = self._admit(max(self._problems, len(model.problems)) + seconds / self._first_limit, leaders)
            exploring = seconds
        return Plan(admitted + self._probe(beliefs, stakes, exploring) + racing, favourites, stakes.coverage)

    def _probe(self, beliefs: Beliefs, stakes: Stakes, seconds: float) -> list[Trial]:
        """Tries new strategies on the problems for which a slice of the schedule is needed."""
        model, rng = beliefs.model, self.rng
        count = min(int(np.ceil(seconds / self._probe_seconds)), _MOST_NEWCOMERS)
        weights = stakes.presence / stakes.presence.sum()
        need, length = stakes.need.sum(axis=0) / stakes.presence.sum(), float(weights @ stakes.seconds)
        newcomers = self._untried(self.task.starters)[: int(np.ceil(count * _STARTER_SHARE))]
        if wanted := count - len(newcomers):
            parents = [beliefs.strategies[index] for index in rng.choice(len(weights), wanted, p=weights)]
            chance = need * np.sqrt(np.minimum(beliefs.ease, 1)) + 1e-12
            problems = rng.choice(beliefs.problems, _SEARCH_PROBLEMS, p=chance / chance.sum())
            newcomers = self._untried(
                newcomers + find_challengers(model, self.task, self._tried(), parents, problems, length, rng)
            )
        if not newcomers:
            return []
        fresh = Beliefs(model, newcomers, beliefs.problems)
        trials = []
        for index, newcomer in enumerate(newcomers):
            # A newcomer may also displace a slice, so need counts less. Chance keeps them from the same problems.
            stake = np.sqrt(need) * rng.gamma(4, size=(1, len(need)))
            asked, lengths = self.limits(newcomer)[None, fresh.problems], np.array([length])
            trials += best_runs(fresh, np.array([index]), stake, lengths, asked, self._ladder, seconds / count)
        return trials
