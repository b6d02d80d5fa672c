"""A person's own name and time zone, alerts, other devices, and signing out."""

import asyncio
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from sayso.hub.core import Hub
from sayso.surfaces.dashboard.page import Context, Page
from sayso.surfaces.dashboard.visit import Visit


def links_reach_other_devices(hub: Hub) -> bool:
    host = urlsplit(hub.url).hostname or ""
    return host not in ("localhost", "::1") and not host.startswith("127.")


async def _load(visit: Visit) -> Context:
    zones = await asyncio.to_thread(available_timezones)
    return {
        "zones": sorted(zones | {visit.me.timezone}),
        "reachable": links_reach_other_devices(visit.hub),
    }


PAGE = Page("settings", "/settings", "Settings", "whoami", _load)
