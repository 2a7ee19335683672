"""Vampire's own portfolios: which slices they run, as read from their output, and how to make them skip a slice."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from slicewise.optimizer.values import Goal
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.jobs import Finished
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.vampire.strings import SHAPE, decode, encode

MEGA_INSTRUCTIONS_PER_DECISECOND = 200  # Vampire's own conversion on machines without instruction counters
_STARTED_SLICE = re.compile(rf"^(?:% )?(?:\(\d+\))?({SHAPE}_\d+) on .* for \((?P<time>\d+)ds", re.MULTILINE | re.ASCII)
# By kind, small problems that no slice solves. The canaries' package is too slow to import here.
_OWN, _CANARIES = Path(__file__).parent / "stand_ins", Path(__file__).parents[2] / "soundness" / "canaries"
_STAND_INS = {
    "higher-order": _CANARIES / "higher_order.p",
    "arithmetic": _CANARIES / "arithmetic.p",
    "unit equality": _OWN / "unit_equality.p",
    "clauses": _OWN / "clauses.p",
}
_NO_COUNTERS = "instruction limiting not in place"
_NOT_OF_THE_SLICE = ("al", "i", "random_seed")  # the listing's own limit, the slice's length, a worker's seed
# Millions of instructions: what searches retire in the time that the calibration's run takes. See docs/provers.md.
CALIBRATION_INSTRUCTIONS = 640.0
_RATES = (2000.0, 12_000.0)  # in Mi a second: Vampire's own assumption, and more than any processor reaches
_START_SECONDS = 0.002  # of a fork, most of which is the kernel's and counts no instructions
_ENOUGH_SLICES = 100


class PrintedSlice(NamedTuple):
    """A slice as a portfolio printed it."""

    line: str  # a strategy string without a time or an instruction limit
    seconds: float  # that it gets on a machine without counters
    instructions: int  # its limit in Mi, or 0

    def as_designed(self, rate: float) -> tuple[str, float]:
        """Returns a strategy string and CPU seconds that stand for its instruction limits, at `rate` Mi a second."""
        options, _ = decode(f"{self.line}_0")
        seconds = self.instructions / rate + _START_SECONDS if self.instructions else self.seconds
        horizon = int(options.pop("sil")) / rate if "sil" in options else seconds
        if options["sa"] == "lrs":
            options = {"stl": f"{max(round(10 * horizon), 1)}d"} | options | {"lftc": "0"}
        return encode(options), round(seconds, 4)


class PrintedSlices(NamedTuple):
    """The slices that a portfolio printed as it started them."""

    slices: list[PrintedSlice]
    has_counters: bool = False


def rate_of(calibration: float | None) -> float:
    """The Mi that Vampire retires in a second, on a machine on which the calibration takes this long."""
    slowest, fastest = _RATES
    return min(max(CALIBRATION_INSTRUCTIONS / calibration, slowest), fastest) if calibration else slowest


def portfolio_names(needs: Needs) -> list[str]:
    """The `--schedule` names that suit the problems, starting with the one that is usually best."""
    proving = {"casc": True, "smtcomp": needs.smtlib, "induction": needs.datatypes}
    names = [name for name, fits in proving.items() if fits and needs.goal is not Goal.MODEL]
    return [*names, "casc_sat"] if needs.satisfiable else names


def kind_of(problem: Problem) -> str:
    """An approximation of the problem classes by which Vampire's portfolios choose their slices."""
    features = problem.features
    if features["thf_formulas"]:
        return "higher-order"
    if problem.has_arithmetic:
        return "arithmetic"
    clausal = features["cnf_formulas"] == features["formulas"]
    if clausal and features["unit_equalities"] == features["formulas"]:
        return "unit equality"
    if features["functions"] == features["constants"] and not features["existential_variables"]:
        return "function-free"
    return "clauses" if clausal else "formulas"


def by_kind(problems: Sequence[Problem]) -> dict[str, list[int]]:
    """The positions of the problems, grouped by kind, with the largest group first."""
    kinds = defaultdict(list)
    for position, problem in enumerate(problems):
        kinds[kind_of(problem)].append(position)
    return dict(sorted(kinds.items(), key=lambda kind: -len(kind[1])))


def read_listing(output: str) -> PrintedSlices:
    """Reads a portfolio's output. A slice's instruction limit is converted to time, and counts if it is shorter."""
    slices = []
    for match in _STARTED_SLICE.finditer(output):
        options, _ = decode(match[1])
        time = int(match["time"])
        if instructions := int(options.get("i", 0)):
            time = min(time, 1 + instructions // MEGA_INSTRUCTIONS_PER_DECISECOND)
        line = encode({name: value for name, value in options.items() if name not in _NOT_OF_THE_SLICE})
        slices.append(PrintedSlice(line, time / 10, instructions))
    return PrintedSlices(slices, any(part.instructions for part in slices) and _NO_COUNTERS not in output)


def longest_listing(problems: Sequence[Problem], list_on: Callable[[Problem], Finished]) -> tuple[PrintedSlices, float]:
    """Lists a portfolio's slices for problems of one kind. Returns the longest listing, and the CPU seconds spent.

    `list_on` runs the portfolio on one problem. Problems are tried in turn until a run lasts its full time.
    """
    # Slices start fastest on a small problem. But a solved problem ends the listing, so the smallest fifth is skipped,
    # and a bundled problem is the last resort, also where large problems make the listing slow.
    by_size = sorted(problems, key=lambda problem: problem.features["atoms"])
    bundled = _STAND_INS.get(kind_of(by_size[0]), _OWN / "formulas.p")
    longest = PrintedSlices([])
    spent = 0.0
    for problem in by_size[len(by_size) // 5 :: len(by_size) // 8 + 1]:
        finished = list_on(problem)
        longest = max(longest, read_listing(finished.output), key=lambda listing: len(listing.slices))
        spent += finished.seconds
        if finished.limit:
            break
    if len(longest.slices) < _ENOUGH_SLICES:
        last = list_on(replace(by_size[0], path=bundled, root=bundled.parent))
        listing = read_listing(last.output)
        spent += last.seconds
        if listing.slices[: len(longest.slices)] == longest.slices:  # else Vampire takes it for another kind
            longest = listing
    return longest, spent


def skippable_settings(line: str) -> list[str]:
    """The `NAME=VALUE` settings of a slice by which `--forbidden_options` can skip it.

    A ratio cannot be written there, and `stl` would not match because it is printed with its unit.
    """
    return [f"{name}={value}" for name, value in decode(line)[0].items() if name not in ("awr", "stl")]


def distinguishing_settings(unsound: Sequence[str], sound: Sequence[str]) -> list[str]:
    """Settings to forbid so that every unsound slice is skipped.

    Vampire skips every slice that has a forbidden setting, so each choice is the one that fewest sound slices have.
    """
    shared = Counter(setting for line in set(sound) for setting in skippable_settings(line))
    chosen: list[str] = []
    for line in unsound:
        if not set(chosen) & set(skippable_settings(line)):
            chosen.append(min(skippable_settings(line), key=shared.__getitem__))
    return chosen
