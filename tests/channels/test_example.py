"""examples/agent_loop.py, against a real hub."""

import json
import sys

from tests.channels.support import messages, running
from tests.client.models import serving
from tests.support.programs import ROOT

EXAMPLE = (sys.executable, "-u", ROOT / "examples/agent_loop.py")
ASLEEP = "Sleeping until there is news."


def test_it_asks_sleeps_and_wakes_with_the_answer(sqlite_hub, channels):
    with running(*EXAMPLE) as line:
        assert line() == ASLEEP
        card = sqlite_hub.owner.next_card()
        sqlite_hub.owner.request_respond(request_id=card["notification_id"], value="staging")
        assert "Where shall I deploy?" in line()
        assert [line(), line()] == ["The answer: staging", ASLEEP]
        assert sqlite_hub.agent.having(session=card["session"]).email(action="check")["count"] == 0
        channels.add_event("The build failed", source="ci")
        assert [line(), line()] == ["News in system: 1 system notification", ASLEEP]


def calling(name, arguments):
    function = {"name": name, "arguments": arguments}
    return {"content": None, "tool_calls": [{"id": "c", "type": "function", "function": function}]}


def scripted_model():
    request = yield
    tools = {tool["function"]["name"]: tool["function"] for tool in request["tools"]}
    assert tools.keys() == {"request_send", "email", "system"}
    assert tools["system"].keys() == {"name", "description", "parameters"}
    request = yield calling("system", '{"action": ')
    assert "JSON" in json.loads(request["messages"][-1]["content"])["message"]
    before = (yield calling("request_send", '{"title": "Where?"}'))["messages"]
    after = (yield {"content": "Asked."})["messages"]
    *history, _, call, result = after
    assert history == before
    assert call["tool_calls"][0]["id"] == result["tool_call_id"]
    yield {"content": messages(json.loads(result["content"]))[0].splitlines()[-1]}


def test_a_model_is_woken_by_a_call_added_to_its_history(sqlite_hub):
    with (
        serving(scripted_model()) as url,
        running(*EXAMPLE, MODEL="scripted", MODEL_URL=url, no_proxy="*") as line,
    ):
        assert line() == "Asked."
        request_id = sqlite_hub.owner.next_card()["notification_id"]
        sqlite_hub.owner.request_respond(request_id=request_id, value="Staging")
        assert line() == "The answer: Staging"
