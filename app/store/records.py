"""The parts of a stored campaign, as values. They refer to problems by id, and to strategies by position."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from slicewise.app.store.settings import ProverChoice
from slicewise.optimizer.strategies.cuts import Choices
from slicewise.optimizer.values import Status


@dataclass(frozen=True)
class ProblemRecord:
    """A problem of a campaign. Its `id` never changes; `Campaign.columns` gives its place in the run table."""

    id: int
    name: str
    family: str
    held_out: bool
    features: Sequence[float | None]
    path: str | None = None  # None for recorded runs, which have no files
    digest: str | None = None
    expected: Status | None = None  # the answer that the file's header claims
    shuffle: int = 0  # the seed, if this is a shuffled copy of another problem


@dataclass(frozen=True)
class IncumbentRecord:
    """A schedule to beat: what one of the prover's modes runs on one kind of problem, in the campaign's strategies."""

    slices: Sequence[tuple[int, float]]  # a strategy's position, and its seconds
    problems: Sequence[int]
    name: str | None = None  # of the mode; None stands for `ProverRecord.portfolio`
    shortest_budget: float = 0.0  # below this budget, the mode is no rival


@dataclass(frozen=True)
class SliceRecord:
    """A slice of one of the prover's modes, exactly as the prover runs it."""

    line: str
    seconds: float
    position: int | None  # of the campaign's strategy that was derived from this slice
    lost: Sequence[str] = ()  # the slice's settings that the derived strategy lacks
    options: Mapping[str, str] | None = None  # the slice's options, unless the derived strategy has the very same
    known_fault: str | None = None  # why the slice is known to be unsound
    designed: Sequence[Any] | None = None  # as in `PortfolioSlice`

    @property
    def designed_seconds(self) -> float:
        return self.designed[1] if self.designed else self.seconds


@dataclass(frozen=True)
class ModeListing:
    """The slices that one of the prover's modes runs on one kind of problem. See `Portfolio` for `haste`."""

    name: str
    slices: Sequence[SliceRecord]
    problems: Sequence[int]
    haste: float
    kind: str = ""
    prover: str = ""

    @classmethod
    def of(cls, document: Mapping[str, Any], **changes: str) -> "ModeListing":
        return cls(**{**document, **changes, "slices": [SliceRecord(**entry) for entry in document["slices"]]})


@dataclass(frozen=True)
class ProverRecord:
    """A prover of a campaign. The defaults describe recorded runs, which have no prover to run."""

    name: str = ""  # as in `Strategy.prover`
    key: str | None = None  # the hash of the binary; runs are reused only between equal keys
    choice: ProverChoice | None = None
    grid: float = 0.01  # slices are multiples of this many seconds
    file_grid: float | None = None  # the same in the prover's own schedule file, if it reads one
    parsing: float = 0.0  # the seconds that a typical problem takes to parse, if the runs' times leave that out
    shortest_budget: float = 0.01
    start_up: float = 0.0  # the seconds of a run on a trivial problem
    languages: Sequence[str] = ()  # those in which it can be checked; if empty, all that it reads
    needs: dict[str, bool] = field(default_factory=dict)  # the fields of `Needs`, apart from the goal
    cuts: Choices = field(default_factory=dict)
    starters: Sequence[int] = ()  # the strategies to try first
    incumbents: Sequence[IncumbentRecord] = ()
    portfolio: str | None = None  # the prover's usual mode; None if its modes would break the user's restrictions
    calibration: float | None = None  # the seconds that a fixed task took on the machine that made the campaign
    processor: str | None = None  # of that machine

    @classmethod
    def of(cls, name: str, key: str | None, setup: Mapping[str, Any]) -> "ProverRecord":
        choice = ProverChoice(**setup["choice"]) if setup.get("choice") else None
        incumbents = [IncumbentRecord(**entry) for entry in setup["incumbents"]]
        return cls(name, key, **{**setup, "choice": choice, "incumbents": incumbents})


@dataclass(frozen=True)
class Check:
    """The result of a strategy's soundness checks."""

    fault: str | None = None  # why the strategy is banned
    unconfirmed: Sequence[str] = ()  # the problems on which no other strategy could confirm its answer


@dataclass(frozen=True)
class Setup:
    """Facts about a campaign's problems, found when it was created."""

    feature_names: Sequence[str]
    holdout: float | None = None  # the share of problems to hold out; None if `--test` named them
    family_pattern: str | None = None  # from `--family`
    library: str | None = None  # $TPTP as it was
    include_root: str | None = None  # where most includes were found, if not beside the problems
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Totals:
    """Sums over a campaign's runs. Runs that it took from earlier campaigns count only in `reused_runs`."""

    runs: int
    prover_seconds: float
    reused_runs: int
    statuses: dict[str, int]
