"""Other people's words, made fit to leave the hub."""

import re

from sayso.model.text import mask_secrets, visible

LOCK = "🔐"
_LOCKS = re.compile("[🔐🔒🔏🔓]")


def units(text: str) -> int:
    """Telegram and phones count in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def head(text: str, most: int) -> str:
    return text[:most].encode("utf-16-le")[: 2 * most].decode("utf-16-le", errors="ignore")


def safe(text: str, most: int) -> str:
    """Masked before it is cut, since a secret's first half may no longer look like one."""
    text = mask_secrets(visible(text[: most + 20_000]))
    return text if units(text) <= most else head(text, most - 1) + "…"


def line(text: str, most: int) -> str:
    return safe(" ".join(text.split()), most)


def unlocked(text: str) -> str:
    """The padlock marks consent, so no other card may show one."""
    return _LOCKS.sub("[lock]", text)
