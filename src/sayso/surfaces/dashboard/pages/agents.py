"""A person's agents: their sessions, notes to them, and muting."""

from sayso.surfaces.dashboard.page import Context, Page
from sayso.surfaces.dashboard.visit import Visit


async def _load(visit: Visit) -> Context:
    return {"agents": (await visit.get("agent_list")).agents}


PAGE = Page("agents", "/agents", "Agents", "agent_list", _load)
