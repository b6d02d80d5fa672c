"""Each main call by each way in, beside plain HTTP."""

import asyncio
import statistics
import tempfile
import time
from contextlib import asynccontextmanager, closing
from itertools import count

from benchmarks.harness import Wire, sayso
from sayso import AsyncClient, Client
from tests.mcp.support import over_http, over_stdio

ROUNDS = 5
BODIES = [
    ("small", "All 214 tests passed.", 30),
    ("100,000 characters", "A line of the log.\n\n" * 5000, 6),
]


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
                    yield f"{name}, {size}", await beside_http(work, ways, times)
                    person.close()  # it may lie idle for longer than the hub keeps it open


def lines():
    async def gathered(measured):
        return [each async for each in measured]

    with tempfile.TemporaryDirectory() as folder, sayso() as hub:
        measured = asyncio.run(gathered(calls(hub, folder)))
    ways = list(measured[0][1])
    yield f"| Milliseconds | {' | '.join(ways)} |\n|---|{'--:|' * len(ways)}"
    for work, medians in measured:
        yield f"| {work} | {' | '.join(f'{took:.1f}' for took in medians.values())} |"


if __name__ == "__main__":
    print("\n".join(lines()))
