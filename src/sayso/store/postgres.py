"""PostgreSQL: any number of hubs, which take turns to write and hear of each other's commits."""

import asyncio
import logging
import secrets
import zlib
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from sayso.model.errors import Conflict, Invalid, Unavailable
from sayso.store.sql import Compiler

log = logging.getLogger(__name__)

_WRITE_LOCK = 0x5A750
_HUB_LOCK = 0x5A751  # Every running hub holds a share of it.
_SHARE_HUB_LOCK = f"SELECT pg_advisory_lock_shared({_HUB_LOCK})"
_LEASE_LOCK = 0x5A752 << 32  # Plus a hash of the lease's name.
# The lock goes with the connection, which the server (from version 14) ends if its hub freezes.
_LEASE = """
    SELECT set_config(name, '30s', false) FROM pg_settings WHERE name = 'idle_session_timeout'
"""
_RENEW_SECONDS = 10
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
    "target_session_attrs": "read-write",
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
        # So would its message about the host or the name that half a password had become.
        if any("@" in str(self._options.get(part)) for part in ("host", "port", "dbname")):
            raise Invalid("In SAYSO_DATABASE_URL's password, write @ as %40 and / as %2F.")
        self._hub = secrets.token_hex(4)
        self._claimed = False

    def claim(self) -> None:
        """Hubs share the database. Each connection from now on shows that this one is there."""
        self._claimed = True

    def release(self) -> None:
        self._claimed = False

    def require_no_hub(self) -> None:
        try:
            with self.connect() as connection:
                # The server takes a moment to notice that a hub has just gone.
                connection.execute(f"SET lock_timeout = 500; SELECT pg_advisory_lock({_HUB_LOCK})")
        except psycopg.errors.LockNotAvailable:
            raise Conflict("A hub is running on this database. Stop every one first.") from None
        except psycopg.OperationalError as error:
            raise Unavailable(f"Cannot open the database: {error}") from error

    def connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(autocommit=True, **self._options)
        encoding = connection.info.parameter_status("server_encoding")
        if encoding not in ("UTF8", "SQL_ASCII"):  # The second keeps bytes as they come.
            connection.close()
            raise Invalid(f"The database is in {encoding}. Create one with ENCODING 'UTF8'.")
        connection.prepared_max = 512
        connection.execute(f"{_SETTINGS}; {_SHARE_HUB_LOCK}" if self._claimed else _SETTINGS)
        return connection

    def before_migration(self, revision: str) -> None:
        """The server's own backups are the operator's."""

    def commit(self, cursor: Any, topics: set[str]) -> None:
        # One round trip, since every other hub's writer waits for this one.
        notices = (f"NOTIFY {_CHANNEL}, {sql.quote(p, cursor)}; " for p in self._payloads(topics))
        try:
            cursor.execute("".join(notices) + "COMMIT", prepare=False)
        except psycopg.errors.IdleInTransactionSessionTimeout as error:
            raise psycopg.OperationalError(str(error)) from error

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

    async def alone(self, name: str, work: Callable[[], Coroutine[object, object, None]]) -> None:
        # A blocking request for the lock would hold a snapshot, and so keep vacuum from working.
        take = f"SELECT pg_try_advisory_lock({_LEASE_LOCK + zlib.crc32(name.encode())})"

        async def renew(connection: psycopg.AsyncConnection[Any]) -> None:
            while True:
                async for _ in connection.notifies(timeout=_RENEW_SECONDS):
                    pass  # None ever comes, but a connection that is lost raises at once.
                await connection.execute("SELECT 1")

        try:
            connection = await psycopg.AsyncConnection.connect(autocommit=True, **self._options)
            async with connection:
                await connection.execute(_LEASE)
                while await (await connection.execute(take)).fetchone() != (True,):
                    await asyncio.sleep(1)
                async with asyncio.TaskGroup() as tasks:
                    renewing = tasks.create_task(renew(connection))
                    await work()
                    renewing.cancel()
        except* psycopg.OperationalError as lost:
            raise Unavailable(f"Lost the lease on {name}: {lost.exceptions[0]}") from None

    async def listen(self, wake: Callable[[set[str] | None], None]) -> None:
        while True:
            try:
                connection = await psycopg.AsyncConnection.connect(autocommit=True, **self._options)
                async with connection:
                    await connection.execute(_SHARE_HUB_LOCK)
                    await connection.execute(f"LISTEN {_CHANNEL}")
                    wake(None)
                    async for notice in connection.notifies():
                        hub, *topics = notice.payload.split("\n")
                        if hub != self._hub:
                            wake(set(topics))
            except psycopg.OperationalError as error:
                cause = str(error).partition("\n")[0]
                log.warning("Lost PostgreSQL's notifications, and will listen again: %s", cause)
                await asyncio.sleep(1)
