"""The commands that train. Each imports what it needs when it runs, which keeps `--help` quick."""

import shutil
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from slicewise.app.cli import display, inputs
from slicewise.app.cli.commands.cluster import resources_of
from slicewise.app.cli.options import (
    Binary,
    ClusterAddress,
    ConjecturesOption,
    Credentials,
    Db,
    EvalTime,
    GoalOption,
    Jobs,
    Json,
    Name,
    NewName,
    time_option,
)
from slicewise.app.store.settings import DEFAULT_HOLDOUT, DEFAULT_MEMORY_MB, Settings
from slicewise.optimizer.errors import BusyError
from slicewise.optimizer.values import Goal

if TYPE_CHECKING:
    from slicewise.app.store.campaigns import Campaign

_DEMO_BUDGET, _DEMO_TRAIN_TIME, _DEMO_EVAL_TIME = 0.5, 120.0, 100.0


def _show_result(campaign: "Campaign", as_json: bool) -> None:
    from slicewise.app.campaign.report import details
    from slicewise.app.schedules.cache import deliver
    from slicewise.app.schedules.export import Export

    export = Export.of(campaign, deliver(campaign).schedule) if campaign.settings.prover else None
    document = details(campaign)
    if export:
        document |= {
            "file": str(export.saved()),
            "command": export.command_line(),
            "library": campaign.setup.include_root,
        }
    display.show(document, as_json, display.campaign_lines)


def optimize(
    budget: inputs.Budget,
    train_time: Annotated[float, time_option("Prover CPU time to spend on training, over all cores.")],
    paths: inputs.Paths = None,
    prover: inputs.Prover = None,
    replay: inputs.Replay = None,
    name: NewName = None,
    binary: Binary = None,
    goal: GoalOption = Goal.ANY,
    fix: inputs.Fix = None,
    forbid: inputs.Forbid = None,
    space: inputs.OwnSpace = None,
    strategies: inputs.Strategies = None,
    earlier: inputs.Earlier = None,
    holdout: inputs.Holdout = DEFAULT_HOLDOUT,
    test: inputs.Test = None,
    family: inputs.Family = None,
    shuffle: Annotated[
        int, typer.Option(min=0, max=100, metavar="N", help="Also train on N shufflings of each problem.")
    ] = 0,
    conjectures: ConjecturesOption = None,
    no_reuse: Annotated[bool, typer.Option("--no-reuse", help="Take no runs from earlier campaigns.")] = False,
    eval_time: EvalTime = None,
    method: Annotated[
        str, typer.Option(metavar=inputs.METHOD, help="How runs are chosen: smbo, hydra-smac, spider or random.")
    ] = "smbo",
    seed: Annotated[int, typer.Option(min=0, help="Seeds the split and the trainer.")] = 0,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    credentials: Credentials = None,
    memory: inputs.Memory = DEFAULT_MEMORY_MB,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Learn a schedule for your problems."""
    from slicewise.optimizer.trainers.registry import Method

    inputs.check_source(
        replay,
        paths,
        prover,
        [binary, fix, forbid, space, strategies, earlier, test, family, shuffle, conjectures, cluster],
    )
    Method.parse(method).check()

    from slicewise.app.campaign.create import live_draft, replay_draft, with_space
    from slicewise.app.campaign.run import drive
    from slicewise.app.campaign.split import ProblemSelection
    from slicewise.app.cli.progress import TerminalWatcher
    from slicewise.app.store.creation import check_name, create
    from slicewise.app.store.database import Database
    from slicewise.prover_runner.formats.run_sets import read_run_set

    database, resources = Database(db), resources_of(jobs, cluster, credentials)
    check_name(database, name)
    settings = Settings(budget, train_time, method=method, goal=goal, seed=seed, memory_mb=memory, eval_time=eval_time)
    with TerminalWatcher() as watcher:
        run_set = read_run_set(replay) if replay else None
        if run_set:
            draft = replay_draft(replace(settings, replay=str(replay)), run_set, holdout, watcher)
        else:
            settings = replace(settings, prover=prover, binary=binary, fix=fix or (), forbid=forbid or ())
            settings = with_space(replace(settings, conjectures=conjectures), space, watcher)
            selection = ProblemSelection(paths or (), holdout, test or (), family, shuffles=shuffle)
            draft = live_draft(database, settings, selection, strategies or (), earlier or (), watcher, not no_reuse)
        campaign = create(database, name, draft)
        campaign = drive(campaign, resources, watcher, run_set)
    _show_result(campaign, as_json)


def resume(
    name: Name,
    train_time: Annotated[float | None, time_option("Train this much longer than was planned.")] = None,
    eval_time: EvalTime = None,
    binary: Binary = None,
    jobs: Jobs = None,
    cluster: ClusterAddress = None,
    credentials: Credentials = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Continue an interrupted campaign, or extend one."""
    from slicewise.app.campaign.run import drive
    from slicewise.app.cli.progress import TerminalWatcher
    from slicewise.app.store.campaigns import Campaign
    from slicewise.app.store.database import Database

    campaign = Campaign.named(Database(db), name)
    changes = {name: value for name, value in (("eval_time", eval_time), ("binary", binary)) if value is not None}
    changed = train_time or campaign.extension or replace(campaign.settings, **changes) != campaign.settings  # type: ignore[arg-type]
    if changed or not campaign.finished:
        resources = resources_of(jobs, cluster, credentials)
        if campaign.database.is_driven(campaign.id):
            raise BusyError("another process is training this campaign")
        campaign.change(wanted=None)
        changes["train_time"] = campaign.settings.train_time + (train_time or 0)
        with TerminalWatcher() as watcher:
            campaign = drive(campaign, resources, watcher, None, **changes)
    _show_result(campaign, as_json)


def demo(
    train_time: Annotated[float, time_option("Prover CPU time to spend on training.")] = _DEMO_TRAIN_TIME,
    eval_time: EvalTime = _DEMO_EVAL_TIME,
    prover: Annotated[
        str | None, typer.Option(metavar="vampire|e", help="Default: Vampire if on PATH, else E.")
    ] = None,
    jobs: Jobs = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Run the whole job on generated example problems."""
    from slicewise.app.store.database import Database
    from slicewise.prover_runner.problems.examples import write_examples

    if prover is None:
        prover = "vampire" if shutil.which("vampire") else "e"
        typer.echo("Using Vampire." if prover == "vampire" else "Vampire is not on PATH, so the demo uses E.", err=True)
    (database := Database(db)).check_writable()
    folder = database.files / "examples"
    typer.echo(f"{write_examples(folder)} example problems are in {folder}", err=True)
    optimize(_DEMO_BUDGET, train_time, [folder], prover, eval_time=eval_time, jobs=jobs, db=db, as_json=as_json)
