"""A surface from outside Sayso, which does what a test tells it."""

import asyncio
import queue
from typing import ClassVar

from starlette.responses import JSONResponse
from starlette.routing import Route

from sayso.surfaces import NewLink, Params, Surface


class Where(Params):
    number: str
    server: str = "the usual one"


class Pager(Surface):
    title = "Pager"
    parameters = Where
    admin_parameters = frozenset({"server"})
    takes_answers = True
    attempts: ClassVar[queue.Queue] = queue.Queue()
    troubles: ClassVar[dict] = {}
    """By pager's number or card's title: an error to raise, or an event to wait for."""

    async def link(self, call, params):
        config = {"number": params.number, "key": "never-listed"}
        return NewLink(f"Pager {params.number}", config, params.number, {"pin": "1234"})

    async def draw(self, delivery):
        number, card = delivery.link.config["number"], delivery.card
        trouble = self.troubles.get(number) or self.troubles.get(card.heading)
        self.attempts.put((number, card.heading, card.status))
        if isinstance(trouble, Exception):
            raise trouble
        if trouble:
            await asyncio.to_thread(trouble.wait, 30)

    redraw = draw

    def routes(self):
        return [Route("/{number}", self._pressed, methods=["POST"])]

    async def _pressed(self, request):
        [link] = await self.links_at(request.path_params["number"])
        record = await self.act(link, "request_respond", **await request.json())
        return JSONResponse(record.response.model_dump())
