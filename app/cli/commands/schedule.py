"""The command that gives schedules."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slicewise.app.cli import display, inputs
from slicewise.app.cli.options import Binary, Budget, ConjecturesOption, Cores, Db, Force, Json, Name, ObjectiveOption
from slicewise.app.system.files import replace_file
from slicewise.app.system.text import printable
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures, Objective, ScheduleSpec

if TYPE_CHECKING:
    from slicewise.app.schedules.cache import BuiltSchedule
    from slicewise.app.schedules.per_problem import Features
    from slicewise.app.store.campaigns import Campaign


class Format(StrEnum):
    TABLE = "table"
    VAMPIRE = "vampire"
    SH = "sh"


def _features(campaign: "Campaign", problem: Path, conjectures: Conjectures | None) -> "Features":
    """Of a file, or else of a recorded problem with that name."""
    from slicewise.prover_runner.problems.reader import ProblemReader

    for record in () if problem.exists() else campaign.problems:
        if record.name == str(problem):
            return dict(zip(campaign.setup.feature_names, record.features, strict=True))
    return ProblemReader(None, conjectures or campaign.settings.conjectures).read(problem).features


def _delivery(
    campaign: "Campaign", spec: ScheduleSpec, features: "Features | None", method: str, binary: str | None
) -> tuple["BuiltSchedule", display.Document]:
    from slicewise.app.schedules.cache import deliver
    from slicewise.app.schedules.per_problem import can_choose, schedule_for_problem

    if method not in ("auto", "static"):
        from slicewise.app.evidence.runs import Evidence
        from slicewise.app.schedules.build_per_problem import build_with

        delivery, settings = build_with(Evidence(campaign), method, spec, features, binary)
        return delivery, {"method": method, "method_settings": settings}
    if features is None or method == "static":
        return deliver(campaign, spec, binary), {}
    delivery = schedule_for_problem(campaign, features, spec, binary)
    if not can_choose(campaign, features, spec):
        return delivery, {"fallback": "The campaign's features are not those that Slicewise computes"}
    return delivery, {} if delivery.per_problem else {"fallback": "Choosing by the problem shows no gain"}


def schedule(
    name: Name,
    budget: Budget = None,
    problem: Annotated[Path | None, typer.Option(metavar="FILE", help="Give this problem its own schedule.")] = None,
    cores: Cores = 1,
    objective: ObjectiveOption = Objective.COVERAGE,
    slowness: Annotated[float, typer.Option(help="How many times slower the machine is that will run it.")] = 1.0,
    method: Annotated[str, typer.Option(metavar=inputs.METHOD, help="Another scheduler, such as aspeed.")] = "auto",
    form: Annotated[
        Format, typer.Option("--format", help="A table, a Vampire schedule file or a script.")
    ] = Format.TABLE,
    branch: Annotated[bool, typer.Option("--branch", help="Let the script choose among a few schedules.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write to this file.")] = None,
    force: Force = False,
    conjectures: ConjecturesOption = None,
    binary: Binary = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Give the schedule for any budget, without more training."""
    from slicewise.app.campaign.report import overview, rule_document, schedule_document
    from slicewise.app.cli.progress import TerminalWatcher, busy
    from slicewise.app.schedules.cache import spec_of
    from slicewise.app.schedules.export import Export
    from slicewise.app.store.campaigns import Campaign
    from slicewise.app.store.database import Database

    if output and output.exists() and not force:
        raise InputError(f"{output} exists; replace it with --force")
    if branch and (form is not Format.SH or problem or method != "auto"):
        raise InputError("--branch needs --format sh, and takes neither --problem nor --method")
    campaign = Campaign.named(Database(db), name)
    spec = spec_of(campaign, budget, cores, objective, slowness)
    with busy("Building the schedule"):
        features = _features(campaign, problem, conjectures) if problem else None
        delivery, remarks = _delivery(campaign, spec, features, method, binary)
    rule = None
    if branch:
        from slicewise.app.evidence.runs import Evidence
        from slicewise.app.schedules.build_per_problem import build_rule

        with TerminalWatcher() as watcher:
            rule = build_rule(Evidence(campaign), spec, binary, watcher)
        remarks = {"rule": rule_document(rule)} if rule else {"rule": None, "fallback": "No rule shows a gain"}
        delivery = replace(delivery, learned=True, mode=None, head_budget=None) if rule else delivery
    document = overview(campaign) | schedule_document(delivery) | {"objective": objective} | remarks
    if form is Format.TABLE:
        text = printable("\n".join(display.schedule_lines(document))) + "\n"
    else:
        text = document["text"] = Export.of(campaign, delivery.schedule, binary, rule).text(form, conjectures)
        caveats = list(display.caveat_lines(document))
        if unmeasured := sum(part.extrapolated for part in delivery.schedule.slices):
            caveats.append(f"{unmeasured} slices are longer than any limit at which their strategy was measured.")
        for line in caveats:
            typer.echo(printable(line), err=True)
    if output:
        replace_file(output, text.encode(errors="surrogateescape"), executable=form is Format.SH)
    if as_json:
        display.show(document, as_json, display.schedule_lines)
    elif not output:
        sys.stdout.write(text)
