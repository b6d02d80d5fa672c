"""What a channel file holds, and how it turns into bytes and back."""

import json
import os
import time
from typing import Any, TypeAlias

from sayso.model import limits
from sayso.model.errors import Invalid

Json: TypeAlias = dict[str, Any]

PRIORITIES = ("high", "normal", "low")
DEFAULT_ICON = "🔔"
_TOO_DEEP = f"its JSON is nested deeper than the limit of {limits.JSON_DEPTH}"


def parse_json(raw: bytes) -> Any:
    """Given bytes, `json.loads` also takes a BOM and PowerShell's UTF-16."""
    try:
        value = json.loads(raw, strict=False)
    except UnicodeDecodeError as error:
        raise Invalid(f"it is not UTF-8 text (see byte {error.start}); save it as UTF-8") from None
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None
    except ValueError as error:
        # No quote from the file: this is shown as the reader's own words.
        cause = f"({error}); JSON has no comments, code fences or trailing commas"
        raise Invalid(
            f"it is not valid JSON, or not whole yet {cause}" if raw.strip() else "it is empty"
        ) from None
    if raw.count(b"{") + raw.count(b"[") > limits.JSON_DEPTH:
        _check_depth(value)
    return value


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return
        level = [
            child for item in level for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise Invalid(_TOO_DEEP)


def decode(channel: str, raw: bytes) -> Json:
    """A channel's payload. A bare value, such as `"done"`, is taken as its `data`."""
    value = parse_json(raw)
    payload = value if isinstance(value, dict) else {"data": value}
    data = payload.get("data", {})
    if data is None:
        raise Invalid('its "data" is null; give an object, or leave it out')
    if channel == "system":
        events = data.get("events", []) if isinstance(data, dict) else None
        if not isinstance(events, list) or not all(isinstance(event, dict) for event in events):
            raise Invalid('its "data.events" is not a list of objects')
    return payload


def encode(payload: Json) -> bytes:
    try:
        text = json.dumps(payload, ensure_ascii=False)
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise Invalid(f"it is not JSON ({error})") from None
    # Half of a surrogate pair has no UTF-8 form, and this writes its JSON escape.
    return text.encode(errors="backslashreplace")


def timestamp() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def checked_priority(priority: str) -> str:
    if priority.lower() not in PRIORITIES:
        raise Invalid(f"The priority {priority!r} is not one of: {', '.join(PRIORITIES)}.")
    return priority.lower()


def priority_of(payload: Json) -> str:
    """Files are not held to the three priorities, so read them leniently."""
    claimed = str(payload.get("priority") or payload.get("severity")).strip().lower()
    return {"high": "high", "urgent": "high", "low": "low"}.get(claimed, "normal")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1_000_000:x}_{os.urandom(8).hex()}"


def events_of(payload: Json | None) -> list[Json]:
    events: list[Json] = (payload or {}).get("data", {}).get("events", [])
    return events


def with_events(payload: Json | None, events: list[Json]) -> Json:
    """`system.json` with these events in it. Keys that other producers added are kept."""
    payload = payload or {"header": "", "icon": DEFAULT_ICON}
    high = any(priority_of(item) == "high" for item in events)
    return {
        **payload,
        "header": counted(len(events), "system notification"),
        "priority": "high" if high else "normal",
        "published_at": timestamp(),
        "data": {**payload.get("data", {}), "events": events},
    }
