import tracemalloc

import arff as liac
import numpy as np
import pytest
from support import specialist_run_set, strategy, write
from test_crossval import DESCRIPTION, arff, small_aslib

from optimizer.errors import InputError
from optimizer.table import STATUSES, Runs
from optimizer.values import Goal, Status
from prover_runner.aslib import read_aslib
from prover_runner.aslib_export import FILES, write_aslib
from prover_runner.run_sets import RunSet

RUNS = ["'a,1.p',1,s1,0.2,ok", "b.p,1,s1,3.5,ok", "c.p,1,s1,4,not_applicable"]


def cells(run_set):
    runs = run_set.runs
    return {
        (run_set.problems[problem], runs.strategies[row].name): (STATUSES[status], seconds)
        for problem, row, status, seconds in zip(runs.problem, runs.strategy, runs.status, runs.seconds, strict=True)
    }


def test_an_export_has_every_cell_and_marks_those_not_measured(tmp_path):
    statuses = np.array([STATUSES.index(Status(word)) for word in ("proved", "gave_up", "timeout", "timeout")])
    seconds, limits = np.array([1.5, 1, 8, 2]), np.array([8.0, 8, 8, 2])
    runs = Runs(
        [strategy("a"), strategy("?")], np.array([0, 1, 0, 1]), np.array([0, 1, 2, 2]), statuses, seconds, limits
    )
    names = ["p", "{q}", "r"]
    assert write_aslib(RunSet(names, names, ["repetition"], np.ones((3, 1)), runs), "n", 8.0, Goal.ANY, tmp_path) == 3
    assert {path.name for path in tmp_path.iterdir()} == set(FILES)
    rows = liac.loads((tmp_path / "algorithm_runs.arff").read_text())["data"]
    assert [row[3:] for row in rows] == [
        [1.5, "ok"],
        [8, "not_applicable"],
        [8, "not_applicable"],
        [8, "other"],
        [8, "timeout"],
        [8, "not_applicable"],
    ]
    readme = (tmp_path / "readme.txt").read_text()
    assert "3 are not" in readme and "not_applicable  NOT MEASURED" in readme
    known = {("p", "a"): (Status.SOLVED, 1.5), ("{q}", "?"): (Status.GAVE_UP, 8), ("r", "a"): (Status.TIMEOUT, 8)}
    assert cells(read_aslib(tmp_path).run_set) == known
    path = tmp_path / "algorithm_runs.arff"
    write(path, path.read_text().replace(",not_applicable", ", 'not_applicable'"))
    assert cells(read_aslib(tmp_path).run_set) == known


def test_not_applicable_is_a_failure_in_other_scenarios(tmp_path):
    assert cells(read_aslib(small_aslib(tmp_path, RUNS)).run_set)["c.p", "s1"] == (Status.GAVE_UP, 4)


def test_an_export_with_nothing_measured_is_refused(tmp_path):
    run_set = specialist_run_set(problems=1)
    with pytest.raises(InputError, match="shorter --budget"):
        write_aslib(run_set, "n", 20.0, Goal.ANY, tmp_path)


def test_placeholders_take_no_memory(tmp_path):
    names, pool, each = [f"p{n}" for n in range(1000)], [strategy(f"s{n}") for n in range(200)], np.arange(1000)
    solved = np.full(1000, STATUSES.index(Status.PROVED))
    run_set = RunSet(names, names, [], np.empty((1000, 0)), Runs(pool, each % 200, each, solved, *np.ones((2, 1000))))
    tracemalloc.start()
    try:
        write_aslib(run_set, "n", 1.0, Goal.ANY, tmp_path)
        assert len(read_aslib(tmp_path).run_set.runs.problem) == 1000
        assert tracemalloc.get_traced_memory()[1] < 40 * 1000 * 200
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["{Horn,wide}", "string"])
def test_a_categorical_feature_becomes_one_for_each_value(tmp_path, kind):
    folder = small_aslib(tmp_path, RUNS)
    write(folder / "description.txt", DESCRIPTION.replace("[size]", "[size, form]"))
    rows = ["'a,1.p',1,wide,1", "b.p,1,Horn,2", "c.p,1,?,2"]
    arff(folder / "feature_values.arff", rows, instance_id="string", repetition="numeric", form=kind, size="{1,2}")
    aslib = read_aslib(folder)
    assert aslib.run_set.feature_names == ["form=horn", "form=wide", "size"]
    assert np.array_equal(aslib.run_set.features, [[0, 1, 1], [1, 0, 2], [np.nan, np.nan, 2]], equal_nan=True)
    assert sorted(aslib.steps[0].columns) == [0, 1, 2] and any("1 features are categorical" in n for n in aslib.notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("performance_type: solution_quality\nalgorithm_cutoff_time: -1\nfeature_steps: 3", "only runtime"),
        (DESCRIPTION + "notes: " + "[" * 600 + "]" * 600, "nested too deeply"),
        (DESCRIPTION.replace("default_steps: [base]", "default_steps: [[base]]"), "default_steps.0"),
        (DESCRIPTION + "made: 2020-13-45", "month"),
        ("just words", "expected YAML"),
    ],
    ids=["quality", "deep", "nested name", "date", "text"],
)
def test_a_description_is_refused_for_its_real_cause(tmp_path, text, message):
    write(small_aslib(tmp_path, RUNS) / "description.txt", text)
    with pytest.raises(InputError, match=message):
        read_aslib(tmp_path)


def test_a_long_chain_of_steps_runs_in_order(tmp_path):
    chain = "".join(f"\tt{n}: {{provides: [], requires: {f't{n - 1}' if n else 'base'}}}\n" for n in range(1100))
    text = DESCRIPTION.replace("default_steps: [base]", "default_steps: [t1099]") + chain
    write(small_aslib(tmp_path, RUNS) / "description.txt", text)
    assert [step.name for step in read_aslib(tmp_path).steps] == ["base", *(f"t{n}" for n in range(1100))]
