import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from support import SHARED, document, needs_shared, saved, slicewise, specialist_run_set, strategy, write

from app.crossval.benchmark import load_benchmark
from optimizer.errors import InputError
from optimizer.selection import SCHEDULERS, fit_scheduler
from optimizer.selection.base import score
from optimizer.selection.scenario import Scenario
from optimizer.selection.sunny import smallest_cover
from optimizer.simulator import Record
from optimizer.table import FeatureStep
from prover_runner.aslib import read_aslib

DESCRIPTION = """performance_measures: runtime
performance_type: [runtime]
algorithm_cutoff_time: 10
default_steps: [base]
feature_steps:
\tbase: {provides: [size]}
\textra: {provides: [secret], requires: [base]}
"""
STATUS = "{ok,timeout,memout,not_applicable,crash,other}"


def arff(path, rows, **attributes):
    head = "".join(f"@attribute {name} {kind}\n" for name, kind in attributes.items())
    write(path, f"@relation r\n{head}@data\n" + "\n".join(rows) + "\n")


def small_aslib(folder, runs):
    key = {"instance_id": "string", "repetition": "numeric"}
    write(folder / "description.txt", DESCRIPTION)
    arff(folder / "algorithm_runs.arff", runs, **key, algorithm="string", runtime="numeric", runstatus=STATUS)
    arff(folder / "feature_values.arff", ["'a,1.p',1,?,1", "b.p,1,-512,2"], **key, size="numeric", secret="numeric")
    arff(folder / "feature_runstatus.arff", ["'a,1.p',1,ok", "b.p,1,crash"], **key, base="{ok,crash}")
    arff(folder / "cv.arff", ["'a,1.p',1,1"], **key, fold="numeric")
    return folder


def test_holes_crashes_and_missing_features_in_a_scenario(tmp_path):
    folder = small_aslib(tmp_path, ["'a,1.p',1,s1,0.2,crash", "'a,1.p',1,s2,?,timeout", "b.p,1,s1,3.5,ok"])
    aslib = read_aslib(folder)
    assert (aslib.run_set.feature_names, np.isnan(aslib.run_set.features).all()) == (["size"], True)
    assert aslib.notes == [
        "1 cells have no usable run, and stay unknown.",
        "2 instances have no features.",
        "1 instances have no fold, and only train.",
    ]
    assert document("import", folder)["statuses"] == {"crash": 1, "timeout": 1, "solved": 1}
    write(folder / "description.txt", DESCRIPTION.replace(": 10", ": '?'"))
    with pytest.raises(InputError, match="--budget"):
        read_aslib(folder)
    write(folder / "description.txt", DESCRIPTION.replace("[runtime]", "[solution_quality]"))
    with pytest.raises(InputError, match="only runtime"):
        read_aslib(folder)


@needs_shared
def test_the_protocol_gives_the_published_constants(tmp_path):
    methods = document("crossval", SHARED / "aslib/CPMP-2015", "--method", "oracle", "--out", tmp_path, "--jobs", 1)[
        "methods"
    ]
    assert (methods["oracle"]["par10"], methods["single-best"]["par10"]) == pytest.approx((227.6, 7002.9), abs=0.1)


def specialists(problems=90, informative=True):
    """Three strategies that each need most of the cutoff on their own kind of problem."""
    rng, kinds = np.random.default_rng(0), np.arange(problems) % 3
    solve = np.where(kinds == np.arange(3)[:, None], rng.uniform(5, 7, (3, problems)), np.inf)
    never = np.full_like(solve, np.inf)
    features = np.column_stack([kinds * informative + rng.normal(0, 0.05, problems), np.full(problems, np.nan)])
    step = FeatureStep("all", np.arange(2), np.full(problems, 0.1), np.zeros(problems, bool))
    return Scenario(
        [strategy(n) for n in "abc"], Record(solve, never, never), 10, features, [step], np.arange(problems)
    )


@pytest.mark.parametrize("method", SCHEDULERS)
def test_schedulers_that_see_features_solve_what_no_static_schedule_can(method):
    scenario, tested = specialists(), np.arange(90) >= 72
    light = {"autofolio": ",configurations=5", "run2survive": ",trees=5,leaf=3"}.get(method, "")
    scheduler = fit_scheduler(method + light, scenario.on(~tested), seed=0)
    solved = np.isfinite(score(scheduler, scenario.on(tested)).seconds).sum()
    assert solved == 6 if method in ("static", "aspeed", "single-best") else solved >= (12 if method == "males" else 17)
    json.dumps(scheduler.settings)


def test_auto_falls_back_where_features_cost_time_and_tell_nothing():
    scenario = specialists(informative=False)
    quick = replace(scenario, record=replace(scenario.record, solve=scenario.record.solve / 5))
    assert fit_scheduler("auto", quick, 0).settings == {"per_problem": False, "steps": []}


def test_sunny_takes_the_smallest_cover_and_then_the_quickest():
    solved = np.array([[1, 1, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0], [0, 0, 1, 1, 0, 1], [0, 0, 1, 1, 0, 1]], bool)
    assert sorted(smallest_cover(solved, np.array([1, 2, 4, 3.0]), 4)) == [1, 3]
    assert smallest_cover(solved, np.ones(4), 1) == [0]


def test_crossval_reports_and_writes_its_files(tmp_path):
    run_set = specialist_run_set(problems=90, strategies=6)
    folder = saved(replace(run_set, problems=[f"={name}" for name in run_set.problems]), tmp_path / "set")
    arguments = ["crossval", folder, "--budget", 0.12, "--folds", 3, "--out", tmp_path / "out"]
    result = document(*arguments)
    methods, (scenario,) = result["methods"], result["scenarios"]
    assert methods["oracle"]["gap"] == 1 > methods["auto"]["gap"] > methods["static"]["gap"]
    assert scenario["best"] == "auto" and methods["single-best"]["worse_than_best"] and scenario["unsolvable"] >= 18
    with (tmp_path / "out/instances.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "auto"]
    assert np.mean([float(row["par10"]) for row in rows]) == pytest.approx(methods["auto"]["par10"])
    assert rows[0]["problem"].startswith("'=") and '"name":"auto"' in (tmp_path / "out/cactus.html").read_text()
    assert "--force" in slicewise(*arguments, code=2).stderr
    benchmark = load_benchmark(folder, None, 3, None, 0)
    assert len(set(zip(benchmark.scenario.families, benchmark.folds, strict=True))) == len(
        set(benchmark.scenario.families)
    )


def test_a_run_that_is_missing_leaves_its_problem_undecided(tmp_path):
    run_set = specialist_run_set(problems=90, strategies=6)
    runs = run_set.runs.where((run_set.runs.problem > 9) | (run_set.runs.strategy == run_set.runs.problem % 3))
    arguments = ["--method", "static", "--folds", 3, "--jobs", 1, "--out", tmp_path / "out"]
    result = document("crossval", saved(replace(run_set, runs=runs), tmp_path / "set"), *arguments)
    (scenario,) = result["scenarios"]
    assert scenario["undecided"] > 0 and result["methods"]["static"]["solved"] == scenario["problems"]


def test_an_unsound_strategy_wins_nothing(tmp_path):
    write(tmp_path / "problems.csv", "problem\n" + "".join(f"p{n}\n" for n in range(6)))
    write(tmp_path / "strategies.csv", "strategy\na\nb\nc\nliar\n")
    answers = {"a": "satisfiable,3", "b": "satisfiable,4", "c": "satisfiable,5", "liar": "proved,0.1"}
    rows = (f"p{n},{name},{answer},9\n" for n in range(6) for name, answer in answers.items())
    write(tmp_path / "runs.csv", "problem,strategy,status,seconds,limit\n" + "".join(rows))
    benchmark = load_benchmark(tmp_path, None, 2, None, 0)
    assert [s.name for s in benchmark.scenario.strategies] == ["a", "b", "c"] and "Banned liar" in benchmark.notes[0]


def test_a_single_run_stands_for_each_repetition_and_they_share_a_fold(tmp_path):
    rows = [f"{name},{row},ok" for name in ("b.p", "c.p") for row in ("1,once,1", "1,often,5", "2,often,6")]
    benchmark = load_benchmark(small_aslib(tmp_path, rows), None, 2, "(.*)", 0)
    assert benchmark.scenario.record.solve.tolist() == [[5, 6, 5, 6], [1] * 4]
    assert benchmark.folds[0] == benchmark.folds[1] != benchmark.folds[2]
