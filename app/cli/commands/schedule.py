"""The command that gives schedules."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.cli import display, inputs
from slicewise.app.cli.options import Binary, Budget, ConjecturesOption, Cores, Db, Force, Json, Name, ObjectiveOption
from slicewise.app.system.files import replace_file
from slicewise.app.system.text import printable
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Conjectures, Objective, ScheduleSpec


class Format(StrEnum):
    TABLE = "table"
    VAMPIRE = "vampire"
    SH = "sh"
    WHY3 = "why3"


def _features(
    campaign: "deferred.Campaign", problem: Path, conjectures: Conjectures | None
) -> Mapping[str, float | None]:
    """Returns the features of a file. If there is no such file, they are those of a stored problem with that name."""
    for record in () if problem.exists() else campaign.problems:
        if record.name == str(problem):
            return campaign.features_of(record)
    return deferred.ProblemReader(None, conjectures or campaign.settings.conjectures).read(problem).features


def _chosen(
    campaign: "deferred.Campaign",
    spec: ScheduleSpec,
    features: Mapping[str, float | None] | None,
    method: str,
    binaries: Sequence[str],
) -> tuple["deferred.BuiltSchedule", display.Document]:
    """Returns the schedule, and the keys that the report adds about how it was chosen."""
    if method not in ("auto", "static"):
        built, settings = deferred.build_with(campaign, method, spec, features, binaries)
        return built, {"method": method, "method_settings": settings}
    if features is None or method == "static":
        remarks = {}
    elif not deferred.can_choose(campaign, features, spec):
        remarks = {"fallback": "The campaign's features are not those that Slicewise computes"}
    elif auto := deferred.per_problem(campaign, spec, binaries):
        return auto.whole(campaign, features, spec), {}
    else:
        remarks = {"fallback": "Choosing by the problem shows no gain"}
    return deferred.static_schedule(campaign, spec, binaries), remarks


def _with_cuts(
    campaign: "deferred.Campaign",
    spec: ScheduleSpec,
    problem: Path | None,
    conjectures: Conjectures | None,
    binaries: Sequence[str],
) -> display.Document:
    """Returns the key for the schedule that chooses axioms. Given a problem's file, its slices name theirs."""
    built = deferred.cut_schedule(campaign, spec, binaries)
    document = deferred.cuts_document(campaign, built, binaries)
    if not (built and problem and problem.is_file()):
        return document
    read = deferred.ProblemReader(None, conjectures or campaign.settings.conjectures).read(problem)
    return deferred.with_axiom_names(document, deferred.Cutter(deferred.ranker_bytes(campaign)).names(read, built.cuts))


def schedule(
    name: Name,
    budget: Budget = None,
    problem: Annotated[Path | None, typer.Option(metavar="FILE", help="Give this problem its own schedule.")] = None,
    cores: Cores = 1,
    objective: ObjectiveOption = Objective.COVERAGE,
    slowness: Annotated[float, typer.Option(help="How many times slower the machine is that will run it.")] = 1.0,
    method: Annotated[str, typer.Option(metavar=inputs.METHOD, help="Another scheduler, such as aspeed.")] = "auto",
    form: Annotated[
        Format, typer.Option("--format", help="A table, a Vampire schedule file, a script, or a section of why3.conf.")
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

    if output and output.exists() and not force:
        raise InputError(f"{output} exists; replace it with --force")
    if branch and (form is not Format.SH or problem or method != "auto"):
        raise InputError("--branch needs --format sh, and takes neither --problem nor --method")
    campaign, binaries = deferred.open_campaign(db, name), binary or ()
    spec = deferred.for_format(campaign, deferred.spec_of(campaign, budget, cores, objective, slowness), form)
    with deferred.busy("Building the schedule"):
        features = _features(campaign, problem, conjectures) if problem else None
        built, remarks = _chosen(campaign, spec, features, method, binaries)
        if form is Format.TABLE and method == "auto":
            remarks |= _with_cuts(campaign, spec, problem, conjectures, binaries)
    rule = None
    if branch:
        with deferred.TerminalWatcher() as watcher:
            rule = deferred.build_rule(campaign, spec, binaries, watcher)
        remarks = {"rule": rule and deferred.rule_document(campaign, rule, binaries)}
        remarks |= {} if rule else {"fallback": "No rule shows a gain"}
        built = replace(built, learned=True, mode=None, head_budget=None) if rule else built
    document = deferred.overview(campaign) | deferred.schedule_document(campaign, built, binaries)
    document |= {"objective": objective} | remarks
    if form is Format.TABLE:
        text = printable("\n".join(display.schedule_lines(document))) + "\n"
    else:
        text = document["text"] = deferred.Export.of(campaign, built.schedule, binaries, rule).text(form, conjectures)
        caveats = list(display.caveat_lines(document))
        if unmeasured := sum(part.extrapolated for part in built.schedule.slices):
            caveats.append(f"{unmeasured} slices are longer than any limit at which their strategy was measured.")
        for line in caveats:
            typer.echo(printable(line), err=True)
    if output:
        replace_file(output, text.encode(errors="surrogateescape"), executable=form is Format.SH)
    if as_json:
        display.show(document, as_json, display.schedule_lines)
    elif not output:
        sys.stdout.write(text)
