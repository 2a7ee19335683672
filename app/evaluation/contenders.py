"""Who runs in the held-out evaluation: the schedule, its variants, and the prover's own modes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.per_problem import Chooser
from slicewise.optimizer.values import ANSWERS, Outcome, ScheduleSpec, Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems.problem import Problem

Commands = Callable[[bool], Sequence[str]]  # without or with a proof


class Attempt(NamedTuple):
    outcome: Outcome
    proving: Sequence[str]  # the command that gave it, but printing a proof


Contender = Callable[[Problem], Attempt]


@dataclass(frozen=True)
class Extras:
    """What runs beside the schedule and the prover alone."""

    slices: bool = False  # the slices one by one
    shuffles: int = 0  # everything again under so many shufflings
    chooser: Chooser | None = None  # each problem's own schedule


def sound_modes(
    export: Export, evidence: Evidence, checker: SoundnessChecker, jobs: int
) -> tuple[dict[str, Commands], list[Any]]:
    """The prover's own modes without their unsound slices, and a list of the slices that they leave out."""
    prover, needs = export.prover, needs_of(export.campaign)
    spec = ScheduleSpec(export.schedule.budget, export.schedule.cores)
    commands: dict[str, Commands] = {}
    left_out = []
    modes.list_if_missing(export.campaign, prover.binary)
    for name in prover.baselines(needs, spec.budget):
        while not checker.check(modes.within_reach(evidence, name, spec), jobs):
            pass  # without the slices that failed, it reaches further
        skipped, slices = modes.without_unsound(evidence, prover, name)
        left_out += slices if name != "default" or skipped is None else []  # that one has no slices to skip
        if skipped is not None:
            both = [prover.baselines(needs, spec.budget, proof, spec.cores, skipped)[name] for proof in (False, True)]
            commands[name] = both.__getitem__
    return commands, left_out


def all_contenders(
    export: Export, own_modes: dict[str, Commands], reading: Sequence[str], runner: Runner, extras: Extras
) -> dict[str, Contender]:
    """All are stopped by the wall clock, as that is the only one that Vampire's portfolios and scripts can keep to.

    `reading` are arguments without which a mode may be unable to read the problems.
    """
    schedule, prover = export.schedule, export.prover

    def timed(command: Sequence[str], problem: Problem, seconds: float = schedule.budget) -> Outcome:
        return runner.run(command, problem, seconds * schedule.cores, wall_seconds=seconds)

    @cache  # a portfolio that is also the schedule runs once, or noise would seem to part them
    def whole(command: tuple[str, ...], proving: tuple[str, ...]) -> Contender:
        def attempt(problem: Problem) -> Attempt:
            outcome = timed(command, problem)
            if outcome.status is Status.ERROR and reading:
                return Attempt(timed([*command, *reading], problem), [*proving, *reading])
            return Attempt(outcome, proving)

        return attempt

    def one_by_one(problem: Problem) -> Attempt:
        spent = 0.0
        for part in schedule.slices:
            outcome = timed(prover.for_seconds(prover.command(part.strategy), part.seconds), problem, part.seconds)
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent), prover.command(part.strategy, proof=True))

    def own_schedule(problem: Problem) -> Attempt:
        assert extras.chooser
        delivery = extras.chooser.deliver(
            export.campaign, problem.features, ScheduleSpec(schedule.budget, schedule.cores)
        )
        own = replace(export, schedule=delivery.schedule)
        return Attempt(timed(own.command(False, runner.scratch), problem), own.command(True, runner.scratch))

    @cache
    def shuffled(contender: Contender, seed: int) -> Contender:
        return lambda problem: contender(problem.shuffled(seed))

    commands: dict[str, Commands] = {"schedule": export.command, **own_modes}
    if export.bypasses_file:
        commands["file"] = export.file_command
    contenders = {name: whole(tuple(command(False)), tuple(command(True))) for name, command in commands.items()}
    contenders |= ({"slices": one_by_one} if extras.slices else {}) | ({"auto": own_schedule} if extras.chooser else {})
    seeds = range(1, extras.shuffles + 1)
    return contenders | {f"{name} #{seed}": shuffled(run, seed) for name, run in contenders.items() for seed in seeds}
