"""Choosing a database, and bringing its schema up to date."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, StaticPool, create_engine, inspect
from sqlalchemy.exc import DBAPIError

from sayso.model.errors import Conflict, Invalid, Unavailable
from sayso.store.backend import Backend
from sayso.store.sqlite import SQLite

if TYPE_CHECKING:
    from alembic.config import Config

SQLITE_FILE = "sayso.db"
SCRIPTS = "sayso.store:migrations"
HEAD = "0001"
"""The newest migration. Knowing it here spares most starts the import of Alembic."""

_DRIVERS = {"sqlite": "sqlite://", "postgresql": "postgresql+psycopg://"}


def backend_for(home: Path, url: str | None) -> Backend:
    if not url:
        return SQLite(home / SQLITE_FILE)
    if not url.startswith(("postgresql://", "postgres://")):
        raise Invalid("SAYSO_DATABASE_URL must start with postgresql://. Unset it to use SQLite.")
    try:
        from sayso.store.postgres import Postgres
    except ImportError as error:
        raise Invalid("PostgreSQL needs Sayso's `postgres` extra. Install with it.") from error
    return Postgres(url)


def migrate(backend: Backend) -> None:
    """One transaction under the write lock, so hubs may start together and a crash does no harm."""
    with _transaction(backend, backend.begin_write) as connection:
        if (revision := _known_revision(connection)) != HEAD:
            from alembic import command

            if revision:
                backend.before_migration(revision)
            command.upgrade(_config(connection), HEAD)


def check(backend: Backend) -> None:
    """Refuse what a hub would refuse to start on, and change nothing."""
    with _transaction(backend, backend.begin_read) as connection:
        _known_revision(connection)


@contextmanager
def _transaction(backend: Backend, begin: str) -> Iterator[Connection]:
    try:
        with closing(backend.connect()) as driver:
            url = _DRIVERS[backend.name]
            with create_engine(
                url, creator=lambda: driver, poolclass=StaticPool
            ).connect() as using:
                using.exec_driver_sql(begin)
                yield using
                using.exec_driver_sql("COMMIT")
    except (backend.outage, DBAPIError) as error:
        raise Unavailable(f"Cannot open the database: {getattr(error, 'orig', error)}") from error


def _config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS)
    return config


def _known_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision not in (None, HEAD):
        from alembic.script import ScriptDirectory

        scripts = ScriptDirectory.from_config(_config(connection)).walk_revisions()
        if revision not in {script.revision for script in scripts}:
            raise Conflict(
                f"This database was written by a newer Sayso (schema {revision}; this one knows"
                f" {HEAD}). Upgrade Sayso."
            )
    return revision
