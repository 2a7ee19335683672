"""Driving a campaign to its end: training, building its schedules, and evaluating them."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from slicewise.app.evaluation.holdout import default_cap
from slicewise.app.evaluation.validate import validate, validate_on_replay
from slicewise.app.evidence.problems import StoredProblems
from slicewise.app.evidence.prover import Binaries, changed, choice_of, present_provers
from slicewise.app.schedules.cache import cut_schedule, per_problem, static_schedule
from slicewise.app.schedules.export import Export
from slicewise.app.schedules.growth import store_growth
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.settings import Settings
from slicewise.app.system.progress import Watcher
from slicewise.app.training.driver import train_live, train_on_replay
from slicewise.app.training.heartbeat import PausingWatcher
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import InputError, UnavailableError
from slicewise.prover_runner.formats.run_sets import RunSet, read_run_set
from slicewise.prover_runner.problems.problem import Problem

_PATIENCE_SECONDS = 600  # how long it waits for a database that has gone away


def _drive_replay(campaign: Campaign, settings: Settings, watcher: Watcher, run_set: RunSet | None) -> None:
    run_set = run_set or read_run_set(Path(str(settings.replay)))
    campaign.reopen(settings)
    train_on_replay(campaign, run_set, watcher)
    static_schedule(campaign)
    store_growth(campaign)
    campaign.finish(validate_on_replay(campaign, run_set, spec_of(campaign)))


def _drive_live(
    campaign: Campaign,
    settings: Settings,
    binaries: Binaries,
    problems: Sequence[Problem],
    resources: Resources,
    watcher: Watcher,
) -> None:
    provers = present_provers(campaign, binaries)
    if others := changed(campaign, provers):
        raise InputError(
            f"{others[0].binary} is not the prover that campaign {campaign.name} began with; name that one with "
            f"--binary, or start a new campaign with --from {campaign.name}"
        )
    problems = problems or StoredProblems(campaign).all_unchanged(campaign.training, watcher)
    for name, prover in provers.items():
        choice = replace(choice_of(campaign, name), binary=prover.binary)
        campaign.change_prover(replace(campaign.prover_named(name), choice=choice))
    campaign.reopen(settings)

    train_time = campaign.settings.train_time
    cap = default_cap(train_time, settings.budget) if settings.eval_time is None else settings.eval_time
    evaluates = bool(cap and campaign.held_out)
    left = max(train_time - campaign.totals().prover_seconds, 0)
    then = f"at most {cap:g} more on the held-out problems (--eval-time)" if evaluates else "no evaluation"
    watcher.say(f"Campaign {campaign.name}: {left:.4g} CPU seconds of training, then {then}.")
    train_live(campaign, provers, problems, resources, watcher)

    watcher.begin("Building the schedule", 1)
    static_schedule(campaign)
    Export.as_file(campaign, spec_of(campaign))
    cut_schedule(campaign)  # these are built now, so that `prove` never waits for them
    per_problem(campaign, spec_of(campaign))
    store_growth(campaign)
    campaign.finish(validate(campaign, watcher, cap=cap, jobs=resources.jobs) if evaluates else None)


def drive(
    campaign: Campaign,
    resources: Resources,
    watcher: Watcher,
    run_set: RunSet | None = None,
    problems: Sequence[Problem] = (),
    *,
    train_time: float = 0.0,
    eval_time: float | None = None,
    binaries: Binaries = (),
) -> Campaign:
    """Trains until the train time is spent, then stores the schedules and their held-out result.

    `run_set` saves reading a replay's runs again, and `problems` the training problems. The keywords change the
    campaign's settings; the train time can only grow. If the database goes away, it waits and begins again from what
    was stored. It returns a fresh handle.
    """
    if not campaign.can_train:
        raise InputError(f"campaign {campaign.name} was imported, so it cannot train; use optimize --replay")
    lost_at = None
    while True:
        try:
            with campaign.database.driving(campaign.id):
                campaign = Campaign.named(campaign.database, campaign.name)
                lost_at = None
                settings = replace(campaign.settings, train_time=max(train_time, campaign.settings.train_time))
                settings = settings if eval_time is None else replace(settings, eval_time=eval_time)
                if settings.replay:
                    _drive_replay(campaign, settings, PausingWatcher(campaign, watcher), run_set)
                else:
                    _drive_live(campaign, settings, binaries, problems, resources, PausingWatcher(campaign, watcher))
                return campaign
        except UnavailableError as error:
            if lost_at is None:
                watcher.say(f"{error}. Trying again for {_PATIENCE_SECONDS} s.")
                lost_at = time.monotonic()
            if time.monotonic() - lost_at > _PATIENCE_SECONDS:
                raise
            time.sleep(1)
