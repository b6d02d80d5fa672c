"""Agents, people and workers at work, while the hub is killed 200 times."""

from benchmarks.harness import sayso
from tests.faults.soak import Soak, audit

KILLS, SEED = 200, 1


def lines():
    with sayso() as hub:
        with Soak([hub], SEED) as soak:
            for _ in range(KILLS):
                soak.let_work()
                hub.restart()
        hub.restart()
        breaches = audit(soak.ledger, hub)
    assert not breaches, breaches
    counts = {
        "kills": KILLS,
        **soak.ledger.counts(),
        "lost, won twice or spent twice": len(breaches),
    }
    yield "| The soak | Count |\n|---|--:|"
    yield from (f"| {what.capitalize()} | {count:,} |" for what, count in counts.items())


if __name__ == "__main__":
    print("\n".join(lines()))
