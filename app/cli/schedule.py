"""The command that gives schedules."""

import sys
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli import display, inputs
from app.cli.options import Binary, Budget, ConjecturesOption, Cores, Db, Force, Json, Name, ObjectiveOption
from app.files import replace_file
from optimizer.errors import InputError
from optimizer.values import Aim, Conjectures, Objective

if TYPE_CHECKING:
    from app.choosing import Features
    from app.delivery import Delivery
    from app.store.campaigns import Campaign


class Format(StrEnum):
    TABLE = "table"
    VAMPIRE = "vampire"
    SH = "sh"


def _features(campaign: "Campaign", problem: Path, conjectures: Conjectures | None) -> "Features":
    """Of a file, or else of a recorded problem with that name."""
    from prover_runner.problems import ProblemReader

    for record in () if problem.exists() else campaign.problems:
        if record.name == str(problem):
            return dict(zip(campaign.setup.feature_names, record.features, strict=True))
    return ProblemReader(None, conjectures or campaign.settings.conjectures).read(problem).features


def _delivery(
    campaign: "Campaign", aim: Aim, features: "Features | None", method: str, binary: str | None
) -> tuple["Delivery", display.Document]:
    from app.choosing import can_choose, deliver_for
    from app.delivery import deliver

    if method not in ("auto", "static"):
        from app.evidence import Evidence
        from app.specialising import build_with

        delivery, settings = build_with(Evidence(campaign), method, aim, features, binary)
        return delivery, {"method": method, "method_settings": settings}
    if features is None or method == "static":
        return deliver(campaign, aim, binary), {}
    delivery = deliver_for(campaign, features, aim, binary)
    if not can_choose(campaign, features, aim):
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
    from app.cli.progress import TerminalWatcher, busy
    from app.delivery import aim_of
    from app.exports import Export
    from app.reports import delivered, overview, rule_document
    from app.store.campaigns import Campaign
    from app.store.database import Database

    if output and output.exists() and not force:
        raise InputError(f"{output} exists; replace it with --force")
    if branch and (form is not Format.SH or problem or method != "auto"):
        raise InputError("--branch needs --format sh, and takes neither --problem nor --method")
    campaign = Campaign.named(Database(db), name)
    aim = aim_of(campaign, budget, cores, objective, slowness)
    with busy("Building the schedule"):
        features = _features(campaign, problem, conjectures) if problem else None
        delivery, remarks = _delivery(campaign, aim, features, method, binary)
    rule = None
    if branch:
        from app.evidence import Evidence
        from app.specialising import build_rule

        with TerminalWatcher() as watcher:
            rule = build_rule(Evidence(campaign), aim, binary, watcher)
        remarks = {"rule": rule_document(rule)} if rule else {"rule": None, "fallback": "No rule shows a gain"}
        delivery = replace(delivery, learned=True, mode=None, head_budget=None) if rule else delivery
    document = overview(campaign) | delivered(delivery) | {"objective": objective} | remarks
    if form is Format.TABLE:
        text = display.printable("\n".join(display.schedule_lines(document))) + "\n"
    else:
        text = document["text"] = Export.of(campaign, delivery.schedule, binary, rule).text(form, conjectures)
        caveats = list(display.caveat_lines(document))
        if unmeasured := sum(part.extrapolated for part in delivery.schedule.slices):
            caveats.append(f"{unmeasured} slices are longer than any limit at which their strategy was measured.")
        for line in caveats:
            typer.echo(display.printable(line), err=True)
    if output:
        replace_file(output, text.encode(errors="surrogateescape"), executable=form is Format.SH)
    if as_json:
        display.show(document, as_json, display.schedule_lines)
    elif not output:
        sys.stdout.write(text)
