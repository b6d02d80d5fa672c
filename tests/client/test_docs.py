"""The examples in the docs of the agent's side."""

import asyncio
import json
import os
import re
import subprocess
import sys
from types import ModuleType

import mcp

from tests.support.hubs import SAYSO
from tests.support.programs import ROOT


def examples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_asking_from_python(sayso_person):
    sayso_person.answers(True).answers("staging")
    exec(examples("python.md", "python")[0], names := {})
    assert names["target"] == "staging"


def test_the_gate_and_its_test(sayso_person, monkeypatch):
    _, shop, test = examples("python.md", "python")
    monkeypatch.setitem(sys.modules, "shop", module := ModuleType("shop"))
    exec(shop, vars(module))
    assert [tool.name for tool in module.gateway.tools()] == ["refund"]
    exec(test, names := {})
    names["test_a_refund_needs_consent"](sayso_person)


def test_the_shell_example(sayso_person):
    sayso_person.answers(True).answers("staging").approves()
    environment = os.environ | {"PATH": f"{SAYSO.parent}{os.pathsep}{os.environ['PATH']}"}
    (script,) = examples("cli.md", "sh")
    printed = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)
    assert "\nyes\nDeploying to staging\n" in printed


def test_the_hosts_settings(sqlite_hub):
    entry = json.loads(examples("mcp.md", "json")[0])["mcpServers"]["sayso"]
    environment = {"PATH": str(SAYSO.parent), "SAYSO_HOME": str(sqlite_hub.home)}

    async def main():
        async with mcp.Client(mcp.StdioServerParameters(**entry, env=environment)) as client:
            await client.call_tool("notification_send", {"title": "Hello"})

    asyncio.run(main())
    assert sqlite_hub.owner.get_unread_count()["unread_count"] == 1


def test_an_assistants_tools(sqlite_hub, monkeypatch):
    sqlite_hub.person("ann").notification_send(title="For Ann")
    monkeypatch.setenv("SAYSO_TOKEN", sqlite_hub.caller("assistant", any_person=True).token)
    exec(examples("assistants.md", "python")[0], names := {})
    assert [record["title"] for record in names["result"]["notifications"]] == ["For Ann"]
