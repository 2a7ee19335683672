"""Running a schedule whose slices choose their axioms. Reading, ranking and cutting count against its budget."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

from slicewise.optimizer.values import ANSWERS, Cut
from slicewise.prover_runner.execution.runner import Runners
from slicewise.prover_runner.execution.slices import Ending, SliceList
from slicewise.prover_runner.problems.problem import Problem

_LOADING_SECONDS = 1.5  # the most for which other slices fill the wait
Excerpts = Mapping[Cut, Problem]  # for the cuts that drop any axiom


class Cutting(Protocol):
    """Makes one problem's excerpts, perhaps in another process."""

    def is_ready(self) -> bool:
        """Whether `excerpts` would not have to wait for that process."""

    def excerpts(self, seconds: float) -> Excerpts | None:
        """Returns None if they take longer than this."""


class CuttingNow:
    """Makes the excerpts when they are asked for."""

    def __init__(self, make: Callable[[], Excerpts]) -> None:
        self._make = make

    def is_ready(self) -> bool:
        return True

    def excerpts(self, seconds: float) -> Excerpts:
        return self._make()


def run_with_cuts(plan: SliceList, uncut: SliceList, cutting: Cutting, runners: Runners, problem: Problem) -> Ending:
    """Runs `plan`. The slices of `uncut` run while the excerpts are not ready, and where there is nothing to cut."""
    deadline = time.monotonic() + plan.budget
    spent, slices, ending = 0.0, plan.slices, None
    if not cutting.is_ready():
        ending = replace(uncut, budget=min(uncut.budget, _LOADING_SECONDS), until=cutting.is_ready).run(
            runners, problem
        )
        if runners[ending.call.prover].prover.outcome(ending.finished).status in ANSWERS:
            return ending
        spent, slices = ending.finished.seconds, [part for part in slices if part[0].cut]
    started = time.thread_time()
    excerpts = cutting.excerpts(deadline - time.monotonic())
    spent += time.thread_time() - started
    if excerpts is None and ending:
        return ending
    budget = deadline - time.monotonic()
    rest = replace(plan, slices=slices, excerpts=excerpts) if excerpts else uncut
    ending = replace(rest, budget=budget).run(runners, problem)
    return ending._replace(finished=replace(ending.finished, seconds=ending.finished.seconds + spent))
