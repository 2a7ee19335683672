"""The contenders of the held-out evaluation: the schedule, its variants, and the prover's own modes."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.prove.plan import ProofPlan, read_in_full
from slicewise.app.schedules.export import Export
from slicewise.optimizer.values import ANSWERS, Outcome, ScheduleSpec, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem

Commands = Callable[[bool], Sequence[str]]  # returns a command, given whether it is to print a proof


class Attempt(NamedTuple):
    """What one contender did on one problem."""

    outcome: Outcome
    proving: Sequence[str]  # the command that gave the outcome, but set to print a proof


Contender = Callable[[Problem], Attempt]


@dataclass(frozen=True)
class Extras:
    """The optional contenders."""

    slices: bool = False  # `slices`: each slice in a process of its own
    shuffles: int = 0  # `NAME #SEED`: every contender again, on this many shufflings of each problem
    auto: ProofPlan | None = None  # `auto`: what `prove` runs
    branch: Export | None = None  # `branch`: the script of `schedule --branch`


def sound_modes(
    export: Export, evidence: Evidence, checker: SoundnessChecker, jobs: int
) -> tuple[dict[str, Commands], list[Any]]:
    """Checks the prover's own modes. Returns their commands without the unsound slices, and a report on those."""
    prover = export.prover
    needs = needs_of(export.campaign)
    spec = ScheduleSpec(export.schedule.budget, export.schedule.cores)
    commands: dict[str, Commands] = {}
    left_out = []
    modes.list_if_missing(export.campaign, prover.binary)
    for name in prover.baselines(needs, spec.budget):
        while not checker.check(modes.within_reach(evidence, name, spec), jobs):
            pass  # without the slices that failed, the mode reaches further ones
        skipped, slices = modes.without_unsound(evidence, prover, name)
        if name != "default" or skipped is None:  # the default mode is one strategy, and has no slices to skip
            left_out += slices
        if skipped is not None:
            both = [prover.baselines(needs, spec.budget, proof, spec.cores, skipped)[name] for proof in (False, True)]
            commands[name] = both.__getitem__
    return commands, left_out


def read_again(problem: Problem) -> Problem:
    """Pays for a problem's features, as `prove` does."""
    return read_in_full(problem.path, problem.text, problem.library, problem.joined)


def all_contenders(
    export: Export, own_modes: dict[str, Commands], reading: Sequence[str], runner: Runner, extras: Extras
) -> dict[str, Contender]:
    """Returns the contenders by name. `reading` are arguments that a mode may need to parse the problems.

    All are stopped by the wall clock, since Vampire's portfolios and the scripts can keep to no other.
    """
    schedule, prover = export.schedule, export.prover

    def timed(command: Sequence[str], problem: Problem, seconds: float = schedule.budget) -> Outcome:
        return runner.run(command, problem, seconds * schedule.cores, wall_seconds=seconds)

    @cache  # a portfolio that is also the schedule runs once, or noise would make the two seem to differ
    def one_command(command: tuple[str, ...], proving: tuple[str, ...]) -> Contender:
        def attempt(problem: Problem) -> Attempt:
            outcome = timed(command, problem)
            if outcome.status is Status.ERROR and reading:
                return Attempt(timed([*command, *reading], problem), [*proving, *reading])
            return Attempt(outcome, proving)

        return attempt

    def slice_by_slice(problem: Problem) -> Attempt:
        spent = 0.0
        for part in schedule.slices:
            outcome = timed(prover.for_seconds(prover.command(part.strategy), part.seconds), problem, part.seconds)
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent), prover.command(part.strategy, proof=True))

    def as_prove_does(plan: ProofPlan, problem: Problem) -> Attempt:
        """The opening, reading the problem, choosing its slices and running them all share the one budget."""
        deadline = time.monotonic() + schedule.budget
        spent = -time.thread_time()
        for stage in plan.stages(partial(read_again, problem)):
            command = stage.command(False, runner.scratch)
            left = deadline - time.monotonic()
            outcome = timed(command, problem, left) if left > 0 else Outcome(Status.TIMEOUT, 0)
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent + time.thread_time()), stage.command(True, runner.scratch))

    @cache
    def shuffled(contender: Contender, seed: int) -> Contender:
        return lambda problem: contender(problem.shuffled(seed))

    commands: dict[str, Commands] = {"schedule": export.command, **own_modes}
    if export.bypasses_file:
        commands["file"] = export.file_command
    if extras.branch:
        commands["branch"] = partial(extras.branch.file_command, folder=runner.scratch)
    contenders = {name: one_command(tuple(command(False)), tuple(command(True))) for name, command in commands.items()}
    if extras.slices:
        contenders["slices"] = slice_by_slice
    if extras.auto:
        contenders["auto"] = partial(as_prove_does, extras.auto)
    seeds = range(1, extras.shuffles + 1)
    return contenders | {f"{name} #{seed}": shuffled(run, seed) for name, run in contenders.items() for seed in seeds}
