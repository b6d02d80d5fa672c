"""The MCP server, through both generations of the TypeScript SDK."""

import asyncio
import json
import subprocess

import pytest

from tests.mcp.support import answer_next, until_nobody_waits
from tests.support.hubs import SAYSO
from tests.support.programs import ROOT, node


@pytest.mark.parametrize(("sdk", "transport"), [("v1", "stdio"), ("v1", "http"), ("v2", "http")])
def test_it_lists_asks_and_cancels(sqlite_hub, sdk, transport):
    hub = sqlite_hub
    target = SAYSO if transport == "stdio" else f"{hub.url}/mcp"
    environment = hub.environment(
        SAYSO_TOKEN=hub.agent.token, CLAUDE_CODE_SESSION_ID="", SAYSO_PROJECT="shop"
    )
    with subprocess.Popen(
        [node(), ROOT / "tests/node/mcp_client.js", sdk, target],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as host:
        try:
            asyncio.run(answer_next(hub, "b"))
            later = hub.owner.next_card()["notification_id"]
            hub.until_waiting()
            print("cancel", file=host.stdin, flush=True)
            asyncio.run(until_nobody_waits(hub))
            hub.owner.request_respond(request_id=later, value="Still wanted")
            seen = json.loads(host.communicate(timeout=30)[0])
        finally:
            host.kill()

    assert {"request_send", "wb_run"} <= set(seen["tools"])
    assert seen["refused"]["isError"]
    assert "Did you mean 'title'" in seen["refused"]["content"][0]["text"]
    assert seen["asked"]["structuredContent"]["poll"]["value"] == "b"
    (mail,) = hub.agent.email(action="check", project="shop" if transport == "stdio" else None)[
        "emails"
    ]
    assert "Still wanted" in mail["message"]
