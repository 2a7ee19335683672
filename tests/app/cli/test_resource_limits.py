"""The commands under a memory cap and on a full disk."""

import gzip
import resource
import subprocess

from support import SLICEWISE, document, saved, slicewise, specialist_run_set, write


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
