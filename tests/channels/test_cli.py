import json
import os
import re
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sayso import Client
from sayso.channels import ContextSync
from sayso.channels.mirror import mirror
from sayso.cli import main
from tests.channels.support import bodies, messages, note, running, shown_bodies
from tests.support.hubs import SAYSO

ESCAPES = "\x1b[2J\x9b31m\u202e\x7f"


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(main, ["channel", *arguments], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_publish_show_and_dismiss(channels):
    run("publish", "cron", "--header", "Done", "--data", '{"n": 1}', "--priority", "High")
    first = run("event", "e1", "--source", "ci").strip()
    block = json.loads(run("show"))
    assert block["notifications"]["cron"]["data"] == {"n": 1}
    assert run("show", "--new") == ""
    run("event", "-", "--source", "ci", "--ref-id", "r", stdin="e2\r\n")
    assert run("dismiss", "system", "--event-id", first) == "Removed 1; 1 left.\n"
    assert run("dismiss", "cron") == "Cleared.\n"
    assert bodies(json.loads(run("dismiss", "system", "--ref-id", "r", "--json"))["unseen"]) == [
        "e2"
    ]
    assert channels.collect() == {}


def test_looking_does_not_use_up_the_agents_news(sync):
    run("event", "x", "--source", "ci")
    run("show")
    assert shown_bodies(sync.news()) == ["x"]


def test_register_and_clear(channels):
    assert "sayso channel register deploy" in run("publish", "deploy", "--header", "x", status=5)
    run("register", "deploy", "--dismiss-with", "deploy ack")
    run("publish", "deploy", "--header", "x", "--data", "-", stdin="[1]\r\n".encode("utf-8-sig"))
    assert channels.read("deploy")["data"] == [1]
    assert "deploy ack" in run("dismiss", "deploy", status=5)
    assert json.loads(run("clear", "deploy", "--json"))["cleared"] is True


def test_refusals_name_their_cause(write):
    assert "not valid JSON" in run("publish", "cron", "--header", "x", "--data", "{a}", status=2)
    assert "1 MiB" in run("event", "-", "--source", "ci", stdin="x" * 2**21, status=5)
    refusal = json.loads(run("dismiss", "goal", "--force", "--json", status=5))
    assert refusal["reason"] == "protected_channel"
    write("cron.json", "").with_name("bash.json").mkdir()
    assert "bash.json" in run("publish", "bash", "--header", "x", status=5)


@pytest.mark.parametrize(
    "arguments", [["show"], ["dismiss", "cron"], ["dismiss", "cron", "--json"]]
)
def test_a_producers_escapes_do_not_reach_the_terminal(channels, arguments):
    channels.publish("cron", header=f"Grüße {ESCAPES}")
    output = run(*arguments)
    assert output.replace("\n", "").isprintable()
    assert r"Grüße \u001b[2J\u009b31m\u202e\u007f" in output


def test_watch_prints_a_line_for_each_change(channels, sync):
    channels.publish("cron", header="first")
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from sayso.cli.channel import channel; channel(['watch'])"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as watch:

        def line():
            return watch.stdout.readline().decode().rstrip()

        try:
            assert line() == "cron published: first"
            channels.publish("cron", header="two\nlines \x1b[2J")
            assert line() == "cron updated: two lines ⟨U+001B⟩[2J"
            channels.add_event("Build failed", source="ci")
            assert line() == "system event: ci: Build failed"
            channels.path("bash").symlink_to("elsewhere")
            assert line().startswith("bash unreadable: it is a link")
            channels.clear("cron")
            assert line() == "cron cleared"
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0
    assert shown_bodies(sync.news()) == ["Build failed"]


def test_show_and_watch_take_in_the_mailbox(sqlite_hub, channels):
    first = note(sqlite_hub, "One", subject="First")
    assert messages(json.loads(run("show"))) == ["One"]
    assert run("show", "--new") == ""
    with running(SAYSO, "channel", "watch") as line:
        assert line() == "email mail: owner: First"
        channels.publish("cron", header="Done")
        assert line() == "cron published: Done"
        sqlite_hub.agent.email(action="dismiss", email_id=first)
        assert line() == "email cleared"
    sqlite_hub.stop()
    assert "Mail is left out" in (output := run("show"))
    assert "Done" in output


def test_mirror_follows_the_mailbox_from_before_the_hub_is_up(sqlite_hub, channels):
    hub, path = sqlite_hub, channels.path("mcp.sayso")
    first = note(hub, "One", subject="First", session="it's")
    hub.stop()
    with running(SAYSO, "channel", "mirror", SAYSO_SESSION="it's") as line:
        assert line().startswith("mcp.sayso unreadable: No hub answers")
        hub.start()
        assert line() == "mcp.sayso mail: owner: First"
        payload = json.loads(path.read_bytes())
        assert [mail["message"] for mail in payload["data"]["emails"]] == ["One"]

        both = ContextSync(mailbox=Client(session="it's").mailbox()).news()
        assert list(both["notifications"]) == ["email"]
        assert ContextSync().news()["notifications"]["mcp.sayso"]["origin"] == "file"

        command = re.search("run: (.*')", payload["instructions"])[1].replace("mail_…", first)
        environment = os.environ | {"PATH": f"{SAYSO.parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.check_output(["sh", "-c", command], env=environment)
        assert line() == "mcp.sayso cleared"
        assert not path.exists()


def test_a_mirror_holds_any_amount_of_mail_and_is_rewritten_only_for_a_change(channels, mailbox):
    mirror(channels, mailbox.check(), None)
    assert not channels.folder.exists()
    for _ in range(60):
        mailbox.send("世" * 100_000)
    mirror(channels, mailbox.check(), None)
    data, written = channels.read("mcp.sayso")["data"], channels.path("mcp.sayso").stat()
    assert (data["count"], data["emails"][0]["id"]) == (60, 1)
    assert "cut_short" in data["emails"][0]
    mirror(channels, mailbox.check(), None)
    assert channels.path("mcp.sayso").stat().st_ino == written.st_ino


def test_mirror_ends_when_its_token_is_refused(sqlite_hub, monkeypatch):
    monkeypatch.setenv("SAYSO_TOKEN", "not-a-token")
    assert json.loads(run("mirror", "--json", status=5))["reason"] == "unauthenticated"
