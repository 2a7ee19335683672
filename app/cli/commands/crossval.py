"""The command that compares schedulers."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app.cli import display, inputs
from slicewise.app.cli.options import Db, Force, Jobs, Json, time_option
from slicewise.optimizer.errors import InputError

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
    from slicewise.app.cli.progress import TerminalWatcher, busy
    from slicewise.app.comparison.schedulers import report
    from slicewise.app.comparison.schedulers.benchmark import find_benchmarks, load_benchmark
    from slicewise.app.comparison.schedulers.folds import ORACLE, SINGLE_BEST, cross_validate
    from slicewise.optimizer.selection.registry import parse_scheduler
    from slicewise.prover_runner.processes.cores import core_count

    named = ("".join(method.split()) for method in methods or ["auto", "static"])
    methods = list(dict.fromkeys([*named, SINGLE_BEST, ORACLE]))
    for method in set(methods) - {ORACLE}:
        parse_scheduler(method)
    out = out or next(path for n in count(1) if not (path := Path("crossval" + f"-{n}" * (n > 1))).exists())
    if not force and (present := [out / name for name in report.FILES if (out / name).exists()]):
        raise InputError(f"{present[0]} exists; choose another --out, or replace it with --force")
    with busy("Reading the runs"):
        benchmarks = [load_benchmark(folder, budget, folds, family, seed) for folder in find_benchmarks(paths)]
    out.mkdir(parents=True, exist_ok=True)
    with TerminalWatcher() as watcher:
        results = cross_validate(benchmarks, methods, seed, jobs or core_count(), watcher)
    report.write_files(out, benchmarks, results)
    scenarios = [report.describe(*pair, seed) for pair in zip(benchmarks, results, strict=True)]
    document = {"methods": report.overall(scenarios), "scenarios": scenarios, "seed": seed, "folder": str(out)}
    display.show(document, as_json, _lines)
