"""Building a campaign's static schedules."""

import os
from dataclasses import replace

import pytest
from support import (
    MODE_A,
    document,
    fake_problems,
    fake_prover,
    needs_vampire,
    saved,
    slicewise,
    specialist_run_set,
    trained,
    write,
)

from slicewise.app.campaign.create import import_draft
from slicewise.app.campaign.report import overview, schedule_document
from slicewise.app.cli.display import schedule_lines
from slicewise.app.schedules.cache import static_schedule
from slicewise.app.schedules.stored import spec_of
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.optimizer.values import Goal
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover


def test_the_prover_s_mode_follows_the_learned_slices(tmp_path, monkeypatch):
    campaign = trained([fake_problems(tmp_path / "set", ["a", "b"] * 12)], fake_prover(tmp_path, ["a", "b"]), 0.2, 1.5)
    monkeypatch.setattr("slicewise.optimizer.scheduling.static.StaticLearner.learned_seconds", lambda _: 0.2)
    long = static_schedule(campaign, spec_of(campaign, 5))
    assert (long.learned, long.mode, long.head_budget, long.schedule.portfolio) == (True, "default", 0.2, None)
    *head, last = long.schedule.slices
    assert {part.strategy.name for part in head} == {"mode=a", "mode=b"}
    assert (last.strategy, last.seconds) == (MODE_A, 4.8)


def test_from_ten_seconds_the_mode_to_beat_for_e_is_its_own_schedule(tmp_path):
    campaign = trained([write(tmp_path / "a.p", "fof(a, conjecture, p | ~p).")], "e", 10, 0.05)
    assert [static_schedule(campaign, spec_of(campaign, budget)).mode for budget in (5, 10)] == [
        "default",
        "auto-schedule",
    ]
    assert static_schedule(campaign).schedule.portfolio == "auto-schedule"
    prover = load_prover("e")
    own = prover.command(prover.space(Needs()).strategy({"auto": "schedule"}))
    assert prover.for_seconds(own, 12.5)[-2:] == ["--auto-schedule", "--cpu-limit=12"]


@needs_vampire
def test_an_unbeaten_casc_is_called_only_where_it_runs_as_designed(tmp_path):
    campaign = trained([write(tmp_path / "a.p", "fof(a, conjecture, p | ~p).")], "vampire", 1, 0.05)
    built = static_schedule(campaign)
    lacks_counters = any(part.designed for part in campaign.listings[0].slices)
    assert (built.learned, built.mode, built.schedule.portfolio) == (False, "casc", None if lacks_counters else "casc")
    assert sum(part.seconds for part in built.schedule.slices) == pytest.approx(1 - built.parsing)


def test_a_run_set_with_gaps_says_what_is_on_record(tmp_path):
    full = specialist_run_set(problems=30, strategies=3)
    sparse = replace(full, runs=full.runs.where(full.runs.problem % 3 == full.runs.strategy))
    draft = import_draft(saved(sparse, tmp_path / "set"), None, Goal.ANY)
    assert draft.setup.notes == ["60 of 90 cells have no run, and stay unknown."]
    campaign = create(Database(os.environ["SLICEWISE_DB"]), "n", draft)
    shown = overview(campaign) | schedule_document(campaign, static_schedule(campaign))
    assert "solve 24 of the 30 problems" in next(schedule_lines(shown))


def test_objectives_and_other_schedulers_on_an_import(tmp_path):
    slicewise("import", saved(specialist_run_set(), tmp_path / "set"), "--name", "n", "--budget", 1)
    anytime = document("schedule", "n", "--objective", "anytime")["schedule"]
    assert anytime["budget"] == 16 and anytime["slices"][0]["seconds"] < 0.1
    exact = document("schedule", "n", "--method", "aspeed")
    assert exact["method_settings"]["optimality_gap"] == 0 and exact["method_settings"]["solved"] == 192
    assert sum(part["seconds"] for part in exact["schedule"]["slices"]) == pytest.approx(1)
    assert "--problem" in slicewise("schedule", "n", "--method", "sunny", code=2).stderr
    assert document("schedule", "n", "--method", "sunny", "--problem", "p1")["schedule"]["per_problem"]
    other = write(tmp_path / "a.p", "fof(a, conjecture, p).")
    assert "not those that Slicewise computes" in slicewise("schedule", "n", "--problem", other).stdout
