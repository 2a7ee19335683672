"""What a user gives to a new campaign with a real prover."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from slicewise.app.store.settings import ProverChoice


@dataclass(frozen=True)
class ProblemSelection:
    """The problems that a user gives to a new campaign, and how to split them."""

    paths: Sequence[Path]
    holdout: float  # the share to hold out, unless `test` names the held-out problems
    test: Sequence[Path] = ()
    family: str | None = None  # a pattern whose first group is a problem's family
    library: str | None = None  # in place of $TPTP
    shuffles: int = 0  # the number of shuffled copies of each training problem


@dataclass(frozen=True)
class LiveInputs:
    """What a user gives to a campaign with real provers, beside its `Settings`."""

    choices: Sequence[ProverChoice]
    selection: ProblemSelection
    strategy_files: Sequence[Path] = ()  # with more strategies to start from
    earlier: Sequence[str] = ()  # campaigns whose scheduled strategies to start from
    reuse: bool = True  # whether to take over the runs of earlier campaigns
