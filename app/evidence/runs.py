"""A campaign's runs as a table, with what must be kept out of it: unsound strategies and doubtful problems."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.records import Check, SliceRecord
from slicewise.app.store.runs import load_runs
from slicewise.optimizer.runs.conflicts import Conflict, review_answers
from slicewise.optimizer.runs.table import RunTable
from slicewise.optimizer.scheduling.frame import Frame, Incumbent
from slicewise.optimizer.values import Slice, Status, Strategy

_SIGNS = {Status.PROVED: 1, Status.SATISFIABLE: -1, None: 0}


class Evidence:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.table = RunTable(
            np.array([problem.features for problem in campaign.training], float),
            campaign.settings.goal,
            families=[problem.family for problem in campaign.training],
            originals=[problem.path or problem.name for problem in campaign.training],
        )
        self._headers = np.array([_SIGNS[problem.expected] for problem in campaign.training])
        self.run_count = 0
        self.bans: dict[Strategy, str] = {}
        self.conflicts: list[Conflict] = []
        self.catch_up()

    def catch_up(self) -> None:
        """Adds the runs that were stored since it last looked."""
        runs = load_runs(self.campaign, self.run_count)
        self.run_count, self.strategies = self.run_count + len(runs.problem), runs.strategies
        self.table.add(runs)
        self._checks = self.campaign.checks()
        self.review()

    def review(self) -> None:
        """Judges the table afresh."""
        table = self.table
        faults = {strategy: fault for strategy in table.strategies if (fault := self.fault_of(strategy))}
        verdict = review_answers(table, self._headers, faults.keys())
        self.bans, self.conflicts = verdict.banned | faults, verdict.conflicts
        verdict.apply(table)
        table.banned |= faults.keys()
        table.scored[list(self.campaign.refusals())] = False

    def unchecked(self, strategies: Iterable[Strategy]) -> list[Strategy]:
        return [strategy for strategy in dict.fromkeys(strategies) if strategy.name not in self._checks]

    def fault_of(self, strategy: Strategy) -> str | None:
        return self._checks.get(strategy.name, Check()).fault

    def record(self, checks: Mapping[str, Check], seconds: float, store_passes: bool) -> None:
        self.campaign.record_checks({name: c for name, c in checks.items() if store_passes or c.fault}, seconds)
        self._checks |= checks
        if any(check.fault for check in checks.values()):
            self.review()

    def frame(self, budget: float) -> Frame:
        setup = self.campaign.setup
        incumbents = [
            Incumbent(
                [
                    Slice(self.strategies[row], seconds if len(record.slices) > 1 else budget)
                    for row, seconds in record.slices
                    if self.strategies[row] not in self.bans
                ],
                record.problems,
                record.name or setup.portfolio or "default",
            )
            for record in setup.incumbents
            if budget >= record.shortest_budget
        ]
        return Frame(budget, setup.grid, incumbents)

    def strategy_of(self, part: SliceRecord) -> Strategy:
        """What runs a slice of the prover's own just as the prover does."""
        if part.options is None and part.position is not None:
            return self.strategies[part.position]
        return Strategy(part.line, part.options or {})

    def why_unsound(self, part: SliceRecord) -> str | None:
        strategy = self.strategy_of(part)
        return part.known_fault or self.fault_of(strategy) or self.bans.get(strategy)

    def _banned(self) -> dict[str, str]:
        """By name, with the reason."""
        slices = {
            self.strategy_of(part).name: f"a slice of the prover's {listing.name} mode: {reason}"
            for listing in self.campaign.listings
            for part in listing.slices
            if (reason := self.why_unsound(part))
        }
        return {strategy.name: reason for strategy, reason in self.bans.items()} | slices

    def soundness(self) -> dict[str, Any]:
        words = {sign: status for status, sign in _SIGNS.items()}
        unconfirmed = [
            {"strategy": name, "problem": problem}
            for name, check in self._checks.items()
            for problem in ([] if check.fault else check.unconfirmed)
        ]
        return ({"unconfirmed": unconfirmed} if unconfirmed else {}) | {
            "banned": [{"strategy": name, "reason": reason} for name, reason in self._banned().items()],
            "conflicts": [
                {
                    "problem": self.campaign.training[conflict.problem].name,
                    "header": words[conflict.header],
                    "proved": [strategy.name for strategy in conflict.provers],
                    "satisfiable": [strategy.name for strategy in conflict.refuters],
                    "scored": conflict.settled,
                }
                for conflict in self.conflicts
            ],
        }
