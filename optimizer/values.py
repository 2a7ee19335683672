"""The plain values that every layer shares."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Status(StrEnum):
    PROVED = "proved"
    SATISFIABLE = "satisfiable"
    SOLVED = "solved"  # a recorded run whose polarity is not known
    TIMEOUT = "timeout"
    GAVE_UP = "gave_up"
    MEMORY = "memory"
    CRASH = "crash"
    ERROR = "error"  # refused input or unreadable output


ANSWERS = frozenset({Status.PROVED, Status.SATISFIABLE, Status.SOLVED})

# The SZS words that settle a problem, in a prover's output or a problem's header.
SZS_ANSWERS = {
    "Theorem": Status.PROVED,
    "Unsatisfiable": Status.PROVED,
    "ContradictoryAxioms": Status.PROVED,
    "Satisfiable": Status.SATISFIABLE,
    "CounterSatisfiable": Status.SATISFIABLE,
}


class Goal(StrEnum):
    PROOF = "proof"
    MODEL = "model"
    ANY = "any"

    @property
    def statuses(self) -> frozenset[Status]:
        """What counts as solved."""
        if self is Goal.ANY:
            return ANSWERS
        return frozenset({Status.PROVED if self is Goal.PROOF else Status.SATISFIABLE})


class Origin(StrEnum):
    """How a strategy came to a campaign. Only a `SEARCH` strategy carries knowledge of the problems."""

    GIVEN = "given"
    SEARCH = "search"


@dataclass(frozen=True)
class Strategy:
    """`name` is the prover's own encoding or a pool's name; `options` holds every active option, defaults too."""

    name: str
    options: Mapping[str, str] = field(compare=False, repr=False)
    origin: Origin = field(default=Origin.GIVEN, compare=False)


@dataclass(frozen=True)
class Trial:
    """A run to make. `problem` is a position among the training problems."""

    problem: int
    strategy: Strategy
    limit: float


@dataclass(frozen=True)
class Outcome:
    """`detail` is the raw SZS word of an answer, or the prover's message for an error or a crash."""

    status: Status
    seconds: float
    detail: str = ""


@dataclass(frozen=True)
class Slice:
    strategy: Strategy
    seconds: float
    gain: float | None = None  # the share of training problems that it is expected to add
    extrapolated: bool = False  # longer than any limit at which the strategy was measured


@dataclass(frozen=True)
class Schedule:
    """Ordered slices within a budget.

    `portfolio` names the prover's own portfolio when that is what is delivered. It chooses by the kind of problem,
    and `slices` is then what it runs on the commonest kind.
    """

    budget: float
    slices: tuple[Slice, ...]
    portfolio: str | None = None
