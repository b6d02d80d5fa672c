"""Which names are channels, and which of them only their producer may clear."""

import re
from collections.abc import Mapping

from sayso.model import limits
from sayso.model.errors import Invalid

REGISTRY = ".registered"
"""The file of the names that were added for one folder."""

BUILT_IN: dict[str, str | None] = {
    **dict.fromkeys(("bash", "btw", "cron", "goal", "molt", "nudge", "post-molt", "soul")),
    **dict.fromkeys(("system", "tool_loop_guard", "mcp.*")),
    "email": 'email(action="read" or "dismiss", email_id=[...])',
}

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


class Allowlist:
    """Maps each name, or prefix with `*`, to the producer's own verb for clearing it, if any."""

    def __init__(self, added: Mapping[str, str | None]) -> None:
        self._verbs = BUILT_IN | {name: verb or BUILT_IN.get(name) for name, verb in added.items()}
        self._prefixes = tuple(name[:-1] for name in self._verbs if name.endswith("*"))

    def __contains__(self, name: str) -> bool:
        return (name in self._verbs or name.startswith(self._prefixes)) and _is_name(name)

    def check(self, name: str) -> None:
        if name not in self:
            check_name(name)
            raise Invalid(
                f"{name!r} is not a channel. Use one of {', '.join(sorted(self._verbs))}, "
                f"or add it with: sayso channel register {name}"
            )

    def verb_for(self, name: str) -> str | None:
        prefixes = sorted(filter(name.startswith, self._prefixes), key=len, reverse=True)
        patterns = (name, *(f"{prefix}*" for prefix in prefixes))
        return next(filter(None, map(self._verbs.get, patterns)), None)


def check_name(name: str) -> None:
    if not _is_name(name):
        raise Invalid(
            f"{name[: limits.NAME_CHARS]!r} cannot name a channel. A name starts with a letter "
            f"or digit, goes on with those, '_', '-' and single dots, and has at most "
            f"{limits.NAME_CHARS} characters."
        )


def _is_name(name: str) -> bool:
    return len(name) <= limits.NAME_CHARS and ".." not in name and bool(_NAME.fullmatch(name))
