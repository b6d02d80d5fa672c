"""Taking apart what a person typed. What an answer means is for `model.answers` alone to say."""

import re
from typing import NamedTuple

_COMMAND = re.compile(r"/([A-Za-z_]+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
_ADDRESSED = re.compile(r"#?([0-9]{4})[:,]?\s+(\S.*)", re.DOTALL)
# "no problem" is not a refusal, so a bare "no" needs punctuation before its note.
_REFUSAL = re.compile(r"(deny(?:\s*[,:;.]|\s)|no\s*[,:;.])\s*(.*)", re.DOTALL | re.IGNORECASE)


class Command(NamedTuple):
    name: str
    bot: str | None
    rest: str


def command(text: str) -> Command | None:
    found = _COMMAND.fullmatch(text.strip())
    return Command(found[1].lower(), found[2], found[3] or "") if found else None


def addressed(text: str) -> tuple[int, str] | None:
    """`4920 yes` as a short id and an answer."""
    found = _ADDRESSED.fullmatch(text)
    return (int(found[1]), found[2]) if found else None


def decision(text: str) -> tuple[str, str | None]:
    """A reply to a consent card, and its note. Only a refusal may have one: "yes, but not on
    production" is no approval of what was shown."""
    found = _REFUSAL.fullmatch(text.strip())
    return ("deny", found[2] or None) if found else (text, None)


def recipient(text: str, agents: list[str]) -> tuple[str, str] | None:
    """`builder use staging` as an agent and a note. A person's only agent needs no naming."""
    for agent in sorted(agents, key=len, reverse=True):
        if found := re.fullmatch(rf"(?is){re.escape(agent)}(?:[:,]?\s+(.*))?", text):
            return (agent, found[1]) if found[1] else None
    return (agents[0], text) if len(agents) == 1 and text else None
