"""The ASGI app: every route, and the checks in front of them all."""

from functools import cached_property
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sayso import __version__
from sayso.hub.call import Call
from sayso.hub.core import Hub
from sayso.model import limits
from sayso.model.errors import NotFound, SaysoError
from sayso.server import api, openapi
from sayso.server.guard import Guard
from sayso.server.settings import Settings
from sayso.server.stream import stream_events
from sayso.store import counters
from sayso.surfaces.dashboard import routes as dashboard


class App:
    def __init__(self, hub: Hub, settings: Settings) -> None:
        self._hub = hub
        self._guard = Guard(settings)
        self._prefix = urlsplit(hub.url).path
        self._pages = Starlette(
            routes=[
                Route("/healthz", self._health),
                Route("/openapi.json", self._openapi),
                Route("/v1/events", self._events),
                Route("/v1/{name}", self._not_a_get),
                *dashboard.routes(hub),
            ],
            exception_handlers={SaysoError: _refusal},
            max_body_size=limits.REQUEST_BYTES,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = dict(scope["headers"]), scope["path"]
        # A proxy may or may not have stripped the public URL's prefix.
        if self._prefix and f"{path}/".startswith(f"{self._prefix}/"):
            scope["root_path"], path = self._prefix, path.removeprefix(self._prefix)
        try:
            self._guard.check(headers)
            if scope["method"] == "POST" and path.startswith("/v1/"):
                await api.serve_call(self._hub, path[4:], headers, receive, send)
            elif path in ("/mcp", "/mcp/"):
                call = await api.authenticate(self._hub, headers, acts=True)
                from sayso.server.mcp import serve_mcp  # The SDK takes most of a second to import.

                await serve_mcp(call, scope, receive, send)
            else:
                await self._pages(scope, receive, send)
        except SaysoError as error:
            await api.refuse(send, error)

    async def _reader(self, request: Request) -> Call:
        return await api.authenticate(self._hub, dict(request.scope["headers"]), acts=False)

    async def _health(self, request: Request) -> Response:
        await self._hub.db.read(counters.latest)
        return JSONResponse({"status": "ok", "version": __version__})

    async def _openapi(self, request: Request) -> Response:
        await self._reader(request)
        return JSONResponse(self._document)

    async def _events(self, request: Request) -> Response:
        return await stream_events(await self._reader(request), request)

    async def _not_a_get(self, request: Request) -> Response:
        await self._reader(request)
        raise NotFound("A capability is called with POST, and a JSON object.")

    @cached_property
    def _document(self) -> object:
        return openapi.document(self._hub.catalogue.values(), self._hub.url)


def _refusal(request: Request, error: Exception) -> Response:
    assert isinstance(error, SaysoError)
    return JSONResponse(error.to_json(), error.http_status)
