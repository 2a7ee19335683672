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
from slicewise.optimizer.settings import DEFAULT_MODEL
from slicewise.optimizer.values import Status, Strategy

PENALTY = 10  # an unsolved problem costs this many cutoffs (PAR10)


class Probed(NamedTuple):
    """The result of computing features, with one entry for each problem."""

    features: Floats  # a row for each problem; NaN where a feature is missing
    seconds: Floats
    solved: Bools  # whether a feature step solved the problem
    cut_short: Bools  # whether the steps ran out of time


@dataclass(frozen=True)
class Scenario:
    """An algorithm selection task. Matrices have a row for each strategy and a column for each problem."""

    strategies: Sequence[Strategy]
    record: Record
    cutoff: float
    features: Floats
    steps: Sequence[FeatureStep]  # each after those that it needs
    families: Ints
    grid: float | None = None  # the time step of the prover that will run the slices, if there is one

    @classmethod
    def of(cls, table: RunTable, cutoff: float, steps: Sequence[FeatureStep] | None = None) -> "Scenario":
        """Returns the scenario of the table's trusted strategies. Without `steps`, features are free."""
        problems, columns = table.features.shape
        free = FeatureStep("all", np.arange(columns), np.zeros(problems), np.zeros(problems, bool))
        rows = np.flatnonzero(table.trusted())
        whole = Record.of(table)
        record = Record(whole.solve[rows], whole.known[rows], whole.stop[rows])
        strategies = [table.strategies[row] for row in rows.tolist()]
        return cls(strategies, record, cutoff, table.features, steps or [free], table.families)

    def __len__(self) -> int:
        return len(self.features)

    def on(self, problems: Ints | Bools) -> "Scenario":
        """Returns the scenario of some problems only."""
        steps = [replace(step, seconds=step.seconds[problems], solves=step.solves[problems]) for step in self.steps]
        features, families = self.features[problems], self.families[problems]
        return replace(self, record=self.record.on(problems), features=features, steps=steps, families=families)

    def probe(self, names: Sequence[str], limit: float) -> Probed:
        """Runs the named feature steps in turn, and stops at `limit` seconds."""
        features = np.full_like(self.features, np.nan)
        seconds = np.zeros(len(self))
        solved = np.zeros(len(self), bool)
        for step in (step for step in self.steps if step.name in names):
            seconds += step.seconds * ~solved
            in_time = seconds <= limit
            solved |= step.solves & in_time
            features[np.ix_(in_time, step.columns)] = self.features[np.ix_(in_time, step.columns)]
        return Probed(features, np.minimum(seconds, limit), solved, seconds > limit)

    @cached_property
    def solved(self) -> Bools:
        """Whether a cell is known to be solved within the cutoff."""
        return self.record.solve <= np.float32(self.cutoff)

    @cached_property
    def unknown(self) -> Bools:
        """Whether a cell has no run, or only a timeout below the cutoff."""
        return self.record.known < np.float32(self.cutoff)

    def _table(self) -> RunTable:
        """Turns the record back into runs, for fitting a model."""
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
        model = fit_model(DEFAULT_MODEL, self._table(), self.cutoff, np.random.default_rng(0), problems)
        return outlook_of(Beliefs(model, self.strategies, problems), self.families, self.cutoff, 1.0)

    @cached_property
    def times(self) -> Floats:
        """The time of each solve that is known, or more likely than not. It is infinite in other cells."""
        return np.where(self.outlook.solves_within(np.float32(self.cutoff)) > 0.5, self.outlook.time, np.inf)

    @cached_property
    def par10(self) -> Floats:
        """Each cell's PAR10 score, or its expectation where the cell is unknown."""
        chance = self.outlook.solves_within(np.float32(self.cutoff)).astype(float)
        return chance * np.minimum(self.outlook.time, self.cutoff) + (1 - chance) * PENALTY * self.cutoff

    @cached_property
    def single_best(self) -> int:
        """The row of the strategy with the least total PAR10."""
        return int(self.par10.sum(axis=1).argmin())
