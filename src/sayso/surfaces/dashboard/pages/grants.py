"""What a person's agents may do without asking."""

from sayso.surfaces.dashboard.page import Context, Page
from sayso.surfaces.dashboard.visit import Visit

_PER_PAGE = 50


async def _load(visit: Visit) -> Context:
    offset = visit.query("consent_list", ["offset"]).offset
    everything = "all" in visit.request.query_params
    page = {"limit": _PER_PAGE + 1, "offset": offset}
    found = (await visit.get("consent_list", active_only=not everything, **page)).grants
    return {"grants": found, "everything": everything, "offset": offset, "per_page": _PER_PAGE}


PAGE = Page("grants", "/grants", "Grants", "consent_list", _load)
