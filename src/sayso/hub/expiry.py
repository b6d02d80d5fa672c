"""Ending what nobody answered in time."""

from typing import TYPE_CHECKING

from sayso.hub.sending import SWEEP_EVERY
from sayso.hub.settling import settle
from sayso.model.records import Ending
from sayso.model.time import NEVER, SECOND
from sayso.store import records, topics
from sayso.store.sql import Transaction

if TYPE_CHECKING:
    from sayso.hub.core import Hub

_AT_ONCE = 200


def _expire_some(tx: Transaction) -> None:
    if due := records.due(tx, _AT_ONCE):
        settle(tx, due, "expired", Ending(at=tx.now), None)


async def sweep(hub: "Hub") -> int:
    """Expire all that is due. Returns when the next thing will be."""
    while (soonest := await hub.db.read(records.next_expiry) or NEVER) <= hub.clock.now():
        await hub.db.write(_expire_some)
    return soonest


async def keep_sweeping(hub: "Hub") -> None:
    with hub.signals.watch(topics.EXPIRY) as watch:
        while True:
            soonest = await sweep(hub)
            await watch.next(min(soonest - hub.clock.now(), SWEEP_EVERY) / SECOND)
