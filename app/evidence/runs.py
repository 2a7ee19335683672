"""A campaign's runs as a table, with its banned strategies and its disputed or refused problems marked."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_checks, load_refusals, store_checks
from slicewise.app.store.records import Check, ProverRecord, SliceRecord
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.runs.conflicts import Conflict, review_answers
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.scheduling.frame import Frame, Incumbent
from slicewise.optimizer.values import Slice, Status, Strategy

_SIGNS = {Status.PROVED: 1, Status.SATISFIABLE: -1, None: 0}  # as in `RunTable.answer`


class Evidence:
    """All that a campaign has measured: the run `table`, with its bans, and the `conflicts`."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.table = RunTable(
            np.array([problem.features for problem in campaign.training], float),
            campaign.settings.goal,
            families=[problem.family for problem in campaign.training],
            originals=[problem.path or problem.name for problem in campaign.training],
        )
        self.run_count = 0
        self.conflicts: list[Conflict] = []
        self._headers = np.array([_SIGNS[problem.expected] for problem in campaign.training])
        self.catch_up()

    def catch_up(self) -> None:
        """Loads the runs and checks that were stored since the last call."""
        numbers = range(self.run_count, self.campaign.run_count())
        runs = load_runs(self.campaign, numbers)
        self.run_count = numbers.stop
        self.strategies = runs.strategies  # by stored position
        self.table.add(runs)
        self._checks = load_checks(self.campaign)
        self.review()

    def review(self) -> None:
        """Decides anew which strategies are banned, and which problems are left out of the scoring."""
        table = self.table
        self._faults = {strategy.uncut: check.fault for strategy, check in self._checks.items() if check.fault}
        faults = {strategy: fault for strategy in table.strategies if (fault := self.fault_of(strategy))}
        self.conflicts = review_answers(table, self._headers, faults)
        for prover in self.campaign.provers:
            refused = np.zeros(len(table.features), bool)
            refused[list(load_refusals(self.campaign, prover.name))] = True
            table.refused[prover.name] = refused
        # A problem that only some provers refuse stays in for the others.
        table.scored &= ~np.logical_and.reduce(list(table.refused.values()))

    def table_for(self, with_cuts: bool) -> RunTable:
        """Returns the runs that a schedule is built from. Without cuts, those are the runs on whole problems."""
        return self.table.without_cuts() if self.campaign.has_cuts and not with_cuts else self.table

    def unchecked(self, strategies: Iterable[Strategy]) -> list[Strategy]:
        return [strategy for strategy in dict.fromkeys(strategies) if strategy not in self._checks]

    def fault_of(self, strategy: Strategy) -> str | None:
        """Returns why a strategy failed its soundness checks, if it did. A fault is the prover's, whatever the cut."""
        return self._faults.get(strategy.uncut)

    def record(self, checks: Mapping[Strategy, Check], seconds: float, store_passes: bool) -> None:
        """Adds soundness checks that took `seconds`. Failed ones are always stored."""
        stored = {strategy: check for strategy, check in checks.items() if store_passes or check.fault}
        store_checks(self.campaign, stored, seconds)
        self._checks |= checks
        if any(check.fault for check in checks.values()):
            self.review()

    def _incumbents(self, prover: ProverRecord, budget: float) -> list[Incumbent]:
        incumbents = []
        for record in prover.incumbents:
            if budget >= record.shortest_budget:
                slices = [
                    Slice(self.strategies[position], seconds if len(record.slices) > 1 else budget)
                    for position, seconds in record.slices
                    if self.strategies[position] not in self.table.banned
                ]
                columns = [self.campaign.columns[problem] for problem in record.problems]
                mode = self.campaign.label(prover.name, record.name or prover.portfolio or "default")
                incumbents.append(Incumbent(slices, columns, mode, record.shortest_budget))
        return incumbents

    def frame(self, budget: float, cores: int = 1, grid: float | None = None) -> Frame:
        """Returns what a schedule for this budget must fit, with the provers' own modes as the incumbents to beat."""
        provers = self.campaign.provers
        incumbents = [incumbent for prover in provers for incumbent in self._incumbents(prover, budget)]
        frame = Frame(budget, grid or self.campaign.grid, incumbents, cores=cores)
        if len(provers) == 1:
            return frame
        shared = ([i for i in self._incumbents(prover, budget / len(provers)) if i.slices] for prover in provers)
        usual = [own[0] for own in shared if own]
        return frame.with_even_split(usual) if len(usual) > 1 else frame

    def label(self, strategy: Strategy) -> str:
        return self.campaign.label(strategy.prover, strategy.name)

    def strategy_of(self, part: SliceRecord, prover: str) -> Strategy:
        """Returns a strategy that runs a slice of the prover's own modes exactly as the prover does."""
        if part.options is None and part.position is not None:
            return self.strategies[part.position]
        return Strategy(part.line, part.options or {}, prover=prover)

    def why_unsound(self, part: SliceRecord, prover: str) -> str | None:
        strategy = self.strategy_of(part, prover)
        return part.known_fault or self.fault_of(strategy) or self.table.banned.get(strategy)

    def soundness(self) -> dict[str, Any]:
        """Returns the `soundness` part of the JSON reports."""
        banned = self.table.banned | {
            self.strategy_of(part, listing.prover): f"a slice of the {listing.name} mode: {reason}"
            for listing in self.campaign.listings
            for part in listing.slices
            if (reason := self.why_unsound(part, listing.prover))
        }
        conflicts = [
            {
                "problem": self.campaign.training[conflict.problem].name,
                "header": self.campaign.training[conflict.problem].expected,
                "proved": [self.label(strategy) for strategy in conflict.provers],
                "satisfiable": [self.label(strategy) for strategy in conflict.refuters],
                "scored": conflict.settled,
            }
            for conflict in self.conflicts
        ]
        unconfirmed = [
            {"strategy": self.label(strategy), "problem": problem}
            for strategy, check in self._checks.items()
            if not check.fault
            for problem in check.unconfirmed
        ]
        bans = [{"strategy": self.label(strategy), "reason": reason} for strategy, reason in banned.items()]
        return {"banned": bans, "conflicts": conflicts} | ({"unconfirmed": unconfirmed} if unconfirmed else {})
