"""The command that compares schedulers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app import deferred
from slicewise.app.cli import display, inputs
from slicewise.app.cli.options import Db, Force, Jobs, Json, time_option

_FIGURES = {"gap": ".3f", "par10": ".1f", "solved": "d", "schedule_size": ".1f", "position": ".1f", "p_value": ".4f"}
_HEADINGS = ("method", "gap closed", "PAR10", "solved", "slices", "solving slice", "p against the best")


def _table(methods: display.Document) -> Iterator[str]:
    rows = [
        (name, *("" if row.get(key) is None else f"{row[key]:{form}}" for key, form in _FIGURES.items()))
        for name, row in methods.items()
    ]
    marks = [" *" * bool(row.get("worse_than_best")) for row in methods.values()]
    yield from display.columns(
        [_HEADINGS, *((*row[:-1], row[-1] + mark) for row, mark in zip(rows, marks, strict=True))]
    )


def _lines(document: display.Document) -> Iterator[str]:
    for scenario in document["scenarios"]:
        yield (
            f"{scenario['name']}: {scenario['problems']} problems at {scenario['cutoff']:g} s, "
            f"without {scenario['unsolvable']} that no strategy is known to solve."
        )
        yield from scenario["notes"]
        if scenario["undecided"]:
            yield f"{scenario['undecided']} more are left out, as a schedule reaches a run that was not recorded."
        yield from (*_table(scenario["methods"]), "")
    if len(document["scenarios"]) > 1:
        yield from (f"Over the {len(document['scenarios'])} scenarios:", *_table(document["methods"]), "")
    yield "* worse than the best by a paired permutation test at 0.05"
    yield f"Results by instance, chosen settings and the cactus plot are in {document['folder']}"


def crossval(
    paths: Annotated[
        list[Path], typer.Argument(metavar="ASLIB|RUNSET...", help="Scenarios, folders of scenarios, or run sets.")
    ],
    methods: Annotated[
        list[str] | None, typer.Option("--method", metavar=inputs.METHOD, help="Repeat it. Default: auto, static.")
    ] = None,
    budget: Annotated[float | None, time_option("The cutoff. Default: that of the runs.")] = None,
    folds: Annotated[int | None, typer.Option(min=2, max=1000, help="Default: the scenario's own, else 10.")] = None,
    family: inputs.Family = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the schedulers, and folds that are not given.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For the results. Default: a new folder.")] = None,
    force: Force = False,
    jobs: Jobs = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Compare schedulers by cross-validation on recorded runs."""

    with deferred.TerminalWatcher() as watcher:
        named = methods or ["auto", "static"]
        document = deferred.compare_schedulers(paths, named, budget, folds, family, seed, out, force, jobs, watcher)
    display.show(document, as_json, _lines)
