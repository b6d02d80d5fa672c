"""The MCP server, through the official Python client."""

import asyncio
import json
from pathlib import Path

import pytest
from mcp_types import ToolListChangedNotification

from tests.mcp.support import answer_next, call, over_http, over_stdio, tools_of, until_nobody_waits

SHOP = f"{Path(__file__).with_name('shop.py')}:gateway"
REVISIONS = {"auto": "2026-07-28", "legacy": "2025-11-25"}
INBOX = {
    "get_notifications",
    "get_unread_count",
    "mark_notification_read",
    "mark_all_notifications_read",
}


@pytest.mark.parametrize("mode", REVISIONS)
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_conversation(sqlite_hub, transport, mode):
    """With an admin's token, which is worth no more here than an assistant's."""
    hub = sqlite_hub

    async def main():
        async with (
            over_stdio(mode=mode, SAYSO_TOKEN=hub.owner.token)
            if transport == "stdio"
            else over_http(hub.owner, mode)
        ) as client:
            assert client.protocol_version == REVISIONS[mode]
            assert "**mark_notification_read** (preview and ask first)" in client.instructions
            listing(await tools_of(client))
            await asking(client)
            await refusals(client)
            await cancelling(client)

    def listing(tools):
        declared = hub.owner.having(role="assistant").capability_list()["capabilities"]
        offered = {entry["name"]: entry for entry in declared if entry["tool"]}
        assert tools.keys() >= {*offered, *INBOX, "wb_run", "wb_search"}
        assert tools.keys().isdisjoint({"request_respond", "token_create", "job_claim"})
        for name, entry in offered.items():
            hints = tools[name].annotations
            assert (hints.read_only_hint, hints.open_world_hint) == (not entry["writes"], False)
            assert hints.destructive_hint == (entry["destructive"] if entry["writes"] else None)
        sent = [t.model_dump(by_alias=True, exclude_none=True) for t in tools.values()]
        assert ("system" in tools) == (transport == "stdio")
        assert len(json.dumps(sent, separators=(",", ":"))) <= 14_000

    async def asking(client):
        question = {"title": "Ship?", "response_type": "boolean", "timeout_seconds": 30}
        sent, _ = await asyncio.gather(
            call(client, "wb_run", capability="request_send", params=question),
            answer_next(hub, "yes"),
        )
        assert (sent["type"], sent["result"]["poll"]["value"]) == ("result", True)

    async def refusals(client):
        assert "Did you mean 'title'" in (await call(client, "request_send", titel="x"))["message"]
        record = await call(client, "consent_request", operation="wipe", reason="Please")
        approval = {"request_id": record["request_id"], "value": "always"}
        assert (await call(client, "request_respond", **approval))["reason"] == "forbidden"
        await call(client, "request_cancel", request_id=record["request_id"])
        assert hub.owner.consent_list()["grants"] == []

    async def cancelling(client):
        night = {"sessionId": "night"}
        waiting = asyncio.create_task(
            call(client, "request_send", night, title="Later?", timeout_seconds=600)
        )
        await asyncio.to_thread(hub.until_waiting)
        waiting.cancel()
        await until_nobody_waits(hub)
        await answer_next(hub, "Still wanted")
        (mail,) = (await call(client, "email", night, action="check"))["emails"]
        assert "Still wanted" in mail["message"]
        assert (await call(client, "email", {"sessionId": "day"}, action="check"))["count"] == 0

    asyncio.run(main())


def test_an_apps_functions_are_tools_with_consent_inside(sqlite_hub):
    token = sqlite_hub.caller("assistant").token
    variables = {"SAYSO_TOKEN": token, "CLAUDE_CODE_SESSION_ID": "claude", "SAYSO_SESSION": "other"}

    async def main():
        async with over_stdio("--app", SHOP, "--context", "VOICE", **variables) as client:
            tools = await tools_of(client)
            assert tools["refund"].input_schema["required"] == ["order", "amount"]
            for name in ("refund", "wb_run"):
                assert tools[name].annotations.destructive_hint
                assert tools[name].annotations.open_world_hint
            assert tools.keys().isdisjoint(INBOX)
            assert "get_notifications" not in client.instructions
            hidden = await call(client, "wb_run", capability="get_notifications")
            assert "not in voice" in hidden["message"]

            refunding = asyncio.create_task(call(client, "refund", order=7, amount=50))
            assert (await asyncio.to_thread(sqlite_hub.owner.next_card))["session"] == "claude"
            await answer_next(sqlite_hub, "once")
            return await refunding

    result = asyncio.run(main())
    assert (result["status"], result["result"]) == ("granted", "refunded 50 on 7")


@pytest.mark.parametrize("mode", REVISIONS)
def test_it_starts_before_its_hub_and_catches_up(sqlite_hub, mode):
    hub, token = sqlite_hub, sqlite_hub.owner.token
    hub.stop()

    async def main():
        changed = asyncio.Event()

        async def hear(message):
            if isinstance(message, ToolListChangedNotification):
                changed.set()

        async with over_stdio(mode=mode, message_handler=hear, SAYSO_TOKEN=token) as client:
            assert (await tools_of(client)).keys() >= {"request_send", "consent_request", "wb_run"}
            hub.start()
            if mode == "legacy":
                await call(client, "notification_send", title="Back")
                await asyncio.wait_for(changed.wait(), 30)
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    await call(client, "notification_send", title="Back")
                    await asyncio.wait_for(anext(aiter(changes)), 30)
            assert (await tools_of(client)).keys() >= INBOX
            hub.stop()
            assert "sayso serve" in (await call(client, "get_unread_count"))["message"]
            hub.start()
            assert (await call(client, "get_unread_count"))["unread_count"] == 1

    asyncio.run(main())


def test_http_needs_a_token_and_heeds_the_callers_headers(sqlite_hub):
    hub = sqlite_hub
    assert hub.http.post(f"{hub.url}/mcp", json={}).status_code == 401
    ann = hub.person("ann")
    as_ann = hub.caller("assistant", any_person=True).having(person="ann")

    async def main():
        async with over_http(as_ann.having(context="task")) as client:
            assert (await tools_of(client)).keys().isdisjoint(INBOX)
            request_id = (await call(client, "request_send", title="Ann?"))["request_id"]
        ann.request_respond(request_id=request_id, value="Yes")

    asyncio.run(main())
    assert hub.owner.get_notifications()["total_count"] == 0
    # The host named no session, so the answer is for whichever looks.
    assert as_ann.having(session="new").email(action="check")["count"] == 1
