"""How much of a long text a list shows, so that a list's cost does not depend on its cards'."""

_CHARACTERS = 4000
_LINES = 60


def excerpt(text: str, characters: int = _CHARACTERS, lines: int = _LINES) -> str:
    return "\n".join(text[:characters].split("\n")[:lines])
