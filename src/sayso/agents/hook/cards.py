"""The cards of a session's prompts, from being sent until they are withdrawn or have a receipt."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sayso.agents.hook.session import Session
from sayso.agents.hosts.prompts import Json
from sayso.channels.sections import digest
from sayso.client.caller import new_key
from sayso.model.errors import SaysoError, Unavailable

_IN_THE_TERMINAL = "handled in the terminal"
_PREFIX = "card-"


def note(session: Session, **known: Any) -> str:
    """Remember a card's `request_id` or, once the call is allowed, its `use_id`."""
    name = _PREFIX + new_key()
    session.notes.put(name, {"call": _call(session), "subagent": session.event.subagent, **known})
    return name


def withdraw(session: Session, name: str, request_id: str) -> None:
    params = {"notification_id": request_id, "note": _IN_THE_TERMINAL}
    _finish(session, name, ["request_cancel", params])


def after_tool(session: Session) -> list[str]:
    """Close the card of the call that has ended. Returns any note that came with its approval."""
    failure = session.host.failure_in(session.event)
    receipt = {"outcome": "failed" if failure else "ok", "detail": failure and failure[:200]}
    closed = _close(session, lambda card: card["call"] == _call(session), receipt)
    return [card["note"] for card in closed if card.get("note")]


def after_turn(session: Session) -> None:
    """No prompt outlasts its agent's turn. A subagent in the background has turns of its own."""
    event = session.event
    _close(session, lambda card: event.moment == "end" or card["subagent"] == event.subagent, None)


def _close(session: Session, is_over: Callable[[Json], bool], receipt: Json | None) -> list[Json]:
    closed = []
    for name, card in session.notes.named(_PREFIX).items():
        if "owed" in card:
            _finish(session, name, card["owed"])
        elif is_over(card):
            closed.append(card)
            if card.get("request_id"):
                withdraw(session, name, card["request_id"])
            elif receipt and card.get("use_id"):
                _finish(session, name, ["consent_report", {"use_id": card["use_id"], **receipt}])
            else:
                session.notes.drop(name)
    return closed


def _finish(session: Session, name: str, call: list[Any]) -> None:
    """If the hub is away, a later hook of this session makes the call."""
    with suppress(SaysoError):
        try:
            session.quickly(call[0], **call[1])
        except Unavailable:
            session.notes.put(name, {"owed": call})
            return
    session.notes.drop(name)


def _call(session: Session) -> str:
    return digest([session.event.subagent, session.host.call_in(session.event)])
