"""A schedule in the forms that run without Slicewise: a shell script, or the prover's own schedule file."""

import hashlib
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from slicewise.app.evidence.prover import Binaries, Provers, changed, choice_of, needs_of, provers_of
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.stored import script_runs_file
from slicewise.app.store.campaigns import Campaign
from slicewise.app.system.files import replace_file
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Branch, Conjectures, Schedule, ScheduleSpec, Strategy
from slicewise.prover_runner.execution.runner import Call, Runner
from slicewise.prover_runner.execution.slices import TimedCall
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.scripts import why3
from slicewise.prover_runner.scripts.shell import Slicing, shell_script

PLACEHOLDER = "PROBLEM"  # stands for the problem in commands that are shown


@dataclass(frozen=True)
class Export:
    """A campaign's schedule, ready to run on certain binaries. Make it with `Export.of`."""

    campaign: Campaign
    provers: Provers
    schedule: Schedule
    rule: Branch | None = None  # if set, a script follows this and not `schedule`
    _passed: set[Strategy] = field(default_factory=set)

    @classmethod
    def of(
        cls, campaign: Campaign, schedule: Schedule, binaries: Binaries = (), rule: Branch | None = None
    ) -> "Export":
        export = cls(campaign, provers_of(campaign, binaries), schedule, rule)
        export.check((rule or schedule).strategies)
        return export

    @classmethod
    def as_file(cls, campaign: Campaign, spec: ScheduleSpec, binaries: Binaries = ()) -> "Export":
        """Returns the export of the static schedule in the prover's own form, or else for a script."""
        spec = replace(spec, in_file=bool(campaign.file_grid))
        return cls.of(campaign, static_schedule(campaign, spec, binaries).schedule, binaries)

    def with_schedule(self, schedule: Schedule) -> "Export":
        self.check(schedule.strategies)
        return replace(self, schedule=schedule)

    def check(self, strategies: Iterable[Strategy]) -> None:
        """If a binary is not the one that trained, runs the canaries on it with each of its strategies among these."""
        new = [strategy for strategy in dict.fromkeys(strategies) if strategy not in self._passed]
        for prover in changed(self.campaign, self.provers) if new else ():
            from slicewise.prover_runner.soundness.canaries import find_fault  # noqa: PLC0415 (leaves the light path)

            with Runner(prover, self.campaign.settings.memory_mb) as runner:
                for strategy in (strategy for strategy in new if strategy.prover == prover.name):
                    if fault := find_fault(runner, strategy, needs_of(self.campaign, prover.name))[0]:
                        advice = f"Train with --from {self.campaign.name}"
                        raise InputError(f"{prover.binary} cannot run {strategy.name}: {fault}. {advice}")
        self._passed.update(new)

    @property
    def _prover(self) -> Prover:
        """The only prover. Without one there is neither a schedule file nor a mode to call."""
        if len(self.provers) > 1:
            raise InputError(f"no prover's own file can hold slices of {' and '.join(self.provers)}; use --format sh")
        return next(iter(self.provers.values()))

    def _file_text(self, schedule: Schedule) -> str:
        prover = self._prover
        choice = choice_of(self.campaign, prover.name)
        restricted = {prover.setting(text.partition("=")[0], "")[0] for text in (*choice.fix, *choice.forbid)}
        return prover.native_schedule(schedule, None if choice.space else restricted)

    def _script(self, conjectures: Conjectures | None) -> str:
        campaign, provers = self.campaign, list(self.provers.values())
        several = (conjectures or campaign.settings.conjectures) is Conjectures.ANY
        file_of = self._file_text if script_runs_file(campaign, self.schedule.budget) else None
        slicing = Slicing(file_of, {prover.name: prover.parsing for prover in campaign.provers})
        return shell_script(provers, needs_of(campaign, provers[0].name), self.rule or self.schedule, several, slicing)

    def _for_why3(self) -> str:
        """Saves the script, and returns the section that names it."""
        is_smtlib = any(needs_of(self.campaign, name).smtlib for name in self.provers)
        driver = why3.driver_for(self.provers, is_smtlib)
        return why3.prover_section(self.campaign.name, self.schedule.budget, self.saved(form="sh"), driver)

    def text(self, form: str, conjectures: Conjectures | None = None) -> str:
        """Returns a script for "sh", a section of why3.conf for "why3", and otherwise the prover's own schedule file.

        The schedule must have been asked for by `for_format`, with this form.
        """
        if form == "why3":
            return self._for_why3()
        return self._script(conjectures) if form == "sh" else self._file_text(self.schedule)

    def saved(self, folder: Path | None = None, form: str | None = None) -> Path:
        """Writes the file, by default in the prover's own form and beside the database. Its name holds its hash."""
        form = form or (self._prover.name if self.campaign.file_grid else "sh")
        content = self.text(form).encode(errors="surrogateescape")
        name = f"{self.campaign.name}-{self.schedule.budget:g}s-{hashlib.sha256(content).hexdigest()[:8]}.{form}"
        path = (folder or self.campaign.database.files) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, content)
        elif path.read_bytes() != content:
            raise InputError(f"{path} was edited; move it away, so that it is not overwritten")
        return path

    def timed_calls(self) -> list[TimedCall]:
        """Returns the slices to run, unless the schedule is one of the prover's own modes."""
        return [(Call.of(self.provers[s.strategy.prover], s.strategy), s.seconds) for s in self.schedule.slices]

    def mode_call(self) -> Call:
        """Returns the call of `schedule.portfolio`, which chooses by the kind of problem as no list of slices can."""
        prover, schedule = self._prover, self.schedule
        needs, reading = needs_of(self.campaign, prover.name), prover.reading_arguments(schedule.strategies)
        modes = (prover.baselines(needs, schedule.budget, proof, schedule.cores) for proof in (False, True))
        command, proving = ([*commands[str(schedule.portfolio)], *reading] for commands in modes)
        return Call(prover.name, command, proving)

    def file_call(self) -> Call:
        """Saves the prover's own file, which the schedule must fit, and returns the call that runs it."""
        prover, path = self._prover, self.saved()
        command, proving = (prover.schedule_command(path, self.schedule, proof) for proof in (False, True))
        return Call(prover.name, command, proving)

    def command_line(self) -> str:
        """Returns the command to show to users. It sets no $TPTP, since their problems may have another library."""
        # A script refuses several conjectures, which the prover would misread.
        if not self.campaign.file_grid or self.campaign.settings.conjectures is Conjectures.ALL:
            return shlex.join(["sh", str(self.saved(form="sh")), PLACEHOLDER])
        call = self.mode_call() if self.schedule.portfolio else self.file_call()
        return shlex.join(self._prover.with_problem(call.proving, PLACEHOLDER))
