import gzip
from dataclasses import replace

import numpy as np
import pytest
from support import saved, specialist_run_set, strategy, write

from optimizer.errors import InputError
from optimizer.table import STATUSES
from optimizer.values import Slice, Status
from prover_runner.replay import Replay
from prover_runner.run_sets import read_run_set

FILES = {
    "runs.csv": "problem,strategy,status,seconds,limit\np,a,proved,1.5,10\np,b,gave_up,0.25,10\nq,a,timeout,2,2\n",
    "strategies.csv": "strategy,av\na,on\nb,off\n",
    "problems.csv": "problem,family,size\np,f,0.5\nq,g,\n",
}


def run_set(folder, change=lambda text: text, **replaced):
    for name, text in FILES.items():
        write(folder / name, change(replaced.get(name.removesuffix(".csv"), text)))
    return read_run_set(folder)


def content(found):
    runs = found.runs
    arrays = (found.features, runs.strategy, runs.problem, runs.status, runs.seconds, runs.limit)
    return str((found.problems, found.families, [(s.name, s.options) for s in runs.strategies], arrays))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: "My runs\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("problem", "Problem").replace("proved", "PROVED").replace(",", ", "),
        lambda text: "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines()),
    ],
)
def test_tables_as_people_save_them(tmp_path, change):
    assert content(run_set(tmp_path / "other", change)) == content(run_set(tmp_path / "clean"))


def test_files_may_be_gzipped(tmp_path):
    clean = content(run_set(tmp_path))
    write(tmp_path / "RUNS.csv.gz", gzip.compress(FILES["runs.csv"].encode()))
    (tmp_path / "runs.csv").unlink()
    assert content(read_run_set(tmp_path)) == clean


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p,c,proved,1,10", "line 5: strategy 'c' is not in strategies.csv"),
        ("p,a,won,1,10", "line 5: status 'won'"),
        ("p,a,proved,soon,10", "line 5: seconds 'soon' is not a number"),
        ("p,a,proved,,10", "line 5: seconds"),
        ("p,a,proved,1,5,10", "line 5"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        run_set(tmp_path, runs=FILES["runs.csv"] + row)


def test_names_stay_text_in_a_spreadsheet_and_come_back_whole(tmp_path):
    original = specialist_run_set(problems=2, strategies=2)
    pool = [strategy("--auto", s="-10"), strategy('\'=a,"b"', s="@x")]
    original = replace(original, problems=["=1+1", "NA"], runs=replace(original.runs, strategies=pool))
    assert content(read_run_set(saved(original, tmp_path))) == content(original)
    assert "\n'=1+1," in (tmp_path / "problems.csv").read_text()


def test_a_replay_shows_only_what_the_run_would_have(tmp_path):
    replay, a, b = Replay(run_set(tmp_path)), strategy("a"), strategy("b")

    def seen(problem, which, limit):
        limit, outcome = replay.run(problem, which, limit)
        return limit, outcome.status, round(outcome.seconds, 3)

    assert seen(0, a, 1.0) == (1.0, Status.TIMEOUT, 1.005)
    assert seen(0, a, 2.0) == (2.0, Status.PROVED, 1.505)
    assert seen(0, b, 0.1) == (0.1, Status.TIMEOUT, 0.105)
    assert seen(0, b, 9.0) == (9.0, Status.GAVE_UP, 0.255)
    assert seen(1, a, 9.0) == (2.0, Status.TIMEOUT, 2.005)
    assert replay.run(1, b, 1.0) is None
    statuses, decided = replay.simulate([[Slice(b, 1), Slice(a, 2)]], np.arange(2))
    assert ([STATUSES[status] for status in statuses], decided.tolist()) == (
        [Status.PROVED, Status.TIMEOUT],
        [True, False],
    )
