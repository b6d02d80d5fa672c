import jsonschema
import pytest

from sayso.channels import BLOCK_CHARS, SYSTEM_TOOL, Channels, ContextSync, to_text
from tests.channels.support import bodies, shown_bodies


@pytest.fixture
def dismiss(sync):
    return lambda channel, **more: sync.system(action="dismiss", channel=channel, **more)


def test_a_generic_dismiss_clears_the_file(channels, sync, dismiss):
    channels.publish("nudge", header="x")
    sync.news()
    assert dismiss("nudge") == {
        "status": "ok",
        "channel": "nudge",
        "cleared": True,
        "forced": False,
    }
    assert not channels.path("nudge").exists()
    assert dismiss("nudge")["cleared"] is False


def test_show_one_publish_another_dismiss_the_first_and_restart(channels, sync, dismiss):
    first = channels.add_event("e1", source="test")
    sync.news()
    channels.add_event("e2", source="test")
    result = dismiss("system", event_id=first)
    assert (result["status"], result["removed"], result["remaining"]) == ("ok", 1, 1)
    assert "unseen" not in result
    restarted = ContextSync(Channels(), session="one")
    assert bodies(channels.read("system")) == shown_bodies(restarted.news()) == ["e2"]


def test_every_match_goes_and_the_last_deletes_the_file(channels, dismiss):
    last = [channels.add_event(ref, source="test", ref_id=ref) for ref in "aabc"][-1]
    assert dismiss("system", ref_id="nothing")["cleared"] is False
    assert dismiss("system", ref_id="a", event_id=last)["removed"] == 3
    assert channels.read("system")["header"] == "1 system notification"
    assert dismiss("system", ref_id="b")["remaining"] == 0
    assert not channels.path("system").exists()


def test_what_was_not_shown_comes_back(channels, sync, dismiss):
    channels.add_event("seen", source="test")
    channels.publish("cron", header="seen")
    sync.news()
    channels.add_event("late", source="test")
    channels.publish("cron", header="late")
    assert bodies(dismiss("system")["unseen"]) == ["late"]
    unseen = dismiss("cron")["unseen"]
    assert (unseen["header"], unseen["origin"]) == ("late", "file")
    assert channels.collect() == {}


def test_what_does_not_fit_stays_even_with_force(channels, dismiss):
    sent = [f"{n} {'x' * 900}" for n in range(20)]
    for body in sent:
        channels.add_event(body, source="test")
    result = dismiss("system", force=True)
    assert len(to_text(result)) <= BLOCK_CHARS
    assert result["cleared"] is False
    assert result["kept"] == len(bodies(channels.read("system"))) > 0
    assert bodies(result["unseen"]) + bodies(channels.read("system")) == sent


def test_what_was_cut_short_goes_only_with_force(channels, sync, dismiss):
    channels.publish("bash", header="A long log", data={"log": "x" * 50_000})
    assert dismiss("bash", force=True)["cleared"] is False
    result = dismiss("bash")
    assert (result["status"], result["cleared"]) == ("ok", False)
    assert str(channels.path("bash")) in result["unseen"]["cut_short"]
    assert dismiss("bash", force=True)["cleared"] is True


@pytest.mark.parametrize(
    ("channel", "more", "reason"),
    [
        (None, {}, "missing_channel"),
        ("../cron", {"force": True}, "invalid_channel"),
        ("deploy", {}, "invalid_channel"),
        ("post-molt", {"reason": " ", "force": True}, "missing_ack_reason"),
        ("goal", {"force": True}, "protected_channel"),
        ("email", {"ref_id": "a"}, "atomic_dismiss_requires_system_channel"),
        ("email", {}, "guarded"),
        ("email", {"force": "false"}, "guarded"),
        ("mcp.sayso", {}, "guarded"),
        ("system", {"event_id": ""}, "invalid"),
        ("system", {"eventid": "evt_1"}, "invalid"),
        ("system", {"force": "perhaps"}, "invalid"),
        (["system"], {}, "invalid"),
    ],
)
def test_refusals_change_nothing(channels, dismiss, channel, more, reason):
    for name in ("post-molt", "goal", "email", "mcp.sayso", "system"):
        channels.publish(name, header="x")
    before = channels.collect()
    result = dismiss(channel, **more)
    assert (result["status"], result["reason"]) == ("error", reason)
    assert channels.collect() == before


def test_a_producer_owned_channel_points_to_its_verb(channels, dismiss):
    Channels().register("pager.*", dismiss_with='pager(action="ack")')
    channels.register("email")
    channels.publish("pager.db", header="x")
    assert dismiss("pager.db")["suggested_verb"] == 'pager(action="ack")'
    assert "email(" in dismiss("email")["suggested_verb"]
    assert dismiss("pager.db", force="TRUE", reason="Stale").items() >= {
        ("cleared", True),
        ("forced", True),
        ("reason", "Stale"),
    }


def test_an_unreadable_file_is_set_aside_and_not_deleted(channels, write, dismiss, tmp_path):
    write("system.json", "precious")
    assert dismiss("system", ref_id="a")["reason"] == "read_failed"
    assert (tmp_path / dismiss("system")["set_aside"]).read_text() == "precious"
    assert channels.snapshot() == ({}, {})


def test_the_tool_shows_what_is_open_and_takes_no_mail_from_the_model(channels, sync):
    jsonschema.Draft202012Validator.check_schema(SYSTEM_TOOL["input_schema"])
    channels.publish("cron", header="x")
    sync.news()
    assert list(sync.system(action="Notification", channel=None)["notifications"]) == ["cron"]
    assert sync.system(action="notification", mail={"emails": []})["reason"] == "invalid"
    assert "'channel'" in sync.system(action="dismiss", chanel="cron")["message"]
    assert sync.system()["reason"] == "invalid"
