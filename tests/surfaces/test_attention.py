"""Quiet hours, minimum priorities, and the desk's head start."""

from datetime import datetime

import pytest

from sayso.model.attention import Attention
from tests.support.hubs import in_background
from tests.surfaces.phone import until_delivery

NIGHT = {"start": "22:00", "end": "07:00"}
ZONE = "America/Los_Angeles"
PROMPT = {"operation": "host.shell", "reason": "r", "terminal": True}


def moment(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


@pytest.mark.parametrize(
    ("time", "silent"),
    [
        ("2027-01-15T22:30Z", False),
        ("2027-01-15T07:30Z", True),
        ("2027-01-15T05:59Z", False),
        ("2027-01-15T06:00Z", True),
        ("2027-03-13T14:30Z", True),  # 06:30, the day before the clocks go forward
        ("2027-03-14T13:59Z", True),
        ("2027-03-14T14:00Z", False),
        ("2027-11-07T14:30Z", True),  # 06:30, once they have gone back
        ("2027-11-07T15:00Z", False),
    ],
)
def test_quiet_hours_follow_the_persons_own_clock(time, silent):
    assert Attention(quiet_hours=NIGHT).silences("high", moment(time), ZONE) == silent
    day = Attention(quiet_hours={"start": "7:00", "end": "22:00"})
    assert day.silences("high", moment(time), ZONE) != silent


def test_in_quiet_hours_cards_arrive_silently_unless_urgent(phone):
    hub = phone.hub
    hub.owner.person_update(timezone=ZONE)
    hub.owner.attention_set(quiet_hours=NIGHT)
    year = datetime.now().year + 1
    for time, priority, silent in [
        ("07:30", "high", True),
        ("07:40", "urgent", False),
        ("22:30", "low", False),
    ]:
        hub.advance((moment(f"{year}-01-15T{time}Z") - hub.clock.now()) / 1000)
        hub.agent.notification_send(title=f"At {time}", priority=priority)
        assert phone.sees(f"At {time}")["silent"] == silent
        assert hub.owner.attention_get()["quiet_now"] == time.startswith("07")


def test_rules_are_changed_one_at_a_time_and_are_each_persons_own(hub):
    sam, usual = hub.person("sam"), hub.owner.attention_get()
    assert (usual["prompt_delay_seconds"], usual["request_delay_seconds"]) == (30, 0)
    sam.attention_set(quiet_hours={"start": "9:05", "end": "24:00"}, prompt_delay_seconds=0)
    sam.attention_set(min_priority={"Telegram": "HIGH"})
    rules = sam.attention_set(min_priority={"obsidian": "urgent"})
    assert rules["quiet_hours"] == {"start": "09:05", "end": "00:00"}
    assert rules["min_priority"] == {"telegram": "high", "obsidian": "urgent"}
    rules = sam.attention_set(quiet_hours=False, min_priority={"telegram": "low"})
    assert (rules["quiet_hours"], rules["min_priority"]) == (None, {"obsidian": "urgent"})
    assert rules["prompt_delay_seconds"] == 0
    assert hub.owner.attention_get() == usual
    for wrong, cause in [
        ({"quiet_hours": {"start": "10pm", "end": "07:00"}}, "24-hour clock"),
        ({"quiet_hours": {"start": "07:00", "end": "7:00"}}, "must differ"),
        ({"min_priority": {"pager": "high"}}, "no surface 'pager'"),
        ({"prompt_delay_seconds": -1}, "from 0 to 3,600"),
    ]:
        assert cause in sam.refused("attention_set", **wrong)["message"]
    assert hub.agent.refused("attention_set", prompt_delay_seconds=3600)["code"] == 403


def test_what_is_below_a_surfaces_minimum_stays_on_the_dashboard(phone):
    hub = phone.hub
    hub.owner.attention_set(min_priority={"telegram": "high"})
    assert hub.agent.notification_send(title="Small", surfaces="telegram")["surfaces"] == [
        "dashboard"
    ]
    assert "telegram" in hub.agent.notification_send(title="Big", priority="high")["surfaces"]
    hub.owner.surface_test(surface="telegram")
    phone.sees("Big")
    phone.sees("A test from Sayso")
    assert len(phone.messages) == 3


def test_a_prompt_answered_at_the_desk_never_rings(phone):
    hub = phone.hub
    at_desk = hub.agent.consent_request(**PROMPT, context={"command": "make one"})
    hub.advance(20)
    hub.agent.request_send(title="At once?", response_type="boolean")
    phone.sees("At once?", hurry=0)
    hub.agent.request_cancel(request_id=at_desk["request_id"], note="Answered in the terminal")
    until_delivery(hub.owner, at_desk, "skipped")
    assert len(phone.messages) == 2


def test_a_waiting_agent_is_not_the_person_being_present(phone):
    hub = phone.hub
    asking = {"context": {"command": "make two"}, "timeout_seconds": 60}
    waiting = in_background(hub.agent.consent_request, **PROMPT, **asking)
    hub.until_waiting()
    hub.advance(30)
    message = phone.sees("make two", hurry=0)
    assert not message["silent"]
    phone.presses(message, "Allow once")
    assert waiting.result()["status"] == "granted"
