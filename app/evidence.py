"""A campaign's runs as a table, with what must be kept out of it: unsound strategies and doubtful problems."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from app.provers import needs_of
from app.store.campaigns import Campaign
from app.store.runs import load_runs
from optimizer.scheduling.frame import Frame, Incumbent
from optimizer.soundness import Conflict, judge
from optimizer.table import RunTable
from optimizer.values import Slice, Status, Strategy
from prover_runner.canaries import find_fault
from prover_runner.runner import Runner

_SIGNS = {Status.PROVED: 1, Status.SATISFIABLE: -1, None: 0}


class Evidence:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.table = RunTable(
            np.array([problem.features for problem in campaign.training], float), campaign.settings.goal
        )
        self.table.families = np.unique([problem.family for problem in campaign.training], return_inverse=True)[1]
        originals = [problem.path or problem.name for problem in campaign.training]
        self.table.originals = pd.factorize(np.array(originals, object))[0]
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
        faults = {strategy: fault for strategy in table.strategies if (fault := self._checks.get(strategy.name))}
        verdict = judge(table, self._headers, faults.keys())
        self.bans, self.conflicts = verdict.banned | faults, verdict.conflicts
        verdict.apply(table)
        table.banned |= faults.keys()
        table.scored[list(self.campaign.refusals())] = False

    def unchecked(self, strategies: Iterable[Strategy]) -> list[Strategy]:
        return [strategy for strategy in dict.fromkeys(strategies) if strategy.name not in self._checks]

    def check(self, strategies: Iterable[Strategy], runner: Runner) -> bool:
        """Tries each on the bundled problems, once. Returns whether all of those now tried have passed."""
        faults = []
        for strategy in self.unchecked(strategies):
            fault, seconds = find_fault(runner, strategy, needs_of(self.campaign))
            self.campaign.record_check(strategy, fault, seconds)
            self._checks[strategy.name] = fault
            faults.append(fault)
        if any(faults):
            self.review()
        return not any(faults)

    def frame(self, budget: float) -> Frame:
        incumbents = [
            Incumbent(
                [
                    Slice(self.strategies[row], seconds)
                    for row, seconds in record.slices
                    if self.strategies[row] not in self.bans
                ],
                record.problems,
            )
            for record in self.campaign.setup.incumbents
        ]
        return Frame(budget, self.campaign.setup.grid, incumbents)

    def soundness(self) -> dict[str, Any]:
        words = {sign: status for status, sign in _SIGNS.items()}
        return {
            "banned": [{"strategy": strategy.name, "reason": reason} for strategy, reason in self.bans.items()],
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
