"""Comparing trainers with a real prover. Each case is a stored campaign, so an interrupted one can be continued."""

import hashlib
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from slicewise.app.campaign.create import live_draft
from slicewise.app.campaign.inputs import LiveInputs
from slicewise.app.campaign.run import drive
from slicewise.app.comparison.trainers.cells import Case, CaseScore
from slicewise.app.evidence.problems import read_problems
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import CHOSEN_AXIOMS
from slicewise.prover_runner.provers.registry import load_prover, prover_name

_NO_CAP = 1e10  # every cell must meet all its held-out problems


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode(errors="replace")).hexdigest()


class LiveContest:
    """A `Contest` with a real prover. `settings` and `given` hold for every cell, apart from the fields of `Case`."""

    def __init__(self, database: Database, settings: Settings, given: LiveInputs, watcher: Watcher) -> None:
        self._database, self._given, self._watcher = database, given, watcher
        self._settings = replace(settings, eval_time=_NO_CAP)
        choices, selection = given.choices, given.selection

        def of_each(name: str) -> list[str]:
            prefixes = [f"{prover_name(choice.prover)}:" if choices[1:] else "" for choice in choices]
            return [prefix + text for prefix, c in zip(prefixes, choices, strict=True) for text in getattr(c, name)]

        spaces = [choice.space for choice in choices if choice.space]
        self._inputs = {
            "prover": "+".join(load_prover(choice.prover, choice.binary).key for choice in choices),
            "problems": _digest(self._digests(selection.paths)),
            "test": _digest(self._digests(selection.test)),
            "strategies": _digest([path.read_bytes() for path in given.strategy_files]),
            "from": list(given.earlier),
            "holdout": selection.holdout,
            "family": selection.family,
            "budget": settings.budget,
            "goal": settings.goal,
            "fix": of_each("fix") or (),
            "forbid": of_each("forbid") or (),
            "memory_mb": settings.memory_mb,
            **({"space": spaces if choices[1:] else spaces[0]} if spaces else {}),
        }

    def _digests(self, paths: Sequence[Path]) -> list[str]:
        read = partial(read_problems, watcher=self._watcher, conjectures=self._settings.conjectures)
        return [problem.digest for problem in read(paths).problems] if paths else []

    def inputs(self) -> dict[str, Any]:
        return self._inputs

    def _campaign(self, case: Case) -> Campaign:
        words = "-".join(re.findall(r"[\w.]+", case.method))[:50]
        name = f"{words}-{case.train_time:g}s-seed{case.seed}-{_digest((self._inputs, case))[:6]}"
        for campaign in Campaign.all(self._database):
            if campaign.name == name:
                return campaign
        settings = replace(self._settings, **case._asdict())
        return create(self._database, name, live_draft(self._database, settings, self._given, self._watcher))

    def scores(self, cases: Sequence[Case], jobs: int) -> Iterator[tuple[Case, CaseScore]]:
        for case in cases:
            started, campaign = time.monotonic(), self._campaign(case)
            if not campaign.finished:
                drive(campaign, Resources(jobs), self._watcher)
            result, totals = campaign.current("evaluation"), campaign.totals()
            if not result or not result["problems"]:
                raise InputError(f"campaign {campaign.name} has no held-out problem that the prover accepts")
            contenders = result["contenders"]
            solved, seconds = (
                contenders.get(CHOSEN_AXIOMS, contenders["schedule"])["solved"],
                round(totals.prover_seconds, 3),
            )
            yield (
                case,
                CaseScore(solved, result["problems"], seconds, totals.runs, round(time.monotonic() - started, 2)),
            )
