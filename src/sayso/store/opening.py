"""Choosing a database, and bringing its schema up to date."""

from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import StaticPool, create_engine, inspect

from sayso.model.errors import Conflict, Invalid, Unavailable
from sayso.store.backend import Backend
from sayso.store.sqlite import SQLite

SCRIPTS = "sayso.store:migrations"
HEAD = "0001"
"""The newest migration. Knowing it here spares most starts the import of Alembic."""

_DRIVERS = {"sqlite": "sqlite://", "postgresql": "postgresql+psycopg://"}


def backend_for(home: Path, url: str | None) -> Backend:
    if not url:
        return SQLite(home / "sayso.db")
    if not url.startswith(("postgresql://", "postgres://")):
        raise Invalid("SAYSO_DATABASE_URL must start with postgresql://. Unset it to use SQLite.")
    try:
        from sayso.store.postgres import Postgres
    except ImportError as error:
        raise Invalid("PostgreSQL needs Sayso's `postgres` extra. Install with it.") from error
    return Postgres(url)


def migrate(backend: Backend) -> None:
    """One transaction under the write lock, so hubs may start together and a crash does no harm."""
    try:
        with closing(backend.connect()) as driver:
            engine = create_engine(
                _DRIVERS[backend.name], creator=lambda: driver, poolclass=StaticPool
            )
            with engine.connect() as connection:
                connection.exec_driver_sql(backend.begin_write)
                _upgrade(backend, connection)
                connection.exec_driver_sql("COMMIT")
    except backend.outage as error:
        raise Unavailable(f"Cannot open the database: {error}") from error


def _upgrade(backend: Backend, connection: Any) -> None:
    revision = None
    if inspect(connection).has_table("alembic_version"):
        revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision == HEAD:
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS)
    if revision:
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if revision not in known:
            raise Conflict(
                f"This database was written by a newer Sayso (schema {revision}; this one knows"
                f" {HEAD}). Upgrade Sayso."
            )
        backend.before_migration(revision)
    command.upgrade(config, HEAD)
