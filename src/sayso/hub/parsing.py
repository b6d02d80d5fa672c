"""From what a caller sent to a capability's parameters, or to an error that names the mend."""

import math
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sayso.hub import schemas
from sayso.hub.catalogue import Capability
from sayso.model import limits
from sayso.model.errors import Invalid
from sayso.model.params import Params
from sayso.model.text import shorten

_ID_NAMES = ("notification_id", "request_id")
_BOUNDS = ("greater_than", "greater_than_equal", "less_than", "less_than_equal")
_MOST_PROBLEMS = 1000


def parse(capability: Capability, given: object) -> Params:
    if not isinstance(given, dict):
        raise Invalid(f"{capability.name} takes its parameters as a JSON object.")
    _check_nesting(given.values(), 1)
    present = {name: value for name, value in given.items() if value is not None}
    if "notification_id" in present or "request_id" in present:
        _unify_id(capability, present)
    return parse_as(capability.params, capability.name, present)


def parse_as(model: type[Params], taker: str, given: dict[str, Any]) -> Params:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        if error.error_count() > _MOST_PROBLEMS:  # Listing them takes a kilobyte each.
            raise Invalid(
                f"{error.error_count():,} parameters are unknown or wrong. {_takes(model, taker)}"
            ) from None
        # A misspelt name is the likelier cause of a missing one.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise Invalid(" ".join(_explain(model, taker, p) for p in problems[:3])) from None


def nearest(name: str, known: Iterable[str]) -> str:
    close = get_close_matches(name[:100].lower(), list(known), n=1, cutoff=0.4)
    return f" Did you mean {close[0]!r}?" if close else ""


def _check_nesting(values: Iterable[Any], depth: int) -> None:
    if depth > limits.JSON_DEPTH:
        raise too_deep()
    for value in values:
        if isinstance(value, dict):
            _check_nesting(value.values(), depth + 1)
        elif isinstance(value, list):
            _check_nesting(value, depth + 1)
        elif isinstance(value, float) and not math.isfinite(value):
            raise Invalid("A number is too large for JSON. Send it as a string.")


def too_deep() -> Invalid:
    return Invalid(f"JSON may be nested {limits.JSON_DEPTH} deep at most.")


def _unify_id(capability: Capability, present: dict[str, Any]) -> None:
    fields = capability.params.model_fields
    if wanted := next((name for name in (*_ID_NAMES, "id") if name in fields), None):
        first, *others = (present.pop(name) for name in {*_ID_NAMES, wanted} if name in present)
        if any(other != first for other in others):
            raise Invalid("notification_id and request_id are one value, but these differ.")
        present[wanted] = first


@cache
def _properties(model: type[Params]) -> dict[str, Any]:
    return dict(schemas.compact(model)["properties"])


def _takes(model: type[Params], taker: str) -> str:
    return f"{taker} takes {', '.join(_properties(model)) or 'no parameters'}."


def _explain(model: type[Params], taker: str, problem: ErrorDetails) -> str:
    kind, path = problem["type"], problem["loc"]
    where = shorten(".".join(map(str, path)), 100)
    known = _properties(model)
    if kind == "extra_forbidden" and len(path) == 1:
        return f"Unknown parameter {where!r}.{nearest(where, known)} {_takes(model, taker)}"
    if kind == "missing":
        return f"{where} is required."
    if kind == "string_too_long":
        return f"{where} may have {problem['ctx']['max_length']:,} characters at most."
    if kind == "string_pattern_mismatch":
        return f"{where} must be one line, with no control characters."
    rule = known.get(where, {})
    if kind in (*_BOUNDS, "int_parsing") and "minimum" in rule and "maximum" in rule:
        return f"{where} must be from {rule['minimum']:,} to {rule['maximum']:,}."
    cause = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
    return f"{where}: {cause}." if where else f"{cause}."
