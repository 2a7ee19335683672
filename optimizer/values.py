"""The plain values that every layer shares. This module loads no third-party library."""

import heapq
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple


class Status(StrEnum):
    """How a run ended."""

    PROVED = "proved"
    SATISFIABLE = "satisfiable"
    SOLVED = "solved"  # a recorded run that does not say whether it found a proof or a model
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
    """The kind of answer that a campaign wants."""

    PROOF = "proof"
    MODEL = "model"
    ANY = "any"

    @property
    def statuses(self) -> frozenset[Status]:
        """The statuses that count as solved."""
        if self is Goal.ANY:
            return ANSWERS
        return frozenset({Status.PROVED if self is Goal.PROOF else Status.SATISFIABLE})


class Conjectures(StrEnum):
    """What several conjectures in one problem mean."""

    ALL = "all"  # each must follow, as in the TPTP standard
    ANY = "any"  # their disjunction must follow, as in Sledgehammer's files


class Objective(StrEnum):
    """What a schedule is optimised for."""

    COVERAGE = "coverage"  # the most problems within the budget
    TIME = "time"  # the least expected time
    ANYTIME = "anytime"  # good coverage wherever it is cut off


class Unit(StrEnum):
    """The unit of a stored run's cost and limit."""

    SECONDS = "seconds"  # of CPU time
    INSTRUCTIONS = "instructions"


@dataclass(frozen=True)
class ScheduleSpec:
    """A request for a schedule: `budget` seconds for one problem, on this many cores."""

    budget: float
    cores: int = 1
    objective: Objective = Objective.COVERAGE
    slowness: float = 1.0  # how many times slower the target machine is than the one that trained
    in_file: bool = False  # whether it must fit the prover's own schedule file, whose slices are coarser
    with_cuts: bool = False  # whether its slices may choose their axioms, so that it needs Slicewise to run


class Origin(StrEnum):
    """How a strategy came to a campaign. Only a `SEARCH` strategy carries knowledge of the training problems."""

    GIVEN = "given"
    SEARCH = "search"


class Ranking(StrEnum):
    """An order of a problem's axioms, in which the most useful should come first."""

    LEARNED = "learned"  # from the campaign's proofs
    LIKENESS = "likeness"  # to the goal
    ORDER = "order"  # that of the file


class Cut(NamedTuple):
    """A strategy's choice of axioms: the first so many of a ranking."""

    ranking: Ranking
    axioms: int

    def __str__(self) -> str:
        return f"@{self.ranking}:{self.axioms}"


def split_cut(name: str) -> tuple[str, Cut | None]:
    """Divides a strategy's name into the prover's own encoding and the cut that may follow it."""
    match = _CUT_SUFFIX.search(name) if " @" in name else None
    return (name[: match.start()], Cut(Ranking(match[1]), int(match[2]))) if match else (name, None)


_CUT_SUFFIX = re.compile(rf" @({'|'.join(Ranking)}):([0-9]{{1,7}})$")
AXIOMS, RANKING, ALL_AXIOMS = "axioms", "ranking", "all"  # the options that make a cut, and the value that makes none
PROVER_OPTION = ":prover"  # under this name, models and configurators take the prover for one more option


@dataclass(frozen=True)
class Strategy:
    """One setting of a prover's options. Two strategies are equal if they have the same `prover` and `name`.

    `name` is the prover's own encoding, followed by any cut, or else a pool's name for it. `options` holds every active
    option, defaults too. `prover` is the prover's name, and is empty for recorded runs.
    """

    name: str
    options: Mapping[str, str] = field(compare=False, repr=False)
    origin: Origin = field(default=Origin.GIVEN, compare=False)
    prover: str = ""

    @property
    def cut(self) -> Cut | None:
        """Recorded runs have none, since nothing is ever cut for them."""
        return split_cut(self.name)[1] if self.prover else None

    @property
    def uncut(self) -> "Strategy":
        """The part that the prover is told."""
        if not self.cut:
            return self
        options = {name: value for name, value in self.options.items() if name != RANKING} | {AXIOMS: ALL_AXIOMS}
        return replace(self, name=split_cut(self.name)[0], options=options)

    def settings(self) -> list[tuple[str, str]]:
        """Returns its options with their values, and its prover as one more."""
        return [*self.options.items(), (PROVER_OPTION, self.prover)]


@dataclass(frozen=True)
class Trial:
    """A run to make: `strategy` for at most `limit` seconds, on the problem in column `problem` of the run table."""

    problem: int
    strategy: Strategy
    limit: float
    asks_axioms: bool = False  # whether the outcome is to name those that a proof used


@dataclass(frozen=True)
class Outcome:
    """The result of a run: its status, and the CPU seconds that it took."""

    status: Status
    seconds: float
    detail: str = ""  # the SZS word of an answer, or the prover's message for an error or a crash
    raw_seconds: float | None = None  # as a worker measured them, before they were scaled to the campaign's machine
    host: str | None = None
    axioms: tuple[str, ...] | None = None  # the names of those that a proof used, if they are known
    parsing: float = 0.0  # further seconds, if the problem was parsed apart, for this run and those that follow it

    @property
    def cost(self) -> float:
        return self.seconds + self.parsing


@dataclass(frozen=True)
class Slice:
    """One entry of a schedule: run `strategy` for `seconds`."""

    strategy: Strategy
    seconds: float
    gain: float | None = None  # the share of training problems that it is expected to add to earlier slices
    extrapolated: bool = False  # it is longer than any limit at which the strategy was measured


CHOSEN_AXIOMS = "chosen axioms"  # the contender whose slices have cuts
EVEN_SPLIT = "even split"  # the mode in which several provers get equal parts of the budget


@dataclass(frozen=True)
class Schedule:
    """Ordered slices that fit in `budget` seconds. With several cores, a free core takes the next slice.

    `portfolio` is set when the prover's own portfolio mode is to run instead. That mode chooses by the kind of problem,
    and `slices` then shows what it runs on the commonest kind.
    """

    budget: float
    slices: tuple[Slice, ...]
    portfolio: str | None = None
    cores: int = 1

    @property
    def strategies(self) -> list[Strategy]:
        return [part.strategy for part in self.slices]

    def marked(self, longest_limit: Callable[[Strategy], float], slowness: float = 1.0) -> "Schedule":
        """Returns a copy with `extrapolated` set on each slice, given the longest limit that each strategy has had."""
        slices = (
            replace(part, extrapolated=part.seconds / slowness > longest_limit(part.strategy) + 1e-6)
            for part in self.slices
        )
        return replace(self, slices=tuple(slices))


@dataclass(frozen=True)
class Branch:
    """A node of a decision tree over schedules. It compares one count of the problem with a threshold."""

    feature: int
    threshold: int
    at_most: "Branch | Schedule"
    above: "Branch | Schedule"

    def schedules(self) -> list[Schedule]:
        """Returns the leaves."""
        sides = (self.at_most, self.above)
        return [found for side in sides for found in (side.schedules() if isinstance(side, Branch) else [side])]

    def changed(self, change: Callable[[Schedule], Schedule]) -> "Branch":
        """Returns the tree with `change` applied to each leaf."""
        sides = (
            side.changed(change) if isinstance(side, Branch) else change(side) for side in (self.at_most, self.above)
        )
        return Branch(self.feature, self.threshold, *sides)

    @property
    def strategies(self) -> list[Strategy]:
        return [strategy for schedule in self.schedules() for strategy in schedule.strategies]


def places(seconds: Sequence[float], cores: int) -> list[tuple[float, int]]:
    """Returns the start time and the core of each slice of these lengths, if none ends early."""
    free = [(0.0, core) for core in range(cores)]
    return [heapq.heapreplace(free, (round(free[0][0] + length, 6), free[0][1])) for length in seconds]
