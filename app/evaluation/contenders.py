"""The contenders of the held-out evaluation: the schedule, its variants, and the prover's own modes."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.prove.plan import ProofPlan, read_in_full
from slicewise.app.schedules.export import Export
from slicewise.optimizer.values import ANSWERS, Outcome, ScheduleSpec, Status, Strategy
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.execution.slices import SliceList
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
    file: Export | None = None  # `file`: the best schedule that the prover's own file can hold


class OwnModes(NamedTuple):
    """The prover's own modes, without their unsound slices."""

    commands: dict[str, Commands]
    designed: dict[str, dict[str, list[tuple[Strategy, float]]]]  # by mode, as `modes.designed_slices` gives them
    left_out: list[Any]  # a report on each slice that is missing


def sound_modes(export: Export, evidence: Evidence, checker: SoundnessChecker, jobs: int) -> OwnModes:
    """Checks the prover's own modes. Its usual one is also given as it was designed, if it cannot run so here."""
    prover = export.prover
    needs = needs_of(export.campaign)
    spec = ScheduleSpec(export.schedule.budget, export.schedule.cores)
    commands: dict[str, Commands] = {}
    left_out = []
    modes.list_if_missing(export.campaign, prover.binary)
    usual = next((listing.name for listing in export.campaign.listings), "")
    for name in prover.baselines(needs, spec.budget):
        for as_designed in (False, True) if name == usual else (False,):
            while not checker.check(modes.within_reach(evidence, name, spec, as_designed), jobs):
                pass  # without the slices that failed, the mode reaches further ones
        skipped, slices = modes.without_unsound(evidence, prover, name)
        if name != "default" or skipped is None:  # the default mode is one strategy, and has no slices to skip
            left_out += slices
        if skipped is not None:
            both = [prover.baselines(needs, spec.budget, proof, spec.cores, skipped)[name] for proof in (False, True)]
            commands[name] = both.__getitem__
    designed = modes.designed_slices(evidence, usual, spec)
    return OwnModes(commands, {usual: designed} if designed else {}, left_out)


def read_again(problem: Problem) -> Problem:
    """Pays for a problem's features, as `prove` does."""
    return read_in_full(problem.path, problem.text, problem.library, problem.joined)


def all_contenders(
    export: Export, own_modes: OwnModes, reading: Sequence[str], runner: Runner, extras: Extras
) -> dict[str, Contender]:
    """Returns the contenders by name. `reading` are arguments that a mode may need to parse the problems.

    They are stopped by the wall clock, since Vampire's portfolios and the scripts can keep to no other. Only a mode as
    it was designed gets CPU time, so that it does not pay for our starting its slices.
    """
    schedule, prover, parsing = export.schedule, export.prover, export.campaign.prover.parsing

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

    def run_slices(
        slices: Sequence[tuple[Strategy, float]], seconds: float, problem: Problem, by_cpu: bool = False
    ) -> Attempt:
        commands = [([*prover.command(strategy), *reading], length) for strategy, length in slices]
        finished, place = SliceList(commands, seconds, schedule.cores, by_cpu).run(runner, problem)
        return Attempt(prover.outcome(finished), [*prover.command(slices[place][0], proof=True), *reading])

    def run_stage(stage: Export, seconds: float, problem: Problem) -> Attempt:
        if stage.runs_slices:
            return run_slices([(part.strategy, part.seconds) for part in stage.schedule.slices], seconds, problem)
        outcome = timed(stage.command(False, runner.scratch), problem, seconds)
        return Attempt(outcome, stage.command(True, runner.scratch))

    def as_designed(kinds: Mapping[str, Sequence[tuple[Strategy, float]]], problem: Problem) -> Attempt:
        slices = kinds.get(prover.kind_of(problem)) or max(kinds.values(), key=bool)
        return run_slices(slices, schedule.budget, problem, by_cpu=True)

    def slice_by_slice(problem: Problem) -> Attempt:
        spent = 0.0
        for part in schedule.slices:
            outcome = timed(
                prover.for_seconds(prover.command(part.strategy), part.seconds), problem, part.seconds + parsing
            )
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent), prover.command(part.strategy, proof=True))

    def as_prove_does(plan: ProofPlan, problem: Problem) -> Attempt:
        """The opening, reading the problem, choosing its slices and running them all share the one budget."""
        deadline = time.monotonic() + schedule.budget
        spent = -time.thread_time()
        for stage in plan.stages(partial(read_again, problem)):
            left = min(deadline - time.monotonic(), stage.schedule.budget if stage.runs_slices else schedule.budget)
            outcome, proving = run_stage(stage, left, problem) if left > 0 else (Outcome(Status.TIMEOUT, 0), ())
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent + time.thread_time()), proving)

    @cache
    def shuffled(contender: Contender, seed: int) -> Contender:
        return lambda problem: contender(problem.shuffled(seed))

    commands = ({} if export.runs_slices else {"schedule": export.command}) | own_modes.commands
    if file := extras.file:
        commands["file"] = file.file_command if export.bypasses_file else file.command
    if extras.branch:
        commands["branch"] = partial(extras.branch.file_command, folder=runner.scratch)
    contenders = {name: one_command(tuple(command(False)), tuple(command(True))) for name, command in commands.items()}
    if export.runs_slices:
        contenders = {"schedule": partial(run_stage, export, schedule.budget), **contenders}
    contenders |= {f"{name} as designed": partial(as_designed, kinds) for name, kinds in own_modes.designed.items()}
    if extras.slices:
        contenders["slices"] = slice_by_slice
    if extras.auto:
        contenders["auto"] = partial(as_prove_does, extras.auto)
    seeds = range(1, extras.shuffles + 1)
    return contenders | {f"{name} #{seed}": shuffled(run, seed) for name, run in contenders.items() for seed in seeds}
