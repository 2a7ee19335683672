"""What is stored, reused and called held out must be what it claims to be."""

import os
import shutil
import sqlite3
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import fake_problems, fake_prover, saved, specialist_run_set, strategy, table_of, trained, write

from app import campaigns
from app.cli.display import evaluation_lines, schedule_lines
from app.delivery import aim_of, deliver
from app.drafts import import_draft
from app.reports import delivered, details
from app.reuse import earlier_runs, leaking_strategies
from app.splitting import Selection, split_problems
from app.store.campaigns import Campaign
from app.store.creation import create
from app.store.database import Database
from app.store.listing import list_strategies
from app.store.runs import RunLog, load_runs
from app.training import Resources
from app.watch import Watcher
from optimizer.errors import ChangedError, InputError
from optimizer.scheduling.frame import Frame, Incumbent
from optimizer.scheduling.static import learn_slices
from optimizer.values import Goal, Origin, Outcome, Slice, Status, Trial
from prover_runner import calibration, pins, processes
from prover_runner.executors import TrialRunner
from prover_runner.problems import ProblemReader
from prover_runner.provers import load_prover
from prover_runner.provers.base import Needs
from prover_runner.runner import Runner

MODE_A = strategy("mode=a", mode="a")


@pytest.fixture
def trial_on(tmp_path):
    """Runs the stand-in prover on a problem that it proves, and that has an include."""
    write(tmp_path / "more.ax", "fof(b, axiom, q).")
    problem = ProblemReader().read(write(tmp_path / "a.p", "% a\ninclude('more.ax'). fof(a, conjecture, p)."))
    prover = load_prover(str(fake_prover(tmp_path, ["a"])))
    assert prover.key
    with Runner(prover, 1000) as runner:
        yield lambda: TrialRunner(runner, MODE_A).run(Trial(0, MODE_A, 5), problem)


@pytest.mark.parametrize("name", ["a.p", "more.ax", "prover.sh"])
def test_no_run_is_made_on_a_changed_file(tmp_path, trial_on, monkeypatch, name):
    monkeypatch.setattr(pins, "_PATIENCE_SECONDS", 0)
    original = (tmp_path / name).read_text()
    write(tmp_path / name, original + "\n# changed\n")
    with pytest.raises(ChangedError, match=f"{name}.* has changed"):
        trial_on()
    write(tmp_path / name, original)
    assert trial_on().outcome.status is Status.PROVED


def test_a_file_that_is_missing_for_a_moment_is_waited_for(tmp_path, trial_on):
    (tmp_path / "a.p").rename(tmp_path / "away")
    threading.Timer(0.3, (tmp_path / "away").rename, [tmp_path / "a.p"]).start()
    result = trial_on()
    assert (result.outcome.status, result.refusal) == (Status.PROVED, None)


def test_a_run_during_which_its_problem_was_swapped_and_restored_is_made_again(tmp_path):
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a, axiom, p)."))
    swap = "touch once; cp a.p kept; echo other >a.p; sleep 0.02; mv kept a.p; echo '# SZS status Theorem'"
    with Runner(load_prover("e"), 1000) as runner:
        command = ["sh", "-c", f"if [ -e once ]; then echo '# SZS status GaveUp'; else {swap}; fi"]
        assert runner.run(command, problem, 5).status is Status.GAVE_UP


@pytest.mark.parametrize(("sleeps", "status"), [(1, Status.PROVED), (9, Status.TIMEOUT)])
def test_a_starved_run_is_made_again_and_counts_only_the_time_that_it_had(tmp_path, monkeypatch, sleeps, status):
    monkeypatch.setattr(processes, "_WALL_GRACE_SECONDS", 0)
    prover = load_prover(str(fake_prover(tmp_path, ["a"])))
    write(tmp_path / "prover.sh", f"echo >>n; [ $(wc -l <n) -gt {sleeps} ] || sleep 99; echo '% SZS status Theorem'")
    problem = ProblemReader().read(write(tmp_path / "a.p", "fof(a, axiom, p)."))
    with Runner(prover, 1000) as runner:
        result = TrialRunner(runner, MODE_A).run(Trial(0, MODE_A, 0.2), problem)
    assert (result.outcome.status, (tmp_path / "n").read_text()) == (status, "\n\n")
    assert result.trial.limit == (0.2 if status is Status.PROVED else pytest.approx(result.outcome.seconds, abs=1e-4))


def test_noise_is_not_taken_for_slowness():
    assert [calibration.slowness(seconds, 1, True) for seconds in (0.8, 1.4, 3)] == [1, 1, 3]
    assert [calibration.slowness(seconds, 1, False) for seconds in (0.83, 1.4)] == [1, 1.4]


@pytest.fixture
def small(tmp_path):
    """A finished campaign on the families x and y, with z held out."""
    for family in "xyz":
        for number in range(2):
            write(
                tmp_path / f"set/{family}/{number}.p",
                f"% a\nfof(h, axiom, q).\nfof(g, conjecture, {family}({number})).",
            )
    return trained([tmp_path / "set"], fake_prover(tmp_path, ["a", "b"]), 0.2, 0.3, holdout=0.33, eval_time=0)


def test_a_refusal_whose_cause_has_passed_is_taken_back(small):
    small.refuse(0, "cannot open the file")
    assert not campaigns.drive(small, Resources(1), Watcher(), train_time=0.4).refusals()


def test_validate_leaves_out_copies_and_does_not_call_trained_families_held_out(tmp_path, small):
    family = Path(small.training[0].family).name
    copy = write(tmp_path / "new/copy.p", f"% a\nfof(goal,conjecture,{family}( 0 )). /* moved */ fof(other,axiom,q).")
    with pytest.raises(InputError, match="trained on all of these problems, or on copies"):
        campaigns.validate(small, Watcher(), (copy,))
    fresh = write(tmp_path / "new/fresh.p", "% a\nfof(h, axiom, q).\nfof(g, conjecture, w(0)).")
    assert next(evaluation_lines(campaigns.validate(small, Watcher(), (copy, fresh)))).startswith(
        "Held out, 1 problems"
    )
    result = campaigns.validate(
        small, Watcher(), (fresh, write(tmp_path / f"new/{family}/7.p", "% a\nfof(g, conjecture, v)."))
    )
    assert (result["problems"], result["of_trained_families"]) == (2, 1)
    assert "Held out" not in "".join(evaluation_lines(result))


def test_a_copy_of_a_held_out_problem_does_not_train(tmp_path):
    test = write(tmp_path / "test.smt2", "(set-info :source |a|) (declare-const p Bool) (assert p) (check-sat)")
    write(tmp_path / "set/copy.smt2", "; again\n(declare-const p Bool)\n(assert  p)\n(check-sat)")
    write(tmp_path / "set/other.smt2", "(declare-const q Bool) (assert q) (check-sat)")
    split = split_problems(Selection([tmp_path / "set"], 0, [test]), 0, Watcher())
    assert [problem.path.name for problem in split.training] == ["other.smt2"]


def test_a_strategy_that_was_found_on_a_held_out_problem_is_not_reused(tmp_path, small):
    found = replace(strategy("mode=c", mode="c"), origin=Origin.SEARCH)
    RunLog(small).append([(Trial(problem, found, 1), Outcome(Status.PROVED, 0.1)) for problem in range(2)])
    space = load_prover(str(fake_prover(tmp_path, ["a", "b", "c"]))).space(Needs())
    for first_is_held_out in (False, True):
        records = [*small.training[1:], replace(small.training[0], held_out=first_is_held_out)]
        runs = earlier_runs([small], space, records, [], leaking_strategies(small.database, records))
        assert (found in runs.strategies) != first_is_held_out and MODE_A in runs.strategies


def test_a_new_campaign_leaves_leaking_runs_behind_and_with_no_reuse_all(tmp_path, small):
    found = replace(strategy("mode=b", mode="b"), origin=Origin.SEARCH)
    with small.database.writing() as connection:
        connection.exec_driver_sql("UPDATE strategies SET origin = 'search' WHERE name = 'mode=b'")
    RunLog(small).append([(Trial(problem, found, 1), Outcome(Status.GAVE_UP, 0.1)) for problem in range(4)])
    arguments = [tmp_path / "set"], tmp_path / "fake.toml", 0.2, 0.001
    for seed in range(1, 9):  # until a family that trained is held out
        later = trained(*arguments, holdout=0.33, name=f"later{seed}", eval_time=0, seed=seed)
        if later.training != small.training:
            break
    runs = load_runs(later)
    assert {runs.strategies[row].name for row in runs.strategy} == {"mode=a"}
    assert trained(*arguments, name="fresh", reuse=False).totals().reused_runs == 0


@pytest.mark.parametrize(("families", "replaced"), [(np.arange(120), True), (np.arange(120) // 20, False)])
def test_a_lead_on_one_family_alone_does_not_replace_the_portfolio(families, replaced):
    rows = [("old", p, "proved" if p >= 20 else "gave_up", 0.1, 1) for p in range(120)]
    table = table_of(rows + [("new", p, "proved" if p < 20 else "gave_up", 0.1, 1) for p in range(120)], 120)
    table.families = families
    frame = Frame(1, 0.1, [Incumbent([Slice(strategy("old"), 1)], range(120))])
    assert bool(learn_slices(table, frame, 1, seed=0)) == replaced


def test_a_longer_budget_keeps_what_a_shorter_schedule_solves(tmp_path, monkeypatch):
    campaign = trained([fake_problems(tmp_path / "set", ["a", "b"] * 12)], fake_prover(tmp_path, ["a", "b"]), 0.2, 1.5)
    short = deliver(campaign)
    monkeypatch.setattr("optimizer.scheduling.static.Learner.beats_incumbents", lambda _: False)
    long = deliver(campaign, aim_of(campaign, 5))
    assert short.learned and (long.mode, long.head_budget, long.schedule.portfolio) == ("default", 0.2, None)
    seconds = [(part.strategy, part.seconds) for part in long.schedule.slices]
    assert seconds[:2] == [(part.strategy, part.seconds) for part in short.schedule.slices]
    assert seconds[2:] == [(MODE_A, 4.8)]


def test_from_ten_seconds_the_mode_to_beat_for_e_is_its_own_schedule(tmp_path):
    campaign = trained([write(tmp_path / "a.p", "fof(a, conjecture, p | ~p).")], "e", 10, 0.05)
    assert [deliver(campaign, aim_of(campaign, budget)).mode for budget in (5, 10)] == ["default", "auto-schedule"]
    assert deliver(campaign).schedule.portfolio == "auto-schedule"
    prover = load_prover("e")
    own = prover.command(prover.space(Needs()).strategy({"auto": "schedule"}))
    assert prover.for_seconds(own, 12.5)[-2:] == ["--auto-schedule", "--cpu-limit=12"]


def test_a_run_set_with_gaps_says_what_is_on_record(tmp_path):
    full = specialist_run_set(problems=30, strategies=3)
    sparse = replace(full, runs=full.runs.where(full.runs.problem % 3 == full.runs.strategy))
    draft = import_draft(saved(sparse, tmp_path / "set"), None, Goal.ANY)
    assert draft.setup.notes == ["60 of 90 cells have no run, and stay unknown."]
    shown = delivered(deliver(create(Database(os.environ["SLICEWISE_DB"]), "n", draft)))
    assert "solve 24 of the 30 problems" in next(schedule_lines(shown))


def test_a_store_of_release_3bd8253_opens_whole_and_resumes(tmp_path):
    fake_problems(tmp_path / "problems", ["a", "b"] * 4)
    prover = load_prover(str(fake_prover(tmp_path, ["a", "b", "liar"])))
    script = Path(__file__).with_name("stores").joinpath("0003.sql").read_text()
    for name, value in {"folder": tmp_path, "key": prover.key, "sh": shutil.which("sh")}.items():
        script = script.replace(f"{{{name}}}", str(value))
    with sqlite3.connect(tmp_path / "old.db") as old:
        old.executescript(script)
        runs = old.execute("SELECT problem, seconds FROM runs ORDER BY number").fetchall()
    old.close()

    campaign = Campaign.named(Database(str(tmp_path / "old.db")), "old")
    before = details(campaign)
    assert (before["state"], before["runs"], before["evaluation"]["problems"]) == ("finished", len(runs), 2)
    assert before["schedule"]["slices"] and before["soundness"]["banned"][0]["strategy"] == "mode=liar"
    assert "were not checked" in "".join(evaluation_lines(before["evaluation"]))
    assert [entry["name"] for entry in list_strategies(campaign, 0, 9) if entry["fault"]] == ["mode=liar"]
    assert list(campaign.stored_versions("coverage on 1")) == [0.2]

    assert not before["schedule"]["checked"]
    assert delivered(deliver(campaign))["schedule"] == before["schedule"] | {"checked": True}
    assert deliver(campaign, aim_of(campaign, 2)).schedule.portfolio == "default" and campaign.current("listings")

    campaign = campaigns.drive(campaign, Resources(1), Watcher(), train_time=3)
    after, kept = details(campaign), load_runs(campaign)
    assert list(zip(kept.problem.tolist(), kept.seconds.tolist(), strict=True))[: len(runs)] == runs
    assert after["state"] == "finished" and "rechecked" in after["evaluation"]
    assert [ban["strategy"] for ban in after["soundness"]["banned"]] == ["mode=liar"]
