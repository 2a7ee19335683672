"""Opening the database: its place, its settings, its migrations and its locks."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from platformdirs import user_data_path
from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from app.store.schema import REVISION
from optimizer.errors import InputError, SlicewiseError

MIGRATIONS = Path(__file__).parents[1] / "migrations"
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p", "fuse")
_BUSY_SECONDS = 120


def _file(url: str | None) -> Path:
    if not url:
        return user_data_path("slicewise") / "slicewise.db"
    try:
        parsed = make_url(url) if "://" in url else URL.create("sqlite", database=url)
    except (ArgumentError, ValueError) as error:
        raise InputError("--db takes a file, or a URL such as sqlite:///runs.db") from error
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"--db {parsed}: the store must be a SQLite file")
    return Path(str(parsed.database)).expanduser().resolve()


def _on_network(path: Path) -> bool:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    return bool(mounts) and max(mounts, key=lambda m: len(m.mountpoint)).fstype.startswith(_NETWORK_FILE_SYSTEMS)


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.path = _file(url)
        self.files = self.path.with_name(f"{self.path.name}-files")  # locks and exported schedules
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._engine = create_engine(
            URL.create("sqlite", database=str(self.path)), connect_args={"timeout": _BUSY_SECONDS}
        )
        event.listen(self._engine, "connect", self._configure)
        with self.reading() as connection:
            revision = self._revision(connection)
        if revision != REVISION:
            self._migrate()

    @staticmethod
    def _configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # `_transaction` says how each one begins
        connection.execute("PRAGMA foreign_keys = ON")

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if tables and not {"alembic_version", "campaigns"} <= set(tables):
            raise InputError(f"{self.path} is not a Slicewise database")
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if tables else None

    def _migrate(self) -> None:
        from alembic import command, config, script

        settings = config.Config()
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {step.revision for step in script.ScriptDirectory.from_config(settings).walk_revisions()}
        with self._lock("migration", wait=True):
            with self.writing() as connection:
                if self._revision(connection) not in (None, *known):
                    raise SlicewiseError(f"{self.path} was written by a newer Slicewise; upgrade to open it")
                settings.attributes["connection"] = connection
                command.upgrade(settings, "head")
            if not _on_network(self.path):  # WAL needs shared memory
                with self._engine.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            kind = InputError if "not a database" in str(error.orig) else SlicewiseError
            raise kind(f"{self.path}: {error.orig}") from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _lock(self, name: str, wait: bool = False) -> Iterator[bool]:
        """Whether the lock was taken. It dies with its process."""
        self.files.mkdir(exist_ok=True)
        with (self.files / f".{name}.lock").open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                taken = True
            except BlockingIOError:
                taken = False
            yield taken

    @contextmanager
    def driving(self, campaign_id: int) -> Iterator[None]:
        """Held by the one process that trains a campaign."""
        # A second lock shows that it is held, so that a look at the status never makes a driver fail.
        with self._lock(f"driver-{campaign_id}") as taken:
            if not taken:
                raise SlicewiseError("another process is training this campaign")
            with self._lock(f"sign-{campaign_id}", wait=True):
                yield

    def is_driven(self, campaign_id: int) -> bool:
        with self._lock(f"sign-{campaign_id}") as taken:
            return not taken
