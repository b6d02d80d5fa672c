"""Grants, and each use of one."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import and_, case, insert, literal_column, select, update

from sayso.model.access import Caller
from sayso.model.grants import Grant
from sayso.model.ids import digest, random_id
from sayso.store.sql import Transaction, among, arg, packed
from sayso.store.tables import agents, grants, uses

_agent = select(agents.c.name).where(agents.c.id == grants.c.agent_id).scalar_subquery()
_GRANTS = select(grants, _agent.label("agent"))
_ACTIVE = and_(grants.c.state == literal_column("'active'"), grants.c.expires_at > arg("now"))
_INSERT = insert(grants).values({c.name: arg(c.name) for c in grants.c})
_GET = _GRANTS.where(grants.c.id == arg("id"))
_WITH_KEYS = _GRANTS.where(among(grants.c.key, "keys"), _ACTIVE)
_SPEND = (
    update(grants)
    .where(grants.c.id == arg("id"), _ACTIVE)
    .values(
        state=case((grants.c.mode == "once", "used"), else_=grants.c.state),
        last_used_at=arg("now"),
    )
)
_REVOKE = update(grants).where(grants.c.id == arg("id"), _ACTIVE).values(state="revoked")
_ADD_USE = insert(uses).values(id=arg("id"), grant_id=arg("grant_id"), record=arg("record"))
_GET_USE = select(uses).where(uses.c.id == arg("id"))
_REPORT = (
    update(uses)
    .where(uses.c.id == arg("id"), uses.c.outcome.is_(None))
    .values(outcome=arg("outcome"))
)


def _scope(person: str, agent_id: int, project: str | None, operation: str) -> str:
    """What a stored key starts with, so that it can match nothing outside its scope."""
    return digest([person, agent_id, project, operation])


def _grant(row: Any) -> Grant:
    fields = row._asdict() | {"project": row.project or None, "key": row.key.partition(" ")[2]}
    return Grant(**fields)


def add(tx: Transaction, grant: Grant) -> None:
    scope = _scope(grant.person, grant.agent_id, grant.project, grant.operation)
    fields = {column.name: getattr(grant, column.name) for column in grants.c}
    tx.run(_INSERT, **fields | {"project": grant.project or "", "key": f"{scope} {grant.key}"})


def get(tx: Transaction, grant_id: str) -> Grant | None:
    row = tx.one(_GET, id=grant_id)
    return _grant(row) if row else None


def active_with_keys(
    tx: Transaction, caller: Caller, project: str | None, operation: str, keys: Iterable[str]
) -> list[Grant]:
    scope = _scope(caller.person, caller.agent_id, project, operation)
    found = tx.all(_WITH_KEYS, keys=packed((f"{scope} {key}",) for key in keys), now=tx.now)
    return [_grant(row) for row in found]


def matching(
    tx: Transaction, *, active: bool, limit: int | None = None, offset: int = 0, **equal: object
) -> list[Grant]:
    """Newest first."""
    query = _GRANTS.where(*(grants.c[name] == value for name, value in equal.items()))
    query = query.where(_ACTIVE) if active else query
    page = query.order_by(grants.c.created_at.desc()).limit(limit).offset(offset)
    return [_grant(row) for row in tx.all(page, now=tx.now)]


def spend(tx: Transaction, grant: Grant) -> bool:
    """The guarded update: a `once` grant passes it one time."""
    return tx.run(_SPEND, id=grant.id, now=tx.now) == 1


def revoke(tx: Transaction, grant: Grant) -> bool:
    return tx.run(_REVOKE, id=grant.id, now=tx.now) == 1


def add_use(tx: Transaction, grant: Grant, record: int | None) -> str:
    use_id = random_id("use")
    tx.run(_ADD_USE, id=use_id, grant_id=grant.id, record=record)
    return use_id


def get_use(tx: Transaction, use_id: str) -> Any:
    return tx.one(_GET_USE, id=use_id)


def report(tx: Transaction, use_id: str, outcome: str) -> bool:
    """Only the first report counts."""
    return tx.run(_REPORT, id=use_id, outcome=outcome) == 1
