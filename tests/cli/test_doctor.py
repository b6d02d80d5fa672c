"""`sayso doctor`."""

import json

import pytest

from tests.surfaces.bot_api import TOKEN, BotApi
from tests.surfaces.phone import Phone, until_delivery


@pytest.fixture
def failures(sayso, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def run():
        result = sayso("doctor", "--json")
        found = {c["part"]: c["says"] for c in json.loads(result.stdout)["checks"] if not c["ok"]}
        assert result.exit_code == bool(found)
        return found

    return run


def test_a_healthy_hub(sayso, hub, failures):
    assert failures() == {}
    assert "takes writes" in sayso("doctor").stdout


def test_with_no_hub_it_says_how_to_start_one(failures):
    assert "sayso serve" in failures()["hub"]


def test_it_finds_why_a_hub_does_not_start(sqlite_hub, failures):
    sqlite_hub.stop()
    assert set(failures()) == {"hub"}
    (sqlite_hub.home / "sayso.db").write_text("not a database, though long enough " * 10)
    assert "not a database" in failures()["database"]
    (sqlite_hub.home / "config.toml").write_text("prot = 1")
    assert "Did you mean 'port'" in failures()["settings"]


def test_it_names_a_surface_that_fails(start_hub, failures):
    with BotApi() as api:
        hub = start_hub(telegram_token=TOKEN, telegram_api_url=api.url)
        api.now = lambda: hub.clock.now() / 1000
        Phone(api, hub).link(hub.owner)
        assert failures() == {}
        api.fail("sendMessage", 502, "Bad Gateway")
        hub.advance(5)
        until_delivery(hub.owner, hub.agent.request_send(title="Tea?"), "queued", "Bad Gateway")
        says = failures()["telegram"]
    assert "Surfaces page" in says
    assert TOKEN not in says
