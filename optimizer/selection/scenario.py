"""Recorded runs with features and their costs: what schedulers learn from and are scored on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.model.beliefs import Beliefs
from slicewise.optimizer.model.registry import fit_model
from slicewise.optimizer.runs.simulator import Record
from slicewise.optimizer.runs.table import STATUSES, FeatureStep, Runs, RunTable
from slicewise.optimizer.scheduling.curves import Outlook
from slicewise.optimizer.scheduling.modelled import outlook_of
from slicewise.optimizer.values import Status, Strategy

PENALTY = 10  # cutoffs, for an unsolved problem


class Probed(NamedTuple):
    """What computing features gave, by problem."""

    features: Floats  # NaN where they are missing
    seconds: Floats
    solved: Bools
    cut_short: Bools


@dataclass(frozen=True)
class Scenario:
    """Matrices have a row for each strategy and a column for each problem."""

    strategies: Sequence[Strategy]
    record: Record
    cutoff: float
    features: Floats
    steps: Sequence[FeatureStep]  # each after those that it needs
    families: Ints
    grid: float | None = None  # of a prover that will run the slices

    @classmethod
    def of(cls, table: RunTable, cutoff: float, steps: Sequence[FeatureStep] | None = None) -> "Scenario":
        """Of the trusted strategies. Without `steps`, features are free."""
        problems, columns = table.features.shape
        free = FeatureStep("all", np.arange(columns), np.zeros(problems), np.zeros(problems, bool))
        rows = np.flatnonzero(table.trusted())
        record = Record(*(matrix[rows] for matrix in vars(Record.of(table)).values()))
        strategies = [table.strategies[row] for row in rows.tolist()]
        return cls(strategies, record, cutoff, table.features, steps or [free], table.families)

    def __len__(self) -> int:
        return len(self.features)

    def on(self, problems: Ints | Bools) -> "Scenario":
        steps = [replace(step, seconds=step.seconds[problems], solves=step.solves[problems]) for step in self.steps]
        features, families = self.features[problems], self.families[problems]
        return replace(self, record=self.record.on(problems), features=features, steps=steps, families=families)

    def probe(self, names: Sequence[str], limit: float) -> Probed:
        """Runs the named feature steps in turn, and stops at `limit` seconds."""
        features, seconds = np.full_like(self.features, np.nan), np.zeros(len(self))
        solved = np.zeros(len(self), bool)
        for step in (step for step in self.steps if step.name in names):
            seconds += step.seconds * ~solved
            in_time = seconds <= limit
            solved |= step.solves & in_time
            features[np.ix_(in_time, step.columns)] = self.features[np.ix_(in_time, step.columns)]
        return Probed(features, np.minimum(seconds, limit), solved, seconds > limit)

    @cached_property
    def solved(self) -> Bools:
        return self.record.solve <= np.float32(self.cutoff)

    @cached_property
    def unknown(self) -> Bools:
        return self.record.known < np.float32(self.cutoff)

    def _table(self) -> RunTable:
        row, problem = np.nonzero(self.record.known > 0)
        solve, known = self.record.solve[row, problem], self.record.known[row, problem]
        kinds = [STATUSES.index(status) for status in (Status.SOLVED, Status.GAVE_UP, Status.TIMEOUT)]
        status = np.select([np.isfinite(solve), np.isinf(known)], kinds[:2], kinds[2])
        limit = np.minimum(known, self.cutoff)
        table = RunTable(self.features)
        table.add(Runs(self.strategies, row, problem, status, np.where(np.isfinite(solve), solve, limit), limit))
        return table

    @cached_property
    def outlook(self) -> Outlook:
        """The record, with the runtime model's prediction in each unknown cell."""
        if not (self.unknown.any() and self.solved.any()):
            return Outlook.measured(np.where(self.solved, self.record.solve, np.inf), self.families)
        problems = np.arange(len(self))
        model = fit_model("forest", self._table(), self.cutoff, np.random.default_rng(0), problems)
        return outlook_of(Beliefs(model, self.strategies, problems), self.families, self.cutoff, 1.0)

    @cached_property
    def times(self) -> Floats:
        """Of the solves that are known or likely; else infinite."""
        return np.where(self.outlook.solves_within(np.float32(self.cutoff)) > 0.5, self.outlook.time, np.inf)

    @cached_property
    def par10(self) -> Floats:
        """Expected, where the cell is unknown."""
        chance = self.outlook.solves_within(np.float32(self.cutoff)).astype(float)
        return chance * np.minimum(self.outlook.time, self.cutoff) + (1 - chance) * PENALTY * self.cutoff

    @cached_property
    def single_best(self) -> int:
        return int(self.par10.sum(axis=1).argmin())
