"""The command that compares trainers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.campaign.inputs import LiveInputs, ProblemSelection
from slicewise.app.cli import display, inputs
from slicewise.app.cli.options import Binary, ConjecturesOption, Db, GoalOption, Jobs, Json, positive_duration
from slicewise.app.store.settings import DEFAULT_HOLDOUT, DEFAULT_MEMORY_MB, Settings
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Goal

_REPLAY_SEEDS = 8
_LARGEST_RATIO = 10_000


def _points(estimate: display.Document, form: str) -> str:
    interval = " to ".join(f"{100 * bound:{form}}" for bound in estimate["interval"] or ())
    return f"{100 * estimate['mean']:{form}}" + (f" ({interval})" if interval else "")


def _lines(document: display.Document) -> Iterator[str]:
    seeds, curves = document["seeds"], document["methods"]
    over = f"mean of seeds {seeds[0]} to {seeds[-1]} (95% interval)" if len(seeds) > 1 else f"seed {seeds[0]}"
    yield f"Held-out problems solved in %, {over}:"
    cells = [{point["train_time"]: _points(point, ".1f") for point in curve} for curve in curves.values()]
    rows = [(f"{time:g} s", *(column.get(time, "") for column in cells)) for time in sorted(cells[0])]
    yield from display.columns([("train time", *curves), *rows])
    if document["leads"]:
        yield from (
            "",
            f"The lead of {next(iter(curves))} in points, paired by seed, averaged over train times:",
        )
        leads = [(lead["over"], f"1/{lead['ratio']:g}", _points(lead, "+.2f")) for lead in document["leads"]]
        yield from display.columns([("over", "with this share of its time", "lead"), *leads])
    yield from ("", f"Chart: {document['chart']}")


def compare(
    budget: inputs.RequiredBudget,
    train_times: Annotated[
        list[float],
        typer.Option(
            "--train-time", parser=positive_duration, metavar="DURATION", help="For each method. May be repeated."
        ),
    ],
    paths: inputs.Paths = None,
    provers: inputs.Provers = None,
    replay: inputs.Replay = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            metavar=inputs.METHOD,
            help="Repeat it; the first is set against the rest. Default: smbo, random.",
        ),
    ] = None,
    ratios: Annotated[
        list[float] | None,
        typer.Option("--ratio", metavar="N", help="Also run the first method with N times less. May be repeated."),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=1000, help="How many splits. Default: 8 on a replay, else 1.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The first seed.")] = 0,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the results and the chart. Finished cells are not run again.")
    ] = Path("comparison"),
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
    conjectures: ConjecturesOption = None,
    jobs: Jobs = None,
    memory: inputs.Memory = DEFAULT_MEMORY_MB,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Compare trainers by held-out coverage against prover time."""

    inputs.check_source(
        replay, paths, provers, [binary, fix, forbid, space, strategies, earlier, test, family, conjectures]
    )
    if not (holdout or test):
        raise InputError("--holdout 0 leaves no problems to compare on")
    if not all(1 <= ratio <= _LARGEST_RATIO for ratio in ratios or ()):
        raise InputError(f"--ratio takes a number from 1 to {_LARGEST_RATIO}")
    methods = list(dict.fromkeys("".join(method.split()) for method in methods or ["smbo", "random"]))
    for method in methods:
        deferred.Method.parse(method).check()

    settings = Settings(budget, goal=goal, memory_mb=memory, conjectures=conjectures)
    count = seeds or (_REPLAY_SEEDS if replay else 1)
    design = deferred.Design(methods, sorted(set(train_times)), range(seed, seed + count), sorted({1, *(ratios or ())}))
    with deferred.TerminalWatcher() as watcher:
        contest: deferred.ReplayedContest | deferred.LiveContest
        if replay:
            contest = deferred.ReplayedContest(deferred.read_run_set(replay), settings, holdout)
        else:
            choices = deferred.prover_choices(
                provers or (), binary or (), fix or (), forbid or (), space or (), watcher
            )
            selection = ProblemSelection(paths or (), holdout, test or (), family)
            given = LiveInputs(choices, selection, strategies or (), earlier or (), reuse=False)
            contest = deferred.LiveContest(deferred.Database(db), settings, given, watcher)
        document = deferred.compare_trainers(contest, design, out, jobs, watcher)
    display.show(document, as_json, _lines)
