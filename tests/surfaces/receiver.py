"""A server on loopback that keeps what is posted to it, and replies as a test tells it."""

import queue
from collections import deque
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import Loopback


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        status, headers = self.server.replies.popleft() if self.server.replies else (200, {})
        self.server.posts.put((body, dict(self.headers)))
        self.send_response_only(status)
        for header in {"content-length": "0", **headers}.items():
            self.send_header(*header)
        self.end_headers()


class Receiver(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.posts, self.replies = queue.Queue(), deque()

    def next(self):
        return self.posts.get(timeout=30)
