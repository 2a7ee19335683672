"""A SQLite store that the user may read but not write."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from forking import run_forked
from services import files_of
from support import document, fake_problems, fake_prover, saved, specialist_run_set, write

from slicewise.app.campaign.create import import_draft
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.optimizer.errors import BusyError
from slicewise.optimizer.values import Goal


def as_reader(*arguments, code=0):
    done = run_forked([*map(str, arguments), "--json"], is_bound=True)
    assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
    return done.stderr if code else json.loads(done.stdout)


def protect(*paths):
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)


def protect_all(folder):
    protect(folder, *folder.rglob("*"))


def execute(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.fixture
def store(tmp_path):
    """It holds the campaign `old`, and nothing has it open."""
    path = tmp_path / "a ?#% folder" / "test.db"
    database = Database(str(path))
    create(database, "old", import_draft(saved(specialist_run_set(0, 6, 6), tmp_path / "set"), None, Goal.ANY))
    database.backend.engine.dispose()
    return path


def test_a_campaign_can_be_used_and_nothing_is_stored(tmp_path):
    problems, folder = fake_problems(tmp_path / "set", ["a", "b", "c"] * 8), Path(os.environ["SLICEWISE_DB"]).parent
    arguments = ["--prover", fake_prover(tmp_path, list("abcd")), "--budget", 0.2, "--train-time", 2, "--eval-time", 0]
    trained = document("optimize", problems, *arguments, "--name", "n")
    execute(folder / "test.db", "DELETE FROM soundness_checks")
    writable = shutil.copytree(folder, tmp_path / "copy") / "test.db"
    protect_all(folder)
    before = files_of(folder)

    assert as_reader("status", "n") == document("status", "n", "--db", writable)
    unstored = ["schedule", "n", "--budget", 0.7]
    assert as_reader(*unstored)["schedule"] == document(*unstored, "--db", writable)["schedule"]
    assert as_reader("export", "n", tmp_path / "runs")["runs"] == trained["runs"]
    assert as_reader("prove", "n", problems / "p000.p", "--budget", 2)["status"] == "proved"
    assert as_reader("validate", "n", "--eval-time", 5)["contenders"]["schedule"]["solved"]
    assert "[prover]" in as_reader("schedule", "n", "--format", "why3")["text"]
    assert "is read-only" in as_reader("resume", "n", "--train-time", 1, code=2)
    assert "is read-only" in as_reader("optimize", problems, *arguments, code=2)
    assert files_of(folder) == before
    (private,) = (tmp_path / "cache/slicewise").glob("*-files")
    assert private.stat().st_mode & 0o777 == 0o700 and list(private.glob("n-*.sh"))


@pytest.mark.parametrize("part", ["file", "folder"])
@pytest.mark.parametrize("beside", [[], ["-wal"], ["-wal", "-shm"]], ids=["closed", "log", "crashed"])
def test_the_latest_commits_are_read_and_no_file_is_left_behind(store, tmp_path, part, beside):
    copy = tmp_path / "copy" / store.name
    with closing(sqlite3.connect(store, isolation_level=None)) as writer:
        writer.execute("UPDATE campaigns SET name = 'new'")
        for suffix in ("", *beside):
            write(Path(f"{copy}{suffix}"), Path(f"{store}{suffix}").read_bytes())
    protect(*([copy.parent] if part == "folder" else copy.parent.iterdir()))
    before = files_of(copy.parent)
    assert [found["name"] for found in as_reader("status", "--db", copy)["campaigns"]] == ["new" if beside else "old"]
    after = files_of(copy.parent)
    assert after | {"test.db-shm": None} == before | {"test.db-shm": None} and after.keys() == before.keys()


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_reader_sees_the_owner_at_work(store, journal):
    execute(store, f"PRAGMA journal_mode = {journal}")
    owner = Database(str(store))
    with owner.driving(1):
        Campaign.named(owner, "old").change(name="new")
        protect_all(store.parent)
        assert as_reader("status", "new", "--db", store)["state"] == "running"


def test_a_read_without_locks_notices_a_writer(store, monkeypatch):
    monkeypatch.setattr("slicewise.app.store.backends._write_obstacle", lambda _: "it is another user's")
    os.utime(store, (0, 0))  # the clock may not have ticked since it was made
    reader = Database(str(store))
    with pytest.raises(BusyError, match="changed while it was read"), reader.reading():
        execute(store, "UPDATE campaigns SET name = 'new'")
    assert [campaign.name for campaign in Campaign.all(reader)] == ["new"]


def test_what_must_write_names_the_obstacle(store, tmp_path):
    protect(store.parent)
    cause = f"may not write to {store.parent}\n"
    assert cause in as_reader("import", tmp_path / "set", "--db", store, code=2)
    assert cause in as_reader("serve", "--port", 0, "--db", store, code=2)
    assert cause in as_reader("status", "--db", store.with_name("absent.db"), code=2)


@pytest.mark.parametrize(("revision", "code", "message"), [("0001", 2, "needs a migration"), ("9999", 1, "newer")])
def test_a_store_of_another_release_is_refused(store, revision, code, message):
    execute(store, f"UPDATE alembic_version SET version_num = '{revision}'")
    protect(store)
    assert message in as_reader("status", "--db", store, code=code)
