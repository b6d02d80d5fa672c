"""Deliveries: one row for each card on each linked surface, written with its cause."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Text, insert, literal, select, update

from sayso.store import topics
from sayso.store.sql import Transaction, arg, packed, rows
from sayso.store.tables import deliveries, links

_NEW = rows("rows", record=BigInteger, link_id=Text, due_at=BigInteger)
_INSERT = insert(deliveries).from_select(
    [*_NEW.c.keys(), "state", "revision", "attempts"],
    select(_NEW, literal("queued"), literal(1), literal(0)),
)
_OF_RECORDS = deliveries.c.record.in_(select(rows("records", number=BigInteger)))
_REDRAW = (
    update(deliveries)
    .where(_OF_RECORDS)
    .values(revision=deliveries.c.revision + 1, due_at=arg("now"))
)
_STATES = (
    select(deliveries.c.record, links.c.surface, deliveries.c.state, deliveries.c.error)
    .join(links)
    .where(_OF_RECORDS, links.c.person == arg("person"))
)


def enqueue(tx: Transaction, wanted: Sequence[tuple[int, str]]) -> None:
    """Each is a record's number and a link's id."""
    if wanted:
        tx.run(_INSERT, rows=packed((*delivery, tx.now) for delivery in wanted))
        tx.signal(topics.OUTBOX)


def redraw(tx: Transaction, numbers: Sequence[int]) -> None:
    """These cards changed, so every surface that has them must look again."""
    if tx.run(_REDRAW, records=packed(zip(numbers)), now=tx.now):
        tx.signal(topics.OUTBOX)


def states(tx: Transaction, person: str, numbers: Sequence[int]) -> list[Any]:
    return tx.all(_STATES, person=person, records=packed(zip(numbers)))
