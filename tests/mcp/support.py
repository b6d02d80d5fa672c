import asyncio


async def answer_next(hub, value):
    request_id = (await asyncio.to_thread(hub.owner.next_card))["notification_id"]
    hub.owner.request_respond(request_id=request_id, value=value)


async def until_nobody_waits(hub):
    async def watched():
        while hub.hub.waiting:
            await asyncio.sleep(0)

    await asyncio.to_thread(hub.run, asyncio.wait_for(watched(), 30))
