import csv
from dataclasses import replace

import numpy as np
import pytest
from aslib_samples import small_aslib
from support import SHARED, document, needs_shared, saved, slicewise, specialist_run_set, write

from slicewise.app.comparison.schedulers.benchmark import load_benchmark


@needs_shared
def test_the_protocol_gives_the_published_constants(tmp_path):
    methods = document("crossval", SHARED / "aslib/CPMP-2015", "--method", "oracle", "--out", tmp_path, "--jobs", 1)[
        "methods"
    ]
    assert (methods["oracle"]["par10"], methods["single-best"]["par10"]) == pytest.approx((227.6, 7002.9), abs=0.1)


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
