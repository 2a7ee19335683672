"""Evaluating a campaign: choosing the problems and the contenders, for a real prover or for a replay."""

import fcntl
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.app.evaluation.contenders import Extras, read_again
from slicewise.app.evaluation.holdout import default_cap, evaluate, summarise
from slicewise.app.evaluation.overlap import copies_of_training, families_of
from slicewise.app.evidence.problems import StoredProblems, read_problems
from slicewise.app.evidence.prover import Binaries
from slicewise.app.prove.excerpts import loaded_cutter
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.cache import per_problem, static_schedule
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.system.files import file_lock
from slicewise.app.system.progress import Watcher
from slicewise.app.training.driver import positions_in
from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.values import Branch, Conjectures, ScheduleSpec
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set
from slicewise.prover_runner.problems.problem import Problem
from slicewise.prover_runner.processes.cores import core_count


def validate_on_replay(campaign: Campaign, run_set: RunSet, spec: ScheduleSpec) -> dict[str, Any] | None:
    """Simulates the schedules on the recorded runs of the held-out problems. Returns None if there are none."""
    if not (held_out := campaign.held_out):
        return None
    replay = Replay(run_set)
    problems = np.array(positions_in(run_set, campaign, held_out))
    schedules = {"schedule": [static_schedule(campaign, spec)]}
    if auto := per_problem(campaign, spec):
        schedules["auto"] = [auto.whole(campaign, campaign.features_of(record), spec) for record in held_out]
    results = {
        name: replay.simulate([built.schedule.slices for built in each], problems, spec.budget, spec.cores)
        for name, each in schedules.items()
    }
    # Problems that the record does not decide count as unsolved. Leaving them out would keep only the successes.
    table = {name: [STATUSES[status] for status in statuses] for name, (statuses, _) in results.items()}
    summary = summarise(table, [record.family for record in held_out], campaign.settings.goal)
    return {**summary, "budget": spec.budget, "cores": spec.cores, "undecided": int((~results["schedule"][1]).sum())}


def _unseen_problems(
    campaign: Campaign, paths: Sequence[Path], conjectures: Conjectures | None, watcher: Watcher
) -> tuple[list[Problem], list[str]]:
    """Returns the problems in `paths`, or else the held-out ones, with their families. It drops any that trained."""
    if paths:
        given = read_problems(paths, watcher, None, conjectures or campaign.settings.conjectures).problems
        given = list({problem.digest: problem for problem in given}.values())
        families = families_of(campaign, given)
    else:
        given = StoredProblems(campaign).all_unchanged(campaign.held_out, watcher)
        families = [record.family for record in campaign.held_out]
    unseen = [not copy for copy in copies_of_training(campaign, given)]
    if paths and not any(unseen):
        raise InputError(
            f"campaign {campaign.name} trained on all of these problems, or on copies, so they show nothing"
        )
    if not all(unseen):
        watcher.say(f"Leaving out {unseen.count(False)} problems that the campaign trained on, or on copies of.")
    return list(compress(given, unseen)), list(compress(families, unseen))


def _warm_plan(campaign: Campaign, spec: ScheduleSpec, binaries: Binaries, sample: Problem) -> ProofPlan | None:
    """Returns `prove`'s plan if it chooses by the problem, with its code loaded so that no problem pays for that."""
    if (plan := ProofPlan(campaign, spec, binaries=binaries)).cutting:
        loaded_cutter(plan.ranker).warm_up()
        return plan
    if not plan.auto:
        return None
    plan.first.check(plan.auto.stored.longest_limits)
    list(plan.stages(lambda: read_again(sample)))
    return plan


def validate(
    campaign: Campaign,
    watcher: Watcher,
    paths: Sequence[Path] = (),
    *,
    spec: ScheduleSpec | None = None,
    binaries: Binaries = (),
    cap: float | None = None,
    jobs: int | None = None,
    slices_too: bool = False,
    rule: Branch | None = None,
    shuffles: int = 0,
    conjectures: Conjectures | None = None,
) -> dict[str, Any] | None:
    """Evaluates on `paths`, or else on the held-out problems, in `cap` CPU seconds. Returns None if there are none.

    With a `rule`, the script that follows it is a contender too.
    """
    settings = campaign.settings
    spec = spec or spec_of(campaign)
    if settings.replay and not (paths or shuffles or rule):
        return validate_on_replay(campaign, read_run_set(Path(settings.replay)), spec)
    export = Export.of(campaign, static_schedule(campaign, spec, binaries).schedule, binaries)
    if spec.cores > core_count():
        raise InputError(
            f"--cores {spec.cores}: this machine has {core_count()}, so the slices would not get their time"
        )
    problems, families = _unseen_problems(campaign, paths, conjectures, watcher)
    if not problems:
        return None
    branch = Export.of(campaign, export.schedule, binaries, rule) if rule else None
    file = Export.as_file(campaign, spec, binaries) if campaign.file_grid else None
    extras = Extras(slices_too, shuffles, _warm_plan(campaign, spec, binaries, problems[0]), branch, file)
    cap = cap or default_cap(settings.train_time, spec.budget * spec.cores) * (1 + shuffles)
    watcher.say(f"Evaluating on {len(problems)} problems, in at most {cap:g} CPU seconds.")
    # The contenders race the wall clock, so there may be no more provers than cores, and no second evaluation.
    jobs = min(jobs or core_count(), core_count() // spec.cores)
    with file_lock(campaign.database.files / ".evaluation.lock", fcntl.LOCK_EX):
        return evaluate(export, problems, families, cap, jobs, watcher, extras)
