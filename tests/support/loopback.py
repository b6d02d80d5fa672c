"""The base of every stand-in that speaks HTTP."""

import threading
from http.server import ThreadingHTTPServer


class Loopback(ThreadingHTTPServer):
    """Listens on a free port, and serves for the length of a `with`."""

    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
