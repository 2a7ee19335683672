"""The commands that use a campaign."""

import sys
import threading
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.cli import display
from slicewise.app.cli.options import (
    Binary,
    Budget,
    ConjecturesOption,
    Cores,
    Db,
    Force,
    GoalOption,
    Jobs,
    Json,
    Name,
    NewName,
    ObjectiveOption,
    time_option,
)
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Goal, Objective


class Layout(StrEnum):
    RUNSET = "runset"
    ASLIB = "aslib"


def status(
    name: Annotated[str | None, typer.Argument(help="Default: list all.")] = None, db: Db = None, as_json: Json = False
) -> None:
    """List the campaigns, or show one."""

    if name is None:
        campaigns = [deferred.overview(campaign) for campaign in deferred.Campaign.all(deferred.Database(db))]
        display.show({"campaigns": campaigns}, as_json, display.list_lines)
    else:
        display.show(deferred.details(deferred.open_campaign(db, name)), as_json, display.campaign_lines)


def validate(
    name: Name,
    paths: Annotated[list[Path] | None, typer.Argument(help="Default: the campaign's held-out problems.")] = None,
    budget: Budget = None,
    cores: Cores = 1,
    objective: ObjectiveOption = Objective.COVERAGE,
    shuffle: Annotated[int, typer.Option(min=0, max=1000, metavar="N", help="Also run under N shufflings.")] = 0,
    eval_time: Annotated[float | None, time_option("Cap on the CPU time. Default: the train time, or 2m.")] = None,
    slices: Annotated[bool, typer.Option("--slices", help="Also run the slices one by one.")] = False,
    branch: Annotated[bool, typer.Option("--branch", help="Also run the script of `schedule --branch`.")] = False,
    conjectures: ConjecturesOption = None,
    binary: Binary = None,
    jobs: Jobs = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Really run the exported schedule, the prover's default and its own portfolio."""

    campaign = deferred.open_campaign(db, name)
    spec = deferred.spec_of(campaign, budget or campaign.settings.budget, cores, objective)
    with deferred.TerminalWatcher() as watcher:
        rule = (
            deferred.build_rule(campaign, deferred.for_format(campaign, spec, "sh"), binary or (), watcher)
            if branch
            else None
        )
        if branch and not rule:
            watcher.say("No rule shows a gain, so the --branch script is the plain schedule.")
        result = deferred.validate(
            campaign,
            watcher,
            tuple(paths or ()),
            spec=spec,
            binaries=binary or (),
            cap=eval_time,
            jobs=jobs,
            slices_too=slices,
            rule=rule,
            shuffles=shuffle,
            conjectures=conjectures,
        )
    if result is None:
        raise InputError(f"campaign {name} holds out no problems; name some to validate on")
    display.show(result, as_json, display.evaluation_lines)


def prove(
    context: typer.Context,
    name: Name,
    file: Annotated[Path, typer.Argument(help="A TPTP or SMT-LIB problem; - for stdin.")],
    budget: Budget = None,
    cores: Cores = 1,
    static: Annotated[bool, typer.Option("--static", help="Run the schedule that is for all problems.")] = False,
    smt: Annotated[bool, typer.Option("--smt", help="Answer as an SMT solver does: sat, unsat or unknown.")] = False,
    conjectures: ConjecturesOption = None,
    binary: Binary = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run the schedule on one problem. The exit status is 1 if it finds no answer that meets the campaign's goal."""

    database = deferred.Database(db)
    before = deferred.versions(database.backend.paths)
    campaign = deferred.Campaign.named(database, name)
    spec = deferred.spec_of(campaign, budget, cores)
    if sys.stderr.isatty() and not deferred.is_ready(campaign, spec, static):
        typer.echo(f"Building and checking the schedule for {spec.budget:g} s, which is done once.", err=True)
    plan = deferred.ProofPlan(campaign, spec, static, binary or (), conjectures)
    if before and plan.first.schedule.slices:
        deferred.remember(sys.argv[1:], plan.launch(plan.first), before)
    result = plan.prove(file, deferred.Asked(str(file), smt, is_cold=threading.active_count() == 1), context.obj)
    display.show(result, as_json, display.proof_lines)
    raise typer.Exit(0 if result["solved"] else 1)


def features(
    files: Annotated[list[Path], typer.Argument(help="TPTP or SMT-LIB files, folders, or .txt lists of them.")],
    conjectures: ConjecturesOption = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Print the syntactic features of problems."""

    with deferred.TerminalWatcher() as watcher:
        collection = deferred.read_problems(files, watcher, None, conjectures)
    document = {
        "problems": [
            {"path": str(path), "features": p.features}
            for path, p in zip(collection.files, collection.problems, strict=True)
        ],
        "skipped": [
            {"path": str(path), "cause": cause} for cause, paths in collection.skipped.items() for path in paths
        ],
    }
    display.show(document, as_json, display.feature_lines)


def import_runs(
    folder: Annotated[Path, typer.Argument(metavar="RUNSET|ASLIB", help="A run set or an ASlib scenario.")],
    name: NewName = None,
    budget: Annotated[float | None, time_option("The campaign's budget. Default: the longest limit.")] = None,
    goal: GoalOption = Goal.ANY,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Store recorded runs as a campaign."""

    database = deferred.Database(db)
    deferred.check_name(database, name)
    with deferred.busy("Importing"):
        campaign = deferred.create(database, name, deferred.import_draft(folder, budget, goal))
    display.show(deferred.details(campaign), as_json, display.campaign_lines)


def export(
    name: Name,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where the run set goes.")],
    form: Annotated[Layout, typer.Option("--format", help="A run set, or an ASlib scenario.")] = Layout.RUNSET,
    budget: Annotated[
        float | None, time_option("The cutoff of an ASlib scenario. Default: the campaign's budget.")
    ] = None,
    force: Force = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write a campaign's runs as a run set or an ASlib scenario."""

    campaign = deferred.open_campaign(db, name)
    cutoff = (budget or campaign.settings.budget) if form is Layout.ASLIB else None
    with deferred.busy("Exporting"):
        written, banned = deferred.export_runs(campaign, folder, force, cutoff)
    left_out = f", leaving out {banned} of banned strategies" if banned else ""
    left_out += f". Cells not measured up to {cutoff:g} s (--budget) are marked; see readme.txt." if cutoff else ""
    document = {"folder": str(folder), "runs": written, "banned_runs": banned}
    display.show(document, as_json, lambda _: [f"Wrote {written} runs to {folder}{left_out}"])
