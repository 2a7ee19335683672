"""The commands that train."""

import shutil
from dataclasses import replace
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.campaign.inputs import LiveInputs, ProblemSelection
from slicewise.app.cli import display, inputs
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
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import BusyError
from slicewise.optimizer.values import Goal

_DEMO_BUDGET, _DEMO_TRAIN_TIME, _DEMO_EVAL_TIME = 0.5, 120.0, 100.0


def _show_result(campaign: "deferred.Campaign", as_json: bool) -> None:
    export = deferred.Export.as_file(campaign, deferred.spec_of(campaign)) if campaign.is_live else None
    document = deferred.details(campaign)
    if export:
        document |= {
            "file": str(export.saved()),
            "command": export.command_line(),
            "file_is_coarser": bool(campaign.file_grid and not document.get("schedule", {}).get("portfolio")),
            "library": campaign.setup.include_root,
        }
    display.show(document, as_json, display.campaign_lines)


def optimize(
    budget: inputs.RequiredBudget,
    train_time: Annotated[float, time_option("Prover CPU time to spend on training, over all cores.")],
    paths: inputs.Paths = None,
    provers: inputs.Provers = None,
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

    inputs.check_source(
        replay,
        paths,
        provers,
        [binary, fix, forbid, space, strategies, earlier, test, family, shuffle, conjectures, cluster],
    )
    deferred.Method.parse(method).check()

    database, resources = deferred.Database(db), Resources.of(jobs, cluster, credentials)
    deferred.check_name(database, name)
    settings = Settings(
        budget,
        train_time,
        method=method,
        goal=goal,
        seed=seed,
        memory_mb=memory,
        eval_time=eval_time,
        conjectures=conjectures,
    )
    with deferred.TerminalWatcher() as watcher:
        run_set = deferred.read_run_set(replay) if replay else None
        if run_set:
            draft = deferred.replay_draft(replace(settings, replay=str(replay)), run_set, holdout, watcher)
        else:
            choices = deferred.prover_choices(
                provers or (), binary or (), fix or (), forbid or (), space or (), watcher
            )
            selection = ProblemSelection(paths or (), holdout, test or (), family, shuffles=shuffle)
            given = LiveInputs(choices, selection, strategies or (), earlier or (), reuse=not no_reuse)
            draft = deferred.live_draft(database, settings, given, watcher)
        campaign = deferred.drive(deferred.create(database, name, draft), resources, watcher, run_set, draft.as_read)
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

    campaign = deferred.open_campaign(db, name)
    settings, named = campaign.settings, deferred.binaries_by_prover(campaign, binary or ())
    moved = any(p.choice and named.get(p.name) not in (None, p.choice.binary) for p in campaign.provers)
    changed = moved or eval_time not in (None, settings.eval_time)
    if changed or train_time or campaign.extension or not campaign.finished:
        resources = Resources.of(jobs, cluster, credentials)
        if campaign.database.is_driven(campaign.id):
            raise BusyError("another process is training this campaign")
        campaign.change(wanted=None)
        total = settings.train_time + (train_time or 0)
        with deferred.TerminalWatcher() as watcher:
            campaign = deferred.drive(
                campaign, resources, watcher, train_time=total, eval_time=eval_time, binaries=binary or ()
            )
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

    if prover is None:
        prover = "vampire" if shutil.which("vampire") else "e"
        typer.echo("Using Vampire." if prover == "vampire" else "Vampire is not on PATH, so the demo uses E.", err=True)
    (database := deferred.Database(db)).check_writable()
    folder = database.files / "examples"
    typer.echo(f"{deferred.write_examples(folder)} example problems are in {folder}", err=True)
    optimize(_DEMO_BUDGET, train_time, [folder], [prover], eval_time=eval_time, jobs=jobs, db=db, as_json=as_json)
