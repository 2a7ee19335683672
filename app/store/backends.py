"""What differs between SQLite and PostgreSQL: connections, transactions, locks and bulk inserts."""

import fcntl
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, insert, make_url, select, text
from sqlalchemy.exc import ArgumentError

from app.files import file_lock
from optimizer.errors import InputError

MIGRATION_LOCK = 0  # other locks have their campaign's number
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p", "fuse")
_BUSY_SECONDS, _CONNECT_SECONDS = 120, 5
_LOCK_CLASS = 0x511CE


class Backend(ABC):
    engine: Engine
    label: str  # for messages, so without a password
    files: Path  # for exported schedules and uploaded problems
    paths: tuple[str, ...] = ()  # of the files that hold the data, if they are on this machine

    @abstractmethod
    def insert(self, table: Table) -> Any:
        """With the dialect's `on_conflict` clauses."""

    @abstractmethod
    def insert_many(self, connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        """Plain tuples, in the table's order: binding by name would take most of an import's time."""

    @abstractmethod
    def lock(self, number: int, wait: bool) -> AbstractContextManager[bool | Connection]:
        """False if it is taken. It dies with its process, or with the connection that this gives."""

    @abstractmethod
    def is_locked(self, connection: Connection, number: int) -> bool: ...

    def begin(self, connection: Connection, writing: bool) -> None:  # noqa: B027 (optional)
        """Called first in each transaction."""

    def prepare(self) -> None:  # noqa: B027 (optional)
        """Called after a migration."""


class Sqlite(Backend):
    def __init__(self, path: Path) -> None:
        self._path, self.label, self.files = path, str(path), path.with_name(f"{path.name}-files")
        self.paths = str(path), f"{path}-wal"
        path.parent.mkdir(parents=True, exist_ok=True)
        url = URL.create("sqlite", database=str(path))
        self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
        event.listen(self.engine, "connect", self._configure)

    @staticmethod
    def _configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # `begin` says how each transaction does
        connection.execute("PRAGMA foreign_keys = ON")

    def begin(self, connection: Connection, writing: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    def prepare(self) -> None:
        import psutil

        mounts = [mount for mount in psutil.disk_partitions(all=True) if self._path.is_relative_to(mount.mountpoint)]
        nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
        if not (nearest and nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS)):  # WAL needs shared memory
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def insert(self, table: Table) -> Any:
        from sqlalchemy.dialects.sqlite import insert

        return insert(table)

    def insert_many(self, connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        connection.exec_driver_sql(str(insert(table).compile(connection)), list(rows))

    def _flock(self, name: str, mode: int) -> AbstractContextManager[bool]:
        return file_lock(self.files / f".{name}.lock", mode)

    @contextmanager
    def lock(self, number: int, wait: bool) -> Iterator[bool]:
        # A second lock shows that it is held, so that a look at the status never makes a driver fail.
        with self._flock(f"driver-{number}", fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)) as taken:
            if not taken:
                yield False
                return
            with self._flock(f"sign-{number}", fcntl.LOCK_EX):
                yield True

    def is_locked(self, connection: Connection, number: int) -> bool:
        with self._flock(f"sign-{number}", fcntl.LOCK_SH | fcntl.LOCK_NB) as taken:
            return not taken


class Postgresql(Backend):
    def __init__(self, url: URL) -> None:
        self.label = url.set(query={}).render_as_string(hide_password=True)
        self.files = Path(
            os.environ.get("SLICEWISE_FILES") or user_data_path("slicewise") / f"{url.database}-files"
        ).resolve()
        options = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
        url = url.set(drivername="postgresql+psycopg")
        self.engine = create_engine(url, connect_args=options, pool_pre_ping=True, max_overflow=20)

    def insert(self, table: Table) -> Any:
        from sqlalchemy.dialects.postgresql import insert

        return insert(table)

    def insert_many(self, connection: Connection, table: Table, rows: Iterable[tuple[Any, ...]]) -> None:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {table.name} ({', '.join(table.columns.keys())}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def lock(self, number: int, wait: bool) -> Iterator[bool | Connection]:
        take = func.pg_advisory_lock if wait else func.pg_try_advisory_lock
        with self.engine.connect() as connection:
            connection.detach()  # closing it then frees the lock
            taken = connection.scalar(select(take(_LOCK_CLASS, number))) is not False
            connection.commit()
            yield taken and connection

    def is_locked(self, connection: Connection, number: int) -> bool:
        query = text(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid "
            "WHERE datname = current_database() AND locktype = 'advisory' AND classid = :kind AND objid = :number"
        )
        return bool(connection.scalar(query, {"kind": _LOCK_CLASS, "number": number}))


def backend_for(url: str | None) -> Backend:
    if not url:
        return Sqlite(user_data_path("slicewise") / "slicewise.db")
    try:
        parsed = make_url(url) if "://" in url else URL.create("sqlite", database=url)
    except (ArgumentError, ValueError) as error:
        raise InputError("--db takes a file, or a URL such as sqlite:///runs.db or postgresql://HOST/NAME") from error
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return Postgresql(parsed)
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"--db {parsed}: the store must be a SQLite file or a PostgreSQL database")
    return Sqlite(Path(str(parsed.database)).expanduser().resolve())
