"""People, and what stands between them and a sender."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import BigInteger, Text, and_, delete, exists, func, or_, select, update

from sayso.store import tables, topics
from sayso.store.sql import Transaction, arg, packed, rows, upsert
from sayso.store.tables import inbox, links, mutes, people, records


@dataclass(slots=True)
class Person:
    id: str
    name: str
    timezone: str
    role: Literal["person", "admin"] = "person"
    disabled: bool = False
    signed_in_at: int | None = None
    attention: str | None = None


_GET = select(people).where(people.c.id == arg("id"))
_to = rows("rows", person=Text, agent_id=BigInteger)
_UNUSUAL = (
    select(
        _to,
        or_(people.c.id.is_(None), people.c.disabled).label("unknown"),
        mutes.c.person.is_not(None).label("muted"),
        links.c.id.label("link_id"),
        links.c.surface,
        links.c.rings,
        links.c.token_id,
        people.c.attention,
    )
    .select_from(_to)
    .outerjoin(people, people.c.id == _to.c.person)
    .outerjoin(mutes, and_(mutes.c.person == _to.c.person, mutes.c.agent_id == _to.c.agent_id))
    .outerjoin(links, and_(links.c.person == _to.c.person, links.c.state == "active"))
    .where(
        or_(people.c.id.is_(None), people.c.disabled, mutes.c.person.is_not(None), links.c.id != "")
    )
)


def unusual(tx: Transaction, addressed: Iterable[tuple[str, int]]) -> list[Any]:
    """Of these (person, agent) pairs, only those that are unknown, muted or linked to a surface."""
    return tx.all(_UNUSUAL, rows=packed(addressed))


def get(tx: Transaction, person: str) -> Person | None:
    row = tx.one(_GET, id=person)
    return Person(*row) if row else None


def page(tx: Transaction, limit: int, offset: int) -> list[Person]:
    found = tx.all(select(people).order_by(people.c.id).limit(limit).offset(offset))
    return [Person(*row) for row in found]


def anyone_has_signed_in(tx: Transaction) -> bool:
    return bool(tx.value(select(func.count(people.c.signed_in_at))))


_ADD = upsert(people).values({c.name: arg(c.name) for c in people.c}).on_conflict_do_nothing()


def add(tx: Transaction, person: Person) -> bool:
    return tx.run(_ADD, **asdict(person)) == 1


def change(tx: Transaction, person: str, **fields: object) -> None:
    tx.run(update(people).where(people.c.id == person).values(fields))
    tx.signal(topics.ACCESS)


def remove(tx: Transaction, person: str) -> None:
    """With all that is theirs alone. A record that others received stays in their inboxes."""
    other = inbox.alias()
    shared = exists().where(other.c.record == inbox.c.record, other.c.person != person)
    theirs = select(inbox.c.record).where(inbox.c.person == person, ~shared)
    tx.run(delete(records).where(records.c.number.in_(theirs)))
    for table in (inbox, tables.shelves, tables.changes):
        tx.run(delete(table).where(table.c.person == person))
    tx.run(delete(people).where(people.c.id == person))
    tx.signal(topics.ACCESS, topics.LINKS)
