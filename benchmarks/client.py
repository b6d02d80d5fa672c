"""What the agent's side costs: starting a command, a call from Python, and many waits at once.

python -m benchmarks.client
"""

import asyncio
import os
import resource
import subprocess
import sys
import tempfile
import threading
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, alternating, milliseconds, ntfy, publish_time, sayso, show
from sayso import AsyncClient, Client
from tests.support.hubs import SAYSO

WAITS = 5000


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


def calls(hub):
    with Client(hub.url, hub.agent.token) as client:
        times = alternating(
            5,
            client=partial(milliseconds, lambda: client.notify("Built"), 300),
            bare=partial(publish_time, hub),
        )
    yield Row(
        "`Client.notify`, with its key", times["client"], "ms", "`http.client`", times["bare"]
    )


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
    async def waiting(hub):
        return [row async for row in waits(hub)]

    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder, sayso(Path(folder, "sayso")) as hub:
        yield from commands(folder)
        yield from calls(hub)
        yield from asyncio.run(waiting(hub))


if __name__ == "__main__":
    show(rows())
