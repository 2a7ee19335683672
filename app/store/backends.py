"""What differs between SQLite and PostgreSQL: connections, transactions, locks and bulk inserts."""

import fcntl
import hashlib
import os
import sqlite3
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path, user_data_path
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, func, make_url, select, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError
from sqlalchemy.pool import NullPool

from slicewise.app.system.files import file_lock, is_file_locked
from slicewise.optimizer.errors import BusyError, InputError

MIGRATION_LOCK = 0  # every other lock's number is a campaign's id
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "lustre", "gpfs", "beegfs", "ceph", "afs", "9p", "fuse")
_BUSY_SECONDS = 120
_CONNECT_SECONDS = 5
_LOCK_CLASS = 0x511CE


class Backend(ABC):
    """One kind of database."""

    engine: Engine
    label: str  # for messages, so without a password
    files: Path  # for exported schedules and uploaded problems
    paths: tuple[str, ...] = ()  # the files that hold the data, if they are on this machine
    obstacle: str | None = None  # why the database cannot be written, if it is read-only

    @abstractmethod
    def insert(self, table: Table) -> Any:
        """Returns an INSERT statement that offers the dialect's `on_conflict` clauses."""

    @abstractmethod
    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
        """Inserts tuples into the table's first columns. Binding by name would take most of an import's time."""

    @abstractmethod
    def lock(self, number: int, wait: bool) -> AbstractContextManager[bool | Connection]:
        """Holds an exclusive lock, which is released if the process dies.

        It yields False if another process has the lock. On PostgreSQL it yields the connection that holds it.
        """

    @abstractmethod
    def is_locked(self, connection: Connection, number: int) -> bool: ...

    def begin(self, connection: Connection, writing: bool) -> None:  # noqa: B027 (optional)
        """Called at the start of each transaction."""

    def prepare(self) -> None:  # noqa: B027 (optional)
        """Called after a migration."""


def _first_columns(table: Table, count: int) -> str:
    return f"{table.name} ({', '.join(table.columns.keys()[:count])})"


def _write_obstacle(path: Path) -> str | None:
    """Returns why a SQLite file cannot be written, or None. SQLite also writes a log beside the file."""
    for part in (path, path.parent, f"{path}-wal", f"{path}-shm", f"{path}-files"):
        if os.path.exists(part) and not os.access(part, os.W_OK):
            mounted = os.statvfs(part).f_flag & os.ST_RDONLY
            return f"{part} is on a read-only file system" if mounted else f"this user may not write to {part}"
    return None


def _read_only_engine(path: Path) -> Engine:
    """Opens a SQLite file without writing anything.

    In WAL mode, SQLite's locks are in FILE-shm, which exists only while the database is in use.

    A reader must not create that file, or the owner could not write to it. So where the file is absent, a transaction
    reads without locks and checks afterwards that no writer came. Each transaction connects anew, to look again.
    """
    with path.open("rb") as file:
        in_wal_mode = file.read(20).endswith(b"\2\2")  # the header's two format versions
    log, locks = Path(f"{path}-wal"), Path(f"{path}-shm")

    def version() -> tuple[int, int]:
        stat = path.stat()
        return stat.st_mtime_ns, stat.st_size

    def open_with(options: str) -> sqlite3.Connection:
        return sqlite3.connect(f"{path.as_uri()}?mode=ro{options}", _BUSY_SECONDS, isolation_level=None, uri=True)

    def connect(_: object, record: Any, *__: object) -> sqlite3.Connection:
        if not in_wal_mode or (log.exists() and locks.exists()):
            return open_with("")
        record.info["version"] = version()
        if not (log.exists() and log.stat().st_size):
            return open_with("&immutable=1")
        # `immutable` would overlook the commits in the log. These settings index the log in memory, without locks.
        connection = open_with("&vfs=unix-none")
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection

    def check(connection: Connection) -> None:
        if "version" in connection.info and connection.info["version"] != version():
            raise BusyError(f"{path} was changed while it was read; try again")

    engine = create_engine("sqlite://", poolclass=NullPool)
    event.listen(engine, "do_connect", connect)
    event.listen(engine, "commit", check)
    return engine


class Sqlite(Backend):
    def __init__(self, named: Path, files: Path | None = None) -> None:
        self._path = path = named.resolve()
        self.label = str(path)
        self._beside = files or Path(f"{path}-files")
        self.paths = str(named.absolute()), str(path), f"{path}-wal"  # the first shows if a link is pointed elsewhere
        path.parent.mkdir(parents=True, exist_ok=True)
        self.obstacle = _write_obstacle(path)
        if not self.obstacle:
            url = URL.create("sqlite", database=str(path))
            self.engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1)
            event.listen(self.engine, "connect", self._configure)
            weakref.finalize(self, self.engine.dispose)  # closing moves the log's commits into the file
        elif path.exists():
            self.engine = _read_only_engine(path)
        else:
            raise InputError(f"{path} does not exist, and cannot be created: {self.obstacle}")

    @cached_property
    def files(self) -> Path:  # type: ignore[override]
        if not self.obstacle:
            return self._beside
        cache = user_cache_path("slicewise")
        cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder = cache / f"{hashlib.sha256(bytes(self._path)).hexdigest()[:16]}-files"
        folder.mkdir(exist_ok=True, mode=0o700)
        return folder

    @staticmethod
    def _configure(connection: Any, _: object) -> None:
        connection.isolation_level = None  # `begin` starts each transaction explicitly
        connection.execute("PRAGMA foreign_keys = ON")

    def begin(self, connection: Connection, writing: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    def prepare(self) -> None:
        import psutil  # noqa: PLC0415 (needed only after a migration)

        mounts = [mount for mount in psutil.disk_partitions(all=True) if self._path.is_relative_to(mount.mountpoint)]
        nearest = max(mounts, key=lambda mount: len(mount.mountpoint), default=None)
        if not (nearest and nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS)):  # WAL needs shared memory
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def insert(self, table: Table) -> Any:
        return sqlite.insert(table)

    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
        marks = ", ".join("?" * len(rows[0]))
        connection.exec_driver_sql(f"INSERT INTO {_first_columns(table, len(rows[0]))} VALUES ({marks})", rows)

    def _lock_file(self, name: str) -> Path:
        return self._beside / f".{name}.lock"

    @contextmanager
    def lock(self, number: int, wait: bool) -> Iterator[bool]:
        # `is_locked` probes the second file, so that a status query never makes a driver fail to get the first.
        with file_lock(self._lock_file(f"driver-{number}"), fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB)) as taken:
            if not taken:
                yield False
                return
            with file_lock(self._lock_file(f"sign-{number}"), fcntl.LOCK_EX):
                yield True

    def is_locked(self, connection: Connection, number: int) -> bool:
        return is_file_locked(self._lock_file(f"sign-{number}"))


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
        from sqlalchemy.dialects import postgresql  # noqa: PLC0415 (slow to load for those who use SQLite)

        return postgresql.insert(table)

    def insert_many(self, connection: Connection, table: Table, rows: list[tuple[Any, ...]]) -> None:
        cursor: Any = connection.connection.cursor()
        with cursor, cursor.copy(f"COPY {_first_columns(table, len(rows[0]))} FROM STDIN") as copy:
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
        return Sqlite(user_data_path("slicewise") / "slicewise.db", user_data_path("slicewise") / "slicewise.db-files")
    try:
        parsed = make_url(url) if "://" in url else URL.create("sqlite", database=url)
    except (ArgumentError, ValueError) as error:
        raise InputError("--db takes a file, or a URL such as sqlite:///runs.db or postgresql://HOST/NAME") from error
    if parsed.get_backend_name() in ("postgresql", "postgres"):
        return Postgresql(parsed)
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"--db {parsed}: the store must be a SQLite file or a PostgreSQL database")
    return Sqlite(Path(str(parsed.database)).expanduser())
