"""Credentials, kept only as hashes: tokens, sign-in links and pairings."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, delete, func, insert, select, update

from sayso.model.access import ROLES, Caller, Permission, Role
from sayso.model.ids import random_id
from sayso.model.time import NEVER
from sayso.store import agents as agent_store
from sayso.store import topics
from sayso.store.sql import Transaction, arg
from sayso.store.tables import agents, pairings, people, signin_links, tokens

_TOKENS = select(tokens, agents.c.person, agents.c.name).join_from(tokens, agents)
_BY_HASH = _TOKENS.join(people, people.c.id == agents.c.person).where(
    tokens.c.hash == arg("hash"), ~people.c.disabled
)


@dataclass(frozen=True, slots=True)
class Powers:
    """What a new credential will let its holder do."""

    person: str
    role: Role
    permissions: frozenset[Permission]
    expires_at: int = NEVER
    any_person: bool = False


def _stored(powers: Powers) -> str | None:
    narrowed = powers.permissions != ROLES[powers.role]
    return " ".join(sorted(powers.permissions)) if narrowed else None


def _permissions(row: Any) -> frozenset[Permission]:
    allowed = ROLES[row.role]
    return allowed if row.permissions is None else allowed & set(row.permissions.split())


def _caller(row: Any) -> Caller:
    return Caller(
        token_id=row.id,
        person=row.person,
        agent_id=row.agent_id,
        agent=row.name,
        role=row.role,
        permissions=frozenset(map(Permission, _permissions(row))),
        any_person=bool(row.any_person),
        surface=row.surface,
        expires_at=row.expires_at,
    )


def add(tx: Transaction, secret_hash: str, name: str, powers: Powers, surface: str = "api") -> str:
    token_id = random_id("tok")
    tx.run(
        insert(tokens).values(
            id=token_id,
            hash=secret_hash,
            agent_id=agent_store.ensure(tx, powers.person, name),
            role=powers.role,
            permissions=_stored(powers),
            any_person=powers.any_person,
            surface=surface,
            created_at=tx.now,
            expires_at=powers.expires_at,
        )
    )
    return token_id


def find(tx: Transaction, secret_hash: str) -> Caller | None:
    row = tx.one(_BY_HASH, hash=secret_hash)
    return _caller(row) if row else None


def get(tx: Transaction, token_id: str) -> Caller | None:
    row = tx.one(_TOKENS.where(tokens.c.id == token_id))
    return _caller(row) if row else None


def live(tx: Transaction, person: str | None) -> list[tuple[Caller, int]]:
    """One person's tokens, or everyone's, each with when it was made."""
    query = _TOKENS.where(tokens.c.expires_at > tx.now).order_by(tokens.c.created_at.desc())
    found = tx.all(query.where(agents.c.person == person) if person else query)
    return [(_caller(row), row.created_at) for row in found]


def _revoke(tx: Transaction, which: ColumnElement[bool]) -> None:
    tx.run(delete(signin_links).where(signin_links.c.made_by.in_(select(tokens.c.id).where(which))))
    tx.run(delete(tokens).where(which))
    tx.signal(topics.ACCESS)


def revoke(tx: Transaction, token_id: str) -> None:
    _revoke(tx, tokens.c.id == token_id)


def sign_everyone_out(tx: Transaction) -> None:
    _revoke(tx, tokens.c.surface == "dashboard")
    tx.run(delete(signin_links))


def change_role(tx: Transaction, person: str, role: Role) -> None:
    """Their browsers follow the new role, and none of their tokens stays above it."""
    theirs = tokens.c.agent_id.in_(select(agents.c.id).where(agents.c.person == person))
    if role == "admin":
        tx.run(update(tokens).where(theirs, tokens.c.surface == "dashboard").values(role=role))
    else:
        tx.run(update(tokens).where(theirs, tokens.c.role == "admin").values(role=role))
        tx.run(update(tokens).where(theirs).values(any_person=False))
        made = signin_links.c.made_by.in_(select(tokens.c.id).where(theirs))
        tx.run(delete(signin_links).where(made | (signin_links.c.person == person)))
    tx.signal(topics.ACCESS)


def add_link(
    tx: Transaction, secret_hash: str, powers: Powers, expires_at: int, made_by: str | None
) -> None:
    tx.run(delete(signin_links).where(signin_links.c.expires_at <= tx.now))
    tx.run(
        insert(signin_links).values(
            hash=secret_hash,
            person=powers.person,
            role=powers.role,
            permissions=_stored(powers),
            expires_at=expires_at,
            session_ends_by=powers.expires_at,
            made_by=made_by,
        )
    )


def drop_hub_made_links(tx: Transaction) -> None:
    tx.run(delete(signin_links).where(signin_links.c.made_by.is_(None)))


def spend_link(tx: Transaction, secret_hash: str) -> Powers | None:
    usable = (signin_links.c.hash == secret_hash, signin_links.c.expires_at > tx.now)
    row = tx.one(delete(signin_links).where(*usable).returning(signin_links))
    return Powers(row.person, row.role, _permissions(row), row.session_ends_by) if row else None


def open_pairings(tx: Transaction) -> int:
    tx.run(delete(pairings).where(pairings.c.expires_at <= tx.now))
    return int(tx.value(select(func.count()).select_from(pairings)))


def add_pairing(tx: Transaction, **pairing: object) -> None:
    tx.run(insert(pairings).values(pairing))


def pairing(tx: Transaction, **by: str) -> Any:
    return tx.one(select(pairings).filter_by(**by).where(pairings.c.expires_at > tx.now))


def end_pairing(tx: Transaction, code: str) -> None:
    tx.run(delete(pairings).where(pairings.c.code == code))
    tx.signal(topics.ACCESS)
