"""What to train on: the options that `optimize` and `compare` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from slicewise.app.cli.options import PROVERS, time_option
from slicewise.optimizer.errors import InputError

METHOD = "NAME[,OPTION=VALUE...]"

RequiredBudget = Annotated[float, time_option("The time that the schedule gets for one problem.")]
Paths = Annotated[list[Path] | None, typer.Argument(help="TPTP or SMT-LIB files, folders, or .txt lists of them.")]
Provers = Annotated[
    list[str] | None, typer.Option("--prover", metavar=PROVERS, help="Repeat it for one schedule over several.")
]
Replay = Annotated[Path | None, typer.Option(metavar="RUNSET", help="Train on recorded runs instead.")]
Fix = Annotated[list[str] | None, typer.Option(metavar="[PROVER:]NAME=VALUE", help="Give every strategy this setting.")]
Forbid = Annotated[
    list[str] | None,
    typer.Option(metavar="[PROVER:]NAME[=VALUE]", help="Never use this value, or never set this option."),
]
Strategies = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Also start from these, one a line.")]
OwnSpace = Annotated[
    list[str] | None,
    typer.Option("--space", metavar="[PROVER:]FILE", help="Search this: ConfigSpace JSON or YAML, or a .smp sampler."),
]
Earlier = Annotated[
    list[str] | None, typer.Option("--from", metavar="CAMPAIGN", help="Also start from its schedule's strategies.")
]
Holdout = Annotated[float, typer.Option(min=0, max=0.95, help="The share of problems to hold out.")]
Test = Annotated[list[Path] | None, typer.Option(metavar="PATH", help="Hold out these problems instead.")]
Family = Annotated[
    str | None, typer.Option(metavar="REGEX", help="Its first group names a problem's family, or it is `none`.")
]
Memory = Annotated[int, typer.Option(min=1, metavar="MB", help="The memory limit of one run.")]


def check_source(
    replay: Path | None, paths: list[Path] | None, prover: list[str] | None, live: Iterable[object]
) -> None:
    """Requires either a replay, or problems and a prover. `live` has the options that a replay does not take."""
    if replay and (paths or prover or any(live)):
        raise InputError("--replay stands in for the problems and the prover, so it takes none of their options")
    if not replay and not (paths and prover):
        raise InputError("name the problems and a --prover, or a run set with --replay")
