"""What the agent's side costs: starting a command, each main call by each way in, and many waits.

python -m benchmarks.client
"""

import asyncio
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import asynccontextmanager, closing
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.harness import Row, Wire, alternating, milliseconds, ntfy, sayso, show
from sayso import AsyncClient, Client
from tests.mcp.support import over_http, over_stdio
from tests.support.hubs import SAYSO

WAITS = 5000
ROUNDS = 5
BODIES = [
    ("small", "All 214 tests passed.", 30),
    ("100,000 characters", "A line of the log.\n\n" * 5000, 6),
]


def commands(folder):
    # As after an install: bytecode is cached, and the home is the platform's usual one.
    environment = {"PATH": os.environ["PATH"], "HOME": folder, "XDG_DATA_HOME": folder}
    environment["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"

    def timed(*command):
        run = partial(subprocess.check_output, command, env=environment)
        run()
        return partial(milliseconds, run)

    with ntfy() as (url, _):
        times = alternating(
            41,
            ntfy=timed("ntfy", "publish", f"{url}/builds", "Built"),
            notify=timed(SAYSO, "notify", "Built"),
            script=timed(sys.executable, "-c", "import sayso; sayso.Client().notify('Built')"),
            python=timed(sys.executable, "-c", ""),
        )
    peer = {"unit": "ms", "against": "`ntfy publish`", "theirs": times["ntfy"]}
    yield Row("`sayso notify`", times["notify"], **peer, at_most=4)
    yield Row("Start Python and `Client().notify()`", times["script"], **peer)
    yield Row("Start Python alone", times["python"], **peer)


def over_wire(wire):
    async def call(name, **params):
        return wire.call(name, **params)

    return call


def over_client(client):
    async def call(name, **params):
        return client.call(name, params)

    return call


def over_mcp(host):
    async def call(name, **params):
        result = await host.call_tool(name, params)
        assert not result.is_error, result.content
        return result.structured_content

    return call


@asynccontextmanager
async def ways_in(hub, folder):
    """By name, each way to make a call. The MCP figures include the official client's own work."""
    caller = hub.caller("assistant")
    variables = {"SAYSO_HOME": str(hub.home), "SAYSO_DIR": folder, "SAYSO_TOKEN": caller.token}
    async with over_stdio(**variables) as on_stdio, over_http(caller) as on_http:
        with closing(Wire(caller)) as wire:
            yield {
                "HTTP": over_wire(wire),
                "`Client`": over_client(Client(hub.url, caller.token)),
                "`AsyncClient`": AsyncClient(hub.url, caller.token).call,
                "MCP on stdio": over_mcp(on_stdio),
                "MCP on HTTP": over_mcp(on_http),
            }


def main_calls(person, body):
    """By name, each piece of work as a function of a way in."""
    titles = map(str, count())

    async def notify(call):
        await call("notification_send", title=next(titles), body=body)

    async def ask(call):
        request_id = (await call("request_send", title=next(titles), body=body))["request_id"]
        person.call("request_respond", request_id=request_id, value="Yes")
        assert (await call("request_poll", request_id=request_id))["value"] == "Yes"

    async def consent(call):
        asked = {"operation": "notes.save", "reason": "To keep it", "context": {"text": body}}
        result = await call("consent_request", **asked)
        if result["status"] == "pending":  # only the first time, which the median leaves out
            person.call("request_respond", request_id=result["request_id"], value="always")
        else:
            assert result["status"] == "granted", result

    async def inbox(call):
        assert (await call("get_notifications"))["notifications"]

    return {
        "Notify": notify,
        "Ask and answer": ask,
        "Granted consent": consent,
        "Inbox page": inbox,
    }


async def beside_http(work, ways, times):
    """Each way's median in ms, from rounds in which they take turns."""
    taken = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, call in ways.items():
            for _ in range(times):
                start = time.perf_counter()
                await work(call)
                taken[way].append((time.perf_counter() - start) * 1000)
    return {way: statistics.median(values) for way, values in taken.items()}


async def calls(hub, folder):
    async with ways_in(hub, folder) as ways:
        with closing(Wire(hub.owner)) as person:
            for size, body, times in BODIES:
                for name, work in main_calls(person, body).items():
                    for way, took in (medians := await beside_http(work, ways, times)).items():
                        if way != "HTTP":
                            yield Row(f"{name}, {size}: {way}", took, "ms", "HTTP", medians["HTTP"])
                    person.close()  # it may lie idle for longer than the hub keeps it open


async def waits(hub):
    def kilobytes():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    client = AsyncClient(hub.url, hub.agent.token, patience=120)
    request_id = (await client.call("request_send", title="All of you?"))["request_id"]
    before, tasks = kilobytes(), []
    for _ in range(WAITS // 100):
        poll = partial(client.call, "request_poll", request_id=request_id, timeout_seconds=120)
        tasks += [asyncio.create_task(poll()) for _ in range(100)]
        await client.call("whoami")
    await asyncio.sleep(1)
    yield Row(f"Memory for each of {WAITS:,} async waits", (kilobytes() - before) / WAITS, "kB")
    yield Row("Threads for all of them", threading.active_count(), "")
    hub.owner.request_respond(request_id=request_id, value="Yes")
    assert {outcome["value"] for outcome in await asyncio.gather(*tasks)} == {"Yes"}


def rows():
    async def gathered(measured):
        return [row async for row in measured]

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder, sayso(Path(folder, "sayso")) as hub:
        yield from commands(folder)
        # First, since it reads the process's peak memory.
        yield from asyncio.run(gathered(waits(hub)))
        yield from asyncio.run(gathered(calls(hub, folder)))


if __name__ == "__main__":
    show(rows())
