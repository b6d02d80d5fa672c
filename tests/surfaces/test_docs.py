import json
import os
import re
import subprocess
import tomllib

from tests.dashboard.support import ask
from tests.support.hubs import OWNER_TOKEN, SAYSO
from tests.support.programs import ROOT
from tests.surfaces.bot_api import TOKEN, USERNAME


def test_the_examples_link_telegram_and_set_quiet_hours(start_bot_hub):
    hub = start_bot_hub(telegram_token=None)
    pages = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("telegram", "attention"))
    script = "".join(re.findall("```sh\n(.*?)```", pages, re.DOTALL)).replace("BOT_TOKEN", TOKEN)
    path = f"{SAYSO.parent}{os.pathsep}{os.environ['PATH']}"
    environment = hub.environment(SAYSO_TOKEN=OWNER_TOKEN, PATH=path)
    output = subprocess.check_output(["sh", "-ec", script], env=environment, text=True)
    assert f"https://t.me/{USERNAME}?start=" in output
    rules = hub.owner.attention_get()
    assert (rules["quiet_hours"]["start"], rules["prompt_delay_seconds"]) == ("22:00", 60)


def test_the_example_surface_is_short_and_works(start_hub, receiver, tmp_path, monkeypatch):
    page = (ROOT / "docs/writing-a-surface.md").read_text()
    code, manifest = re.findall("```(?:python|toml)\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) < 60
    [(group, entries)] = tomllib.loads(manifest)["project"]["entry-points"].items()
    (installed := tmp_path / "site/sayso_room-1.dist-info").mkdir(parents=True)
    (installed / "METADATA").write_text("Name: sayso-room\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nroom = {entries['room']}\n")
    (installed.parent / "sayso_room.py").write_text(code)
    monkeypatch.syspath_prepend(installed.parent)

    hub = start_hub()
    key = hub.owner.surface_link(surface="room", url=receiver.url)["key"]
    request = ask(hub.agent, response_type="boolean", surfaces=["room"])
    message = json.loads(receiver.next()[0])
    press = {"request_id": message["id"], **message["buttons"]["No"]}
    for given, status in [("", 401), (key, 200), (key, 409)]:
        reply = hub.http.post(
            f"{hub.url}/via/room/answer", json=press, headers={"x-room-key": given}
        )
        assert reply.status_code == status
    assert hub.agent.request_poll(request_id=request)["value"] is False
    closed = json.loads(receiver.next()[0])
    assert (closed["buttons"], closed["text"].splitlines()[-1]) == ({}, "Responded on room: No")
