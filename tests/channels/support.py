import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from sayso.model.errors import Unavailable
from tests.support.hubs import in_background


class Clock:
    def __init__(self):
        self.ahead = 0.0

    def __call__(self):
        return time.time() + self.ahead


class FakeMailbox:
    """The hub's `email(action="check")`: the oldest 50, and a wait that `after` narrows."""

    session = None

    def __init__(self):
        self.unread = []
        self.cursor = 0
        self.long_polls = 0
        self.polled = threading.Event()
        self._down = False
        self._changed = threading.Condition()

    def send(self, message):
        with self._changed:
            self.cursor += 1
            self.unread.append(
                {
                    "id": self.cursor,
                    "from": "owner",
                    "subject": "A note",
                    "message": message,
                    "time": "2026-06-10T00:00:00Z",
                    "data": {},
                }
            )
            self._changed.notify_all()

    def set_down(self, down):
        with self._changed:
            self._down = down
            self._changed.notify_all()

    async def check_async(self):
        return self.check()

    def check(self, *, timeout_seconds=0, after=None):
        with self._changed:
            if timeout_seconds:
                self.long_polls += 1
                self.polled.set()
            self._changed.wait_for(
                lambda: self._down or any(mail["id"] > (after or 0) for mail in self.unread),
                timeout_seconds,
            )
            if self._down:
                raise Unavailable("The hub cannot be reached.")
            return {"emails": self.unread[:50], "count": len(self.unread), "cursor": self.cursor}


def bodies(payload):
    return [event["body"] for event in payload["data"]["events"]] if payload else []


def shown_bodies(block):
    return bodies(block["notifications"].get("system")) if block else []


def messages(block, channel="email"):
    return [mail.get("message") for mail in block["notifications"][channel]["data"]["emails"]]


def woken_by(sync, mailbox, act):
    """Act once the wait has begun. The limit is far below the backstop, so only a signal counts."""
    mailbox.polled.clear()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(sync.wait, 20)
        assert mailbox.polled.wait(10)
        act()
        return waiting.result(10)


def note(hub, message, **more):
    """The person writes to the agent `local`."""
    return hub.owner.email(action="send", agent="local", message=message, **more)["id"]


@contextmanager
def running(*command, **variables):
    """Yields a function that gives the program's next line of output."""
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | variables
    ) as program:
        try:
            yield lambda: in_background(program.stdout.readline).result(20).rstrip()
        finally:
            program.terminate()
