"""Custom requests: a flat JSON Schema, drawn as a form and checked on the way back."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic_core import SchemaError, SchemaValidator, core_schema, from_json

from sayso.model import limits
from sayso.model.errors import Invalid
from sayso.model.params import Result
from sayso.model.text import shorten

Schema = dict[str, Any]

_MOST_RULES = 10 * limits.FORM_FIELDS
_ABOUT = {"title", "description", "default", "examples", "$comment"}
_FORM_KEYWORDS = _ABOUT | {"type", "properties", "required", "additionalProperties"}
_FIELD_KEYWORDS = _ABOUT | {
    *("type", "enum", "const", "format", "pattern", "minLength", "maxLength", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("items", "minItems", "maxItems", "uniqueItems"),
}


class FormField(Result):
    name: str
    label: str
    description: str | None
    kind: Literal["string", "number", "integer", "boolean", "choice", "choices"]
    required: bool
    options: list[Any] | None
    default: Any
    minimum: float | None
    maximum: float | None
    format: str | None


def check_template(template: Schema) -> None:
    """Refuse, when it is asked, a form that no surface could draw or nobody could fill in."""
    from jsonschema import Draft202012Validator, FormatChecker, exceptions  # Slow to import.

    schema = template.get("schema")
    if not isinstance(schema, dict) or set(template) != {"schema"}:
        raise Invalid('custom_template must be {"schema": <a JSON Schema for a flat object>}.')
    if len(json.dumps(schema)) > limits.BODY_CHARS:
        raise Invalid(f"custom_template may have {limits.BODY_CHARS:,} characters at most.")
    if _rules_in(schema) > _MOST_RULES:
        raise Invalid(
            f"custom_template may have {limits.FORM_FIELDS} properties, and {_MOST_RULES} nested"
            " rules, at most."
        )
    try:
        Draft202012Validator.check_schema(schema, format_checker=FormatChecker(()))
    except exceptions.SchemaError as error:
        raise Invalid(f"custom_template is no valid JSON Schema: {error.message}") from None
    fields(schema)


def _rules_in(value: object) -> int:
    """Checking a schema takes long for each rule in it, and for each pair in a list."""
    if isinstance(value, list):
        if len(value) > limits.CHOICES:
            raise Invalid(f"custom_template: a list may hold {limits.CHOICES} choices at most.")
        return sum(map(_rules_in, value))
    if isinstance(value, dict):
        return 1 + sum(map(_rules_in, value.values()))
    return int(isinstance(value, bool))  # `true` is a schema too.


def fields(schema: Schema) -> list[FormField]:
    flat = _flattened(schema)
    required = flat.get("required", [])
    return [_field(name, rule, name in required) for name, rule in flat["properties"].items()]


def filled_in(schema: Schema, given: object) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, exceptions, validators

    def pattern(_: object, regex: str, text: object, __: object) -> Iterator[Any]:
        if isinstance(text, str) and not _matcher(regex).isinstance_python(text):
            yield exceptions.ValidationError(f"it does not match {regex}")

    if isinstance(given, str):
        with suppress(ValueError):
            given = from_json(given, allow_inf_nan=False)
    if not isinstance(given, dict):
        raise Invalid("This request is a form: answer it with an object of its fields.")
    answer = {name: value for name, value in given.items() if value is not None}
    if any(isinstance(v, list) and len(v) > limits.CHOICES for v in answer.values()):
        raise Invalid(f"A field may hold {limits.CHOICES} choices at most.")
    validator = validators.extend(Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]
    for error in validator(_flattened(schema)).iter_errors(answer):
        where = f"{error.path[0]}: " if error.path else ""
        raise Invalid(f"The form is not right yet. {where}{shorten(error.message, 200)}.")
    return answer


def _matcher(regex: str) -> SchemaValidator:
    """Python's `re` can take years over an agent's pattern; this engine runs in linear time."""
    try:
        return SchemaValidator(core_schema.str_schema(pattern=regex))
    except SchemaError:
        raise Invalid(
            f"custom_template: the pattern {regex!r} is broken, or looks around or back."
        ) from None


def _only(keywords: set[str], schema: Schema, where: str) -> None:
    if unknown := sorted(set(schema) - keywords):
        raise Invalid(f"custom_template: {where} uses {unknown[0]!r}, which a form cannot draw.")


def _flattened(schema: Schema) -> Schema:
    """The schema with references resolved, so that checking an answer never fetches one."""
    form = {k: v for k, v in schema.items() if k not in ("$schema", "$id", "$defs")}
    _only(_FORM_KEYWORDS, form, "the schema")
    properties = form.get("properties", {})
    if form.get("type", "object") != "object" or not 0 < len(properties) <= limits.FORM_FIELDS:
        raise Invalid(
            f"custom_template must describe an object with 1 to {limits.FORM_FIELDS} properties."
        )
    if missing := set(form.get("required", [])) - set(properties):
        raise Invalid(f"custom_template requires {min(missing)!r}, which is not a property.")
    definitions = {f"#/$defs/{name}": rule for name, rule in schema.get("$defs", {}).items()}
    resolved = {name: _resolved(name, rule, definitions) for name, rule in properties.items()}
    return {**form, "properties": resolved, "additionalProperties": False}


def _resolved(name: str, given: object, definitions: Schema, *, item: bool = False) -> Schema:
    rule = dict(given) if isinstance(given, dict) else {}
    # `X | None` is how pydantic spells an optional field.
    alternatives = [option for option in rule.get("anyOf", []) if option != {"type": "null"}]
    if len(alternatives) == 1 and isinstance(alternatives[0], dict):
        del rule["anyOf"]
        rule = alternatives[0] | rule
    if "$ref" in rule:
        target = definitions.get(rule.pop("$ref"))
        if not isinstance(target, dict):
            raise Invalid(f"custom_template: {name!r} may only use a $ref into its own $defs.")
        rule = target | rule
    _only(_FIELD_KEYWORDS - {"items"} if item else _FIELD_KEYWORDS, rule, repr(name))
    if isinstance(rule.get("type"), list):
        rule["type"] = next((kind for kind in rule["type"] if kind != "null"), None)
    if "items" in rule:
        rule["items"] = _resolved(name, rule["items"], definitions, item=True)
    if "pattern" in rule:
        _matcher(rule["pattern"])
    return rule


def _field(name: str, rule: Schema, required: bool) -> FormField:
    kind, options = rule.get("type"), [rule["const"]] if "const" in rule else rule.get("enum")
    if kind == "array" and rule.get("items", {}).get("enum"):
        kind, options = "choices", rule["items"]["enum"]
    elif options:
        kind = "choice"
    elif kind not in ("string", "number", "integer", "boolean"):
        raise Invalid(
            f"custom_template must be flat: make {name!r} a string, number, integer, boolean,"
            " enum, or array of an enum."
        )
    return FormField(
        name=name,
        label=rule.get("title", name),
        description=rule.get("description"),
        kind=kind,
        required=required,
        options=options,
        default=rule.get("default"),
        minimum=rule.get("minimum"),
        maximum=rule.get("maximum"),
        format=rule.get("format"),
    )
