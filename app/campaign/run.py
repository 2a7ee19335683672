"""Driving a campaign to its end: training, delivery and the held-out result."""

import fcntl
import time
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from slicewise.app.evaluation.contenders import Extras
from slicewise.app.evaluation.holdout import default_cap, evaluate, summarise
from slicewise.app.evaluation.overlap import copies_of_training, families_of
from slicewise.app.evidence.problems import read_problems, reread
from slicewise.app.evidence.prover import prover_of
from slicewise.app.schedules.cache import deliver, spec_of
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.per_problem import Chooser, chooser_for
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.settings import Settings
from slicewise.app.system.files import file_lock
from slicewise.app.system.progress import Watcher
from slicewise.app.training.driver import Resources, positions_in, train_live, train_on_replay
from slicewise.app.training.heartbeat import PausingWatcher
from slicewise.optimizer.errors import InputError, UnavailableError
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.values import Conjectures, Objective, ScheduleSpec
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set
from slicewise.prover_runner.processes.cores import core_count

_PATIENCE_SECONDS = 600


def _cap(settings: Settings) -> float:
    return default_cap(settings.train_time, settings.budget) if settings.eval_time is None else settings.eval_time


def _chooser(campaign: Campaign, spec: ScheduleSpec, binary: str | None) -> Chooser | None:
    return chooser_for(campaign, spec, binary) if spec.objective is Objective.COVERAGE else None


def _replayed_result(campaign: Campaign, run_set: RunSet, spec: ScheduleSpec) -> dict[str, Any] | None:
    held_out = campaign.problems[len(campaign.training) :]
    if not held_out:
        return None
    replay, problems = Replay(run_set), np.array(positions_in(run_set, campaign, held_out))
    statuses, known = replay.simulate([deliver(campaign, spec).schedule.slices], problems, spec.budget, spec.cores)
    # Leaving out the undecided ones would count only the successes among them, so they are reported as unsolved.
    table = {"schedule": [STATUSES[status] for status in statuses]}
    if chooser := _chooser(campaign, spec, None):
        features = (dict(zip(campaign.setup.feature_names, record.features, strict=True)) for record in held_out)
        own = [chooser.deliver(campaign, values, spec).schedule.slices for values in features]
        table["auto"] = [STATUSES[status] for status in replay.simulate(own, problems, spec.budget, spec.cores)[0]]
    summary = summarise(table, [record.family for record in held_out], campaign.settings.goal)
    return {**summary, "budget": spec.budget, "cores": spec.cores, "undecided": int((~known).sum())}


def validate(
    campaign: Campaign,
    watcher: Watcher,
    paths: tuple[Path, ...] = (),
    *,
    spec: ScheduleSpec | None = None,
    binary: str | None = None,
    cap: float | None = None,
    jobs: int | None = None,
    slices_too: bool = False,
    shuffles: int = 0,
    conjectures: Conjectures | None = None,
) -> dict[str, Any] | None:
    """The result on `paths`, or else on the held-out problems. None if there are none."""
    settings, spec = campaign.settings, spec or spec_of(campaign)
    if settings.replay and not (paths or shuffles):
        return _replayed_result(campaign, read_run_set(Path(settings.replay)), spec)
    export = Export.of(campaign, deliver(campaign, spec, binary).schedule, binary)
    if spec.cores > core_count():
        raise InputError(
            f"--cores {spec.cores}: this machine has {core_count()}, so the slices would not get their time"
        )
    if paths:
        given = read_problems(paths, watcher, None, conjectures or settings.conjectures).problems
        given = list({problem.digest: problem for problem in given}.values())
        families = families_of(campaign, given)
    else:
        records = campaign.problems[len(campaign.training) :]
        given, families = reread(campaign, records, watcher), [record.family for record in records]
    new = [not copy for copy in copies_of_training(campaign, given)]
    problems, families = list(compress(given, new)), list(compress(families, new))
    if paths and not problems:
        raise InputError(
            f"campaign {campaign.name} trained on all of these problems, or on copies, so they show nothing"
        )
    if len(problems) < len(given):
        watcher.say(f"Leaving out {len(given) - len(problems)} problems that the campaign trained on, or on copies of.")
    if not problems:
        return None
    cap = cap or default_cap(settings.train_time, spec.budget * spec.cores) * (1 + shuffles)
    watcher.say(f"Evaluating on {len(problems)} problems, in at most {cap:g} CPU seconds.")
    # More provers than cores would slow those that go by the wall clock.
    jobs = min(jobs or core_count(), core_count() // spec.cores)
    extras = Extras(slices_too, shuffles, _chooser(campaign, spec, binary))
    with file_lock(campaign.database.files / ".evaluation.lock", fcntl.LOCK_EX):  # nor may two evaluations overlap
        return evaluate(export, problems, families, cap, jobs, watcher, extras)


def _drive_replay(campaign: Campaign, settings: Settings, watcher: Watcher, run_set: RunSet | None) -> None:
    run_set = run_set or read_run_set(Path(str(settings.replay)))
    campaign.reopen(settings)
    train_on_replay(campaign, run_set, watcher)
    deliver(campaign)
    campaign.finish(_replayed_result(campaign, run_set, spec_of(campaign)))


def _drive_live(campaign: Campaign, settings: Settings, resources: Resources, watcher: Watcher) -> None:
    prover = prover_of(campaign, settings.binary)
    if prover.key != campaign.prover_key:
        raise InputError(
            f"{prover.binary} is not the prover that campaign {campaign.name} began with; name that one with "
            f"--binary, or start a new campaign with --from {campaign.name}"
        )
    problems = reread(campaign, campaign.training, watcher)
    campaign.reopen(replace(settings, binary=prover.binary))
    cap = _cap(campaign.settings) if len(campaign.training) < len(campaign.problems) else 0
    left = max(campaign.settings.train_time - campaign.totals().prover_seconds, 0)
    then = f"at most {cap:g} more on the held-out problems (--eval-time)" if cap else "no evaluation"
    watcher.say(f"Campaign {campaign.name}: {left:.4g} CPU seconds of training, then {then}.")
    train_live(campaign, prover, problems, resources, watcher)
    watcher.begin("Building the schedule", 1)
    deliver(campaign)
    chooser_for(campaign, spec_of(campaign))  # now, so that `prove` never waits for it
    campaign.finish(validate(campaign, watcher, cap=cap, jobs=resources.jobs) if cap else None)


def drive(
    campaign: Campaign, resources: Resources, watcher: Watcher, run_set: RunSet | None = None, **changes: Any
) -> Campaign:
    """Trains until the train time is spent in all, then stores the schedule and its held-out result.

    `changes` are to its settings. If the database goes away, it waits and begins again from what was stored.
    """
    if not campaign.settings.can_train:
        raise InputError(f"campaign {campaign.name} was imported, so it cannot train; use optimize --replay")
    lost_at = None
    while True:
        try:
            with campaign.database.driving(campaign.id):
                campaign, lost_at = Campaign.named(campaign.database, campaign.name), None
                settings, watching = replace(campaign.settings, **changes), PausingWatcher(campaign, watcher)
                settings = replace(settings, train_time=max(settings.train_time, campaign.settings.train_time))
                if settings.replay:
                    _drive_replay(campaign, settings, watching, run_set)
                else:
                    _drive_live(campaign, settings, resources, watching)
                return campaign
        except UnavailableError as error:
            if lost_at is None:
                watcher.say(f"{error}. Trying again for {_PATIENCE_SECONDS} s.")
            if time.monotonic() - (lost_at := lost_at or time.monotonic()) > _PATIENCE_SECONDS:
                raise
            time.sleep(1)
