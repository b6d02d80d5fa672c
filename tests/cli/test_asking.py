"""`sayso notify`, `ask`, `wait` and `call`."""

import json
import signal
import subprocess
import sys

import pytest

from sayso.cli import COMMANDS
from tests.support.hubs import in_background

ESCAPES = "\x1b]0;owned\x07\x9b2J\u202e"


def answer_next(hub, value, **more):
    card = hub.owner.next_card()
    hub.owner.request_respond(request_id=card["notification_id"], value=value, **more)


def test_notify_sends_its_options_and_standard_input(sqlite_hub, sayso):
    options = ["--priority", "HIGH", "--tag", "a", "--tag", "b", "--json"]
    saved = "\ufeffZoë\r\nis done\r\n".encode()
    record = json.loads(sayso("notify", "Built", "-", *options, input=saved).stdout)
    assert (record["body"], record["priority"], record["tags"]) == (
        "Zoë\nis done",
        "high",
        ["a", "b"],
    )
    ids = {sayso("notify", "Once", "--idempotency-key", "k").stdout for _ in range(2)}
    assert ids == {sqlite_hub.owner.get_notifications()["notifications"][0]["id"] + "\n"}
    for bad, cause in ((b"\xff\xfe", "not UTF-8"), (b"x" * 2**21, "1 MiB")):
        result = sayso("notify", "x", "-", input=bad)
        assert (result.exit_code, cause in result.stderr) == (5, True)


def test_ask_prints_the_answer_alone(sqlite_hub, sayso):
    cases = [
        (["--yes-no"], True, "yes\n", 0),
        (["--yes-no"], False, "no\n", 1),
        (["--choice", "no", "--choice", "b"], "no", "no\n", 0),
        (["--choice", "a", "--choice", "b", "--multiple"], ["a", "b"], "a\nb\n", 0),
        (["--range", "-5", "5"], 0, "0\n", 0),
        (["--range", "0", "1", "--step", "0.25"], 0.75, "0.75\n", 0),
        (["--body", "Anything"], "Två ord", "Två ord\n", 0),
    ]
    for options, value, printed, status in cases:
        in_background(answer_next, sqlite_hub, value, note="Why not")
        result = sayso("ask", "Well?", *options)
        assert (result.stdout, result.exit_code, result.stderr) == (
            printed,
            status,
            "Note: Why not\n",
        )


def test_each_silence_has_its_own_exit_status(sqlite_hub, sayso):
    pending = sayso("ask", "Ship?", "--yes-no", "--timeout", "0.01")
    request_id = pending.stderr.split("sayso wait ")[1].strip()
    assert (pending.exit_code, pending.stdout) == (3, "")
    sqlite_hub.advance(23 * 3600)
    resumed = sayso("wait", request_id, "--timeout", "0", "--json")
    assert (resumed.exit_code, json.loads(resumed.stdout)["status"]) == (3, "timeout")
    sqlite_hub.advance(3601)
    expired = sayso("wait", request_id)
    assert (expired.exit_code, expired.stdout, "expired" in expired.stderr) == (4, "", True)

    consent_id = sqlite_hub.agent.consent_request(operation="x", reason="y")["request_id"]
    answer_next(sqlite_hub, "deny")
    assert [sayso("wait", refused).exit_code for refused in (consent_id, "req_nonsense")] == [5, 5]


@pytest.mark.parametrize(
    "arguments",
    [
        ["ask", "x", "--yes-no", "--choice", "a"],
        ["ask", "x", "--multiple"],
        ["ask", "x", "--step", "2"],
        ["ask", "x", "--timeout", "nan"],
        ["ask", "x", "--ttl", "0"],
        ["call", "whoami", "{oops"],
        ["call", "whoami", "[]"],
        ["worker", "--app", "no_such_module:gateway"],
        ["worker", "--app", "json:loads"],
    ],
)
def test_wrong_usage_exits_2(sayso, arguments, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert sayso(*arguments).exit_code == 2


def test_with_no_hub_it_exits_5_and_says_how_to_start_one(sayso):
    plain, as_json = sayso("ask", "Ship?"), sayso("notify", "x", "--json")
    assert (plain.exit_code, plain.stdout, "sayso serve" in plain.stderr) == (5, "", True)
    assert (as_json.exit_code, json.loads(as_json.stdout)["reason"]) == (5, "unavailable")


def test_no_escape_reaches_the_terminal(sqlite_hub, sayso):
    asked = sayso("ask", ESCAPES, "--timeout", "0", "--json")
    request_id = json.loads(asked.stdout)["notification_id"]
    listed = sayso("call", "notification_list_pending")
    answer_next(sqlite_hub, ESCAPES, note=ESCAPES)
    plain, as_json = sayso("wait", request_id), sayso("wait", request_id, "--json")
    for result in (listed, plain, as_json):
        assert "owned" in result.stdout
        assert result.output.replace("\n", "").isprintable()
    assert json.loads(as_json.stdout)["value"] == ESCAPES


def test_call_reaches_any_capability(sqlite_hub, sayso):
    assert json.loads(sayso("call", "whoami").stdout)["agent"] == "local"
    sent = sayso("call", "notification_send", "-", input='\ufeff{"title": "Piped"}\r\n')
    assert json.loads(sent.stdout)["title"] == "Piped"
    refused = sayso("call", "token_create", '{"name": "x", "role": "admin"}')
    assert (refused.exit_code, "permission" in refused.stderr) == (5, True)


def test_an_interrupted_ask_is_not_a_no_and_can_be_resumed(sqlite_hub, spawn):
    asking = spawn("ask", "Ship?", "--yes-no")
    sqlite_hub.until_waiting()
    asking.send_signal(signal.SIGINT)
    request_id = asking.communicate()[1].split("sayso wait ")[1].strip()
    assert asking.returncode == 130

    waiting = spawn("wait", request_id)
    answer_next(sqlite_hub, True)
    assert (waiting.communicate()[0], waiting.returncode) == ("yes\n", 0)


def test_one_shot_commands_import_nothing_heavy(sqlite_hub):
    script = """
import sys
from sayso.cli import main
for arguments in (["notify", "x"], ["ask", "x", "--timeout", "0"], ["call", "whoami"],
                  ["run", "--timeout", "0", "true"], ["--help"]):
    try:
        main(arguments)
    except SystemExit as ended:
        print("exit", ended.code, file=sys.stderr)
print(*sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    exits = [line.split()[1] for line in ran.stderr.splitlines() if line.startswith("exit")]
    assert exits == ["0", "3", "0", "125", "0"]
    heavy = {"pydantic", "sqlalchemy", "mcp", "rich", "asyncio", "ssl", "http.client"}
    assert heavy & set(ran.stdout.splitlines()[-1].split()) == set()


def test_every_command_has_help_and_a_typo_gets_a_hint(sayso):
    assert [name for name in COMMANDS if sayso(name, "--help").exit_code] == []
    assert "Did you mean 'notify'" in sayso("notfy").stderr
