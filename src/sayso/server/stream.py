"""`GET /v1/events`: the event feed as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import cast

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import StreamingResponse

from sayso.hub.call import Call
from sayso.hub.events import Events
from sayso.model.errors import SaysoError

_HEARTBEAT_SECONDS = 15
# A reader that stops reading holds one page, and nothing queues up behind it.
_PAGE = 20


async def stream_events(call: Call, request: Request) -> StreamingResponse:
    async def poll(cursor: object, seconds: float) -> Events:
        given = {"cursor": cursor, "timeout_seconds": seconds, "limit": _PAGE}
        return cast(Events, await call.hub.call(call, "events_poll", given))

    async def frames(news: Events) -> AsyncIterator[bytes]:
        yield b"retry: 1000\n\n"
        with suppress(SaysoError):  # Revoked, or stopping: the reader is told when it reconnects.
            while True:
                events = (b"id: %d\ndata: %b\n\n" % (e.cursor, to_json(e)) for e in news.events)
                # With no data, this only moves the reader's cursor and keeps proxies awake.
                yield b"".join(events) or b": alive\nid: %d\n\n" % news.cursor
                news = await poll(news.cursor, _HEARTBEAT_SECONDS)

    cursor = request.headers.get("last-event-id") or request.query_params.get("cursor")
    return StreamingResponse(
        frames(await poll(cursor, 0)),
        media_type="text/event-stream",
        headers={"cache-control": "no-store", "x-accel-buffering": "no"},
    )
