import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from support import document, saved, slicewise, specialist_run_set, write

from slicewise.app.campaign.create import import_draft
from slicewise.app.prove.launch_cache import versions
from slicewise.app.schedules.stored import stored_schedule
from slicewise.app.store import schema
from slicewise.app.store.backends import backend_for
from slicewise.app.store.campaigns import Campaign
from slicewise.app.store.checks import load_checks, load_refusals
from slicewise.app.store.creation import create
from slicewise.app.store.database import Database
from slicewise.app.store.listing import list_runs
from slicewise.app.store.migrate import upgrade
from slicewise.app.store.orders import remove
from slicewise.app.store.records import Totals
from slicewise.app.store.runs import RunLog, first_solves, insert_runs, load_runs
from slicewise.optimizer.errors import InputError, SlicewiseError, UnavailableError
from slicewise.optimizer.values import Goal, Outcome, ScheduleSpec, Status, Trial


def test_migrations_give_the_schema(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.REVISION
        assert compare_metadata(context, schema.metadata) == []
        if connection.dialect.name == "sqlite":
            assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_what_the_first_release_stored_opens_whole(url):
    part = {"strategy": {"name": "s", "options": {}, "origin": "given"}, "seconds": 2, "gain": 1, "extrapolated": False}
    delivery = {"schedule": {"budget": 2, "slices": [part], "portfolio": None}, "learned": True, "soundness": {}}
    chosen, setup = {"budget": 2, "goal": "any"}, {"feature_names": ["size"], "incumbents": []}
    with backend_for(url).engine.begin() as connection:
        upgrade(connection, "0001")
        for values in (
            f"campaigns VALUES (1, 'old', NULL, '{json.dumps(chosen)}', '{json.dumps(setup)}', true, 0, NULL)",
            "problems VALUES (1, 0, 'p', 'f', false, '[7]', NULL, NULL, NULL, NULL)",
            "strategies VALUES (1, 0, 's', '{}', 'given', false, NULL)",
            "runs VALUES (1, 0, 0, 0, 'timeout', 1, 1, '', true), (1, 1, 0, 0, 'proved', 1.5, 2, 'Theorem', false)",
            f"schedules VALUES (1, 2, 2, '{json.dumps(delivery)}')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {values}")
    campaign = Campaign.named(Database(url), "old")
    assert campaign.totals() == Totals(1, 1.5, 1, {"proved": 1}) and campaign.problems[0].features == [7]
    assert load_runs(campaign).limit.tolist() == [1, 2]
    assert stored_schedule(campaign, ScheduleSpec(2)).schedule.slices[0].seconds == 2


def test_a_campaigns_refusals_and_bans_move_to_its_prover(url):
    chosen = {"budget": 2, "goal": "any", "prover": "vampire", "binary": "/v", "fix": ["av=off"], "forbid": []}
    setup = {"feature_names": [], "incumbents": [], "grid": 0.1}
    with backend_for(url).engine.begin() as connection:
        upgrade(connection, "0001")
        for values in (
            f"campaigns VALUES (1, 'old', 'key', '{json.dumps(chosen)}', '{json.dumps(setup)}', true, 0, NULL)",
            "problems VALUES (1, 0, 'p', 'f', false, '[]', NULL, NULL, NULL, 'unreadable')",
            "problems VALUES (1, 1, 'q', 'g', true, '[]', NULL, NULL, NULL, NULL)",
            "strategies VALUES (1, 0, 's', '{}', 'given', true, 'it lies')",
        ):
            connection.exec_driver_sql(f"INSERT INTO {values}")
        upgrade(connection, "0004")
        no_gain = "(campaign_id, kind, budget, runs, document) VALUES (1, 'selector on 1', 2, 0, '{}')"
        connection.exec_driver_sql(f"INSERT INTO deliveries {no_gain}")
    campaign = Campaign.named(Database(url), "old")
    assert not campaign.rows(schema.cache)  # the verdict was of another `auto`
    prover = campaign.only_prover
    assert (prover.name, prover.key, prover.choice.fix) == ("vampire", "key", ["av=off"])
    assert (prover.grid, prover.file_grid) == (0.01, 0.1)
    assert load_refusals(campaign, "vampire") == {0: "unreadable"} and campaign.setup.holdout == 0.5
    assert load_checks(campaign)[campaign.strategies()[0]].fault == "it lies"


def test_processes_may_meet_a_new_database_together(url):
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: document("status", "--db", url), range(3))) == [{"campaigns": []}] * 3


def test_a_database_of_a_newer_release_is_left_alone(database):
    with database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SlicewiseError, match="newer Slicewise"):
        Database(database.url)


def test_after_a_command_the_one_file_holds_everything(tmp_path):
    slicewise("import", saved(specialist_run_set(), tmp_path / "runs"), "--name", "n", "--db", tmp_path / "own.db")
    write(tmp_path / "copy.db", (tmp_path / "own.db").read_bytes())
    assert document("status", "n", "--db", tmp_path / "copy.db")["runs"] == 240 * 24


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
        insert_runs(database, connection, campaign.id, draft.runs, 0)
    assert load_runs(campaign).seconds.tolist() == draft.runs.seconds.tolist()
    assert campaign.totals().runs == campaign.run_count() == len(draft.runs.seconds)
    assert create(database, None, draft).name == "set-2"
    with pytest.raises(InputError, match="exists"):
        create(database, "set", draft)


def test_one_process_at_a_time_drives_a_campaign(database):
    with database.driving(1):
        assert database.is_driven(1) and not database.is_driven(2)
        with pytest.raises(SlicewiseError, match="another process"), database.driving(1):
            pass
    assert not database.is_driven(1)


def test_runs_are_appended_listed_and_deleted(database, tmp_path):
    campaign = create(database, "n", import_draft(saved(specialist_run_set(0, 6, 6), tmp_path / "set"), None, Goal.ANY))
    RunLog(campaign).append([(Trial(5, campaign.strategies()[1], 3), Outcome(Status.CRASH, 2, "a\0b", 4, "far"))])
    (run,) = list_runs(campaign, 0, 10, Status.CRASH, "p5", "s1")
    assert (run["number"], run["detail"], run["raw_seconds"], run["host"]) == (36, "ab", 4, "far")
    assert len(first_solves(campaign, [])) == 4 and len(first_solves(campaign, [1])) == 2
    remove(campaign)
    assert not Campaign.all(database) and not campaign.run_count()


def test_a_driver_that_lost_its_lock_cannot_write(postgres):
    database = Database(postgres.new_database())
    with pytest.raises(UnavailableError), database.driving(1):
        with database.reading() as connection:
            connection.exec_driver_sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity JOIN pg_locks USING (pid) "
                "WHERE locktype = 'advisory' AND datname = current_database()"
            )
        with database.writing() as connection:
            connection.exec_driver_sql("DELETE FROM campaigns")


def test_the_watched_paths_show_a_link_that_is_pointed_elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "second.db", "another")
    (link := tmp_path / "current.db").symlink_to("first.db")
    paths = Database("current.db").backend.paths
    assert paths == (str(link), f"{tmp_path}/first.db", f"{tmp_path}/first.db-wal")
    before = versions(paths)
    link.unlink()
    link.symlink_to("second.db")
    assert versions(paths) != before
