"""Apprise as a surface, with a real SMTP server on loopback."""

import json
import queue
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.dashboard.support import ask_to_run
from tests.support.postgres import free_port
from tests.surfaces.phone import until_delivery


class Inbox(queue.Queue):
    refusing = False

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.refusing:
            return "451 Try later"
        self.put((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return "250 OK"

    def next(self):
        recipients, mail = self.get(timeout=30)
        assert recipients == ["owner@example.test"]
        assert mail.get_body(["html"]) is None
        return mail["subject"], mail.get_body(["plain"]).get_content()


@pytest.fixture
def hub(start_hub):
    return start_hub(public_url="https://hub.example.test")


@pytest.fixture
def inbox(hub):
    server = Controller(Inbox(), hostname="127.0.0.1", port=free_port(), server_hostname="smtp")
    server.start()
    url = f"mailto://127.0.0.1:{server.port}?from=hub@example.test&to=owner@example.test"
    assert hub.owner.surface_link(surface="apprise", url=url)["label"] == "E-Mail"
    yield server.handler
    server.stop()


def test_a_notice_stays_text_and_a_request_is_a_link(hub, inbox):
    title = "Built\r\nBcc: other@example.test"
    hub.agent.notification_send(title=title, body="<b>é</b> @everyone")
    subject, text = inbox.next()
    assert subject == "🔔 Built Bcc: other@example.test"
    assert "<b>é</b> @ everyone" in text

    request = ask_to_run(hub.agent, "deploy --token ghp_0123456789abcdefghij")
    subject, text = inbox.next()
    assert subject.startswith("🔐 Consent")
    assert "Command: deploy --token •••" in text
    assert text.strip().endswith(f"https://hub.example.test/cards/{request}")


def test_mail_that_is_turned_away_is_tried_again(hub, inbox):
    inbox.refusing = True
    record = hub.agent.notification_send(title="Built")
    until_delivery(hub.owner, record, "queued", "did not take it")
    inbox.refusing = False
    hub.advance(60)
    assert inbox.next()[0] == "🔔 Built"
    assert "owner@example.test" not in json.dumps(hub.owner.surface_list())
