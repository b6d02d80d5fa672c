"""What a webhook is told."""

from typing import Any

from pydantic_core import to_json

from sayso.model.cards import Card
from sayso.model.time import iso
from sayso.surfaces.text import safe

_MOST_BYTES = 20_000
"""What Standard Webhooks advises."""
_BULK: dict[str, Any] = {"text": "", "details": [], "options": [], "form": None, "response": None}


def kind(card: Card) -> str:
    if card.status == "pending" or card.is_expired_notice:
        return f"{card.kind}.created"
    return f"{card.kind}.{card.status}"


def body(kind: str, card: Card, at: int, person: str, url: str | None) -> bytes:
    """A card that is too large loses its bulk, and with that every way to approve it."""

    def event(whole: bool, **changes: object) -> bytes:
        data = _masked(card.model_dump(exclude={"deliveries"}) | changes)
        data |= {"person": person, "url": url, "whole": whole}
        return to_json({"type": kind, "timestamp": iso(at), "data": data})

    if len(everything := event(whole=True)) <= _MOST_BYTES:
        return everything
    refusals = [option.model_dump() for option in card.options if not option.goes_ahead]
    return event(whole=False, **_BULK | {"options": refusals})


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {_masked(name): _masked(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_masked(each) for each in value]
    return safe(value, _MOST_BYTES) if isinstance(value, str) else value
