"""Copying every table from one database to another, of either kind, a little at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlalchemy import Table

from sayso.model.errors import Conflict, Invalid, Unavailable
from sayso.store import opening
from sayso.store.backend import Backend
from sayso.store.tables import metadata

Progress = Callable[[int, int], None]
"""Told how many rows are done, and how many there are."""
_Row = tuple[Any, ...]

_CHUNK_ROWS = 5000
_CHUNK_CHARS = 4 * 2**20


def _columns(table: Table) -> str:
    return ", ".join(f'"{column.name}"' for column in table.c)


class _Tables(ABC):
    """Whole tables, inside one transaction."""

    has_revision: str

    def __init__(self, cursor: Any) -> None:
        self.cursor = cursor

    def value(self, sql: str, *arguments: object) -> Any:
        row = self.cursor.execute(sql, arguments).fetchone()
        return row[0] if row else None

    def revision(self) -> str | None:
        made = self.value(self.has_revision)
        return self.value("SELECT version_num FROM alembic_version") if made else None

    @abstractmethod
    def read(self, table: Table) -> Iterator[_Row]: ...

    @abstractmethod
    def write(self, table: Table, chunk: list[_Row]) -> None: ...

    @abstractmethod
    def last_id(self, table: Table, column: str) -> int:
        """The highest ever given out, where that is known, so that none is given out twice."""

    @abstractmethod
    def set_last_id(self, table: Table, column: str, last: int) -> None: ...


class _SQLiteTables(_Tables):
    has_revision = "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"

    def read(self, table: Table) -> Iterator[_Row]:
        yield from self.cursor.execute(f'SELECT {_columns(table)} FROM "{table.name}"')

    def write(self, table: Table, chunk: list[_Row]) -> None:
        marks = ", ".join("?" for _ in table.c)
        insert = f'INSERT INTO "{table.name}" ({_columns(table)}) VALUES ({marks})'
        self.cursor.executemany(insert, chunk)

    def last_id(self, table: Table, column: str) -> int:
        ever = self.value("SELECT seq FROM sqlite_sequence WHERE name = ?", table.name)
        return int(ever or self.value(f'SELECT max("{column}") FROM "{table.name}"') or 0)

    def set_last_id(self, table: Table, column: str, last: int) -> None:
        if table.dialect_options["sqlite"]["autoincrement"]:
            self.cursor.execute("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
            self.cursor.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last))


class _PostgresTables(_Tables):
    has_revision = "SELECT to_regclass('alembic_version')"

    def read(self, table: Table) -> Iterator[_Row]:
        yield from self.cursor.stream(f'SELECT {_columns(table)} FROM "{table.name}"')

    def write(self, table: Table, chunk: list[_Row]) -> None:
        with self.cursor.copy(f'COPY "{table.name}" ({_columns(table)}) FROM STDIN') as stream:
            for row in chunk:
                stream.write_row(row)

    def last_id(self, table: Table, column: str) -> int:
        sequence = self.value("SELECT pg_get_serial_sequence(%s, %s)", table.name, column)
        return int(self.value(f"SELECT last_value FROM {sequence} WHERE is_called") or 0)

    def set_last_id(self, table: Table, column: str, last: int) -> None:
        # A rollback does not undo this, so it never lowers a sequence.
        if last > self.last_id(table, column):
            self.value(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", table.name, column, last
            )


@contextmanager
def _transaction(backend: Backend, begin: str) -> Iterator[_Tables]:
    """Committed only if the block ends well."""
    try:
        with closing(backend.connect()) as connection:
            cursor = connection.cursor()
            cursor.execute(begin)
            yield _SQLiteTables(cursor) if backend.name == "sqlite" else _PostgresTables(cursor)
            cursor.execute("COMMIT")
    except backend.outage as error:
        raise Unavailable(f"The database failed: {error}") from error


def revision(backend: Backend) -> str | None:
    """None if Sayso has never used this database."""
    with _transaction(backend, backend.begin_read) as tables:
        return tables.revision()


def copy(source: Backend, target: Backend, progress: Progress, *, replace: bool = False) -> int:
    """All of one moment of `source`, or nothing. Returns the number of rows."""
    order = metadata.sorted_tables
    with _transaction(source, source.begin_read) as old:
        if (found := old.revision()) != opening.HEAD:
            raise Invalid(
                f"The database has schema {found}, and this Sayso has {opening.HEAD}. Use the"
                " version that last ran the hub, or run `sayso serve` once."
            )
        opening.migrate(target)
        done, total = 0, sum(old.value(f'SELECT count(*) FROM "{t.name}"') for t in order)
        with _transaction(target, target.begin_write) as new:
            for table in reversed(order):
                if replace:
                    new.cursor.execute(f'DELETE FROM "{table.name}"')
                elif new.value(f'SELECT 1 FROM "{table.name}" LIMIT 1'):
                    raise Conflict(
                        f"The target already holds a hub's data (in {table.name}). Give an empty"
                        " database, on which no hub has run."
                    )
            for table in order:
                for chunk in _chunks(old.read(table)):
                    new.write(table, chunk)
                    done += len(chunk)
                    progress(done, total)
                if (key := table.autoincrement_column) is not None:
                    new.set_last_id(table, key.name, old.last_id(table, key.name))
    return done


def _chunks(rows: Iterable[_Row]) -> Iterator[list[_Row]]:
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += sum(len(value) for value in row if isinstance(value, str))
        if len(chunk) == _CHUNK_ROWS or size >= _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
