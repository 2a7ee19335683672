"""The contenders of the held-out evaluation: the schedule, its variants, and the provers' own modes."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, NamedTuple

from slicewise.app.evidence import modes
from slicewise.app.evidence.checks import SoundnessChecker
from slicewise.app.evidence.prover import needs_of
from slicewise.app.evidence.runs import Evidence
from slicewise.app.prove.excerpts import cutting_of
from slicewise.app.prove.plan import ProofPlan, read_in_full
from slicewise.app.schedules.export import Export
from slicewise.optimizer.values import ANSWERS, CHOSEN_AXIOMS, Outcome, ScheduleSpec, Status, Strategy
from slicewise.prover_runner.execution.cutting import run_with_cuts
from slicewise.prover_runner.execution.runner import Call, Runners
from slicewise.prover_runner.execution.slices import Ending, SliceList, TimedCall
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.scripts.adapter import Script

Kinds = Mapping[str, Sequence[tuple[Strategy, float]]]  # as `modes.designed_slices` gives them


class Attempt(NamedTuple):
    """What one contender did on one problem."""

    outcome: Outcome
    call: Call  # the one that gave the outcome
    excerpt: Problem | None = None  # what it was given, if that was not the whole problem


Contender = Callable[[Problem], Attempt]


@dataclass(frozen=True)
class Extras:
    """The optional contenders."""

    slices: bool = False  # `slices`: each slice in a process of its own
    shuffles: int = 0  # `NAME #SEED`: every contender again, on this many shufflings of each problem
    plan: ProofPlan | None = None  # `auto` or `chosen axioms`: what `prove` runs
    branch: Export | None = None  # `branch`: the script of `schedule --branch`
    file: Export | None = None  # `file`: the best schedule that the prover's own file can hold; without that, `script`


class OwnModes(NamedTuple):
    """The provers' own modes, without their unsound slices, by their names as contenders."""

    calls: dict[str, Call]
    designed: dict[str, Kinds]
    provers: dict[str, str]  # the prover of each of both
    left_out: list[Any]  # a report on each slice that is missing


def sound_modes(export: Export, evidence: Evidence, checker: SoundnessChecker, jobs: int) -> OwnModes:
    """Checks the provers' own modes. A usual one is also given as it was designed, if it cannot run so here."""
    campaign, found = export.campaign, OwnModes({}, {}, {}, [])
    spec = ScheduleSpec(export.schedule.budget, export.schedule.cores)
    modes.list_if_missing(campaign, [f"{name}:{prover.binary}" for name, prover in export.provers.items()])
    for prover in export.provers.values():
        baselines = partial(prover.baselines, needs_of(campaign, prover.name), spec.budget, cores=spec.cores)
        usual = next((listing.name for listing in campaign.listings if listing.prover == prover.name), "")
        for mode in baselines():
            name = campaign.label(prover.name, mode)
            for as_designed in (False, True) if name == usual else (False,):
                while not checker.check(modes.within_reach(evidence, name, spec, as_designed), jobs):
                    pass  # without the slices that failed, the mode reaches further ones
            skipped, slices = modes.without_unsound(evidence, prover, name)
            if mode != "default" or skipped is None:  # the default mode is one strategy, and has no slices to skip
                found.left_out.extend(slices)
            if skipped is not None:
                command, proving = (baselines(proof=proof, skipped=skipped)[mode] for proof in (False, True))
                found.calls[name], found.provers[name] = Call(prover.name, command, proving), prover.name
        if designed := modes.designed_slices(evidence, usual, spec):
            found.designed[f"{usual} as designed"], found.provers[f"{usual} as designed"] = designed, prover.name
    return found


def read_again(problem: Problem) -> Problem:
    """Pays for a problem's features, as `prove` does."""
    return read_in_full(problem.path, problem.text, problem.library, problem.joined)


def all_contenders(
    export: Export, own_modes: OwnModes, checker: SoundnessChecker, runners: Runners, extras: Extras
) -> dict[str, Contender]:
    """Returns the contenders by name. `runners` must have one for `Script`.

    They are stopped by the wall clock, since Vampire's portfolios and the scripts can keep to no other. Only a mode as
    it was designed gets CPU time, so that it does not pay for our starting its slices.
    """
    schedule, campaign = export.schedule, export.campaign

    def timed(call: Call, problem: Problem, seconds: float = schedule.budget) -> Attempt:
        outcome = runners[call.prover].run(call.command, problem, seconds * schedule.cores, wall_seconds=seconds)
        return Attempt(outcome, call)

    @cache  # a portfolio that is also the schedule runs once, or noise would make the two seem to differ
    def one_command(prover: str, command: tuple[str, ...], proving: tuple[str, ...]) -> Contender:
        reading = checker.basics[prover].reading_arguments if prover in checker.basics else []

        def attempt(problem: Problem) -> Attempt:
            first = timed(Call(prover, command, proving), problem)
            if first.outcome.status is Status.ERROR and reading:
                return timed(Call(prover, [*command, *reading], [*proving, *reading]), problem)
            return first

        return attempt

    def attempt_of(ending: Ending) -> Attempt:
        return Attempt(runners[ending.call.prover].prover.outcome(ending.finished), ending.call, ending.excerpt)

    def run_slices(slices: Sequence[TimedCall], seconds: float, problem: Problem, by_cpu: bool = False) -> Attempt:
        return attempt_of(SliceList(slices, seconds, schedule.cores, by_cpu).run(runners, problem))

    def calls_of(stage: Export) -> list[TimedCall]:
        return [(checker.call(part.strategy), part.seconds) for part in stage.schedule.slices]

    def run_stage(stage: Export, seconds: float, problem: Problem) -> Attempt:
        return run_slices(calls_of(stage), seconds, problem)

    def with_cuts(cutting: Export, ranker: str, problem: Problem) -> Attempt:
        cut, uncut = (SliceList(calls_of(stage), schedule.budget, schedule.cores) for stage in (cutting, export))
        with cutting_of(problem, ranker, [call.cut for call, _ in cut.slices if call.cut], apart=False) as excerpts:
            return attempt_of(run_with_cuts(cut, uncut, excerpts, runners, problem))

    def as_designed(prover: str, kinds: Kinds, problem: Problem) -> Attempt:
        slices = kinds.get(runners[prover].prover.kind_of(problem)) or max(kinds.values(), key=bool)
        calls = [(checker.call(strategy), seconds) for strategy, seconds in slices]
        return run_slices(calls, schedule.budget, problem, by_cpu=True)

    def slice_by_slice(problem: Problem) -> Attempt:
        spent = 0.0
        for call, seconds in export.timed_calls():
            command = export.provers[call.prover].for_seconds(call.command, seconds)
            limit = seconds + campaign.prover_named(call.prover).parsing
            outcome = timed(call._replace(command=command), problem, limit).outcome
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent), call)

    def as_prove_does(plan: ProofPlan, problem: Problem) -> Attempt:
        """The opening, reading the problem, choosing its slices and running them all share the one budget."""
        deadline = time.monotonic() + schedule.budget
        spent = -time.thread_time()
        for stage in plan.stages(partial(read_again, problem)):
            outcome, call, _ = run_stage(stage, min(deadline - time.monotonic(), stage.schedule.budget), problem)
            spent += outcome.seconds
            if outcome.status in ANSWERS:
                break
        return Attempt(replace(outcome, seconds=spent + time.thread_time()), call)

    def script_call(exported: Export) -> Call:
        runner = runners[Script.name]
        return Call.of(runner.prover, Script.strategy(exported.saved(runner.scratch, "sh")))

    @cache
    def shuffled(contender: Contender, seed: int) -> Contender:
        return lambda problem: contender(problem.shuffled(seed))

    calls = ({"schedule": export.mode_call()} if schedule.portfolio else {}) | own_modes.calls
    if file := extras.file:
        calls["file"] = file.mode_call() if file.schedule.portfolio and not schedule.portfolio else file.file_call()
    elif not schedule.portfolio:
        calls["script"] = script_call(export)
    if extras.branch:
        calls["branch"] = script_call(extras.branch)
    contenders = {name: one_command(c.prover, tuple(c.command), tuple(c.proving)) for name, c in calls.items()}
    if not schedule.portfolio:
        contenders = {"schedule": partial(run_stage, export, schedule.budget), **contenders}
    for name, kinds in own_modes.designed.items():
        contenders[name] = partial(as_designed, own_modes.provers[name], kinds)
    if extras.slices:
        contenders["slices"] = slice_by_slice
    if (plan := extras.plan) and plan.cutting:
        contenders[CHOSEN_AXIOMS] = partial(with_cuts, plan.cutting, plan.ranker)
    elif plan:
        contenders["auto"] = partial(as_prove_does, plan)
    seeds = range(1, extras.shuffles + 1)
    return contenders | {f"{name} #{seed}": shuffled(run, seed) for name, run in contenders.items() for seed in seeds}
