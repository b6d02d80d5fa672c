"""Callers that wait, hang up or stop reading. benchmarks/footprint.py has ten thousand."""

import json
from contextlib import ExitStack

import psutil

from tests.faults import crowd

WAITERS = 1000


def questions(hub):
    return [hub.agent.request_send(title=f"q{n}")["request_id"] for n in range(10)] * 100


def test_waiters_cost_little_memory_and_all_get_their_answer(measured_hub):
    hub, asked = measured_hub, questions(measured_hub)
    crowd.until_waiting(hub, 0)
    before = crowd.resident_kb(hub)
    with crowd.waiters(hub, asked) as sockets:
        assert (crowd.resident_kb(hub) - before) / WAITERS < 40
        for request_id in set(asked):
            hub.owner.request_respond(request_id=request_id, value=request_id)
        assert [crowd.reply(each)["value"] for each in sockets] == asked


def test_callers_that_hang_up_leave_nothing_behind(measured_hub):
    hub, asked = measured_hub, questions(measured_hub)
    process, resident, descriptors = psutil.Process(hub.process.pid), [], []
    for _ in range(6):
        with crowd.waiters(hub, asked):
            pass
        crowd.until_waiting(hub, 0)
        resident.append(crowd.resident_kb(hub))
        descriptors.append(process.num_fds())
    assert (resident[-1] - resident[1]) / (4 * WAITERS) < 1
    assert descriptors[-1] < descriptors[0] + 20
    assert hub.agent.request_poll(request_id=asked[0])["status"] == "pending"


def test_sigterm_tells_every_waiter_and_waits_for_nobody(measured_hub, capfd):
    hub, asked = measured_hub, questions(measured_hub)
    for _ in range(20):
        hub.owner.notification_send(title="Large", body="🙂" * 100_000)
    with crowd.connect(hub) as idle, crowd.connect(hub) as deaf:
        deaf.sendall(crowd.request(hub.owner, "GET /v1/events?cursor=0"))
        with crowd.waiters(hub, asked) as sockets:
            hub.stop()
            told = [crowd.reply(each) for each in sockets]
        assert idle.recv(1) == b""
    assert [(t["reason"], t["notification_id"]) for t in told] == [
        ("unavailable", request_id) for request_id in asked
    ]
    # It would log an error, had it run out of patience with a connection.
    assert (hub.process.returncode, capfd.readouterr().err) == (0, "")


def test_readers_that_stop_reading_hold_little_delay_nobody_and_miss_nothing(measured_hub):
    hub = measured_hub
    sent = [
        hub.agent.notification_send(title="Large", body="🙂" * 100_000)["notification_id"]
        for _ in range(40)
    ]
    crowd.cap_memory(hub, 300)  # The 20 readers are owed 640 MB.
    with ExitStack() as stack:
        url = f"{hub.url}/v1/events?cursor=0"
        streams = [
            stack.enter_context(hub.http.stream("GET", url, headers=hub.owner.headers))
            for _ in range(20)
        ]
        sent += [hub.agent.notification_send(title="Small")["notification_id"] for _ in range(50)]
        events = (line[6:] for line in streams[0].iter_lines() if line.startswith("data: "))
        assert [json.loads(next(events))["notification_id"] for _ in sent] == sent
