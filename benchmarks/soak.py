"""200 times `kill -9` under load, then 10,000 waiting agents and a SIGTERM."""

import sys
import time

from benchmarks.harness import Row, sayso, show
from tests.faults import crowd
from tests.faults.soak import Soak, audit

KILLS, SEED = 200, 1
WAITERS, IDLE_SECONDS = 10_000, 20


def kills():
    with sayso() as hub:
        with Soak([hub], SEED) as soak:
            for _ in range(KILLS):
                soak.let_work()
                hub.restart()
        hub.restart()
        return soak.ledger.counts(), audit(soak.ledger, hub)


def rows():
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


if __name__ == "__main__":
    show(rows())
    counts, breaches = kills()
    print(f"\n{KILLS} kills:", ", ".join(f"{n:,} {what}" for what, n in counts.items()))
    print("\n".join(breaches) or "Nothing was lost, won twice or spent twice.")
    sys.exit(bool(breaches))
