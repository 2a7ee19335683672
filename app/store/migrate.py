"""Bringing a database to the newest revision of the schema."""

from pathlib import Path

from alembic import command, config, script
from sqlalchemy import Connection


def alembic_settings(connection: Connection | None = None) -> config.Config:
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations").replace("%", "%%"))
    return settings


def known_revisions() -> set[str]:
    return {step.revision for step in script.ScriptDirectory.from_config(alembic_settings()).walk_revisions()}


def upgrade(connection: Connection, revision: str = "head") -> None:
    command.upgrade(alembic_settings(connection), revision)
