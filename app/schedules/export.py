"""A schedule in the forms that run without Slicewise: a shell script, or the prover's own schedule file."""

import hashlib
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from slicewise.app.evidence.prover import choice_of, needs_of, prover_of
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.stored import script_runs_file
from slicewise.app.store.campaigns import Campaign
from slicewise.app.system.files import replace_file
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Branch, Conjectures, Schedule, ScheduleSpec, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.scripts.shell import Slicing, shell_script


@dataclass(frozen=True)
class Export:
    """A campaign's schedule, ready to run on one binary. Make it with `Export.of`."""

    campaign: Campaign
    prover: Prover
    schedule: Schedule
    rule: Branch | None = None  # if set, a script follows this and not `schedule`
    _passed: set[Strategy] = field(default_factory=set)

    @classmethod
    def of(
        cls, campaign: Campaign, schedule: Schedule, binary: str | None = None, rule: Branch | None = None
    ) -> "Export":
        export = cls(campaign, prover_of(campaign, binary), schedule, rule)
        export.check((rule or schedule).strategies)
        return export

    @classmethod
    def as_file(cls, campaign: Campaign, spec: ScheduleSpec, binary: str | None = None) -> "Export":
        """Returns the export of the static schedule in the prover's own form."""
        spec = replace(spec, in_file=bool(campaign.prover.file_grid))
        return cls.of(campaign, static_schedule(campaign, spec, binary).schedule, binary)

    def with_schedule(self, schedule: Schedule) -> "Export":
        self.check(schedule.strategies)
        return replace(self, schedule=schedule)

    def check(self, strategies: Iterable[Strategy]) -> None:
        """If the binary is not the one that trained, runs the canaries on it with each of these strategies."""
        new = [strategy for strategy in dict.fromkeys(strategies) if strategy not in self._passed]
        if self.prover.key == self.campaign.prover.key or not new:
            return
        from slicewise.prover_runner.soundness.canaries import find_fault  # noqa: PLC0415 (leaves the light path)

        with Runner(self.prover, self.campaign.settings.memory_mb) as runner:
            for strategy in new:
                if fault := find_fault(runner, strategy, needs_of(self.campaign))[0]:
                    advice = f"Train with --from {self.campaign.name}"
                    raise InputError(f"{self.prover.binary} cannot run {strategy.name}: {fault}. {advice}")
        self._passed.update(new)

    def _file_text(self, schedule: Schedule) -> str:
        choice = choice_of(self.campaign)
        restricted = {self.prover.setting(text.partition("=")[0], "")[0] for text in (*choice.fix, *choice.forbid)}
        return self.prover.native_schedule(schedule, None if choice.space else restricted)

    def text(self, form: str, conjectures: Conjectures | None = None) -> str:
        """Returns a script if `form` is "sh", and otherwise the prover's own schedule file.

        The schedule must have been asked for by `for_format`, with this form.
        """
        if form != "sh":
            return self._file_text(self.schedule)
        campaign = self.campaign
        several = (conjectures or campaign.settings.conjectures) is Conjectures.ANY
        runs_file = script_runs_file(campaign, self.schedule.budget)
        slicing = Slicing(self._file_text if runs_file else None, campaign.prover.parsing)
        return shell_script(self.prover, needs_of(campaign), self.rule or self.schedule, several, slicing)

    def saved(self, folder: Path | None = None, form: str | None = None) -> Path:
        """Writes the file, by default in the prover's own form and beside the database. Its name holds its hash."""
        form = form or self.prover.export_format
        text = self.text(form).encode(errors="surrogateescape")
        name = f"{self.campaign.name}-{self.schedule.budget:g}s-{hashlib.sha256(text).hexdigest()[:8]}.{form}"
        path = (folder or self.campaign.database.files) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text)
        elif path.read_bytes() != text:
            raise InputError(f"{path} was edited; move it away, so that it is not overwritten")
        return path

    @property
    def bypasses_file(self) -> bool:
        """Whether `command` calls the prover's own portfolio, which chooses by the kind of problem as no file can."""
        return self.schedule.portfolio is not None and self.prover.export_format != "sh"

    @property
    def runs_slices(self) -> bool:
        """Whether `prove` starts the slices itself, as the prover's file cannot hold such fine ones."""
        return bool(self.prover.file_grid) and not self.schedule.portfolio

    def timed_commands(self, proof: bool) -> list[tuple[list[str], float]]:
        return [(self.prover.command(part.strategy, proof), part.seconds) for part in self.schedule.slices]

    def file_command(self, proof: bool, folder: Path | None = None, own_status: bool = True) -> list[str]:
        """Saves the schedule in `folder`, and returns the command that runs the file."""
        if self.rule:
            return Prover.schedule_command(self.prover, self.saved(folder, "sh"), self.schedule, proof, own_status)
        return self.prover.schedule_command(self.saved(folder), self.schedule, proof, own_status)

    def command(self, proof: bool, folder: Path | None = None, own_status: bool = True) -> list[str]:
        """Returns one command that runs the schedule, without the problem. The schedule must fit the prover's file."""
        schedule = self.schedule
        if not self.bypasses_file:
            return self.file_command(proof, folder, own_status)
        modes = self.prover.baselines(needs_of(self.campaign), schedule.budget, proof, schedule.cores)
        return [*modes[str(schedule.portfolio)], *self.prover.reading_arguments(schedule.strategies)]

    def command_line(self) -> str:
        """Returns the command to show to users. It sets no $TPTP, since their problems may have another library."""
        if self.campaign.settings.conjectures is Conjectures.ALL:  # a script refuses what the prover would misread
            return shlex.join(["sh", str(self.saved(form="sh")), "PROBLEM"])
        return shlex.join(self.prover.with_problem(self.command(proof=True, own_status=False), "PROBLEM"))
