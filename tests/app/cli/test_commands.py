"""The command line, as a user runs it."""

import csv
import os
import shlex
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from support import (
    BOTH_PROVERS,
    SLICEWISE,
    document,
    fake_problems,
    fake_prover,
    needs_vampire,
    processes_with,
    saved,
    slicewise,
    specialist_run_set,
    wait_until,
    write,
)

from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.database import Database


def stored_runs(name, folder):
    slicewise("export", name, folder, "--force")
    with (folder / "runs.csv").open() as file:
        return list(csv.DictReader(file))


def names(result):
    return [part["strategy"] for part in result["schedule"]["slices"]]


@pytest.fixture
def specialists(tmp_path):
    """Arguments for a stand-in prover whose default mode solves a third of the problems."""
    problems = fake_problems(tmp_path / "problems", ["a", "b", "c"] * 20)
    return [problems, "--prover", fake_prover(tmp_path, list("abcde")), "--budget", "0.2s"]


@pytest.mark.parametrize("prover", BOTH_PROVERS)
def test_the_whole_job_on_a_real_prover(tmp_path, formulas, prover):
    arguments = ["--prover", prover, "--budget", "300ms", "--train-time", "4s", "--eval-time", "4", "--name", "job"]
    result = document("optimize", formulas, *arguments)
    assert 3.5 <= result["prover_seconds"] <= 4.2
    schedule = result["schedule"]
    assert schedule["parsing"] + sum(part["seconds"] for part in schedule["slices"]) == pytest.approx(0.3)
    assert result["soundness"] == {"banned": [], "conflicts": []}
    evaluation = result["evaluation"]
    assert evaluation["seconds"] <= 4.2 and evaluation["problems"] + evaluation["not_run"] == len(result["held_out"])
    assert ({"casc", "file"} <= evaluation["contenders"].keys()) == (prover == "vampire")
    assert not any(contender["errors"] for contender in evaluation["contenders"].values())
    held_out = {os.path.basename(path) for path in result["held_out"]}
    assert held_out and not held_out & {run["problem"] for run in stored_runs("job", tmp_path / "runs")}

    theorem = write(tmp_path / "theorem.p", "fof(a,axiom,p(c)). fof(c,conjecture,?[X]:p(X)).")
    command = result["command"].replace("PROBLEM", shlex.quote(str(theorem)))
    assert "SZS status Theorem" in subprocess.run(command, shell=True, capture_output=True, text=True).stdout
    printed = slicewise("prove", "job", theorem, "--budget", "1s").stdout
    assert printed.startswith("% SZS status Theorem") and "$false" in printed
    assert document("validate", "job", theorem, "--budget", "1s")["contenders"]["schedule"]["proofs"] == 1
    assert "Run it with" not in slicewise("status", "job").stdout


@needs_vampire
def test_vampire_runs_the_exported_file_and_restrictions_hold(tmp_path, formulas):
    mine = write(tmp_path / "mine.txt", "dis+10_1:7_sos=on_10\r\n")
    restrictions = [
        "--fix",
        "av=off",
        "--forbid",
        "sa=otter",
        "--forbid",
        "shuffle_input",
        "--strategies",
        mine,
        "--goal",
        "proof",
        "--holdout",
        "0",
    ]
    slicewise(
        "optimize", formulas, "--prover", "vampire", "--budget", 0.3, "--train-time", 2, "--name", "v", *restrictions
    )
    assert any(run["strategy"].startswith("dis+10_1:7_av=off") for run in stored_runs("v", tmp_path / "runs"))
    slicewise("schedule", "v", "--format", "vampire", "--budget", "0.5", "-o", tmp_path / "file")
    lines = (tmp_path / "file").read_text().splitlines()[1:]
    assert sum(int(line.rpartition("_")[2]) for line in lines) == 5
    assert all(
        "av=off" in line and "si=off" in line and "random_seed=" in line and not line.startswith("ott")
        for line in lines
    )
    command = ["vampire", "--mode", "portfolio", "--schedule", "file", "--schedule_file", tmp_path / "file", "-t", "9"]
    assert (
        subprocess.run([*command, write(tmp_path / "a.p", "fof(a,conjecture,p|~p).")], capture_output=True).returncode
        == 0
    )


def test_training_finds_complementary_strategies(tmp_path, specialists):
    # Slices race the wall clock, so each must outlast a hiccup of a busy machine.
    write(tmp_path / "fake.toml", "grid = 0.1\n" + (tmp_path / "fake.toml").read_text())
    result = document("optimize", *specialists, "--budget", 0.4, "--train-time", 6, "--name", "n")
    assert {"mode=a", "mode=b", "mode=c"} <= set(names(result))
    contenders = result["evaluation"]["contenders"]
    assert contenders["schedule"]["solved"] == 15 > contenders["default"]["solved"]
    assert contenders["default"]["interval"][0] > 0
    assert document("validate", "n", *result["held_out"][:4], "--slices")["contenders"]["slices"]["solved"] == 4

    longer = document("schedule", "n", "--budget", "1m")["schedule"]["slices"]
    assert all(part["extrapolated"] for part in longer)
    script = write(tmp_path / "mine.sh", "precious")
    assert "--force" in slicewise("schedule", "n", "--format", "sh", "-o", script, code=2).stderr
    assert script.read_text() == "precious"
    assert "--format sh" in slicewise("schedule", "n", "--format", "vampire", code=2).stderr
    unsolvable = fake_problems(tmp_path / "more", ["none"]) / "p000.p"
    assert document("prove", "n", unsolvable, code=1)["szs"] == "Timeout"


def test_a_very_short_training_keeps_the_provers_own_schedule(specialists):
    result = document("optimize", *specialists, "--train-time", "50ms", "--holdout", 0)
    assert (result["schedule"]["learned"], names(result)) == (False, ["mode=a"])


def test_an_unsound_strategy_is_banned_and_reported(tmp_path):
    problems, prover = fake_problems(tmp_path / "problems", ["a", "b"] * 20), fake_prover(tmp_path, ["a", "b", "liar"])
    done = slicewise("optimize", problems, "--prover", prover, "--budget", 0.2, "--train-time", 3, "--name", "n")
    assert "Banned mode=liar: answered Theorem on the bundled satisfiable problem" in done.stdout
    assert sorted(names(document("schedule", "n"))) == ["mode=a", "mode=b"]


def test_refused_problems_are_named_and_cost_no_more(tmp_path):
    problems, prover = (
        fake_problems(tmp_path / "problems", ["refused", *["a", "b"] * 8]),
        fake_prover(tmp_path, list("abc")),
    )
    arguments = ["--prover", prover, "--budget", 0.1, "--train-time", 2, "--holdout", 0, "--jobs", 1]
    (refused,) = document("optimize", problems, *arguments)["refused"]
    assert refused["problem"] == "p000.p" and "cannot parse this" in refused["message"]
    assert (tmp_path / "calls").read_text().count("p000.p") == 2
    assert "refuses every problem" in slicewise("optimize", problems / "p000.p", *arguments, code=2).stderr


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_resume_loses_no_run_and_pays_for_none_twice(tmp_path, formulas, blow):
    problems = tmp_path / "problems"
    problems.symlink_to(formulas)
    arguments = ["optimize", problems, "--prover", "e", "--budget", "0.2", "--train-time", "3", "--holdout", "0"]
    database = Database(os.environ["SLICEWISE_DB"])
    with subprocess.Popen([*SLICEWISE, *arguments, "--name", "n"], stderr=subprocess.PIPE, text=True) as training:
        wait_until(lambda: any(campaign.run_count() > 20 for campaign in Campaign.all(database)))
        training.send_signal(blow)
        assert "Traceback" not in training.communicate()[1]
    wait_until(lambda: not processes_with(str(problems)), 10)
    assert document("status", "n")["state"] == "interrupted"
    before = stored_runs("n", tmp_path / "runs")
    assert 2.5 <= document("resume", "n")["prover_seconds"] <= 3.2
    after = stored_runs("n", tmp_path / "runs")
    assert after[: len(before)] == before and len(after) > len(before)
    assert max(Counter((run["problem"], run["strategy"], run["limit"]) for run in after).values()) == 1


def test_a_later_campaign_reuses_runs_but_not_of_its_held_out_problems(tmp_path, specialists):
    first = document("optimize", *specialists, "--train-time", 2, "--holdout", 0, "--name", "first")
    second = document("optimize", *specialists, "--train-time", 0.5, "--eval-time", 0, "--name", "second")
    held_out = {os.path.basename(path) for path in second["held_out"]}
    assert 0 < second["reused_runs"] < first["runs"]
    assert not held_out & {run["problem"] for run in stored_runs("second", tmp_path / "runs")}
    leaking = slicewise("optimize", *specialists, "--train-time", 1, "--from", "first", code=2)
    assert "now held out" in leaking.stderr

    write(tmp_path / "prover.sh", (tmp_path / "prover.sh").read_text() + "# a new release\n")
    assert "not the prover" in slicewise("resume", "first", "--train-time", 1, code=2).stderr
    assert (
        document("optimize", *specialists, "--train-time", 0.5, "--holdout", 0, "--from", "first")["reused_runs"] == 0
    )


def test_an_own_split_and_a_changed_problem(tmp_path, specialists):
    test = specialists[0] / "p001.p"
    result = document("optimize", *specialists, "--train-time", 0.5, "--test", test, "--name", "n")
    assert (result["held_out"], result["training_problems"]) == ([str(test)], 59)
    write(specialists[0] / "p002.p", "fof(a,axiom,changed).")
    assert "p002.p or one of its includes has changed" in slicewise("resume", "n", "--train-time", 1, code=2).stderr


def test_a_replay_depends_on_no_held_out_or_unrequested_cell(tmp_path):
    original = specialist_run_set()
    arguments = ["--budget", 1, "--train-time", 40, "--seed", 2]
    result = document("optimize", "--replay", saved(original, tmp_path / "one"), *arguments, "--name", "one")
    assert result["evaluation"]["contenders"]["schedule"]["solved"] >= 0.7 * len(result["held_out"])
    made = stored_runs("one", tmp_path / "runs")
    assert sum(float(run["seconds"]) for run in made) == pytest.approx(result["prover_seconds"])

    runs, asked = original.runs, {(int(run["strategy"][1:]), int(run["problem"][1:])) for run in made}
    unseen = np.array([cell not in asked for cell in zip(runs.strategy, runs.problem, strict=True)])
    changed = replace(runs, status=np.where(unseen, 0, runs.status), seconds=np.where(unseen, 0.01, runs.seconds))
    features = np.where(np.isin(original.problems, result["held_out"])[:, None], 99, original.features)
    other = saved(replace(original, runs=changed, features=features), tmp_path / "two")
    assert document("optimize", "--replay", other, *arguments, "--name", "two")["schedule"] == result["schedule"]
    assert stored_runs("two", tmp_path / "runs") == made
    assert document("resume", "one", "--train-time", 10)["prover_seconds"] > result["prover_seconds"]


def test_import_schedule_and_export(tmp_path):
    source = saved(specialist_run_set(), tmp_path / "source")
    assert document("import", source, "--name", "n")["runs"] == 240 * 24
    assert {int(name[1:]) % 6 for name in names(document("schedule", "n", "--budget", 2))} == {0, 1, 2}
    slicewise("export", "n", tmp_path / "copy")
    assert all(file.read_text() == (tmp_path / "copy" / file.name).read_text() for file in source.iterdir())
    assert "--force" in slicewise("export", "n", source, code=2).stderr
    assert "no prover" in slicewise("schedule", "n", "--format", "sh", code=2).stderr


def test_features(examples):
    (problem,) = document("features", examples / "SET001+1.p")["problems"]
    assert (problem["path"], problem["features"]["formulas"]) == (str(examples / "SET001+1.p"), 7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("optimize . --prover e --budget soon --train-time 1", "not a duration"),
        ("optimize . --prover e --budget 0 --train-time 1", "above 0"),
        ("optimize . --budget 1 --train-time 1", "--prover"),
        ("optimize gone --prover e --budget 1 --train-time 1", "gone: no such file"),
        ("optimize . --prover e --binary gone --budget 1 --train-time 1", "gone not found"),
        ("optimize . --prover e --budget 1 --train-time 1 --name ../x", "--name"),
        ("schedule nobody", "no campaign is named"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(arguments, message):
    assert message in slicewise(*arguments.split(), code=2).stderr


def test_help_loads_no_heavy_library():
    program = "import sys, slicewise.app.cli.main; print({'numpy', 'sqlalchemy', 'pydantic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def test_a_liar_that_passes_the_bundled_problems_is_caught_by_a_second_opinion(tmp_path):
    problems = fake_problems(tmp_path / "problems", ["a", "b", "Status : Satisfiable"] * 12)
    arguments = ["--budget", 0.2, "--train-time", 3, "--holdout", 0, "--name", "n"]
    result = document("optimize", problems, "--prover", fake_prover(tmp_path, ["a", "b", "sly"]), *arguments)
    assert [ban["strategy"] for ban in result["soundness"]["banned"]] == ["mode=sly"]
    assert result["soundness"]["conflicts"] and "mode=sly" not in names(result)
    assert "mode=sly" not in {run["strategy"] for run in stored_runs("n", tmp_path / "runs")}


def test_a_sparse_record_can_be_replayed(tmp_path):
    full = specialist_run_set()
    sparse = replace(full, runs=full.runs.where(np.random.default_rng(0).random(len(full.runs.problem)) < 0.3))
    result = document("optimize", "--replay", saved(sparse, tmp_path / "set"), "--budget", 1, "--train-time", 30)
    assert result["prover_seconds"] > 25 and result["evaluation"]["undecided"] > 0
