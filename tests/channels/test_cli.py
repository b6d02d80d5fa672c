import json
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sayso.cli import main
from tests.channels.support import bodies, shown_bodies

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
