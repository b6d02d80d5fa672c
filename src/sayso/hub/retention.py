"""Deleting old history, if the operator has set a retention."""

import asyncio
import logging
from typing import TYPE_CHECKING

from sayso.model.time import DAY, HOUR, SECOND
from sayso.store.retention import RULES

if TYPE_CHECKING:
    from sayso.hub.core import Hub

log = logging.getLogger(__name__)

AT_ONCE = 200
"""Other writes wait behind one such batch at most."""


async def prune(hub: "Hub", days: float) -> int:
    """Returns how many rows went."""
    before, removed = hub.clock.now() - round(days * DAY), 0
    for rule in RULES:
        after = None
        while keys := await hub.db.read(rule.find, before, after, AT_ONCE):
            removed += await hub.db.write(rule.remove, before, keys)
            after = keys[-1]
    return removed


async def keep_pruning(hub: "Hub", days: float) -> None:
    while True:
        log.info("Deleted old history", extra={"rows": await prune(hub, days)})
        await asyncio.sleep(HOUR / SECOND)
