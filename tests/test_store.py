import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from support import document, saved, slicewise, specialist_run_set, write

from app.drafts import import_draft
from app.store import schema
from app.store.creation import create
from app.store.database import Database
from app.store.runs import insert_runs, load_runs
from optimizer.errors import InputError, SlicewiseError
from optimizer.values import Goal


@pytest.fixture
def database():
    return Database(os.environ["SLICEWISE_DB"])


def test_migrations_give_the_schema(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_processes_may_meet_a_new_database_together():
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(document, ["status"] * 3)) == [{"campaigns": []}] * 3


def test_a_database_of_a_newer_release_is_left_alone(database):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SlicewiseError, match="newer Slicewise"):
        Database(str(database.path))


def test_other_files_are_left_alone(tmp_path):
    notes = write(tmp_path / "notes.txt", "my notes " * 100)
    assert "not a database" in slicewise("status", "--db", notes, code=2).stderr
    assert notes.read_text() == "my notes " * 100
    sqlite3.connect(tmp_path / "other.db").execute("CREATE TABLE mine (x)").connection.close()
    with pytest.raises(InputError, match="not a Slicewise database"):
        Database(f"sqlite:///{tmp_path}/other.db")


def test_storing_a_run_twice_changes_nothing(database, tmp_path):
    draft = import_draft(saved(specialist_run_set(), tmp_path / "set"), None, Goal.ANY)
    campaign = create(database, None, draft)
    with database.writing() as connection:
        insert_runs(connection, campaign.id, draft.runs, 0)
    assert load_runs(campaign).seconds.tolist() == draft.runs.seconds.tolist()
    assert create(database, None, draft).name == "set-2"
    with pytest.raises(InputError, match="exists"):
        create(database, "set", draft)


def test_one_process_at_a_time_drives_a_campaign(database):
    with database.driving(1):
        assert database.is_driven(1) and not database.is_driven(2)
        with pytest.raises(SlicewiseError, match="another process"), database.driving(1):
            pass
    assert not database.is_driven(1)
