"""From sending an answer until the waiting agent has it."""

import itertools
import statistics
import time
from contextlib import closing

from benchmarks.harness import Row, Wire, alternating, publish_time, sayso, show

_titles = (f"Question {n}" for n in itertools.count())


def wake_time(waiter, person, times=60):
    """The median, in ms. `waiter` and `person` may be callers of different hubs."""
    taken = []
    with closing(Wire(waiter)) as agent, closing(Wire(person)) as human:
        for _ in range(times):
            request_id = agent.call("request_send", title=next(_titles))["request_id"]
            agent.send("request_poll", request_id=request_id, timeout_seconds=30)
            time.sleep(0.003)  # So that it is asleep in the hub by the time of the answer.
            start = time.perf_counter()
            human.send("request_respond", request_id=request_id, value="yes")
            assert agent.receive()["value"] == "yes"
            taken.append(time.perf_counter() - start)
            human.receive()
    return statistics.median(taken) * 1000


def rows():
    with sayso() as hub:
        agent = hub.agent.having(session="s")  # As agents are, so the answer is mailed too.
        taken = alternating(
            7, wake=lambda: wake_time(agent, hub.owner), publish=lambda: publish_time(hub)
        )
        work = "Answer sent until the agent has it"
        yield Row(work, taken["wake"], "ms", "a publish", taken["publish"], at_most=3)


if __name__ == "__main__":
    show(rows())
