"""Running a campaign's schedule on one problem."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from app.choosing import deliver_for, might_choose
from app.delivery import deliver
from app.exports import Export
from app.launch import Launch
from app.store.campaigns import Campaign
from optimizer.errors import InputError
from optimizer.values import Aim, Status
from prover_runner.glance import glance
from prover_runner.problem import Problem

_PRINTING_SECONDS = 30.0  # the schedule keeps to its budget by itself, and a long proof must not be cut off
_OPENING_SECONDS = 0.1


def _read(campaign: Campaign, path: Path) -> Problem:
    from prover_runner.problems import ProblemReader  # takes most of a second to load

    return ProblemReader(campaign.setup.library).read(path)


def _launch(export: Export, folder: Path | None = None) -> Launch:
    campaign, cores = export.campaign, export.schedule.cores
    limits = cores * export.schedule.budget + _PRINTING_SECONDS, cores * campaign.settings.memory_mb
    command = export.command(True, folder)
    return Launch(str(campaign.settings.prover), export.prover.binary, command, *limits, campaign.setup.library, True)


class Prove:
    def __init__(self, campaign: Campaign, aim: Aim, static: bool, binary: str | None) -> None:
        self._campaign, self._aim, self._binary = campaign, aim, binary
        self._export = export = Export.of(campaign, deliver(campaign, aim, binary).schedule, binary)
        self.first = _launch(export)  # the same for every problem
        if not static and might_choose(campaign, aim):
            # Most problems are solved in less time than their features take to load.
            command = export.prover.command(export.schedule.slices[0].strategy, proof=True)
            seconds = min(_OPENING_SECONDS, aim.budget / 10)
            self.first = replace(self.first, command=command, cpu_seconds=seconds, final=False)

    def _by_own_schedule(self, problem: Problem, path: Path) -> dict[str, Any]:
        campaign = self._campaign
        own = deliver_for(campaign, problem.features or _read(campaign, path).features, self._aim, self._binary)
        export = Export.of(campaign, own.schedule, self._binary) if own.per_problem else self._export
        with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
            return (_launch(export, Path(folder)).run(problem, path) or {}) | {"per_problem": own.per_problem}

    def run(self, path: Path) -> dict[str, Any]:
        problem = glance(path, self.first.library) or _read(self._campaign, path)
        skip = problem.features and not self.first.final
        result = (None if skip else self.first.run(problem, path)) or self._by_own_schedule(problem, path)
        if result["status"] is Status.ERROR:
            _read(self._campaign, path)  # it names the line of a syntax error
            raise InputError(f"{path}: the prover refuses it: {result['detail']}")
        return result
