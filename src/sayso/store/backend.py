"""The little that differs between the two databases."""

from collections.abc import Callable, Coroutine
from typing import Any, Protocol

from sayso.store.sql import Compiler


class Backend(Protocol):
    name: str
    compiler: Compiler
    outage: type[Exception]
    """What the driver raises when the database, and not the statement, is at fault."""
    begin_read: str
    begin_write: str
    """Also takes the write lock. Writers take turns, so each sees all that came before it."""

    def claim(self) -> None:
        """Refuse to go on if this hub may not use the database."""

    def release(self) -> None: ...

    def require_no_hub(self) -> None:
        """Refuse to go on if any hub is using the database."""

    def connect(self) -> Any:
        """A DB-API connection that begins no transaction by itself."""

    def before_migration(self, revision: str) -> None: ...

    def commit(self, cursor: Any, topics: set[str]) -> None:
        """Commit, and tell the other hubs."""

    async def alone(self, name: str, work: Callable[[], Coroutine[object, object, None]]) -> None:
        """Run `work` once no other hub runs work of this name. Raises if that ceases to hold."""

    async def listen(self, wake: Callable[[set[str] | None], None]) -> None:
        """Pass on the other hubs' topics, or None if some may have been missed."""
