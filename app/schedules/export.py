"""A schedule in the forms that run without Slicewise."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from slicewise.app.evidence.prover import needs_of, prover_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.system.files import replace_file
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Branch, Conjectures, Schedule, Strategy
from slicewise.prover_runner.provers.base import Prover
from slicewise.prover_runner.scripts.shell import shell_script


def _check_on_other_binary(campaign: Campaign, prover: Prover, strategies: Sequence[Strategy]) -> None:
    from slicewise.prover_runner.execution.runner import Runner
    from slicewise.prover_runner.soundness.canaries import find_fault

    with Runner(prover, campaign.settings.memory_mb) as runner:
        for strategy in strategies:
            if fault := find_fault(runner, strategy, needs_of(campaign))[0]:
                raise InputError(
                    f"{prover.binary} cannot run {strategy.name}: {fault}. Train with --from {campaign.name}"
                )


@dataclass(frozen=True)
class Export:
    campaign: Campaign
    prover: Prover
    schedule: Schedule
    rule: Branch | None = None  # which a script follows instead

    @classmethod
    def of(
        cls, campaign: Campaign, schedule: Schedule, binary: str | None = None, rule: Branch | None = None
    ) -> "Export":
        prover = prover_of(campaign, binary)
        if prover.key != campaign.prover_key:
            _check_on_other_binary(campaign, prover, (rule or schedule).strategies)
        return cls(campaign, prover, schedule, rule)

    def text(self, form: str, conjectures: Conjectures | None = None) -> str:
        settings = self.campaign.settings
        if form == "sh":
            several = (conjectures or settings.conjectures) is Conjectures.ANY
            return shell_script(self.prover, needs_of(self.campaign), self.rule or self.schedule, several)
        restricted = {self.prover.setting(text.partition("=")[0], "")[0] for text in (*settings.fix, *settings.forbid)}
        return self.prover.native_schedule(self.schedule, None if settings.space else restricted)

    def saved(self, folder: Path | None = None, form: str | None = None) -> Path:
        """By default in the prover's own form, beside the database. Its name holds a hash of its content."""
        form = form or self.prover.export_format
        text = self.text(form).encode(errors="surrogateescape")
        name = f"{self.campaign.name}-{self.schedule.budget:g}s-{hashlib.sha256(text).hexdigest()[:8]}.{form}"
        path = (folder or self.campaign.database.files) / name
        if path.exists() and path.read_bytes() != text:
            raise InputError(f"{path} was edited; move it away, so that it is not overwritten")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            replace_file(path, text)
        return path

    @property
    def bypasses_file(self) -> bool:
        """The prover's own portfolio chooses by the kind of problem, which a schedule file cannot."""
        return self.schedule.portfolio is not None and self.prover.export_format != "sh"

    def file_command(self, proof: bool, folder: Path | None = None, own_status: bool = True) -> list[str]:
        return self.prover.schedule_command(self.saved(folder), self.schedule, proof, own_status)

    def command(self, proof: bool, folder: Path | None = None, own_status: bool = True) -> list[str]:
        schedule = self.schedule
        if not self.bypasses_file:
            return self.file_command(proof, folder, own_status)
        modes = self.prover.baselines(needs_of(self.campaign), schedule.budget, proof, schedule.cores)
        return [*modes[str(schedule.portfolio)], *self.prover.reading_arguments(schedule.strategies)]

    def command_line(self) -> str:
        """For users. It sets no library, as that of the training problems may not be theirs."""
        if self.campaign.settings.conjectures is Conjectures.ALL:  # a script refuses what the prover would misread
            return shlex.join(["sh", str(self.saved(form="sh")), "PROBLEM"])
        return shlex.join(self.prover.with_problem(self.command(proof=True, own_status=False), "PROBLEM"))
