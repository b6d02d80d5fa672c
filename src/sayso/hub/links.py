"""Linking surfaces, and seeing how they fare."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from sayso.hub import linking, schemas, sending
from sayso.hub.call import Call
from sayso.hub.catalogue import capability
from sayso.hub.parsing import parse_as
from sayso.hub.surface import Surface
from sayso.model.access import Caller, Permission
from sayso.model.errors import Conflict, Forbidden, Invalid, NotFound, SaysoError, Unavailable
from sayso.model.links import Link, LinkState
from sayso.model.params import AnyCase, Name, Params, Result
from sayso.model.records import Choice, Content, RecordView
from sayso.model.time import MINUTE, NEVER, iso
from sayso.store import links, outbox
from sayso.store.sql import Transaction

_TEST_LASTS = 10 * MINUTE
_FETCHES_WITHIN = 3 * MINUTE


class Linking(Params):
    model_config = ConfigDict(extra="allow")

    surface: Annotated[Name, AnyCase]


class Linked(Result):
    """With what the surface shows this once, such as Telegram's `code` and `url`."""

    model_config = ConfigDict(extra="allow")

    surface: str
    link_id: str
    state: LinkState
    label: str
    created_at: str
    expires_at: str | None


class WhichLinks(Params):
    link_id: Name | None = None
    surface: Annotated[Name, AnyCase] | None = Field(default=None, description="All its links.")


class Health(Result):
    status: Literal["ok", "failing", "unknown"]
    at: str | None
    """When it last worked."""
    error: str | None = None


class LinkView(Result):
    link_id: str
    surface: str
    label: str
    state: LinkState
    created_at: str
    confirmed: bool
    """A press or an answer has come back through it."""
    queued: int
    retry_at: str | None
    sending: Health
    receiving: Health | None


class SurfaceView(Result):
    surface: str
    title: str
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """The JSON Schema of what surface_link takes for it."""
    admin_parameters: list[str] = Field(default_factory=list)
    takes_answers: bool = False
    pairs: bool = False
    """It links by pairing, and not by surface_link."""
    problem: str | None
    linked: bool
    links: list[LinkView]


class SurfaceList(Result):
    surfaces: list[SurfaceView]


class Unlinked(Result):
    status: Literal["ok"] = "ok"
    unlinked: int


class Tests(Result):
    tests: list[RecordView]


@capability(Permission.MANAGE_SURFACES, writes=True)
async def surface_link(call: Call, params: Linking) -> Linked:
    """Start linking a surface. surface_list gives the further parameters that each one takes."""
    caller, surface = call.caller, await call.hub.surfaces.get(params.surface)
    given = params.model_extra or {}
    if not caller.may(Permission.SEE_CARDS):
        raise Forbidden(f"A link is shown your cards, so making one needs {Permission.SEE_CARDS}.")
    if caller.expires_at != NEVER:
        raise Forbidden(
            "A link lasts until it is unlinked, so a token that expires cannot make one."
        )
    if (chosen := surface.admin_parameters & set(given)) and not caller.may(Permission.ADMINISTER):
        raise Forbidden(f"Only an admin may give {min(chosen)}: it decides whom the hub calls.")
    new = await surface.link(call, parse_as(surface.parameters, surface.title, given))
    link = await call.hub.db.write(linking.add, caller, surface.name, new, surface.rings)
    return Linked(
        surface=link.surface,
        link_id=link.id,
        state=link.state,
        label=link.label,
        created_at=iso(link.created_at),
        expires_at=None if link.expires_at == NEVER else iso(link.expires_at),
        **new.shown_once,
    )


@capability(Permission.MANAGE_SURFACES)
async def surface_list(call: Call, params: Params) -> SurfaceList:
    """Every surface, what linking it takes, and your links with their health both ways."""
    await call.hub.tidied()
    return SurfaceList(
        surfaces=[await described(call, name) for name in call.hub.surfaces.installed]
    )


@capability(Permission.MANAGE_SURFACES, writes=True, destructive=True)
async def surface_unlink(call: Call, params: WhichLinks) -> Unlinked:
    """Stop sending to a link and hearing from it. A paired program loses its token."""

    def unlink(tx: Transaction, caller: Caller) -> int:
        chosen = _chosen(tx, caller, params)
        for link in chosen:
            linking.remove(tx, link, caller)
        return len(chosen)

    return Unlinked(unlinked=await call.hub.db.write(unlink, call.caller))


@capability(Permission.MANAGE_SURFACES, writes=True)
async def surface_test(call: Call, params: WhichLinks) -> Tests:
    """Send a link a test card. Where it takes answers, a press makes the link `confirmed`."""
    chosen = await call.hub.db.read(_chosen, call.caller, params)
    if not (active := [link for link in chosen if link.state == "active"]):
        raise Conflict(f"That link is {chosen[0].state}. Link it with surface_link first.")
    surface = await call.hub.surfaces.get(active[0].surface)
    return Tests(tests=[await call.hub.db.write(_test, surface, link) for link in active])


def _chosen(tx: Transaction, caller: Caller, params: WhichLinks) -> list[Link]:
    if not params.link_id and not params.surface:
        raise Invalid("Give a link_id, or a surface.")
    chosen = [
        link
        for link in links.of_person(tx, caller.person)
        if params.link_id in (None, link.id) and params.surface in (None, link.surface)
    ]
    if not chosen:
        named = params.link_id or params.surface
        raise NotFound(f"You have no link {named!r}. surface_list shows yours.")
    return chosen


def _test(tx: Transaction, surface: Surface, link: Link) -> RecordView:
    content = Content(title="A test from Sayso", body=f"Cards reach you on {surface.title}.")
    if surface.takes_answers:
        content.body += " Press the button, to see that answers come back."
        content.response_type, content.choices = "choice", [Choice(key="ok", label="It works")]
    if link.failures:
        links.change(tx, link.id, held_until=0)
    draft = sending.from_hub(link.person, content, _TEST_LASTS)
    [record] = sending.create(tx, [replace(draft, surfaces=[link.surface], link_id=link.id)])
    if isinstance(record, SaysoError):
        raise record
    return record.view()


async def described(call: Call, name: str) -> SurfaceView:
    def read(tx: Transaction, takes_answers: bool) -> list[LinkView]:
        state = links.state(tx, name)
        theirs = [link for link in links.of_person(tx, call.caller.person) if link.surface == name]
        return [_view(tx, link, state, takes_answers) for link in theirs]

    about: dict[str, Any]
    try:
        surface = await call.hub.surfaces.get(name)
    except Unavailable as error:
        about = {"title": name, "problem": error.message, "takes_answers": False}
    else:
        about = {
            "title": surface.title,
            "description": surface.description,
            "parameters": schemas.compact(surface.parameters),
            "admin_parameters": sorted(surface.admin_parameters),
            "takes_answers": surface.takes_answers,
            "pairs": surface.pairs,
            "problem": await surface.problem(),
        }
    views = await call.hub.db.read(read, about["takes_answers"])
    linked = any(view.state == "active" for view in views)
    return SurfaceView(surface=name, linked=linked, links=views, **about)


def _health(at: int | None, error: str | None) -> Health:
    return Health(
        status="failing" if error else "ok" if at else "unknown",
        at=iso(at) if at else None,
        error=error,
    )


def _view(tx: Transaction, link: Link, state: links.SurfaceState, takes_answers: bool) -> LinkView:
    send_error, receive_error = link.error, state.error
    if link.token_id and tx.now - (link.heard_at or link.created_at) > _FETCHES_WITHIN:
        send_error = receive_error = "It has not called lately. It catches up when it is opened."
    heard_at = max(link.heard_at or 0, state.heard_at or 0)
    return LinkView(
        link_id=link.id,
        surface=link.surface,
        label=link.label,
        state=link.state,
        created_at=iso(link.created_at),
        confirmed=bool(link.heard_at if link.token_id else link.answered_at),
        queued=outbox.backlog(tx, link.id),
        retry_at=iso(link.held_until) if link.held_until > tx.now else None,
        sending=_health(link.sent_at, send_error),
        receiving=_health(heard_at, receive_error) if takes_answers else None,
    )
