"""Opening the database: its migrations, its transactions and the lock on a campaign."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from slicewise.app.store.backends import MIGRATION_LOCK, Postgresql, backend_for
from slicewise.app.store.schema import REVISION
from slicewise.optimizer.errors import BusyError, InputError, SlicewiseError, UnavailableError

MIGRATIONS = Path(__file__).parents[2] / "migrations"


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.url, self.backend = url, backend_for(url)
        self.label, self.writable = self.backend.label, not self.backend.obstacle
        self._lock_holder: Connection | None = None
        self._one_writer = threading.Lock()
        with self.reading() as connection:
            revision = self._revision(connection)
        if revision != REVISION:
            self.migrate()

    @property
    def files(self) -> Path:
        """For a read-only database, a folder in the user's cache."""
        return self.backend.files

    def check_writable(self) -> None:
        if not self.writable:
            raise InputError(f"{self.label} is read-only, and this command must write to it: {self.backend.obstacle}")

    def _revision(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if tables and not {"alembic_version", "campaigns"} <= set(tables):
            raise InputError(f"{self.label} is not a Slicewise database")
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if tables else None

    def migrate(self) -> None:
        from alembic import command, config, script

        settings = config.Config()
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {step.revision for step in script.ScriptDirectory.from_config(settings).walk_revisions()}

        def refuse_newer(connection: Connection) -> None:
            if self._revision(connection) not in (None, *known):
                raise SlicewiseError(f"{self.label} was written by a newer Slicewise; upgrade to open it")

        if not self.writable:
            with self.reading() as connection:
                refuse_newer(connection)
            raise InputError(
                f"{self.label} needs a migration to this release, but is read-only: {self.backend.obstacle}. "
                "Run `slicewise status` on it once with write access, or use a copy"
            )
        with self._translated(), self.backend.lock(MIGRATION_LOCK, wait=True):
            with self.writing() as connection:
                refuse_newer(connection)
                settings.attributes["connection"] = connection
                command.upgrade(settings, "head")
            self.backend.prepare()

    @contextmanager
    def _translated(self) -> Iterator[None]:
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
        """A driver writes through the connection that holds its lock, so it cannot write once that is lost."""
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
        """Held by the one process that trains a campaign."""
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
