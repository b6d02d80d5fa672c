import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import Loopback


@contextmanager
def serving(model):
    """Chat Completions from a generator, which is sent each request and yields each message."""
    next(model)

    class Completions(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/chat/completions"
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            message = {"role": "assistant", **model.send(request)}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    with Loopback(Completions) as server:
        yield f"{server.url}/v1"
