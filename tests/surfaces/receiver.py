"""A server on loopback that keeps what is posted to it, and replies as a test tells it."""

import queue
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        status, headers = self.server.replies.popleft() if self.server.replies else (200, {})
        self.server.posts.put((body, dict(self.headers)))
        self.send_response_only(status)
        for header in {"content-length": "0", **headers}.items():
            self.send_header(*header)
        self.end_headers()


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.replies = queue.Queue(), deque()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next(self):
        return self.posts.get(timeout=30)
