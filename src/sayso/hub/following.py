"""Waiting for a request to end, and noting that its sender has heard."""

from sayso.hub.call import Call
from sayso.hub.settling import find, is_sender, missing
from sayso.model.ids import record_number
from sayso.model.records import ANY_SESSION, Record
from sayso.store import mail, topics


async def until_ended(call: Call, public_id: str, seconds: float | None) -> Record:
    number = record_number(public_id)
    if number is None:
        raise missing(public_id)
    with call.waiting(seconds, topics.record(number), notification_id=public_id) as wait:
        while True:
            record = await call.hub.db.read(find, call.caller, public_id)
            if record.status != "pending" or not await wait.for_news():
                return record


def mail_is_now_old_news(call: Call, record: Record) -> bool:
    """Whether telling this caller the outcome tells the session that the mail was for."""
    target = record.content.callback_session_id
    if record.status == "pending" or not target or not is_sender(call.caller, record):
        return False
    return target == ANY_SESSION or call.session in (target, record.session)


def note_heard(call: Call, record: Record) -> None:
    if mail_is_now_old_news(call, record):
        call.hub.tidy(call.hub.db.write(mail.clear_outcome, record))
