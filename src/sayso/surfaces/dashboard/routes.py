"""The dashboard's pages."""

from starlette.routing import BaseRoute

from sayso.hub.core import Hub


def routes(hub: Hub) -> list[BaseRoute]:
    return []
