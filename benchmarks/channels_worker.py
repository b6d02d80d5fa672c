"""One side of the channels benchmark, in a process of its own.

LingTai's Python runs this too, so it imports only the standard library at the top.
"""

import json
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

CHANNELS = [f"mcp.source{number}" for number in range(10)]
FIELDS = {"header": "3 new messages", "data": {"count": 3, "preview": "Grüße, 世界! " * 12}}
LINGTAI_HEARTBEAT_SECONDS = 1.0


class Side:
    """What both implementations are asked to do."""

    def time(self, work: str, calls: int) -> float:
        """Seconds a call."""
        start = time.perf_counter()
        for number in range(calls):
            self.publish(CHANNELS[number % 10]) if work == "publish" else self.collect()
        return (time.perf_counter() - start) / calls

    def add_events(self, bodies: list[str]) -> None:
        for body in bodies:
            self.add_event(body)

    def wake(self) -> float:
        """The time of waking, on the clock that all processes share."""
        self.wait()
        return time.monotonic()

    def idle(self, seconds: float) -> float:
        """The share of a core that waiting uses."""
        start = time.process_time()
        self.wait(seconds)
        return (time.process_time() - start) / seconds


class Sayso(Side):
    def __init__(self, directory: Path) -> None:
        from sayso.channels import Channels, ContextSync

        self.channels = Channels(directory)
        self.collect = self.channels.collect
        self.sync = ContextSync(self.channels, session="benchmark")

    def publish(self, channel: str) -> None:
        self.channels.publish(channel, **FIELDS)

    def add_event(self, body: str) -> None:
        self.channels.add_event(body, source="sayso", ref_id=body)

    def wait(self, seconds: float | None = None) -> None:
        self.sync.wait(seconds)


class LingTai(Side):
    def __init__(self, directory: Path) -> None:
        from lingtai.adapters.posix.notification_store import PosixNotificationStoreAdapter
        from lingtai.kernel import notifications
        from lingtai.kernel.base_agent.messaging import _enqueue_system_notification

        self.notifications, self.enqueue = notifications, _enqueue_system_notification
        self.store = PosixNotificationStoreAdapter(directory)
        self.agent = SimpleNamespace(
            _notification_store=self.store,
            _working_dir=directory,
            _log=lambda *_, **__: None,
            _wake_nap=lambda *_, **__: None,
        )
        self.delivered = self.store.fingerprint(notifications.is_channel_allowed)

    def publish(self, channel: str) -> None:
        self.notifications.submit(self.agent, channel, icon="🔔", **FIELDS)

    def collect(self) -> dict[str, Any]:
        return self.store.snapshot(self.notifications.is_channel_allowed)

    def add_event(self, body: str) -> None:
        self.enqueue(self.agent, source="lingtai", ref_id=body, body=body)

    def wait(self, seconds: float | None = None) -> None:
        """Its heartbeat's check, on its own store. A live agent would need the network."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        while time.monotonic() < deadline:
            threading.Event().wait(LINGTAI_HEARTBEAT_SECONDS)
            now = self.store.fingerprint(self.notifications.is_channel_allowed)
            if now != self.delivered:
                self.delivered = now
                self.collect()
                return


def serve(side: str, directory: str) -> None:
    worker = {"sayso": Sayso, "lingtai": LingTai}[side](Path(directory))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
