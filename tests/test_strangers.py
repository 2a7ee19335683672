"""Other people's files, sizes and machines."""

import gzip
import resource
import subprocess

import numpy as np
import pytest
from support import SLICEWISE, document, saved, slicewise, specialist_run_set, write
from test_crossval import small_aslib

from app.store.campaigns import Campaign
from app.store.database import Database
from prover_runner.aslib import read_aslib
from prover_runner.collection import find_problems
from prover_runner.glance import glance
from prover_runner.problems import ProblemReader


def limited(kind, size, *arguments):
    def limit():
        resource.setrlimit(kind, (size, size))

    done = subprocess.run([*SLICEWISE, *map(str, arguments)], capture_output=True, text=True, preexec_fn=limit)
    assert done.returncode and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    write(tmp_path / "set/deep.p", b"fof(a,axiom,p(" + b"f(" * 20_000_000)
    write(tmp_path / "set/cycle.p", "include('cycle.p').")
    write(tmp_path / "set/bomb.p.gz", gzip.compress(b" " * 2**24) * 65)
    with (tmp_path / "set/vast.p").open("wb") as file:
        file.truncate(2**30 + 1)
    message = limited(resource.RLIMIT_DATA, 2**29, "features", tmp_path / "set")
    assert all(
        cause in message for cause in ("nest deeper", "forms a cycle", "unpacks to more", "larger than the limit")
    )


def test_a_full_disk_loses_nothing(tmp_path):
    slicewise("import", saved(specialist_run_set(), tmp_path / "set"), "--name", "old")
    big = saved(specialist_run_set(problems=3000), tmp_path / "big")
    assert "disk" in limited(resource.RLIMIT_FSIZE, 2**20, "import", big, "--name", "new")
    assert "too large" in limited(resource.RLIMIT_FSIZE, 50_000, "export", "old", big, "--force")
    assert len((big / "problems.csv").read_text().splitlines()) == 3001
    assert [(entry["name"], entry["runs"]) for entry in document("status")["campaigns"]] == [("old", 240 * 24)]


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


def test_a_list_may_be_gzipped(tmp_path):
    problem = write(tmp_path / "a é.p", "fof(a,axiom,p).")
    assert find_problems([write(tmp_path / "LIST.TXT.GZ", gzip.compress("# mine\r\n\r\na é.p\r\n".encode()))]) == [
        problem
    ]


@pytest.mark.parametrize(
    ("text", "ordinary"),
    [
        ("% a conjecture to include\ninclude('Axioms/A.ax').\nfof(c,conjecture,q).", True),
        ("include('Axioms/A.ax',[a]).\nfof(c,conjecture,q).", False),
        ("include('Axioms/C.ax').\nfof(c,conjecture,q).", False),
        ("include('gone.ax').\nfof(c,conjecture,q).", False),
        ("include('Problems/a.p').\nfof(c,axiom,q).", False),
        ("/*\nfof(c,conjecture,q). */", False),
    ],
)
def test_a_glance_agrees_with_the_reader_or_leaves_it_to_that(tmp_path, text, ordinary):
    write(tmp_path / "Axioms/A.ax", "fof(a,axiom,p).")
    write(tmp_path / "Axioms/C.ax", "fof(a,conjecture,p).")
    path = write(tmp_path / "Problems/a.p", text)
    assert glance(path).root == ProblemReader().read(path).root if ordinary else glance(path) is None


def test_a_repeated_prove_loads_no_heavy_library_until_the_campaign_changes(tmp_path, monkeypatch):
    problem = write(tmp_path / "a.p", "fof(c, conjecture, p | ~p).")
    slicewise("optimize", problem, "--prover", "e", "--budget", 5, "--train-time", 0.3, "--holdout", 0, "--name", "n")

    def loaded():
        done = slicewise("prove", "n", problem)
        assert done.stdout.startswith("% SZS status Theorem")
        return {name for name in ("numpy", "sqlalchemy", "typer") if f" {name}\n" in done.stderr}

    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    assert [loaded(), loaded()] == [{"sqlalchemy", "typer"}, set()]
    Campaign.named(Database(str(tmp_path / "store/test.db")), "n").change(name="other")
    assert "no campaign is named" in slicewise("prove", "n", problem, code=2).stderr
