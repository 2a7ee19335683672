"""The first stage of `smbo` in a large space: very many strategies, with very few runs each."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from slicewise.optimizer.arrays import Floats, Ints
from slicewise.optimizer.model.lowrank.chain import Cells, Chain
from slicewise.optimizer.model.lowrank.draw import Draw
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.strategies.spaces import spaces_in
from slicewise.optimizer.trainers.base import Plan, Task
from slicewise.optimizer.trainers.smbo.offspring import Nursery, Pick
from slicewise.optimizer.trainers.smbo.rounds import LONGER, Rounds, SmboOptions
from slicewise.optimizer.values import PROVER_OPTION, Strategy, Trial

_ROUNDS = (8, 120)  # the fewest and the most
_FIRST_SWEEPS = 40  # of a new chain
_SWEEPS = 6  # in each later round
_SCORED_PROBLEMS = 400  # on which strategies are compared
_FAVOURITES = 12  # the old strategies that the model picks for a round to run, and to breed from
_PIONEERS = 12  # more such strategies, which are picked by their record
_SCREENED = 4  # favourites that are checked for soundness
_RUNS_PER_NEWCOMER = 10
_MOST_CELLS = 10**8  # the run table grows no larger
_RUNS_PER_VISIT = 8  # on one problem, which is parsed once for them all
_RUNS_AT_ADMISSION = 3
_VARIETY_FADES = (0.2, 0.6)  # shares of the train time
_SAMPLES_PER_NEWCOMER = 8
_LONGER_SHARES = np.array([0.3, 0.15])  # of the last round's visits, at twice and at four times the first limit
_UNSOLVED_SHARE = 0.75  # of the visits, which go to problems that no run has solved
_HEDGE = 0.5  # the share of a problem that a solve leaves open, so that no problem rests on one strategy


def _complementary(chances: Floats, weights: Floats, count: int) -> Ints:
    """Returns up to `count` rows of `chances`, each adding the most weight of solved problems to those before it."""
    left = weights.astype(np.float32)
    rows: list[int] = []
    for _ in range(min(count, len(chances))):
        gains = chances @ left
        gains[rows] = -1
        rows.append(int(gains.argmax()))
        left *= 1 - (1 - _HEDGE) * chances[rows[-1]]
        left /= left.max() + 1e-30
    return np.array(rows, int)


def _interest(cells: Cells, problems: Ints, rng: np.random.Generator) -> Floats:
    """Returns the chance with which each problem is visited. One that is seldom solved, but not never, tells most."""
    runs, solves = (np.bincount(cells.columns, part, problems.max() + 1)[problems] for part in (None, cells.solved))
    rates = rng.beta(solves + 0.5, runs - solves + 0.5)
    solved = (solves > 0) * np.sqrt(rates) * (1 - rates) ** 3 + 1e-12
    unsolved = (solves == 0) / (runs + _RUNS_PER_VISIT) + 1e-12
    return (1 - _UNSOLVED_SHARE) * solved / solved.sum() + _UNSOLVED_SHARE * unsolved / unsolved.sum()


def _pioneers(cells: Cells, rng: np.random.Generator) -> Ints:
    """Draws strategies that have solved what few others have, in few runs. The model is slow to believe in them."""
    rarity = np.bincount(cells.columns[cells.solved])[cells.columns[cells.solved]] ** -1.0
    rows, places = np.unique(cells.rows[cells.solved], return_inverse=True)
    merit = np.bincount(places, rarity) / (np.bincount(cells.rows)[rows] + _RUNS_PER_NEWCOMER)
    return rows[np.argsort(-2 * np.log(merit) - rng.gumbel(size=len(rows)))[:_PIONEERS]]


class Breeding(Rounds):
    """Each round takes one draw of the low-rank model, and runs the strategies that it thinks best together.

    See "Breeding" in docs/method.md.
    """

    brevity = 0.7  # after a few runs, a problem's fastest solve is still slow

    def __init__(self, task: Task, table: RunTable, options: SmboOptions) -> None:
        self._built_in = list(dict.fromkeys([*task.starters, *task.suggestions]))
        super().__init__(task, table, options, float(np.clip(2.5 * np.sqrt(task.train_time), *_ROUNDS)))
        self._admitted = np.zeros(len(self.queue), bool)

    def _set_limit(self, seconds: float) -> None:
        """The chain's time bins follow the limit, so it starts anew."""
        super()._set_limit(seconds)
        spaces = spaces_in(self.task.source)
        defaults = [(name, option.values[0]) for space in spaces for name, option in space.options.items()]
        defaults += [(PROVER_OPTION, spaces[0].prover)] * (len(spaces) == 1)
        self._chain = Chain(defaults, len(self.queue), self._first_limit, self._settings.rank)
        self._sweeps = _FIRST_SWEEPS
        self._nursery = None
        if self.options.search == "on":
            self._nursery = Nursery(spaces, self._built_in, self._chain, self._settings)

    def plan(self, spent: float) -> Plan:
        cells = Cells.of(self.table)
        solves = cells.solved & (cells.seconds <= self._budget)
        if not solves.any():
            return Plan(self._opening())
        fastest = np.full(len(self.queue), np.inf)
        np.minimum.at(fastest, cells.columns[solves], cells.seconds[solves])
        self._keep_limit_above_solves(fastest)
        self._admitted[cells.columns] = True
        while not (plan := self._round(cells, spent)).trials and self._first_limit < self._budget:
            self._set_limit(2 * self._first_limit)  # all is known at this limit
        return plan

    def _round(self, cells: Cells, spent: float) -> Plan:
        table, rng = self.table, self.rng
        progress = min((spent + self._round_seconds) / self.task.train_time, 1)
        draw = next(islice(self._chain.sample(table.strategies, cells, rng), self._sweeps - 1, None))
        self._sweeps = _SWEEPS
        problems = rng.permutation(np.flatnonzero(self._admitted & table.worth_running()))[: self._settings.problems]

        solvers = np.unique(cells.rows[cells.solved])
        some = rng.choice(solvers, 2 * _FAVOURITES)
        # Problems that nearly all strategies solve are sampled less often, and weigh more when they are.
        odds = 1.1 - draw.chances(draw.strategies[some], problems, self._first_limit).mean(axis=0)
        scored = rng.choice(len(problems), _SCORED_PROBLEMS, p=odds / odds.sum())

        def pick(vectors: Floats, provers: Sequence[str], count: int) -> Ints:
            chances = draw.chances(vectors, problems[scored], self._first_limit * (1 + progress))
            for prover in set(provers):
                if (closed := self._closed(prover)[problems[scored]]).any():
                    chances[np.ix_(np.array(provers) == prover, closed)] = 0
            return _complementary(chances, 1 / odds[scored], count)

        picked = solvers[pick(draw.strategies[solvers], [table.strategies[row].prover for row in solvers], _FAVOURITES)]
        best = np.array(list(dict.fromkeys([*picked, *_pioneers(cells, rng)])))
        favourites = [table.strategies[row] for row in best.tolist()]
        newcomers = self._newcomers(favourites, draw, pick, progress)
        vectors = np.array([*draw.strategies[best], *(self._chain.vector_of(new, draw) for new in newcomers)])
        trials = self._admit(favourites, progress)
        seconds = max(self._round_seconds - len(trials) * self._first_limit / 2, self._round_seconds / 2)
        trials += self._visits([*favourites, *newcomers], vectors, draw, cells, problems, progress, seconds)
        return Plan(trials, favourites[:_SCREENED])

    def _newcomers(self, favourites: Sequence[Strategy], draw: Draw, pick: Pick, progress: float) -> list[Strategy]:
        settings = self._settings
        runs = self._round_seconds / self._first_limit
        room = _MOST_CELLS / len(self.queue) * self._round_seconds / self.task.train_time
        count = int(np.ceil(min(runs / _RUNS_PER_NEWCOMER, settings.newcomers / 2, room)))
        tried = self._tried()
        # Strategies that others have found keep the population varied. They matter most while little is known.
        share = float(np.interp(progress, _VARIETY_FADES, (settings.starter_share, settings.starter_share / 4)))
        starters = self._untried(self.task.starters, tried)[: int(np.ceil(count * share / 2))]
        tried |= set(starters)
        offered = self._untried(self._built_in, tried)
        if offered := [offered[index] for index in self.rng.permutation(len(offered))[: _SAMPLES_PER_NEWCOMER * count]]:
            vectors = np.array([self._chain.vector_of(strategy, draw) for strategy in offered])
            wanted = int(count * share) if self._nursery else count
            starters += [offered[index] for index in pick(vectors, [s.prover for s in offered], wanted - len(starters))]
        if not self._nursery or len(starters) >= count:
            return starters
        return starters + self._nursery.breed(
            favourites, count - len(starters), draw, pick, tried | set(starters), self.rng
        )

    def _admit(self, favourites: Sequence[Strategy], progress: float) -> list[Trial]:
        """Returns a few runs for each problem whose turn has come."""
        problems = self.first_problems(self._problem_count * min(progress / self._settings.admission_share, 1))
        problems = problems[~self._admitted[problems]]
        self._admitted[problems] = True
        trials = (
            Trial(problem, favourites[index], self._first_limit)
            for problem in problems.tolist()
            for index in self.rng.permutation(len(favourites))[:_RUNS_AT_ADMISSION]
        )
        return [trial for trial in trials if self.is_news(trial, LONGER)]

    def _visits(
        self,
        strategies: Sequence[Strategy],
        vectors: Floats,
        draw: Draw,
        cells: Cells,
        problems: Ints,
        progress: float,
        seconds: float,
    ) -> list[Trial]:
        """Returns about `seconds` of runs. They go to problems that are hard but not hopeless, a few at a time."""
        rng = self.rng
        shares = _LONGER_SHARES * progress
        ladder = np.minimum(self._first_limit * 2.0 ** np.arange(1 + len(shares)), self._budget).round(4)
        rungs = rng.choice(len(ladder), len(problems), p=[1 - shares.sum(), *shares])
        chances = 1 - draw.failure(vectors, problems, ladder)[:, rungs, np.arange(len(problems))]
        interest = _interest(cells, problems, rng) if self.options.sampling == "directed" else np.ones(len(problems))
        # Sorting by a weight's logarithm plus Gumbel noise samples without replacement.
        merits = np.log(chances * (1 - chances) + 1e-3) / 2 + rng.gumbel(size=chances.shape)
        runs_per_visit = max(_RUNS_PER_VISIT, int(seconds / self._first_limit / np.sum(interest / interest.max())))
        trials: list[Trial] = []
        for place in np.argsort(-np.log(interest) - rng.gumbel(size=len(problems))).tolist():
            limit = float(ladder[rungs[place]])
            offered = (
                (row, Trial(int(problems[place]), strategies[row], limit)) for row in np.argsort(-merits[:, place])
            )
            for row, trial in islice((pair for pair in offered if self.is_news(pair[1], LONGER)), runs_per_visit):
                trials.append(trial)
                seconds -= limit * (1 - 0.7 * chances[row, place])
            if seconds <= 0:
                break
        return trials
