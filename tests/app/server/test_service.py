"""The server's background work: provisional schedules, the builder and the drivers."""

import logging
import multiprocessing
import os
from dataclasses import replace

import pytest
from support import saved, specialist_run_set, wait_until

from slicewise.app.campaign.create import import_draft
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.server.service import builder, drivers
from slicewise.app.server.service.schedule_cache import Pending, ScheduleCache
from slicewise.app.store import cache, orders
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import store_checks
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.records import Check
from slicewise.app.store.runs import RunLog
from slicewise.app.training.resources import Resources
from slicewise.optimizer.errors import NotFoundError, UnavailableError
from slicewise.optimizer.values import Goal, Outcome, ScheduleSpec, Status, Trial

SPEC = ScheduleSpec(1)


@pytest.fixture
def draft(tmp_path):
    return import_draft(saved(specialist_run_set(problems=30, strategies=6), tmp_path / "set"), 1, Goal.ANY)


@pytest.fixture
def campaign(draft):
    """It seems to be training, and has a stored schedule for its budget."""
    made = create(Database(os.environ["SLICEWISE_DB"]), "n", draft)
    made.reopen(made.settings)
    static_schedule(made)
    return made


@pytest.fixture
def served(campaign):
    """Its builder works only once a test starts it."""
    before = set(multiprocessing.active_children())
    schedules = ScheduleCache(campaign.database)
    yield schedules
    schedules.builder.stop()
    for child in set(multiprocessing.active_children()) - before:
        child.kill()


def add_a_run(campaign):
    RunLog(campaign).append([(Trial(0, campaign.strategies()[0], 1), Outcome(Status.TIMEOUT, 1))])


def test_a_stale_schedule_stands_in_until_the_new_one_is_built(campaign, served):
    fresh = served.static(campaign, SPEC, wait=False, built=False)
    add_a_run(campaign)
    assert not fresh.provisional and served.static(campaign, SPEC, False, False) == fresh._replace(provisional=True)
    served.builder.start()
    rebuilt = wait_until(lambda: not (now := served.static(campaign, SPEC, False, False)).provisional and now)
    assert rebuilt.runs == fresh.runs + 1


def test_only_a_nearby_budget_stands_in_and_only_for_one_who_does_not_wait(campaign, served):
    near = served.static(campaign, ScheduleSpec(1.5), False, False)
    assert near.provisional and sum(part.seconds for part in near.value.schedule.slices) == pytest.approx(1.5)
    for spec, wait in ((ScheduleSpec(2.5), False), (ScheduleSpec(1, cores=2), False), (ScheduleSpec(1.5), True)):
        with pytest.raises(Pending):
            served.static(campaign, spec, wait, False)


def test_a_finished_campaign_gets_no_stand_in_from_an_idle_server(campaign, served):
    campaign.finish(None)
    with pytest.raises(Pending):
        served.static(campaign, ScheduleSpec(1.5), False, False)


def test_a_schedule_with_a_banned_strategy_is_never_served_from_memory(campaign, served):
    unsound = served.static(campaign, SPEC, False, False).value.schedule.strategies[0]
    store_checks(campaign, {unsound: Check("it lies")}, 0)
    with pytest.raises(Pending):
        served.static(campaign, SPEC, False, False)
    static_schedule(campaign)
    assert unsound not in served.static(campaign, SPEC, False, False).value.schedule.strategies


def test_a_new_campaign_gets_nothing_of_a_deleted_one_with_its_name(campaign, served, draft):
    served.static(campaign, SPEC, False, False)
    orders.remove(campaign)
    renamed = [replace(strategy, name=f"new {strategy.name}") for strategy in draft.runs.strategies]
    successor = create(campaign.database, "n", replace(draft, runs=replace(draft.runs, strategies=renamed)))
    with pytest.raises(NotFoundError, match="was deleted"):  # as when a build for the old one ends late
        cache.put(campaign, "coverage on 1", 1, successor.run_count(), {})
    assert static_schedule(successor) == served.static(successor, SPEC, False, False).value


def test_too_many_builds_are_refused(campaign, served, monkeypatch):
    monkeypatch.setattr(builder, "_MOST_WAITING", 1)
    for budget, answer in ((5, Pending), (5, Pending), (9, UnavailableError)):
        with pytest.raises(answer):
            served.static(campaign, ScheduleSpec(budget), True, False)


def test_the_builder_outlives_its_process_and_logs_a_failed_build(campaign, served, caplog):
    request = builder.BuildRequest("n", campaign.created, "static", ScheduleSpec(5))
    before = set(multiprocessing.active_children())
    doomed = served.builder.order(request, urgent=True)
    served.builder.start()
    for child in wait_until(lambda: set(multiprocessing.active_children()) - before):
        child.kill()
    assert isinstance(doomed.exception(90), UnavailableError)
    with caplog.at_level(logging.WARNING):
        assert served.builder.order(request._replace(product="nothing"), urgent=False).exception(90)
    assert "cannot build its nothing" in caplog.text


def test_a_campaign_whose_process_keeps_crashing_is_marked_as_failed(campaign, monkeypatch):
    monkeypatch.setattr(drivers, "_train", os.abort)  # called with arguments, it raises
    monkeypatch.setattr(drivers, "_POLL_SECONDS", 0.05)
    campaign.change(wanted=orders.Wanted.TRAINING)
    keeper = drivers.Drivers(campaign.database, Resources(1))
    keeper.start()
    try:
        assert "crashed several times" in wait_until(lambda: Campaign.named(campaign.database, "n").error)
    finally:
        keeper.stop()
