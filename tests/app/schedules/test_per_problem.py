"""A campaign's per-problem schedules, as `schedule`, `prove`, `validate` and a script run them."""

import subprocess
import time
from dataclasses import replace

import pytest
from support import document, fake_prover, make_impatient, needs_vampire, slicewise, trained, write

from slicewise.app.evaluation import contenders
from slicewise.app.evaluation.validate import validate
from slicewise.app.prove.launch import Asked
from slicewise.app.prove.plan import ProofPlan
from slicewise.app.schedules.cache import is_ready, per_problem
from slicewise.app.schedules.per_problem import PerProblem
from slicewise.app.schedules.stored import BuiltSchedule, spec_of
from slicewise.app.store import cache
from slicewise.app.system.progress import Watcher
from slicewise.optimizer.values import Schedule, Slice
from slicewise.prover_runner.problems.quick_read import quick_read
from slicewise.prover_runner.provers.base import Needs
from slicewise.prover_runner.provers.registry import load_prover

BUDGET = 0.6


@pytest.fixture(scope="module")
def specialists(tmp_path_factory):
    """The budget holds three slices. There are five kinds of problem, and the size of a problem tells its kind."""
    home = tmp_path_factory.mktemp("auto")
    for index in range(90):
        axioms = "".join(f"fof(a{n}, axiom, q{n}).\n" for n in range(index % 5 * 5))
        write(home / f"set/p{index}.p", f"% {'abcde'[index % 5]}\n{axioms}fof(c, conjecture, p{index}).\n")
    prover = fake_prover(home, list("abcde"))
    write(prover, "grid = 0.2\n" + prover.read_text())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLICEWISE_DB", str(home / "db"))
        method = "random,strategies=5,limit=0.03"
        campaign = trained([home / "set"], prover, BUDGET, 8, holdout=0.11, method=method, eval_time=0)
    make_impatient(home)
    return home, campaign


@pytest.fixture
def home(specialists, monkeypatch):
    monkeypatch.setenv("SLICEWISE_DB", str(specialists[0] / "db"))
    return specialists[0]


@pytest.fixture
def campaign(specialists):
    return specialists[1]


def calls_on(home, problem):
    """Returns the modes that have run on a problem since this was last called."""
    calls = [line.split() for line in (home / "calls").read_text().splitlines()]
    write(home / "calls", "")
    return [mode for mode, path in calls if path == str(problem)]


def after_the_opening(home, campaign):
    """Returns the opening's modes, and a problem that they do not solve, with the mode that does."""
    opening = [found.options["mode"] for found in ProofPlan(campaign, spec_of(campaign)).first.schedule.strategies]
    index = next(index for index, mode in enumerate("abcde") if mode not in opening)
    return opening, home / f"set/p{index}.p", "abcde"[index]


def test_validate_runs_auto_and_the_branching_script(home):
    results = document("validate", "n", "--branch")
    solved = {name: result["solved"] for name, result in results["contenders"].items()}
    assert solved["auto"] == solved["branch"] == results["problems"] > solved["schedule"]


def test_prove_runs_what_schedule_shows_and_its_opening_once(home, campaign):
    opening, problem, mode = after_the_opening(home, campaign)
    shown = document("schedule", "n", "--problem", problem)["schedule"]["slices"]
    assert opening and [part["strategy"] for part in shown] == [f"mode={name}" for name in (*opening, mode)]
    calls_on(home, problem)
    assert document("prove", "n", problem)["per_problem"] and calls_on(home, problem) == [*opening, mode]

    plan = ProofPlan(campaign, spec_of(campaign))
    failed = plan.launch(plan.first).run(quick_read(problem), Asked("p"))  # as a cached launch does
    assert plan.prove(problem, Asked(""), failed)["solved"] and calls_on(home, problem) == [*opening, mode]
    assert not document("prove", "n", problem, "--static", "--cores", 2)["per_problem"]


def test_validate_pays_for_the_opening_and_the_features(home, campaign, monkeypatch):
    opening, problem, _ = after_the_opening(home, campaign)
    fresh = write(home / "new.p", problem.read_text().replace("conjecture, p", "conjecture, new"))
    assert validate(campaign, Watcher(), [fresh])["contenders"]["auto"]["solved"] == 1
    assert calls_on(home, fresh).count(opening[0]) >= 2  # for `schedule`, and for `auto`

    read_again = contenders.read_again
    monkeypatch.setattr(contenders, "read_again", lambda problem: time.sleep(BUDGET) or read_again(problem))
    assert validate(campaign, Watcher(), [fresh])["contenders"]["auto"]["solved"] == 0


def test_a_script_branches_without_slicewise(home, tmp_path):
    slicewise("schedule", "n", "--format", "sh", "--branch", "-o", tmp_path / "rule.sh")
    for index in range(5):
        assert not subprocess.run(
            ["sh", tmp_path / "rule.sh", home / f"set/p{index}.p"], capture_output=True
        ).returncode


def test_arrays_of_another_version_are_not_read(campaign):
    cache.put(campaign, "test", 1, campaign.run_count(), {}, b"arrays")
    assert cache.cached(campaign, "test", 1).arrays == b"arrays"
    with campaign.database.writing() as connection:
        connection.exec_driver_sql("UPDATE cache SET arrays_version = arrays_version + 1 WHERE kind = 'test'")
    assert cache.cached(campaign, "test", 1) is None and not cache.cached_budgets(campaign, "test")


@pytest.mark.parametrize("budget", [0.2, 0.3, 0.38, 0.58, 1])
def test_the_opening_leaves_time_for_the_problems_own_slices(campaign, budget):
    auto, features = per_problem(campaign, spec_of(campaign)), campaign.features_of(campaign.held_out[0])
    longest = replace(auto, stored=auto.stored.scaled(BUDGET, 0.2))
    assert longest.own_slices(campaign, features, spec_of(campaign, budget)).schedule.slices


def test_prove_builds_no_selector_that_it_cannot_store(campaign, monkeypatch):
    assert is_ready(campaign, spec_of(campaign), False) and not is_ready(campaign, spec_of(campaign, cores=3), False)
    monkeypatch.setattr(campaign.database, "writable", False)
    assert ProofPlan(campaign, spec_of(campaign)).auto and not ProofPlan(campaign, spec_of(campaign, cores=3)).auto


@needs_vampire
def test_vampire_runs_a_stage_of_a_tenth_of_a_second(tmp_path, monkeypatch):
    problem = write(tmp_path / "a.p", "fof(c, conjecture, p | ~p).")
    campaign = trained([problem], "vampire", 1, 0.1)
    default = load_prover("vampire").space(Needs()).strategy({})
    opening = BuiltSchedule(Schedule(0.1, (Slice(default, 0.1),)), {default: 1}, {})
    monkeypatch.setattr("slicewise.app.prove.plan.per_problem", lambda *_: PerProblem(opening, 1, b"no selector"))
    assert ProofPlan(campaign, spec_of(campaign)).prove(problem, Asked(""))["solved"]


def test_both_stages_leave_time_for_parsing(campaign):
    auto, features = per_problem(campaign, spec_of(campaign)), campaign.features_of(campaign.held_out[0])
    slow = replace(auto, stored=replace(auto.stored, parsing=0.2))
    whole = slow.whole(campaign, features, spec_of(campaign, 6))
    assert whole.parsing == 0.4 and sum(part.seconds for part in whole.schedule.slices) == pytest.approx(5.6)
