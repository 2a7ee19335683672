"""The run table, which holds what is known of each cell: a pair of a strategy and a problem."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.values import Goal, Outcome, Status, Strategy, Trial

STATUSES = tuple(Status)


class Cell(IntEnum):
    """What is known of a cell. If it has several runs, the highest state counts."""

    UNKNOWN = 0
    CENSORED = 1  # timed out: the time is only a lower bound
    FAILED = 2  # ended without solving, so it fails at every limit
    SOLVED = 3


@dataclass(frozen=True)
class Runs:
    """Many runs, as parallel arrays. `strategy` indexes `strategies`, and `status` indexes `STATUSES`."""

    strategies: Sequence[Strategy]
    strategy: Ints
    problem: Ints
    status: Ints
    seconds: Floats
    limit: Floats

    @classmethod
    def of(cls, results: Sequence[tuple[Trial, Outcome]]) -> "Runs":
        return cls(
            [trial.strategy for trial, _ in results],
            np.arange(len(results)),
            np.array([trial.problem for trial, _ in results], int),
            np.array([STATUSES.index(outcome.status) for _, outcome in results], int),
            np.array([outcome.seconds for _, outcome in results]),
            np.array([trial.limit for trial, _ in results]),
        )

    def where(self, kept: Bools) -> "Runs":
        """Returns the runs for which `kept` is true."""
        arrays = {name: array[kept] for name, array in vars(self).items() if name != "strategies"}
        return Runs(self.strategies, **arrays)

    def has_status(self, statuses: Iterable[Status]) -> Bools:
        return np.isin(self.status, [STATUSES.index(status) for status in statuses])


@dataclass(frozen=True)
class FeatureStep:
    """A computation of some features, with its cost, as ASlib records it."""

    name: str
    columns: Ints  # the features that it gives
    seconds: Floats  # by problem
    solves: Bools  # by problem: whether the step itself solves it
    needs: Sequence[str] = ()  # the steps that must run first


class RunTable:
    """The results of all runs, as matrices with a row for each strategy and a column for each problem.

    `state` holds `Cell` values. `time` is the time of the fastest solve, or else the longest limit tried. `answer` is 1
    for a proof, -1 for a model and 0 for neither. `banned` and `scored` are set by `review_answers`.
    """

    def __init__(
        self, features: Floats, goal: Goal = Goal.ANY, families: Sequence[str] = (), originals: Sequence[str] = ()
    ) -> None:
        """Starts with no runs. `features` has a row for each problem.

        `families` names each problem's family. `originals` gives a problem and its shuffled copies the same name.
        Without them, every problem stands alone.
        """
        self.features, self.goal = features, goal
        self.strategies: list[Strategy] = []
        self.seconds = 0.0  # the total time of all runs
        self.prover_seconds = defaultdict[str, float](float)  # the same, by prover
        self.refused: dict[str, Bools] = {}  # by prover, the problems that it cannot read
        self.banned: dict[Strategy, str] = {}  # with the reasons
        self.scored = np.ones(len(features), bool)
        self.families: Ints = np.unique(families, return_inverse=True)[1] if len(families) else np.arange(len(features))
        numbers = {name: number for number, name in enumerate(dict.fromkeys(originals))}
        self.originals: Ints = np.array([numbers[name] for name in originals] or range(len(features)), int)
        self._rows: dict[Strategy, int] = {}
        self._state = np.zeros((0, len(features)), np.int8)
        self._answer = np.zeros_like(self._state)
        self._time = np.zeros_like(self._state, np.float32)
        self._longest_limit = np.zeros(0)

    def __contains__(self, strategy: Strategy) -> bool:
        return strategy in self._rows

    @property
    def state(self) -> Ints:
        return self._state[: len(self.strategies)]

    @property
    def answer(self) -> Ints:
        return self._answer[: len(self.strategies)]

    @property
    def time(self) -> Floats:
        return self._time[: len(self.strategies)]

    def longest_limit(self, strategy: Strategy) -> float:
        """Returns the longest limit at which the strategy has run, or 0."""
        return float(self._longest_limit[self._rows[strategy]]) if strategy in self else 0.0

    def row(self, strategy: Strategy) -> int:
        """Returns the strategy's row, and adds an empty one if the strategy is new."""
        if strategy not in self._rows:
            if len(self.strategies) == len(self._state):
                more = (0, len(self._state) // 2 + 16)
                self._state = np.pad(self._state, (more, (0, 0)))
                self._answer = np.pad(self._answer, (more, (0, 0)))
                self._time = np.pad(self._time, (more, (0, 0)))
                self._longest_limit = np.pad(self._longest_limit, more)
            self._rows[strategy] = len(self.strategies)
            self.strategies.append(strategy)
        return self._rows[strategy]

    def add(self, runs: Runs) -> None:
        rows = np.array([self.row(strategy) for strategy in runs.strategies], int)[runs.strategy]
        self.seconds += float(runs.seconds.sum())
        for strategy, seconds in zip(runs.strategies, np.bincount(runs.strategy, runs.seconds).tolist(), strict=False):
            self.prover_seconds[strategy.prover] += seconds
        np.maximum.at(self._longest_limit, rows, runs.limit)
        cells = rows * len(self.features) + runs.problem
        known = self._state.ravel()
        time = self._time.ravel()
        answer = self._answer.ravel()
        answer[cells[runs.has_status([Status.PROVED])]] = 1
        answer[cells[runs.has_status([Status.SATISFIABLE])]] = -1

        solved = runs.has_status(self.goal.statuses)
        state = np.where(solved, Cell.SOLVED, np.where(runs.has_status([Status.TIMEOUT]), Cell.CENSORED, Cell.FAILED))
        time[cells[solved & (known[cells] != Cell.SOLVED)]] = np.inf
        np.maximum.at(known, cells, state.astype(np.int8))
        np.minimum.at(time, cells[solved], runs.seconds[solved].astype(np.float32))
        unsolved = known[cells] != Cell.SOLVED
        np.maximum.at(time, cells[unsolved], runs.limit[unsolved].astype(np.float32))

    def with_only(self, runs: Runs) -> "RunTable":
        """Returns a table with the same problems and bans, but with these runs."""
        table = RunTable(self.features, self.goal)
        table.families, table.originals = self.families, self.originals
        table.banned, table.scored, table.refused = self.banned, self.scored, self.refused
        used, strategy = np.unique(runs.strategy, return_inverse=True)
        table.add(replace(runs, strategies=[runs.strategies[index] for index in used.tolist()], strategy=strategy))
        return table

    def without_cuts(self) -> "RunTable":
        """Returns a copy with only the strategies that get all axioms."""
        table, rows = copy(self), np.flatnonzero([not strategy.cut for strategy in self.strategies])
        table.strategies = [self.strategies[row] for row in rows.tolist()]
        table._rows = {strategy: row for row, strategy in enumerate(table.strategies)}
        table._state, table._answer, table._time = self._state[rows], self._answer[rows], self._time[rows]
        table._longest_limit = self._longest_limit[rows]
        return table

    def refused_by(self, prover: str) -> Bools:
        return self.refused[prover] if prover in self.refused else np.zeros(len(self.features), bool)

    def trusted(self) -> Bools:
        """Returns, for each row, whether its strategy is not banned."""
        trusted = np.ones(len(self.strategies), bool)
        trusted[[self.row(strategy) for strategy in self.banned if strategy in self]] = False
        return trusted

    def worth_running(self) -> Bools:
        """Returns, for each problem, whether it is scored and no trusted strategy has given the goal's opposite."""
        if self.goal is Goal.ANY:
            return self.scored.copy()
        opposite = self.answer[self.trusted()] == (-1 if self.goal is Goal.PROOF else 1)
        return self.scored & ~opposite.any(axis=0)
