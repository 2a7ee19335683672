import gzip
import tracemalloc

import arff as liac
import numpy as np
import pytest
from aslib_samples import DESCRIPTION, arff, small_aslib
from support import document, saved, slicewise, specialist_run_set, strategy, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES, Runs
from slicewise.optimizer.values import Goal, Status
from slicewise.prover_runner.formats.aslib import read_aslib
from slicewise.prover_runner.formats.aslib.export import FILES, write_aslib
from slicewise.prover_runner.formats.run_sets import RunSet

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


def test_an_aslib_export_reads_back_without_the_short_timeouts(tmp_path):
    original = specialist_run_set(problems=30, strategies=6)
    original.runs.limit[0] = original.runs.seconds[0] = 1
    original.features[1, 0] = np.nan
    original.problems[:2] = ["it's, odd %", "é \\n"]
    slicewise("import", saved(original, tmp_path / "set"), "--name", "n")
    assert document("export", "n", tmp_path / "aslib", "--format", "aslib")["runs"] == 179
    again = read_aslib(tmp_path / "aslib")
    order = [again.run_set.problems.index(name) for name in original.problems]
    assert np.array_equal(again.run_set.features[order], original.features, equal_nan=True)
    assert again.cutoff == 10 and again.run_set.runs.seconds.sum() == pytest.approx(original.runs.seconds[1:].sum())


def test_an_aslib_folder_as_people_save_it(tmp_path):
    clean = small_aslib(tmp_path / "clean", ["'a,1.p',1,s1,0.2,ok", "b.p,1,s1,3.5,ok"])
    for path in clean.iterdir():
        text = path.read_bytes().replace(b"instance_id", b"Instance_ID").replace(b"@data\n", b"@DATA\n% caf\xe9\n\n")
        write(
            tmp_path / "my é" / f"{path.name.upper()}.GZ", gzip.compress(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
        )
    one, other = read_aslib(clean), read_aslib(tmp_path / "my é")
    assert (one.notes, one.run_set.problems) == (other.notes, other.run_set.problems)
    assert one.run_set.runs.seconds.tolist() == other.run_set.runs.seconds.tolist()
