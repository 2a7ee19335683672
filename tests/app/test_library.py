"""The Python API, and a researcher's own methods."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from ConfigSpace import ConfigurationSpace
from support import document, saved, slicewise, specialist_run_set, write

import slicewise as library

METHODS = """
import slicewise

class Sweep(slicewise.Trainer):
    def plan(self, spent):
        strategies = self.task.source.sample(100, self.rng)
        trials = (slicewise.Trial(int(p), s, 0.5) for p in self.first_problems(12) for s in strategies)
        return slicewise.Plan([trial for trial in trials if self.is_news(trial, 1)])

class First(slicewise.Scheduler):
    def fit(self):
        self.settings = {"row": 0}

    def schedules(self, probed, seconds):
        return [[(0, self.scenario.cutoff)]]
"""


def test_a_table_in_and_a_schedule_out():
    rows = [
        {
            "problem": f"p{n}",
            "strategy": name,
            "status": "proved" if n % 2 == kind else "timeout",
            "seconds": 1,
            "limit": 9,
        }
        for n in range(20)
        for kind, name in enumerate("abc")
    ]
    for runs in (rows, pd.DataFrame(rows).rename(columns=str.upper)):
        assert sorted(part.strategy.name for part in library.learn_schedule(runs, 4).slices) == ["a", "b"]
    with pytest.raises(library.InputError, match="status 'fine'"):
        library.learn_schedule([rows[0] | {"status": "fine"}], 4)


@pytest.mark.parametrize(
    "strategies",
    [{kind: {"kind": kind} for kind in "abcd"}, ConfigurationSpace({"kind": list("abcd"), "x": (0.0, 1.0)})],
)
def test_ask_and_tell(strategies):
    search = library.Search([f"{'abc'[n % 3]}{n}" for n in range(60)], strategies, budget=1, train_time=10)
    while requests := search.ask():
        for request in requests:
            solves = request.strategy.options["kind"] == request.problem[0]
            search.tell(request, *(("proved", 0.005) if solves else ("timeout", request.limit)))
    assert search.spent <= 10 and {part.strategy.options["kind"] for part in search.schedule().slices} >= set("abc")


def test_own_classes_are_loaded_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(write(tmp_path / "mine.py", METHODS).parent), prepend=os.pathsep)
    runs = saved(specialist_run_set(problems=60, strategies=6), tmp_path / "set")
    training = ["--budget", 1, "--train-time", 99, "--method", "mine:Sweep"]
    assert document("optimize", "--replay", runs, *training, fresh=True)["runs"] == 72
    folds = ["--folds", 2, "--jobs", 1, "--out", tmp_path / "out"]
    result = document("crossval", runs, "--method", "mine:First", *folds, fresh=True)
    assert result["methods"]["mine:First"]["solved"] == 16
    refusal = slicewise("crossval", runs, "--method", "mine:Sweep", code=2, fresh=True)
    assert "subclass of slicewise.Scheduler" in refusal.stderr


def test_it_is_imported_beside_a_users_own_modules(tmp_path):
    for name in ("app", "optimizer", "prover_runner", "migrations"):
        write(tmp_path / f"{name}.py", "raise SystemExit('this belongs to the user')")
    program = "from slicewise import *; from slicewise.app.deferred import *; Database()"
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
