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
# Satisfiable problems, on which no slice ends the listing with a proof. Their package is too slow to import here.
_CANARIES = Path(__file__).parents[2] / "soundness" / "canaries"
_CANARY_OF_KIND = {"higher-order": "higher_order.p", "arithmetic": "arithmetic.p"}
_NO_COUNTERS = "instruction limiting not in place"
_NOT_OF_THE_SLICE = ("al", "i", "random_seed")  # the listing's own limit, the slice's length, a worker's seed
# Values of `Portfolio.haste`. Real processors retire up to five times the instructions that the conversion assumes.
_HASTE = 1.5
_HASTE_WITH_COUNTERS = 6.0


class PrintedSlices(NamedTuple):
    """The slices that a portfolio printed as it started them."""

    slices: list[tuple[str, float]]  # each is a strategy string without a time, and its seconds
    haste: float  # as in `Portfolio`


def portfolio_names(needs: Needs) -> list[str]:
    """The `--schedule` names that suit the problems, starting with the one that is usually best."""
    proving = {"casc": True, "smtcomp": needs.smtlib, "induction": needs.datatypes}
    names = [name for name, fits in proving.items() if fits and needs.goal is not Goal.MODEL]
    return [*names, "casc_sat"] if needs.satisfiable else names


def _kind(problem: Problem) -> str:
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


def by_kind(problems: Sequence[Problem]) -> list[list[int]]:
    """The positions of the problems, grouped by kind, with the largest group first."""
    kinds = defaultdict(list)
    for position, problem in enumerate(problems):
        kinds[_kind(problem)].append(position)
    return sorted(kinds.values(), key=len, reverse=True)


def read_listing(output: str) -> PrintedSlices:
    """Reads a portfolio's output. A slice's instruction limit is converted to time, and counts if it is shorter."""
    slices = []
    limits_instructions = False
    for match in _STARTED_SLICE.finditer(output):
        options, _ = decode(match[1])
        time = int(match["time"])
        if instructions := options.get("i"):
            time = min(time, 1 + int(instructions) // MEGA_INSTRUCTIONS_PER_DECISECOND)
            limits_instructions = True
        slices.append((encode({n: v for n, v in options.items() if n not in _NOT_OF_THE_SLICE}), time / 10))
    return PrintedSlices(slices, _HASTE_WITH_COUNTERS if limits_instructions and _NO_COUNTERS not in output else _HASTE)


def longest_listing(problems: Sequence[Problem], list_on: Callable[[Problem], Finished]) -> tuple[PrintedSlices, float]:
    """Lists a portfolio's slices for problems of one kind. Returns the longest listing, and the CPU seconds spent.

    `list_on` runs the portfolio on one problem. Problems are tried in turn until a run lasts its full time.
    """
    # Slices start fastest on a small problem. But a solved problem ends the listing, so the smallest fifth is skipped,
    # and a bundled problem is the last resort.
    by_size = sorted(problems, key=lambda problem: problem.features["atoms"])
    bundled = _CANARIES / _CANARY_OF_KIND.get(_kind(by_size[0]), "order.p")
    longest = PrintedSlices([], _HASTE)
    spent = 0.0
    for problem in [*by_size[len(by_size) // 5 :: len(by_size) // 8 + 1], replace(by_size[0], path=bundled)]:
        finished = list_on(problem)
        longest = max(longest, read_listing(finished.output), key=lambda listing: len(listing.slices))
        spent += finished.seconds
        if finished.limit:
            break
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
