"""Running a campaign's schedule on one problem."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from slicewise.app.prove.launch import Launch
from slicewise.app.schedules.cache import deliver
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.per_problem import might_choose, schedule_for_problem
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures, ScheduleSpec, Status
from slicewise.prover_runner.problems.files import is_stream, read_stream
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.quick_read import glance

_PRINTING_SECONDS = 30.0  # the schedule keeps to its budget by itself, and a long proof must not be cut off
_OPENING_SECONDS = 0.1


def _launch(export: Export, folder: Path | None = None) -> Launch:
    campaign, cores = export.campaign, export.schedule.cores
    limits = cores * export.schedule.budget + _PRINTING_SECONDS, cores * campaign.settings.memory_mb
    command = export.command(True, folder)
    return Launch(str(campaign.settings.prover), export.prover.binary, command, *limits, campaign.settings.goal, True)


class Prove:
    def __init__(
        self, campaign: Campaign, spec: ScheduleSpec, static: bool, binary: str | None, conjectures: Conjectures | None
    ) -> None:
        self._conjectures = conjectures or campaign.settings.conjectures
        self._campaign, self._spec, self._binary = campaign, spec, binary
        self._export = export = Export.of(campaign, deliver(campaign, spec, binary).schedule, binary)
        self.first = _launch(export)  # the same for every problem
        if not static and might_choose(campaign, spec):
            # Most problems are solved in less time than their features take to load.
            command = export.prover.command(export.schedule.slices[0].strategy, proof=True)
            seconds = min(_OPENING_SECONDS, spec.budget / 10)
            self.first = replace(self.first, command=command, cpu_seconds=seconds, final=False)

    def _read(self, path: Path, content: bytes | None) -> Problem:
        """Includes come from this problem's own library, never from that of the training problems."""
        from slicewise.prover_runner.problems.reader import ProblemReader  # takes most of a second to load

        return ProblemReader(None, self._conjectures).read(path, content)

    def _by_own_schedule(self, problem: Problem, name: str) -> dict[str, Any]:
        features = problem.features or self._read(problem.path, problem.text).features
        own = schedule_for_problem(self._campaign, features, self._spec, self._binary)
        export = Export.of(self._campaign, own.schedule, self._binary) if own.per_problem else self._export
        with tempfile.TemporaryDirectory(prefix="slicewise-") as folder:
            return (_launch(export, Path(folder)).run(problem, name) or {}) | {"per_problem": own.per_problem}

    def run(self, given: Path) -> dict[str, Any]:
        path, content = read_stream(given) if is_stream(given) else (given, None)
        problem = glance(path, content) or self._read(path, content)
        skip = problem.features and not self.first.final
        result = (None if skip else self.first.run(problem, str(given))) or self._by_own_schedule(problem, str(given))
        if result["status"] is Status.ERROR:
            self._read(path, content)  # it names the line of a syntax error
            raise InputError(f"{given}: the prover refuses it: {result['detail']}")
        return result
