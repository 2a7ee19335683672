"""The plain values that every layer shares."""

import heapq
from collections.abc import Mapping, Sequence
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


class Conjectures(StrEnum):
    """What several conjectures in one problem mean."""

    ALL = "all"  # each must follow, as in the TPTP standard
    ANY = "any"  # their disjunction must follow, as in Sledgehammer's files


class Objective(StrEnum):
    COVERAGE = "coverage"  # the most problems within the budget
    TIME = "time"  # the least expected time
    ANYTIME = "anytime"  # good wherever it is cut


@dataclass(frozen=True)
class ScheduleSpec:
    """What a schedule is asked for."""

    budget: float
    cores: int = 1
    objective: Objective = Objective.COVERAGE
    slowness: float = 1.0  # of the machine that will run it, against the campaign's own

    @property
    def kind(self) -> str:
        return f"{self.objective} on {self.cores}"


class Origin(StrEnum):
    """How a strategy came to a campaign. Only a `SEARCH` strategy carries knowledge of the problems."""

    GIVEN = "given"
    SEARCH = "search"


@dataclass(frozen=True)
class Strategy:
    """One setting of a prover's options. Two strategies are equal if they have the same `prover` and `name`.

    `name` is the prover's own encoding, or a pool's name for it. `options` holds every active option, defaults too.
    `prover` is the prover's name, and is empty for recorded runs.
    """

    name: str
    options: Mapping[str, str] = field(compare=False, repr=False)
    origin: Origin = field(default=Origin.GIVEN, compare=False)
    prover: str = field(default="", compare=False)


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
    raw_seconds: float | None = None  # as a worker measured them, before they were scaled
    host: str | None = None
    axioms: tuple[str, ...] | None = None  # the names of those that a proof used, if they are known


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
    cores: int = 1  # a free one takes the next slice

    @property
    def strategies(self) -> list[Strategy]:
        return [part.strategy for part in self.slices]


@dataclass(frozen=True)
class Branch:
    """A question about one count of a problem, and what follows from each answer."""

    feature: int
    threshold: int
    at_most: "Branch | Schedule"
    above: "Branch | Schedule"

    def schedules(self) -> list[Schedule]:
        sides = (self.at_most, self.above)
        return [found for side in sides for found in (side.schedules() if isinstance(side, Branch) else [side])]

    @property
    def strategies(self) -> list[Strategy]:
        return [strategy for schedule in self.schedules() for strategy in schedule.strategies]


def places(seconds: Sequence[float], cores: int) -> list[tuple[float, int]]:
    """When and on which core each slice starts, if none ends early."""
    free, found = [(0.0, core) for core in range(cores)], []
    for length in seconds:
        found.append(heapq.heapreplace(free, (round(free[0][0] + length, 6), free[0][1])))
    return found
