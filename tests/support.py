"""Helpers for the tests."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from forking import run_forked
from hypothesis import settings

from slicewise.app.campaign.create import live_draft
from slicewise.app.campaign.inputs import LiveInputs, ProblemSelection
from slicewise.app.campaign.run import drive
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.settings import ProverChoice, Settings
from slicewise.app.system.progress import Watcher
from slicewise.app.training.resources import Resources
from slicewise.optimizer.runs.table import STATUSES, Runs, RunTable
from slicewise.optimizer.values import Goal, Outcome, Status, Strategy, Trial
from slicewise.prover_runner.formats.run_sets import RunSet, write_run_set

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
SLICEWISE = [sys.executable, "-m", "slicewise"]
SAMPLES = int(os.environ.get("SLICEWISE_SAMPLES", 25))

needs_vampire = pytest.mark.skipif(not shutil.which("vampire"), reason="needs vampire on PATH")
needs_e3 = pytest.mark.skipif(not shutil.which("eprover-ho"), reason="needs E 3's eprover-ho on PATH")
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/data")
BOTH_PROVERS = ["e", pytest.param("vampire", marks=needs_vampire)]
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def slicewise(*arguments, code=0, fresh=False):
    """With `fresh`, Python starts anew, and so reads variables such as PYTHONPATH."""
    words = list(map(str, arguments))
    done = subprocess.run([*SLICEWISE, *words], capture_output=True, text=True) if fresh else run_forked(words)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def document(*arguments, **more):
    return json.loads(slicewise(*arguments, "--json", **more).stdout)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def wait_until(condition, seconds=90, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return result


def processes_with(marker):
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if any(marker in word for word in process.info["cmdline"] or ())]


def strategy(name, **options):
    return Strategy(name, options)


def table_of(rows, problems, goal=Goal.ANY):
    """`rows` holds (strategy name, problem, status, seconds), and a limit if it is not the seconds."""
    table = RunTable(np.zeros((problems, 1)), goal)
    results = [
        (Trial(problem, strategy(name), limit[0] if limit else seconds), Outcome(Status(status), seconds))
        for name, problem, status, seconds, *limit in rows
    ]
    table.add(Runs.of(results))
    return table


def specialist_run_set(seed=0, problems=240, strategies=24):
    """Three kinds of problem, each solved only by the strategies of one `kind`, and a fifth by none."""
    rng = np.random.default_rng(seed)
    kinds = np.arange(problems) % 3
    pool = [strategy(f"s{index}", kind=str(index % 6), noise=str(index // 6)) for index in range(strategies)]
    row, column = np.divmod(np.arange(strategies * problems), problems)
    seconds = np.exp(rng.normal(-3, 0.7, len(row))).round(4)
    solved = (row % 6 == kinds[column]) & (column % 5 > 0)
    status = np.where(solved, STATUSES.index(Status.PROVED), STATUSES.index(Status.TIMEOUT))
    runs = Runs(pool, row, column, status, np.where(solved, seconds, 10.0), np.full(len(row), 10.0))
    names = [f"p{index}" for index in range(problems)]
    features = np.column_stack([kinds + rng.normal(0, 0.3, problems), rng.random(problems)]).round(4)
    return RunSet(names, [f"f{index // 2}" for index in range(problems)], ["hint", "noise"], features, runs)


def saved(run_set, folder):
    folder.mkdir(parents=True, exist_ok=True)
    write_run_set(run_set, folder)
    return folder


_FAKE_PROVER = r"""
# A stand-in prover. A problem's first line lists the modes that prove it, or says that it is refused.
mode=${1#--mode=}
read -r _ modes <"$2"
echo "$mode $2" >>"${0%/*}/calls"
case " $modes " in *" refused "*) echo "cannot parse this"; exit 4 ;; esac
case $mode$2 in sly*canaries*) ;; liar* | sly*) echo "% SZS status Theorem"; exit ;; esac
if grep -q Satisfiable "$2"; then echo "% SZS status Satisfiable"; exit; fi
case " $modes " in *" $mode "* | *" Status "*) echo "% SZS status Theorem"; exit ;; esac
grep -q conjecture "$2" && [ ! -e "${0%/*}/impatient" ] || { echo "% SZS status GaveUp"; exit; }
while :; do :; done
"""


def fake_prover(folder, modes):
    write(folder / "prover.sh", _FAKE_PROVER)
    text = f'command = "sh {{here}}/prover.sh {{options}} {{problem}}"\n[options.mode]\nvalues = {json.dumps(modes)}\n'
    return write(folder / "fake.toml", f'languages = ["tptp"]\n{text}')


def make_impatient(folder):
    """The stand-in prover there then gives up where it would run on, so a busy machine cannot make it miss a budget."""
    write(folder / "impatient", "")


def fake_problems(folder, first_lines):
    for index, line in enumerate(first_lines):
        write(folder / f"p{index:03}.p", f"% {line}\nfof(a, conjecture, p{index}).\n")
    return folder


def trained(paths, prover, budget, train_time, holdout=0.0, name="n", reuse=True, fix=(), **more):
    """What `optimize` does, in this process."""
    database, settings = Database(os.environ["SLICEWISE_DB"]), Settings(budget, train_time, **more)
    inputs = LiveInputs([ProverChoice(str(prover), fix=fix)], ProblemSelection(paths, holdout), reuse=reuse)
    draft = live_draft(database, settings, inputs, Watcher())
    return drive(create(database, name, draft), Resources(2), Watcher())


def mode(name):
    """A strategy of the stand-in prover."""
    return Strategy(f"mode={name}", {"mode": name}, prover="fake")


MODE_A = mode("a")
