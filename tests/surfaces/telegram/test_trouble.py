"""Bursts, outages, crashes and several hubs."""

from tests.support.hubs import ProcessHub
from tests.surfaces.phone import Phone, buttons, surface_of, until_delivery


def health(phone):
    return surface_of(phone.hub.owner, "telegram")["links"][0]


def test_a_burst_is_one_summary_and_holds_up_no_other_agents_question(phone):
    hub, other = phone.hub, phone.hub.caller(name="other")
    phone.api.hang("sendMessage")
    hub.agent.notification_send(title="Step 0")
    phone.until(lambda: phone.api.hung)
    for step in range(1, 40):
        hub.agent.notification_send(title=f"Step {step}")
    other.request_send(title="Mine?", response_type="boolean")
    phone.api.mend()
    summary = phone.sees("local sent 39 notices", "Step 39")
    assert "Mine?" in phone.messages[2]["text"]
    hub.agent.notification_send(title="Step 40")
    assert phone.sees("local sent 40 notices", "Step 40")["message_id"] == summary["message_id"]
    hub.agent.notification_send(title="Disk full", priority="urgent")
    assert not phone.sees("Notice · urgent", "Disk full")["silent"]
    assert len(phone.messages) == 5


def test_a_burst_of_questions_can_still_be_answered(phone):
    hub = phone.hub
    phone.api.hang("sendMessage")
    asked = [hub.agent.request_send(title=f"Q{n}?", response_type="boolean") for n in range(30)]
    phone.api.mend()
    phone.presses(phone.sees("local sent", "requests", "Q29?"), "Show what is open")
    phone.presses(phone.sees("10 more on the dashboard"), asked[20]["short_id"])
    phone.presses(phone.sees("Question", "Q20?"), "Yes")
    assert hub.agent.request_poll(request_id=asked[20]["request_id"])["value"] is True


def test_a_group_gets_no_more_than_twenty_messages_a_minute(bot_api, start_bot_hub):
    hub = start_bot_hub()
    group = Phone(bot_api, hub, chat=-7).link(hub.owner)
    for number in range(22):
        hub.agent.notification_send(title=f"Number {number}.", priority="high")
        if number > 1:
            hub.advance(3)
        group.sees(f"Number {number}.")
    assert len(group.messages) == 23
    assert group.messages[20]["date"] - group.messages[0]["date"] >= 60


def test_a_long_429_shows_in_health_is_honoured_and_drops_nothing(phone):
    hub = phone.hub
    phone.api.fail("sendMessage", 429, "Too Many Requests: retry after 4000", retry_after=4000)
    record = hub.agent.request_send(title="Tea?", response_type="boolean")
    until_delivery(hub.owner, record, "queued", "429")
    hub.agent.notification_send(title="Backup done")
    phone.api.mend()
    hub.advance(3900)
    link = health(phone)
    assert (link["sending"]["status"], link["queued"]) == ("failing", 2)
    assert link["retry_at"]
    assert len(phone.messages) == 1
    hub.advance(100)
    phone.sees("Tea?")
    phone.sees("1 notice never delivered", "Backup done")
    until_delivery(hub.owner, record, "sent")
    assert health(phone)["sending"]["status"] == "ok"


def test_two_minutes_of_409_show_in_health_and_lose_no_press(phone):
    hub = phone.hub
    record = hub.agent.request_send(title="Tea?", response_type="boolean")
    message = phone.sees("Tea?")
    phone.api.fail("getUpdates", 409, "Conflict: terminated by other getUpdates request")
    phone.until(lambda: not phone.api.polling, hurry=0)
    query = phone.api.press(phone.user, message, buttons(message)["Yes"])
    phone.until(lambda: health(phone)["receiving"]["status"] == "failing", hurry=0)
    assert "409" in health(phone)["receiving"]["error"]
    hub.advance(120)
    phone.api.mend()
    phone.until(lambda: query in phone.api.toasts)
    assert hub.agent.request_poll(request_id=record["request_id"])["value"] is True
    phone.until(lambda: health(phone)["receiving"]["status"] == "ok", hurry=0)
    assert len(phone.messages) == 2


def test_after_a_longer_outage_one_message_says_so(phone_on_each_database):
    phone = phone_on_each_database
    hub = phone.hub
    record = hub.agent.request_send(title="Tea?", response_type="boolean")
    message = phone.sees("Tea?")
    until_delivery(hub.owner, record, "sent")
    phone.api.fail("sendMessage", 502, "Bad Gateway")
    notice = hub.agent.notification_send(title="Backup done")
    until_delivery(hub.owner, notice, "queued", "Bad Gateway")
    hub.stop()
    phone.api.press(phone.user, message, buttons(message)["Yes"])
    phone.api.mend()
    hub.clock.advance(3700)
    hub.start()
    phone.sees(
        "out of reach", f"#{record['short_id']} local: Tea?", "never delivered", "Backup done"
    )
    assert hub.agent.request_poll(request_id=record["request_id"])["status"] == "pending"
    phone.presses(message, "Yes")
    phone.sees("Responded on telegram: Yes")
    assert len(phone.messages) == 3


def test_a_stranger_who_floods_the_bot_crowds_nobody_out(phone):
    stranger = Phone(phone.api, phone.hub, 666)
    for _ in range(520):
        stranger.writes("/start")
    phone.says("/pending", hears="Nothing is waiting")
    assert 0 < len(stranger.messages) < 50


def test_a_blocked_bot_says_why_and_works_again_once_unblocked(phone):
    hub = phone.hub
    phone.api.blocked.add(phone.chat)
    until_delivery(hub.owner, hub.agent.notification_send(title="One"), "failed", "blocked")
    assert "403" in health(phone)["sending"]["error"]
    phone.api.blocked.clear()
    hub.agent.notification_send(title="Two")
    phone.sees("Two")


def test_a_hanging_telegram_holds_nothing_up_and_its_card_is_still_closed(phone):
    hub = phone.hub
    phone.api.hang("sendMessage")
    record = hub.agent.request_send(title="Tea?", response_type="boolean")
    phone.until(lambda: phone.api.hung)
    unsent = hub.agent.request_send(title="Coffee?", response_type="boolean")
    for each in (record, unsent):
        hub.owner.request_respond(request_id=each["request_id"], value=True)
        assert hub.agent.request_poll(request_id=each["request_id"])["value"] is True
    assert (phone.api.hung, len(phone.messages)) == (1, 1)
    phone.api.mend()
    assert not buttons(phone.sees("Tea?", "Responded on api: Yes"))
    until_delivery(hub.owner, unsent, "skipped")
    assert len(phone.messages) == 2


def test_kill_between_storing_and_sending(bot_api, start_bot_hub):
    hub = start_bot_hub(ProcessHub)
    phone = Phone(bot_api, hub).link(hub.owner)
    old = hub.agent.request_send(title="Old?", response_type="boolean")
    until_delivery(hub.owner, old, "sent")
    bot_api.hang("sendMessage")
    hub.agent.request_send(title="New?", response_type="boolean")
    phone.until(lambda: bot_api.hung)
    hub.kill()
    # The call that was cut off never reaches the chat.
    bot_api.fail("sendMessage", 502, "Bad Gateway")
    phone.until(lambda: not bot_api.hung)
    bot_api.mend()
    message = phone.sees("Old?")
    bot_api.press(phone.user, message, buttons(message)["Yes"])
    hub.start()
    assert hub.agent.request_poll(request_id=old["request_id"], timeout_seconds=20)["value"] is True
    phone.sees("New?")
    phone.sees("Old?", "Responded on telegram")
    assert len(phone.messages) == 3


def test_of_two_hubs_one_serves_telegram_and_the_other_takes_over(bot_api, postgres, start_bot_hub):
    url = postgres.url(postgres.create_database(template=postgres.migrated))
    first = start_bot_hub(ProcessHub, database_url=url)
    phone = Phone(bot_api, first)
    phone.until(lambda: bot_api.polling)
    second = start_bot_hub(database_url=url)
    phone.link(second.owner)
    asked = [
        hub.agent.request_send(title=f"Ask {number}?", response_type="boolean")
        for number, hub in enumerate((first, second))
    ]
    for record in asked:
        until_delivery(second.owner, record, "sent")
    assert (bot_api.polling, bot_api.conflicts) == (1, 0)

    first.kill()
    phone.hub = second
    second.agent.notification_send(title="Still here")
    phone.presses(phone.sees("Ask 0?"), "Yes")
    phone.sees("Still here")
    phone.sees("Ask 0?", "Responded on telegram")

    postgres.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid()",
        url.rpartition("/")[2],
    )
    phone.presses(phone.sees("Ask 1?"), "No")
    phone.sees("Ask 1?", "Responded on telegram: No")
    assert len(phone.messages) == 4
