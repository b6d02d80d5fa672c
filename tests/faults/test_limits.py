"""Each stated limit, at its edge and far beyond, with little memory to spare."""

import json
import tracemalloc
from contextlib import suppress

import pytest

from sayso.channels import Channels
from sayso.model.errors import TooLarge
from tests.faults import crowd

MIB = 2**20


@pytest.fixture
def hub(measured_hub):
    measured_hub.agent.request_send(title="Warm", custom_template=form(1))
    measured_hub.owner.card_list()
    crowd.cap_memory(measured_hub, 150)
    return measured_hub


def form(fields):
    return {"schema": {"properties": {f"{n:x}": {"type": "string"} for n in range(fields)}}}


def names(count):
    return [f"{n:x}" for n in range(count)]


def test_each_limit_of_a_call(hub):
    for person in names(100):
        hub.owner.person_create(person=person)
    for params, limit, far in [
        (lambda n: {"title": "🙂" * n}, 500, 250_000),
        (lambda n: {"body": "🙂" * n}, 100_000, 250_000),
        (lambda n: {"choices": names(n)}, 50, 100_000),
        (lambda n: {"tags": names(n)}, 20, 100_000),
        (lambda n: {"to": names(n)}, 100, 100_000),
        (lambda n: {"custom_template": form(n)}, 50, 3000),
        (lambda n: {"response_type": "none", "timeout_seconds": n}, 3600, 10**300),
    ]:
        hub.owner.request_send(**{"title": "x"} | params(limit))
        for beyond in (limit + 1, far):
            refusal = hub.owner.refused("request_send", **{"title": "x"} | params(beyond))
            assert (refusal["code"], f"{limit}" in refusal["message"].replace(",", "")) == (
                400,
                True,
            )


def test_a_request_full_of_mistakes_costs_no_more_than_a_sound_one(hub):
    unknown = dict.fromkeys(names(100_000), 0)
    for name, params, says in [
        ("pairing_start", unknown, "takes name, role"),
        ("request_send", {"title": "x", "choices": [unknown]}, "unknown or wrong"),
        ("attention_set", {"min_priority": unknown}, "unknown or wrong"),
        ("token_create", {"name": "x", "role": "agent", "permissions": [0] * 500_000}, "100"),
        (
            "request_send",
            {"title": "x", "custom_template": {"schema": {"anyOf": [{}] * 24_000}}},
            "50",
        ),
    ]:
        assert says in hub.owner.refused(name, **params)["message"]


def test_the_size_and_depth_of_a_request(hub):
    def post(path, content, **headers):
        return hub.http.post(hub.url + path, content=content, headers=hub.agent.headers | headers)

    def nested(depth):
        context = '{"a":' * (depth - 1) + "1" + "}" * (depth - 1)
        return f'{{"operation": "x", "reason": "r", "context": {context}}}'

    assert post("/v1/consent_request", nested(32)).is_success
    assert "32 deep" in post("/v1/consent_request", nested(150_000)).json()["message"]
    assert post("/v1/notification_send", '{"title": "x"}'.ljust(MIB)).is_success
    for path in ("/v1/notification_send", "/signin"):
        assert post(path, (b" " * MIB for _ in range(200))).status_code == 413
    with crowd.connect(hub) as connection:
        declared = b"Host: localhost\r\nContent-Length: %d\r\n\r\n" % 10**15
        connection.sendall(b"POST /v1/pairing_start HTTP/1.1\r\n" + declared)
        assert "1 MiB" in crowd.reply(connection)["message"]


def test_headers_that_never_end(hub):
    head = b"POST /v1/pairing_start HTTP/1.1\r\nHost: localhost\r\n"
    for start, piece in [
        (b"GET /", b"a"),
        (head + b"Long: ", b"a"),
        (head, b"a:\r\n"),
        (head + b"Transfer-Encoding: chunked\r\n\r\n0\r\n", b"a:\r\n"),
    ]:
        with crowd.connect(hub) as connection:
            with suppress(ConnectionError):
                connection.sendall(start + piece * (2 * MIB // len(piece)))
            assert "1 MiB" in crowd.reply(connection)["message"]
    padded = hub.agent.having(padding="a" * 60_000)
    assert all(padded.whoami() for _ in range(20))  # On one connection, more than 1 MiB in all.


def test_a_thousand_open_requests(hub):
    for n in range(999):
        hub.agent.request_send(title=f"q{n}")
    for n in range(100):
        assert "1,000 requests" in hub.agent.refused("request_send", title=f"r{n}")["message"]
    assert len({card["short_id"] for card in hub.owner.card_list(limit=1000)["cards"]}) == 1000


def test_the_limits_of_a_channel(tmp_path):
    channels = Channels(tmp_path)
    channels.folder.create()
    channels.path("soul").write_text('{"header": "Full"}'.ljust(MIB))
    with channels.path("email").open("w") as sparse:
        sparse.truncate(2**33)
    events = [{"body": str(n)} for n in range(999)]
    channels.path("system").write_text(json.dumps({"data": {"events": events}}))
    tracemalloc.start()
    try:
        channels.add_event("The thousandth", source="test")
        with pytest.raises(TooLarge, match="1,000 events"):
            channels.add_event("One more", source="test")
        payloads, unreadable = channels.snapshot()
        assert tracemalloc.get_traced_memory()[1] < 5 * MIB
    finally:
        tracemalloc.stop()
    assert (payloads["soul"]["header"], len(payloads["system"]["data"]["events"])) == ("Full", 1000)
    assert "1 MiB" in unreadable["email.json"]
