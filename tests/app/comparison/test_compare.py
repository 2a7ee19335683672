import pytest
from support import document, fake_problems, fake_prover, saved, slicewise, specialist_run_set

from slicewise.app.comparison.trainers.cells import Case, CaseScore, read_cells
from slicewise.app.comparison.trainers.report import lead


def test_the_lead_is_paired_by_seed_and_averaged_over_train_times():
    solved = {("a", 5): (52, 74), ("a", 20): (58, 80), ("b", 10): (50, 70), ("b", 40): (58, 78)}
    scores = {Case(*key, seed): CaseScore(row[seed], 100, 0, 0, 0) for key, row in solved.items() for seed in (0, 1)}
    result = lead(scores, "a", {10: "b", 40: "b"}, 2, [0, 1])
    assert result["mean"] == pytest.approx(0.02)  # 1 and 3 points
    assert result["interval"] == pytest.approx([0.02 - 0.12706, 0.02 + 0.12706], abs=1e-5)
    assert lead(scores, "a", {10: "b"}, 2, [0])["interval"] is None


def test_a_replayed_comparison_is_continued_and_agrees_with_optimize(tmp_path):
    source, out = ["--replay", saved(specialist_run_set(), tmp_path / "set"), "--budget", "1"], tmp_path / "out"
    command = ["compare", *source, "--train-time", "8", "--ratio", "2", "--out", out]
    assert "1/2" in slicewise(*command, "--seeds", "1").stdout
    first = (out / "cells.csv").read_text()
    result = document(*command, "--seeds", "2")
    cells = read_cells(out / "cells.csv")
    assert (out / "cells.csv").read_text().startswith(first) and len(cells) == 6

    assert [point["train_time"] for point in result["methods"]["smbo"]] == [4, 8]
    assert [(entry["over"], entry["ratio"]) for entry in result["leads"]] == [("random", 1), ("random", 2)]
    [point] = result["methods"]["random"]
    assert point["interval"][0] <= point["mean"] <= point["interval"][1]
    chart = (out / "coverage.html").read_text()
    assert '"name":"random"' in chart and "<script src=" not in chart

    trained = document("optimize", *source, "--train-time", "8", "--seed", "1")
    cell = cells[Case("smbo", 8, 1)]
    assert (trained["runs"], trained["evaluation"]["contenders"]["schedule"]["solved"]) == (cell.runs, cell.solved)
    assert "differs in holdout" in slicewise(*command, "--holdout", "0.5", code=2).stderr


def test_live_cells_start_empty_and_are_not_trained_twice(tmp_path):
    problems = fake_problems(tmp_path / "problems", ["a", "b", "a b"] * 16)
    command = ["compare", problems, "--prover", fake_prover(tmp_path, ["a", "b"]), "--budget", "0.2"]
    command += ["--train-time", "1.5", "--method", "random", "--method", "spider"]
    result = document(*command, "--out", tmp_path / "out")
    assert [point["mean"] for [point] in result["methods"].values()] == [1, 1]  # the default mode solves two thirds
    campaigns = document("status")["campaigns"]
    assert [document("status", campaign["name"])["reused_runs"] for campaign in campaigns] == [0, 0]
    calls = (tmp_path / "calls").read_text()
    assert document(*command, "--out", tmp_path / "again")["methods"] == result["methods"]
    assert (tmp_path / "calls").read_text() == calls


def test_hydra_configures_a_real_prover(formulas):
    command = ["optimize", formulas, "--prover", "e", "--budget", "0.2", "--train-time", "6"]
    result = document(*command, "--method", "hydra-smac,rounds=2,cutoff=0.5", "--eval-time", "0")
    assert 5.8 < result["prover_seconds"] < 6.3 and result["statuses"]["proved"] > 10
    assert "error" not in result["statuses"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--holdout", "0"], "no problems to compare on"), (["--ratio", "0.5"], "--ratio"), (["--method", "x"], "'x'")],
)
def test_bad_input_is_refused_before_any_work(tmp_path, arguments, cause):
    command = ["compare", "--replay", tmp_path, "--budget", "1", "--train-time", "5", "--out", tmp_path / "out"]
    assert cause in slicewise(*command, *arguments, code=2).stderr
    assert not (tmp_path / "out").exists()
