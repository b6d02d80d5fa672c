import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from sayso.channels import SYSTEM_TOOL, ContextSync
from sayso.model.errors import Conflict, Invalid
from tests.channels.support import bodies, messages, woken_by


def test_a_file_wakes_an_idle_agent(channels, sync, mailbox):
    wakeup = woken_by(sync, mailbox, lambda: channels.publish("cron", header="Done"))
    assert wakeup.block["notifications"]["cron"]["header"] == "Done"
    assert sync.wait(0) is None


def test_new_mail_wakes_it_and_shown_mail_does_not_spin(sync, mailbox):
    mailbox.send("shown")
    sync.news()
    wakeup = woken_by(sync, mailbox, lambda: mailbox.send("new"))
    assert messages(wakeup.block) == ["new"]
    assert mailbox.long_polls <= 2


def test_many_waits_share_one_long_poll(sync, mailbox):
    for _ in range(20):
        assert sync.wait(0) is None
    assert mailbox.polled.wait(10)
    assert mailbox.long_polls == 1


def test_mail_wakes_it_once_the_hub_is_back(sync, mailbox):
    def recover():
        mailbox.send("late")
        mailbox.set_down(False)

    mailbox.set_down(True)
    assert messages(woken_by(sync, mailbox, recover).block) == ["late"]


def test_clearing_one_of_two_channels_wakes_nobody(channels, sync):
    channels.publish("cron", header="x")
    channels.publish("nudge", header="x")
    assert sync.wait(0)
    channels.clear("cron")
    assert sync.wait(0.05) is None


def test_the_folder_may_be_deleted_and_made_again(channels):
    with ThreadPoolExecutor(1) as pool:
        snapshots = channels.watch()

        def sees(payloads):
            pool.submit(lambda: next(s for s in snapshots if s.payloads == payloads)).result(10)

        sees({})
        for name in ("cron", "nudge", "bash"):
            sees({name: channels.publish(name, header="first")})
            sees({name: channels.publish(name, header="second")})
            shutil.rmtree(channels.folder.path)
        snapshots.close()


def test_a_half_written_file_is_picked_up_once_it_is_whole(sync, mailbox, write):
    path = write("cron.json", '{"header": "Do')

    def finish():
        with path.open("a") as file:
            file.write('ne"}')

    wakeup = woken_by(sync, mailbox, finish)
    assert wakeup.block["notifications"]["cron"]["header"] == "Done"
    assert "Unreadable" not in wakeup.block["_notification_guidance"]


def test_a_file_that_stays_broken_is_named_in_the_end(sync, clock, write):
    write("cron.json", '{"header": "Do')
    assert sync.wait(0) is None
    clock.ahead = 4.9
    assert "cron.json" in sync.wait(10).block["_notification_guidance"]


def test_asyncio_waits_too_and_cancelling_loses_nothing(channels, sync, mailbox):
    async def scenario():
        cancelled = asyncio.create_task(sync.wait_async())
        await asyncio.to_thread(mailbox.polled.wait, 10)
        with pytest.raises(Conflict):
            await sync.wait_async()
        channels.publish("cron", header="kept")
        cancelled.cancel()
        await asyncio.wait([cancelled])
        assert list((await sync.wait_async(0)).block["notifications"]) == ["cron"]
        assert await sync.wait_async(0.01) is None
        asyncio.get_running_loop().call_later(0.02, mailbox.send, "Hello")
        assert messages((await asyncio.wait_for(sync.wait_async(), 10)).block) == ["Hello"]

    asyncio.run(scenario())


def test_the_synthesized_call_is_valid_in_each_form(channels, sync):
    channels.publish("cron", header="x")
    wakeup = sync.wait(0)

    def check(call_id, name, arguments, result_id, result):
        jsonschema.validate(arguments, SYSTEM_TOOL["input_schema"])
        assert (call_id, name) == (result_id, SYSTEM_TOOL["name"])
        assert len(call_id) <= 40
        assert json.loads(result) == {"_synthesized": True, **wakeup.block}

    assistant, tool = wakeup.messages("openai")
    (call,) = assistant["tool_calls"]
    name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
    assert (assistant["role"], tool["role"]) == ("assistant", "tool")
    check(call["id"], name, arguments, tool["tool_call_id"], tool["content"])

    call, output = wakeup.messages("openai-responses")
    arguments = json.loads(call["arguments"])
    check(call["call_id"], call["name"], arguments, output["call_id"], output["output"])

    assistant, user = wakeup.messages("anthropic")
    (call,), (result,) = assistant["content"], user["content"]
    assert (user["role"], call["type"], result["type"]) == ("user", "tool_use", "tool_result")
    check(call["id"], call["name"], call["input"], result["tool_use_id"], result["content"])

    with pytest.raises(Invalid, match="anthropic"):
        wakeup.messages("other")


def idle_for(sync, clock, seconds, **options):
    assert sync.wait(0, **options) is None
    clock.ahead += seconds
    return sync.wait(0, **options)


@pytest.mark.parametrize(
    ("goal", "ref_id", "delay"),
    [
        ({"data": {}}, "goal:current", 120),
        ({"data": {"id": "ship v2!", "reminder_delay_seconds": "30"}}, "goal:ship-v2-", 30),
        ({"id": 7, "data": {"id": "x", "reminder_delay_seconds": -1}}, "goal:7", 120),
        ({"data": {"title": "Docs", "reminder_delay_seconds": "soon"}}, "goal:Docs", 120),
    ],
)
def test_an_active_goal_reminds_after_its_delay(sync, clock, write, goal, ref_id, delay):
    write("goal.json", json.dumps(goal))
    sync.news()
    assert idle_for(sync, clock, delay - 10) is None
    (event,) = idle_for(sync, clock, 10).block["notifications"]["system"]["data"]["events"]
    assert (event["source"], event["ref_id"]) == ("goal.reminder", ref_id)


def test_a_reminder_is_single_returns_after_a_dismiss_and_goes_with_its_goal(channels, sync, clock):
    channels.publish("goal", header="Ship", data={"status": "active"})
    sync.news()
    assert idle_for(sync, clock, 999, asleep=True) is None
    assert idle_for(sync, clock, 120)
    assert idle_for(sync, clock, 999) is None
    assert len(bodies(channels.read("system"))) == 1
    sync.system(action="dismiss", channel="system", ref_id="goal:current")
    assert idle_for(sync, clock, 120)
    channels.publish("goal", header="Ship", data={"status": " Done."})
    sync.news()
    assert idle_for(sync, clock, 999) is None
    assert list(channels.collect()) == ["goal"]


def test_work_restarts_the_delay_and_a_timer_ends_it(channels, clock):
    channels.publish("goal", header="Ship")
    with ContextSync(clock=clock) as sync:
        sync.news()
        assert idle_for(sync, clock, 100) is None
        sync.stamp({})
        assert idle_for(sync, clock, 100) is None
        clock.ahead += 19.9
        with ThreadPoolExecutor(1) as pool:
            assert "goal:current" in str(pool.submit(sync.wait, 20).result(10))
