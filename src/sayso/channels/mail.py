"""The hub's mailbox, as far as a context needs it."""

from typing import Protocol

from sayso.channels.envelope import Json
from sayso.model.errors import SaysoError


class Mailbox(Protocol):
    """`Client().mailbox()` is one."""

    session: str | None

    def check(self, *, timeout_seconds: float = 0, after: int | None = None) -> Json:
        """What `email(action="check")` returns: `emails`, `count` and `cursor`.

        Waits up to `timeout_seconds` for unread mail, newer than the cursor `after` if that is
        given. Raises a `SaysoError` when it fails. It may be called from two threads at once.
        """

    async def check_async(self) -> Json:
        """The same, with no wait."""


def fetch(mailbox: Mailbox | None) -> Json:
    """The unread mail. If that cannot be known just now there is none, and `failure` says why."""
    try:
        return mailbox.check() if mailbox else _no_mail()
    except SaysoError as error:
        return _no_mail(failure=error.message)


async def fetch_async(mailbox: Mailbox | None) -> Json:
    try:
        return await mailbox.check_async() if mailbox else _no_mail()
    except SaysoError as error:
        return _no_mail(failure=error.message)


def _no_mail(**more: str) -> Json:
    return {"emails": [], "count": 0, "cursor": None, **more}
