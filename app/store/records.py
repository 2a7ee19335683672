"""What the store holds of a campaign, as values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from slicewise.optimizer.values import Status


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
    """What one of the prover's own modes runs on one kind of problem, as the campaign's space has it."""

    slices: Sequence[tuple[int, float]]  # a strategy's position, and seconds
    problems: Sequence[int]
    name: str | None = None  # of the mode. Default: `Setup.portfolio`
    shortest_budget: float = 0.0


@dataclass(frozen=True)
class SliceRecord:
    """A slice of one of the prover's own modes, as the prover has it."""

    line: str
    seconds: float
    position: int | None  # of the campaign's strategy that was made of it
    lost: Sequence[str] = ()  # settings that this strategy lacks
    options: Mapping[str, str] | None = None  # its own, if the campaign has no strategy that is the same
    known_fault: str | None = None


@dataclass(frozen=True)
class ModeListing:
    """The slices of a mode for one kind of problem. See `Portfolio` for `haste`."""

    name: str
    slices: Sequence[SliceRecord]
    problems: Sequence[int]
    haste: float

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> "ModeListing":
        return cls(**{**document, "slices": [SliceRecord(**entry) for entry in document["slices"]]})


@dataclass(frozen=True)
class Check:
    fault: str | None = None  # why the strategy must not be used
    unconfirmed: Sequence[str] = ()  # problems on which no other strategy could confirm its answer


@dataclass(frozen=True)
class Setup:
    """What was worked out when the campaign was made. Strategies are given by position."""

    feature_names: Sequence[str]
    grid: float = 0.01
    shortest_budget: float = 0.01
    needs: dict[str, bool] = field(default_factory=dict)
    starters: Sequence[int] = ()
    incumbents: Sequence[IncumbentRecord] = ()
    portfolio: str | None = None  # the prover's usual mode; None if its modes would break the restrictions
    library: str | None = None  # $TPTP as it was
    include_root: str | None = None  # where most includes were found, if not beside the problems
    notes: Sequence[str] = ()
    calibration: float | None = None  # the seconds of a fixed task on the machine that made it
    processor: str | None = None  # of that machine
    family_pattern: str | None = None


@dataclass(frozen=True)
class Totals:
    runs: int
    prover_seconds: float
    reused_runs: int
    statuses: dict[str, int]
