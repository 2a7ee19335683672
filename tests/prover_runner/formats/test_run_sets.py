import gzip
from dataclasses import replace

import numpy as np
import pytest
from support import saved, specialist_run_set, strategy, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.runs.table import STATUSES
from slicewise.optimizer.values import Slice, Status
from slicewise.prover_runner.execution.replay import Replay
from slicewise.prover_runner.formats.run_sets import read_run_set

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
        lambda text: f"```csv\n{text}```\n",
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


def test_a_truncated_gzip_file_is_named(tmp_path):
    run_set(tmp_path)
    (tmp_path / "runs.csv").unlink()
    write(tmp_path / "runs.csv.gz", gzip.compress(FILES["runs.csv"].encode())[:-10])
    with pytest.raises(InputError, match=r"runs\.csv\.gz: Compressed file ended"):
        read_run_set(tmp_path)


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


def tabbed(folder, seconds, limit, size):
    runs = f"problem\tstrategy\tstatus\tseconds\tlimit\np\ta\tproved\t1\t9\nq\ta\tproved\t{seconds}\t{limit}\n"
    found = run_set(folder, runs=runs, problems=f"problem\tsize\np\t1\nq\t{size}\n")
    return found.runs.seconds[1], found.runs.limit[1], found.features[1, 0]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (("7.75", "2,400", "3"), "runs.csv: line 3: limit '2,400' is ambiguous; write 2400 for .* or 2,4000 for"),
        (("7", "2,400", "3"), "line 3: limit '2,400' is ambiguous"),
        (("7", "2,400", "3.5"), "line 3: limit '2,400' is ambiguous"),
        (("7.75", "2,400", "3,5"), "line 3: limit '2,400' is ambiguous"),
        (("7.75", "9", "2,400"), "problems.csv: line 3: size '2,400' is ambiguous"),
        (("7,75", "2.400", "3"), "line 3: limit '2.400' is ambiguous"),
        (("7,75", "9", "2.400"), "line 3: size '2.400' is ambiguous"),
        (("7", "2,400.5", "3"), "line 3: limit '2,400.5' is not a number; .* thousands"),
    ],
)
def test_a_mark_that_may_set_off_thousands_is_not_guessed(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        tabbed(tmp_path, *cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (("0,125", "2,400", "3"), (0.125, 2.4, 3)),
        (("2", "2,400", "3,5"), (2, 2.4, 3.5)),
        (("1,25", "2,400", "3.5"), (1.25, 2.4, 3.5)),
        (("2", "2,4000", "3"), (2, 2.4, 3)),
        (("1.125", "2.400", "3"), (1.125, 2.4, 3)),
    ],
)
def test_the_nearest_sure_decimal_mark_decides(tmp_path, cells, values):
    assert tabbed(tmp_path, *cells) == values


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("problems", FILES["problems.csv"] + "Total,,0.5\n", 4),
        ("problems", FILES["problems.csv"] + "\nAverage:,,0.5\n", 5),
        ("problems", "family,problem\nf,p\ng,q\nGrand Total,2\n", 4),
        ("strategies", FILES["strategies.csv"] + "TOTAL,\n", 4),
        ("runs", FILES["runs.csv"] + "Total,,,3.75,22\n", 5),
    ],
)
def test_a_summary_row_is_named(tmp_path, name, text, line):
    with pytest.raises(InputError, match=f"{name}.csv: line {line}: .* summary row.* delete"):
        run_set(tmp_path, **{name: text})


def test_what_has_runs_may_be_named_total(tmp_path):
    found = run_set(tmp_path, lambda text: text.replace("q,", "Total,").replace("b,", "Total,"))
    assert found.problems == ["p", "Total"] and [s.name for s in found.runs.strategies] == ["a", "Total"]


def test_an_option_has_a_decimal_comma_only_where_the_set_does(tmp_path):
    def first_option(change):
        return run_set(tmp_path, change, strategies="strategy;w\na;1,4\nb;2\n").runs.strategies[0].options["w"]

    assert first_option(lambda text: text) == "1,4"
    assert first_option(lambda text: text if ";" in text else text.replace(",", ";").replace(".", ",")) == "1.4"


def test_seeds_in_a_run_set_are_samples(tmp_path):
    write(tmp_path / "problems.csv", "problem,size\np,1\nq,2\n")
    write(tmp_path / "strategies.csv", "strategy\ns\n")
    write(tmp_path / "runs.csv", "problem,strategy,status,seconds,limit,seed\np,s,proved,1,9,1\np,s,timeout,9,9,7\n")
    run_set = read_run_set(tmp_path)
    assert (run_set.problems, run_set.families) == (["p", "q", "p #7"], ["p", "q", "p"])
    assert run_set.runs.problem.tolist() == [0, 2] and run_set.features.ravel().tolist() == [1, 2, 1]
