"""Opening the database: its migrations, its transactions and the lock on a campaign."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Executable, inspect, text
from sqlalchemy.exc import DBAPIError

from slicewise.app.store.backends import MIGRATION_LOCK, Postgresql, backend_for
from slicewise.app.store.schema import REVISION
from slicewise.optimizer.errors import BusyError, InputError, SlicewiseError, UnavailableError


class Database:
    """An open store. `url` is a SQLite file or a database URL; the default is a file in the user's data folder.

    Opening creates the tables, or migrates them to this release.
    """

    def __init__(self, url: str | None = None) -> None:
        self.url = url
        self.backend = backend_for(url)
        self.label = self.backend.label
        self.writable = not self.backend.obstacle
        self._lock_holder: Connection | None = None
        self._one_writer = threading.Lock()
        with self.reading() as connection:
            revision = self._revision(connection)
        if revision != REVISION:
            self._migrate(revision)

    @property
    def files(self) -> Path:
        """The folder for exported schedules and uploaded problems. For a read-only store it is in the user's cache."""
        return self.backend.files

    def check_writable(self) -> None:
        if not self.writable:
            raise InputError(f"{self.label} is read-only, and this command must write to it: {self.backend.obstacle}")

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if tables and not {"alembic_version", "campaigns"} <= set(tables):
            raise InputError(f"{self.label} is not a Slicewise database")
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if tables else None

    def _migrate(self, revision: str | None) -> None:
        from slicewise.app.store import migrate  # noqa: PLC0415 (Alembic is slow to load, and rarely needed)

        def refuse_newer(found: str | None) -> None:
            if found not in (None, *migrate.known_revisions()):
                raise SlicewiseError(f"{self.label} was written by a newer Slicewise; upgrade to open it")

        refuse_newer(revision)
        if not self.writable:
            raise InputError(
                f"{self.label} needs a migration to this release, but is read-only: {self.backend.obstacle}. "
                "Run `slicewise status` on it once with write access, or use a copy"
            )
        with self._translated(), self.backend.lock(MIGRATION_LOCK, wait=True):
            with self.writing() as connection:
                refuse_newer(self._revision(connection))  # another process may have had the lock first
                migrate.upgrade(connection)
            self.backend.prepare()

    def scalar(self, query: Executable) -> Any:
        with self.reading() as connection:
            return connection.scalar(query)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        """Turns the database driver's errors into ours."""
        driver = self.backend.engine.dialect.loaded_dbapi
        try:
            yield
        except (DBAPIError, driver.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            lost = isinstance(self.backend, Postgresql) and isinstance(cause, driver.OperationalError)
            kind = InputError if "not a database" in str(cause) else UnavailableError if lost else SlicewiseError
            raise kind(f"{self.label}: {str(cause).splitlines()[0]}") from error

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._translated(), self.backend.engine.begin() as connection:
            self.backend.begin(connection, writing=False)
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A write transaction. On PostgreSQL, a campaign's driver writes through the connection that holds its lock,
        so that it cannot write once the lock is lost.
        """
        self.check_writable()
        with self._translated(), ExitStack() as stack:
            if connection := self._lock_holder:
                stack.enter_context(self._one_writer)
                if connection.invalidated:
                    raise UnavailableError(f"{self.label}: the connection was lost")
                stack.enter_context(connection.begin())
            else:
                connection = stack.enter_context(self.backend.engine.begin())
            self.backend.begin(connection, writing=True)
            yield connection

    @contextmanager
    def driving(self, campaign_id: int) -> Iterator[None]:
        """Holds a campaign's lock, which only the one process that trains it may have."""
        self.check_writable()
        with self._translated(), self.backend.lock(campaign_id, wait=False) as taken:
            if not taken:
                raise BusyError("another process is training this campaign")
            self._lock_holder = taken if isinstance(taken, Connection) else None
            try:
                yield
            finally:
                self._lock_holder = None

    def is_driven(self, campaign_id: int) -> bool:
        with self.reading() as connection:
            return self.backend.is_locked(connection, campaign_id)
