"""The installed surfaces. Each is imported when it is first needed."""

import asyncio
import logging
from functools import cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING

from sayso.hub import delivery
from sayso.hub.sending import DASHBOARD
from sayso.hub.surface import Surface
from sayso.model.errors import Invalid, Unavailable
from sayso.model.text import shorten
from sayso.store import links, topics

if TYPE_CHECKING:
    from sayso.hub.core import Hub
    from sayso.hub.outbound import Outbound

log = logging.getLogger(__name__)

# A phone is what most people come for.
_FIRST = ("telegram", "ntfy", "obsidian")


class Surfaces:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._loaded: dict[str, Surface] = {}
        self._serving: set[str] = set()
        self._outbound: Outbound | None = None
        self._opening = asyncio.Lock()

    @cached_property
    def installed(self) -> dict[str, EntryPoint]:
        found = {entry.name.lower(): entry for entry in entry_points(group="sayso.surfaces")}
        first = [name for name in _FIRST if name in found]
        return {name: found[name] for name in (*first, *sorted(found))}

    @property
    def names(self) -> list[str]:
        return [DASHBOARD, *self.installed]

    def require(self, name: str) -> None:
        if name not in self.installed:
            known = ", ".join(self.installed)
            if name == DASHBOARD:
                raise Invalid(f"The dashboard always has every card. Choose from: {known}.")
            raise Invalid(f"There is no surface {shorten(name, 100)!r}. Choose from: {known}.")

    async def get(self, name: str) -> Surface:
        if name not in self._loaded:
            self.require(name)
            try:
                kind = await asyncio.to_thread(self.installed[name].load)
            except Exception as error:
                raise Unavailable(f"The surface {name} cannot be loaded: {error!r}") from error
            if name not in self._loaded:
                self._loaded[name] = kind(self._hub, name)
        return self._loaded[name]

    async def outbound(self) -> "Outbound":
        def load() -> "Outbound":
            from sayso.hub.outbound import Outbound  # Most hubs call no server.

            return Outbound(self._hub.clock)

        async with self._opening:
            self._outbound = self._outbound or await asyncio.to_thread(load)
        return self._outbound

    def serve(self, name: str) -> None:
        """From now on, draw and listen for this surface whenever no other hub does."""
        if name in self.installed and name not in self._serving:
            self._serving.add(name)
            self._hub.keep_running(partial(self._serve, name))

    async def serve_linked(self) -> None:
        with self._hub.signals.watch(topics.LINKS) as watch:
            while True:
                for name in await self._hub.db.read(links.surfaces_in_use):
                    self.serve(name)
                await watch.next(delivery.BACKSTOP_SECONDS)

    async def close(self) -> None:
        for surface in self._loaded.values():
            await surface.close()
        if self._outbound:
            await self._outbound.close()

    async def _serve(self, name: str) -> None:
        try:
            surface = await self.get(name)
        except Unavailable as error:
            log.error("%s", error)
            return
        await self._hub.db.backend.alone(f"surface:{name}", partial(delivery.serve, surface))
