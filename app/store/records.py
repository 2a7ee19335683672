"""What the store holds of a campaign, as values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from optimizer.values import Status


@dataclass(frozen=True)
class ProblemRecord:
    """Training problems come first, so that a position is also a column of the run table."""

    name: str
    family: str
    held_out: bool
    features: Sequence[float | None]
    path: str | None = None
    digest: str | None = None
    expected: Status | None = None
    shuffle: int = 0  # the seed of a shuffled copy


@dataclass(frozen=True)
class IncumbentRecord:
    slices: Sequence[tuple[int, float]]  # a strategy's position, and seconds
    problems: Sequence[int]


@dataclass(frozen=True)
class Setup:
    """What was worked out when the campaign was made. Strategies are given by position."""

    feature_names: Sequence[str]
    grid: float = 0.01
    shortest_budget: float = 0.01
    needs: dict[str, bool] = field(default_factory=dict)
    starters: Sequence[int] = ()
    incumbents: Sequence[IncumbentRecord] = ()
    portfolio: str | None = None  # the baseline that the incumbents stand for, unless it breaks the restrictions
    library: str | None = None  # $TPTP as it was
    include_root: str | None = None  # where most includes were found
    notes: Sequence[str] = ()
    calibration: float | None = None  # the seconds of a fixed task on the machine that made it


@dataclass(frozen=True)
class Totals:
    runs: int
    prover_seconds: float
    reused_runs: int
    statuses: dict[str, int]
