"""The hub's mailbox, as far as a context needs it."""

from typing import Protocol

from sayso.channels.envelope import Json
from sayso.model.errors import SaysoError


class Mailbox(Protocol):
    def check(self, *, timeout_seconds: float = 0, after: int | None = None) -> Json:
        """What `email(action="check")` returns: `emails`, `count` and `cursor`.

        Waits up to `timeout_seconds` for unread mail, newer than the cursor `after` if that is
        given. Raises a `SaysoError` when it fails. It may be called from two threads at once.
        """


def fetch(mailbox: Mailbox | None) -> Json | None:
    """The unread mail, or None if that cannot be known just now."""
    try:
        return mailbox.check() if mailbox else None
    except SaysoError:
        return None
