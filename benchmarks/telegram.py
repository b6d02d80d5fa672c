"""Telegram, against the tests' Bot API on loopback: a card going out, and a press coming back."""

import statistics
import time
from contextlib import ExitStack, closing

from benchmarks.harness import Row, Wire, alternating, milliseconds, publish_time, sayso, show
from tests.surfaces.bot_api import TOKEN, BotApi
from tests.surfaces.phone import Phone, buttons

PEOPLE = 20
ROUNDS = 5
# With this many chats and this pause, no message has to wait for a rate limit.
PAUSE_SECONDS = 0.06


def round_trip(phone, agent, title):
    """The milliseconds until sendMessage, and from a press until the agent has the answer."""
    api, seen = phone.api, len(phone.messages)
    time.sleep(PAUSE_SECONDS)
    asked_at = time.monotonic()
    record = agent.call("request_send", title=title, response_type="boolean")
    message = phone.sees(title, after=seen)
    sent_at = next(at for method, at in reversed(api.calls) if method == "sendMessage")

    agent.send("request_poll", request_id=record["request_id"], timeout_seconds=30)
    time.sleep(PAUSE_SECONDS)
    pressed_at = time.monotonic()
    api.press(phone.user, message, buttons(message)["Yes"])
    answer = agent.receive()
    woken_at = time.monotonic()
    assert answer["value"] is True, answer
    return (sent_at - asked_at) * 1000, (woken_at - pressed_at) * 1000


def rows():
    with ExitStack() as stack:
        api = stack.enter_context(BotApi())
        hub = stack.enter_context(sayso(telegram_token=TOKEN, telegram_api_url=api.url))
        people = []
        for user in range(1, PEOPLE + 1):
            phone = Phone(api, hub, user).link(hub.person(f"p{user}"))
            agent = stack.enter_context(closing(Wire(hub.caller(person=f"p{user}"))))
            people.append((phone, agent))

        trips, publishes = [], []
        for number in range(ROUNDS):
            trips += [round_trip(phone, agent, f"Round {number}?") for phone, agent in people]
            time.sleep(PAUSE_SECONDS)
            publishes.append(publish_time(hub))
        out, back = map(statistics.median, zip(*trips, strict=True))
        unit = ("ms", "a durable publish", statistics.median(publishes))
        yield Row("`request_send` until `sendMessage`", out, *unit, at_most=10)
        yield Row("A press until the waiting agent has it", back, *unit, at_most=10)

        api.hang("sendMessage editMessageText getUpdates")
        titles = map(str, range(10**6))

        def asking(agent):
            return lambda: milliseconds(lambda: agent.call("request_send", title=next(titles)), 50)

        unlinked = stack.enter_context(closing(Wire(hub.agent)))
        took = alternating(9, hanging=asking(people[0][1]), unlinked=asking(unlinked))
        assert api.hung
        assert not api.faults, api.faults
        work = "`request_send` while Telegram hangs"
        yield Row(work, took["hanging"], "ms", "with nothing linked", took["unlinked"])


if __name__ == "__main__":
    show(rows())
