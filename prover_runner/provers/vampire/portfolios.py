"""What Vampire's own portfolios run, read from what they print, and how to make them skip a slice."""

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

MEGA_INSTRUCTIONS_PER_DECISECOND = 200  # Vampire's own rate where it has no counters
_STARTED_SLICE = re.compile(rf"^(?:% )?(?:\(\d+\))?({SHAPE}_\d+) on .* for \((?P<time>\d+)ds", re.MULTILINE | re.ASCII)
_BUNDLED = Path(__file__).parents[2] / "soundness" / "canaries"
_NO_COUNTERS = "instruction limiting not in place"
_NOT_OF_THE_SLICE = ("al", "i", "random_seed")  # the listing's limit, its length, and the worker's own draw
_HASTE, _HASTE_WITH_COUNTERS = 1.5, 6.0  # real processors retire up to five times the instructions of that rate


class PrintedSlices(NamedTuple):
    slices: list[tuple[str, float]]  # strategy strings without a time, and seconds
    haste: float


def portfolio_names(needs: Needs) -> list[str]:
    """Those that fit the problems, the one that is usually best first."""
    proving = {"casc": True, "smtcomp": needs.smtlib, "induction": needs.datatypes}
    names = [name for name, fits in proving.items() if fits and needs.goal is not Goal.MODEL]
    return names + ["casc_sat"] * needs.satisfiable


def _kind(problem: Problem) -> str:
    """Close to the distinctions that Vampire's portfolios make."""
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


def by_kind(problems: Sequence[Problem]) -> list[list[int]]:
    """The positions of the problems of each kind, the commonest first."""
    kinds = defaultdict(list)
    for position, problem in enumerate(problems):
        kinds[_kind(problem)].append(position)
    return sorted(kinds.values(), key=len, reverse=True)


def read_listing(output: str) -> PrintedSlices:
    slices, counted = [], False
    for match in _STARTED_SLICE.finditer(output):
        options, time = decode(match[1])[0], int(match["time"])
        if instructions := options.get("i"):
            time, counted = min(time, 1 + int(instructions) // MEGA_INSTRUCTIONS_PER_DECISECOND), True
        slices.append((encode({n: v for n, v in options.items() if n not in _NOT_OF_THE_SLICE}), time / 10))
    return PrintedSlices(slices, _HASTE_WITH_COUNTERS if counted and _NO_COUNTERS not in output else _HASTE)


def longest_listing(problems: Sequence[Problem], list_on: Callable[[Problem], Finished]) -> tuple[PrintedSlices, float]:
    """For problems of one kind, with the CPU seconds spent."""
    # A small problem lists most slices in the time given, but the smallest, or all, may be solved in one step.
    by_size = sorted(problems, key=lambda problem: problem.features["atoms"])
    longest, spent = PrintedSlices([], _HASTE), 0.0
    bundled = _BUNDLED / {"higher-order": "higher_order.p", "arithmetic": "arithmetic.p"}.get(
        _kind(by_size[0]), "order.p"
    )
    for problem in [*by_size[len(by_size) // 5 :: len(by_size) // 8 + 1], replace(by_size[0], path=bundled)]:
        finished = list_on(problem)
        longest = max(longest, read_listing(finished.output), key=lambda listing: len(listing.slices))
        spent += finished.seconds
        if finished.limit:
            break
    return longest, spent


def _settings(line: str) -> list[str]:
    """As `--forbidden_options` compares them. A ratio cannot be written there, and `stl` is printed with its unit."""
    return [f"{name}={value}" for name, value in decode(line)[0].items() if name not in ("awr", "stl")]


def distinguishing_settings(unsound: Sequence[str], sound: Sequence[str]) -> list[str]:
    """One setting of each unsound slice. Vampire skips every slice that has it, so it is the rarest in the others."""
    shared = Counter(setting for line in set(sound) for setting in _settings(line))
    chosen: list[str] = []
    for line in unsound:
        if not set(chosen) & set(_settings(line)):
            chosen.append(min(_settings(line), key=shared.__getitem__))
    return chosen
