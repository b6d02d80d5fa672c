"""Many callers on bare sockets, and what they cost the hub's process."""

import json
import resource
import socket
import time
from contextlib import ExitStack, contextmanager

import psutil


def request(api, line, params=None):
    body = json.dumps(params or {})
    headers = api.headers | {"Host": "localhost", "Content-Length": len(body)}
    fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"{line} HTTP/1.1\r\n{fields}\r\n{body}".encode()


def connect(hub):
    return socket.create_connection(("127.0.0.1", int(hub.url.rpartition(":")[2])), timeout=60)


def metric(hub, name):
    page = hub.http.get(f"{hub.url}/metrics", headers=hub.owner.headers).text
    return next(float(line.split()[-1]) for line in page.splitlines() if line.startswith(name))


def until_waiting(hub, count):
    deadline = time.monotonic() + 60
    while (waiting := metric(hub, "sayso_waiting_calls")) != count:
        assert time.monotonic() < deadline, f"{waiting} calls are waiting, not {count}"


@contextmanager
def waiters(hub, request_ids):
    """A socket that waits on each of these. All hang up at the end."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 24_576), hard))
    with ExitStack() as stack:
        sockets = []
        for request_id in request_ids:
            sockets.append(stack.enter_context(connect(hub)))
            wait = {"request_id": request_id, "timeout_seconds": 600}
            sockets[-1].sendall(request(hub.agent, "POST /v1/request_poll", wait))
        until_waiting(hub, len(sockets))
        yield sockets


def reply(connection):
    with connection.makefile("rb") as lines:
        headers = dict(line.partition(b": ")[::2] for line in iter(lines.readline, b"\r\n"))
        return json.loads(lines.read(int(headers[b"content-length"])))


def resident_kb(hub):
    return psutil.Process(hub.process.pid).memory_info().rss / 1000


def limit(hub, kind, most):
    """Set the soft limit, so that None can lift it again."""
    hard = resource.prlimit(hub.process.pid, kind)[1]
    resource.prlimit(hub.process.pid, kind, (hard if most is None else most, hard))


def cap_memory(hub, more_mb):
    """From now on an allocation fails once the hub holds this much more than it does now."""
    now = psutil.Process(hub.process.pid).memory_info().data
    limit(hub, resource.RLIMIT_DATA, now + more_mb * 10**6)


def cpu_seconds(hub):
    return sum(psutil.Process(hub.process.pid).cpu_times()[:2])
