"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from slicewise.optimizer.values import Conjectures, Goal, Objective

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_LONGEST = 1e10
PROVERS = "vampire|e|z3|cvc5|FILE.toml"


def duration(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(ms|s|m|h|)", str(text).strip().lower())
    if match is None or float(match[1]) > _LONGEST:
        raise typer.BadParameter(f"{text!r} is not a duration such as 500ms, 2s, 20m or 1h")
    return round(float(match[1]) * _UNITS[match[2]], 6)


def positive_duration(text: str) -> float:
    if not (seconds := duration(text)):
        raise typer.BadParameter("must be above 0")
    return seconds


def time_option(description: str) -> typer.models.OptionInfo:
    return typer.Option(parser=positive_duration, metavar="DURATION", help=description)


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        envvar="SLICEWISE_DB",
        metavar="URL",
        help="A SQLite file or a PostgreSQL URL. Default: in your data folder.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Name = Annotated[str, typer.Argument(help="The campaign.")]
NewName = Annotated[str | None, typer.Option("--name", help="The campaign's name. Default: from the input.")]
Budget = Annotated[float | None, time_option("The time for one problem. Default: the campaign's.")]
Binary = Annotated[
    list[str] | None, typer.Option("--binary", metavar="[PROVER:]PATH", help="A prover's executable. Repeatable.")
]
Jobs = Annotated[int | None, typer.Option(min=1, max=1024, help="Provers to run at once. Default: one for each core.")]
GoalOption = Annotated[Goal, typer.Option(help="What counts as solved.", case_sensitive=False)]
ConjecturesOption = Annotated[
    Conjectures | None,
    typer.Option(
        help="What several conjectures in one file mean: that all follow, or any (Sledgehammer's disjunction).",
        case_sensitive=False,
    ),
]
Cores = Annotated[int, typer.Option(min=1, max=256, help="Cores for one problem, each running slices.")]
ObjectiveOption = Annotated[
    Objective,
    typer.Option(help="The most problems, the least expected time, or good wherever it is cut.", case_sensitive=False),
]
ClusterAddress = Annotated[
    str | None, typer.Option("--cluster", metavar="ADDRESS", help="Train on the workers of this scheduler.")
]
Credentials = Annotated[
    Path | None,
    typer.Option(envvar="SLICEWISE_CREDENTIALS", metavar="FILE", help="The cluster's. Default: in your data folder."),
]
Provers = Annotated[
    list[str] | None,
    typer.Option("--prover", metavar=PROVERS, help="Offer it. Repeatable. Default: those on PATH."),
]
EvalTime = Annotated[
    float | None,
    typer.Option(
        parser=duration,
        metavar="DURATION",
        help="Cap on the CPU time of the held-out evaluation. Default: the train time, or 2m.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
