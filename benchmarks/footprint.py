"""An idle hub, and one with 10,000 waiting agents."""

import statistics
import time

from benchmarks.harness import Row, milliseconds, sayso, show
from tests.faults import crowd

WAITERS, IDLE_SECONDS = 10_000, 20


def idle():
    with sayso() as hub:
        times = []
        for _ in range(5):
            hub.stop()
            times.append(milliseconds(hub.start) / 1000)
        yield Row("Start until ready", statistics.median(times), "s", "the target", 2, at_most=1)
        yield Row("An idle hub", crowd.resident_kb(hub) / 1000, "MB", "the target", 120, at_most=1)


def waiting():
    with sayso() as hub:
        asked = [hub.agent.request_send(title=f"q{n}")["request_id"] for n in range(1000)]
        crowd.until_waiting(hub, 0)
        before = crowd.resident_kb(hub)
        with crowd.waiters(hub, asked * (WAITERS // len(asked))) as sockets:
            each = (crowd.resident_kb(hub) - before) / WAITERS
            work = f"{WAITERS:,} waiting agents"
            yield Row(f"{work}: memory each", each, "kB", "the target", 40, at_most=1)
            busy = crowd.cpu_seconds(hub)
            time.sleep(IDLE_SECONDS)
            share = (crowd.cpu_seconds(hub) - busy) / IDLE_SECONDS
            yield Row(f"{work}: CPU while nothing happens", share * 100, "% of a core")
            start = time.perf_counter()
            hub.stop()
            taken = time.perf_counter() - start
            assert all(crowd.reply(each)["reason"] == "unavailable" for each in sockets)
            yield Row(f"{work}: SIGTERM until exit", taken, "s", "the target", 2, at_most=1)


def rows():
    yield from idle()
    yield from waiting()


if __name__ == "__main__":
    show(rows())
