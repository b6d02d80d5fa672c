"""The audit trail, to read and to export."""

from collections.abc import AsyncIterator

from pydantic_core import to_json
from starlette.responses import Response, StreamingResponse

from sayso.surfaces.dashboard.page import Context, Page
from sayso.surfaces.dashboard.responses import HEADERS
from sayso.surfaces.dashboard.visit import Visit

_PER_PAGE = 50
_PER_CHUNK = 500


async def _load(visit: Visit) -> Context:
    before = visit.request.query_params.get("before") or None
    found = (await visit.get("activity_list", before=before, limit=_PER_PAGE + 1)).entries
    return {"entries": found[:_PER_PAGE], "more": len(found) > _PER_PAGE, "before": before}


async def _export(visit: Visit) -> Response:
    async def chunks() -> AsyncIterator[bytes]:
        before = None
        while found := (await visit.get("activity_list", before=before, limit=_PER_CHUNK)).entries:
            yield b"".join(to_json(entry) + b"\n" for entry in found)
            before = found[-1].id

    visit.require(PAGE.needs)  # While a refusal can still be the response.
    headers = HEADERS | {"content-disposition": 'attachment; filename="sayso-activity.jsonl"'}
    return StreamingResponse(chunks(), headers=headers, media_type="application/jsonl")


PAGE = Page(
    "activity",
    "/activity",
    "Activity",
    "activity_list",
    _load,
    parts=[("/activity.jsonl", _export)],
)
