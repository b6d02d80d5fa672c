import random
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from hypothesis import given, settings
from hypothesis import strategies as st

from sayso.channels import BLOCK_CHARS, Channels, ContextSync, to_text
from tests.channels.support import bodies, shown_bodies

WRITER = """
import sys
from sayso.channels import Channels
channels = Channels()
print(flush=True)
sys.stdin.read()
for number in range(int(sys.argv[2])):
    body = f"{sys.argv[1]}-{number}"
    channels.add_event(body, source="test")
    print(body, flush=True)
    channels.publish("cron", header=body, data="x" * 50_000)
"""


def start_writers(stack, names, count):
    writers = []
    for name in names:
        command = [sys.executable, "-c", WRITER, name, str(count)]
        writer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        writers.append(stack.enter_context(writer))
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    return writers


def test_two_hundred_events_from_four_processes_are_all_kept(channels):
    with ExitStack() as stack:
        assert [writer.wait() for writer in start_writers(stack, "abcd", 50)] == [0] * 4
    expected = [f"{name}-{number}" for name in "abcd" for number in range(50)]
    assert sorted(bodies(channels.read("system"))) == sorted(expected)


def test_writers_killed_at_random_lose_nothing_that_they_finished(channels):
    chance, finished = random.Random(5), set()
    for names in ("abcd", "efgh", "ijkl"):
        with ExitStack() as stack:
            for writer in start_writers(stack, names, 80):
                for _ in range(chance.randrange(1, 12)):
                    finished.add(writer.stdout.readline().strip())
                    assert channels.snapshot().unreadable == {}
                writer.kill()
                finished.update(writer.stdout.read().split())
    channels.add_event("the lock is free", source="test")
    kept = bodies(channels.read("system"))
    assert len(kept) == len(set(kept))
    assert finished - {""} <= set(kept)
    assert channels.snapshot().unreadable == {}


def test_parallel_tool_calls_of_one_session_show_each_event_once(channels):
    def call(number):
        channels.add_event(str(number), source="test")
        return shown_bodies(ContextSync(session="one").news())

    with ThreadPoolExecutor(6) as pool:
        shown = [int(body) for block in pool.map(call, range(60)) for body in block]
    assert sorted(shown) == list(range(60))


steps = st.one_of(
    st.tuples(st.just("publish"), st.sampled_from([0, 0, 1500, 3000, 9000]), st.sampled_from("ab")),
    st.tuples(st.just("dismiss"), st.sampled_from([None, "a", "b"]), st.booleans()),
    st.tuples(st.sampled_from(["news", "restart", "other session"])),
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(steps, min_size=8, max_size=30))
def test_every_event_is_shown_or_still_in_the_file(steps):
    with tempfile.TemporaryDirectory() as directory:
        channels = Channels(directory)
        sync = ContextSync(channels, session="one")
        published, shown, forced = {}, {}, False
        for step, *arguments in steps:
            result = payload = None
            if step == "publish":
                body = "x" * arguments[0]
                published[channels.add_event(body, source="test", ref_id=arguments[1])] = body
            elif step == "dismiss":
                ref_id, force = arguments
                result = sync.system(action="dismiss", channel="system", ref_id=ref_id, force=force)
                assert result["status"] == "ok"
                payload, forced = result.get("unseen"), forced or force
            elif step == "news":
                result = sync.news()
                payload = result and result["notifications"]["system"]
            elif step == "restart":
                sync = ContextSync(channels, session="one")
            else:
                ContextSync(channels, session="two").news()

            assert len(to_text(result)) <= BLOCK_CHARS
            for event in payload["data"]["events"] if payload else ():
                assert step == "dismiss" or event["event_id"] not in shown
                shown[event["event_id"]] = event["body"]
            left = (channels.read("system") or {"data": {"events": []}})["data"]["events"]
            for event_id in published.keys() - {event["event_id"] for event in left}:
                assert event_id in shown
                assert forced or shown[event_id] == published[event_id]
