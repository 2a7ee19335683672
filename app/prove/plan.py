"""What runs on one problem. `prove` and `validate` both follow this plan, so that what is measured is what is used."""

import base64
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from slicewise.app.evidence.prover import Binaries, changed, choice_of, provers_of
from slicewise.app.prove.launch import Asked, Launch, Program
from slicewise.app.schedules.cache import cut_schedule, per_problem, ranker_bytes, static_schedule, stored_selector
from slicewise.app.schedules.export import Export
from slicewise.app.store.campaigns import Campaign
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import ANSWERS, Conjectures, ScheduleSpec, Status
from slicewise.prover_runner.problems.files import is_stream, take_stream
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.problems.quick_read import quick_read


def read_in_full(path: Path, content: bytes | None, library: str | None, conjectures: Conjectures | None) -> Problem:
    """Parses a problem and computes its features. Nothing is kept from one call to the next."""
    from slicewise.prover_runner.problems.reader import ProblemReader  # noqa: PLC0415 (leaves the light path)

    return ProblemReader(library, conjectures).read(path, content)


class ProofPlan:
    """The static schedule. Unless `static` is set, the schedule that chooses axioms takes its place if there is one.
    Otherwise, if `auto` is in use, its opening does, followed by the problem's own slices.

    Making a plan builds whichever of them is not stored yet.
    """

    def __init__(
        self,
        campaign: Campaign,
        spec: ScheduleSpec,
        static: bool = False,
        binaries: Binaries = (),
        conjectures: Conjectures | None = None,
    ) -> None:
        self._campaign = campaign
        self._spec = spec
        self._conjectures = conjectures or campaign.settings.conjectures
        self._arguments = {prover.name: choice_of(campaign, prover.name).prover for prover in campaign.provers}
        # Where a new selector cannot be stored, every call would have to build it again.
        can_store = campaign.database.writable and not (binaries and changed(campaign, provers_of(campaign, binaries)))
        cutting = None if static else cut_schedule(campaign, spec, binaries)
        self.cutting = Export.of(campaign, cutting.schedule, binaries) if cutting else None
        self.ranker = base64.b64encode(ranker_bytes(campaign)).decode() if cutting else ""
        chooses = not (static or cutting) and (can_store or stored_selector(campaign, spec))
        self.auto = per_problem(campaign, spec, binaries) if chooses else None
        first = (
            self.auto.opening(campaign, spec).schedule
            if self.auto
            else static_schedule(campaign, spec, binaries).schedule
        )
        self.first = Export.of(campaign, first, binaries)  # the same for every problem

    def stages(self, read: Callable[[], Problem]) -> Iterator[Export]:
        """Yields the schedules to run until one answers. It calls `read` for the features only if the first fails."""
        if self.first.schedule.slices:
            yield self.first
        if self.auto:
            own = self.auto.own_slices(self._campaign, read().features, self._spec)
            yield self.first.with_schedule(own.schedule)

    def launch(self, export: Export) -> Launch:
        settings, schedule = self._campaign.settings, export.schedule
        is_mode = bool(schedule.portfolio) and not self.cutting
        slices = [(export.mode_call(), schedule.budget)] if is_mode else export.timed_calls()
        cut_slices = self.cutting.timed_calls() if self.cutting else []
        provers = (export.provers[name] for name in dict.fromkeys(call.prover for call, _ in slices + cut_slices))
        return Launch(
            [Program(p.name, self._arguments[p.name], p.binary, p.languages) for p in provers],
            slices,
            is_mode,
            schedule.budget,
            schedule.cores,
            memory_mb=settings.memory_mb,
            goal=settings.goal,
            is_opening=self.auto is not None and export is self.first,
            cut_slices=cut_slices,
            ranker=self.ranker,
        )

    def prove(self, given: Path, asked: Asked, opening_result: dict[str, Any] | None = None) -> dict[str, Any]:
        """Returns the document that `prove --json` prints. `opening_result` is given if the opening has already run."""
        path, content = take_stream(given) if is_stream(given) else (given, None)
        # Includes come from this problem's own library, never from that of the training problems.
        read = partial(read_in_full, path, content, None, self._conjectures)
        problem = quick_read(path, content) or read()
        seconds = 0.0
        for export in self.stages(lambda: problem if problem.features else read()):
            launch = self.launch(export)
            result = (launch.is_opening and opening_result) or launch.run(problem, asked)
            seconds += result["seconds"]
            if result["status"] in ANSWERS:
                break
        if result["status"] is Status.ERROR:
            read()  # this raises, with the line, if the cause is a syntax error
            raise InputError(f"{given}: the prover refuses it: {result['detail']}")
        return result | {"seconds": seconds, "per_problem": export is not self.first}
