"""What a page is."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from sayso.surfaces.dashboard.visit import Visit

Context = dict[str, Any]
Endpoint = Callable[[Visit], Awaitable[Response]]


@dataclass(frozen=True)
class Page:
    name: str
    """Its template is `<name>.html`, and its icon in the navigation has this name too."""
    path: str
    title: str
    needs: str
    """The capability without which the page is neither listed nor served."""
    load: Callable[[Visit], Awaitable[Context]]
    """The template's variables."""
    listed: bool = True
    parts: Sequence[tuple[str, Endpoint]] = ()
    """Further paths that belong to it, such as a download."""
