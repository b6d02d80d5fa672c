"""A real SMTP server on loopback, for one mailbox."""

import queue
from contextlib import contextmanager
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.postgres import free_port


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


@contextmanager
def mail_server():
    """Yields the inbox, whose `url` is Apprise's for it."""
    inbox = Inbox()
    server = Controller(inbox, hostname="127.0.0.1", port=free_port(), server_hostname="smtp")
    inbox.url = f"mailto://127.0.0.1:{server.port}?from=hub@example.test&to=owner@example.test"
    server.start()
    try:
        yield inbox
    finally:
        server.stop()
