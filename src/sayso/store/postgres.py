"""PostgreSQL: any number of hubs, which take turns to write and hear of each other's commits."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Iterator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from sayso.model.errors import Conflict, Invalid, Unavailable
from sayso.store.sql import Compiler

log = logging.getLogger(__name__)

_WRITE_LOCK = 0x5A750
_HUB_LOCK = 0x5A751  # Every running hub holds a share of it.
_CHANNEL = "sayso"
_PAYLOAD_BYTES = 7000  # NOTIFY takes fewer than 8000.
_DEFAULTS = {
    "application_name": "sayso",
    "client_encoding": "utf8",
    "connect_timeout": 5,
    "keepalives_idle": 20,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
# Every query is written for an index, and a plan made while a table was small would be kept.
# A hub that freezes while it holds the write lock is cut off, so that the others go on.
_SETTINGS = """
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off;
    SET idle_in_transaction_session_timeout = '15s';
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off'
"""


class Postgres:
    name = "postgresql"
    compiler = Compiler(PGDialect_psycopg(paramstyle="pyformat"))  # type: ignore[no-untyped-call]
    outage: type[Exception] = psycopg.OperationalError
    begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_write = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
    )

    def __init__(self, url: str) -> None:
        try:
            self._options: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except psycopg.ProgrammingError:
            # The driver's message would quote the password.
            raise Invalid("SAYSO_DATABASE_URL is not a valid postgresql:// URL.") from None
        self._hub = secrets.token_hex(4)

    def claim(self) -> None:
        """Hubs share a PostgreSQL database."""

    def release(self) -> None:
        """Nothing was claimed."""

    def require_no_hub(self) -> None:
        try:
            with self.connect() as connection:
                alone = connection.execute(f"SELECT pg_try_advisory_lock({_HUB_LOCK})").fetchone()
        except psycopg.OperationalError as error:
            raise Unavailable(f"Cannot open the database: {error}") from error
        if alone != (True,):
            raise Conflict("A hub is running on this database. Stop every one first.")

    def connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(autocommit=True, **self._options)
        connection.prepared_max = 512
        connection.execute(_SETTINGS)
        return connection

    def before_migration(self, revision: str) -> None:
        """The server's own backups are the operator's."""

    def commit(self, cursor: Any, topics: set[str]) -> None:
        for payload in self._payloads(topics):
            cursor.execute("SELECT pg_notify(%s, %s)", (_CHANNEL, payload))
        cursor.execute("COMMIT")

    def _payloads(self, topics: set[str]) -> Iterator[str]:
        lines, size = [], 0
        for topic in topics:
            lines.append(topic)
            size += len(topic.encode()) + 1
            if size > _PAYLOAD_BYTES:
                yield "\n".join([self._hub, *lines])
                lines, size = [], 0
        if lines:
            yield "\n".join([self._hub, *lines])

    async def listen(self, wake: Callable[[set[str] | None], None]) -> None:
        while True:
            try:
                connection = await psycopg.AsyncConnection.connect(autocommit=True, **self._options)
                async with connection:
                    await connection.execute(f"SELECT pg_advisory_lock_shared({_HUB_LOCK})")
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    wake(None)
                    async for notice in connection.notifies():
                        hub, *topics = notice.payload.split("\n")
                        if hub != self._hub:
                            wake(set(topics))
            except psycopg.OperationalError as error:
                log.warning("Lost PostgreSQL's notifications, and will listen again: %s", error)
                await asyncio.sleep(1)
