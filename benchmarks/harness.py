"""What the benchmarks share: the two servers, a bare HTTP caller, and rows of results."""

import http.client
import json
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.hubs import ProcessHub
from tests.support.postgres import free_port


class Row(NamedTuple):
    """`ours / theirs` must be at least `at_least`, or at most `at_most`."""

    work: str
    ours: float
    unit: str
    against: str = ""
    theirs: float | None = None
    at_least: float | None = None
    at_most: float | None = None

    @property
    def ratio(self):
        return self.ours / self.theirs if self.theirs else None

    @property
    def met(self):
        if self.at_least:
            return self.ratio >= self.at_least
        return self.ratio <= self.at_most if self.at_most else None


def _figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def show(rows, heading=True):
    """As a Markdown table, a row at a time."""
    if heading:
        print("| Work | Sayso | Against | Ratio | Target |\n|---|--:|---|--:|---|")
    for row in rows:
        against = f"{row.against}: {_figure(row.theirs)} {row.unit}" if row.theirs else ""
        ratio = f"{row.ratio:.2g}×" if row.theirs and row.ratio < 1 else ""
        ratio = ratio or (f"{row.ratio:.2f}×" if row.theirs else "")
        bound = f"≥ {row.at_least:g}×" if row.at_least else f"≤ {row.at_most or 0:g}×"
        target = "" if row.met is None else f"{bound}, {'met' if row.met else '**missed**'}"
        print(
            f"| {row.work} | {_figure(row.ours)} {row.unit} | {against} | {ratio} | {target} |",
            flush=True,
        )


def alternating(rounds, **contenders):
    """Each contender's median, from rounds in which they take turns."""
    results = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            results[name].append(measure())
    return {name: statistics.median(values) for name, values in results.items()}


def milliseconds(work, times=1):
    """The median time of one call."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        taken.append(time.perf_counter() - start)
    return statistics.median(taken) * 1000


class Wire:
    """One kept-alive connection, with as little of a client as can be."""

    def __init__(self, api):
        self._headers = api.headers
        self._connection = http.client.HTTPConnection(
            "127.0.0.1", int(api.hub.url.rpartition(":")[2])
        )

    def send(self, name, /, **params):
        self._connection.request("POST", f"/v1/{name}", json.dumps(params).encode(), self._headers)

    def receive(self):
        response = self._connection.getresponse()
        body = response.read()
        assert response.status == 200, body
        return json.loads(body)

    def call(self, name, /, **params):
        self.send(name, **params)
        return self.receive()

    def close(self):
        self._connection.close()


def publish_time(hub, times=300):
    """One durable publish over HTTP, in ms: the unit of several targets."""
    with closing(Wire(hub.agent)) as wire:
        return milliseconds(lambda: wire.call("notification_send", title="Built"), times)


@contextmanager
def sayso(home=None, **settings):
    """`sayso serve` with its default settings, apart from the rate limit."""
    with tempfile.TemporaryDirectory() as folder:
        hub = ProcessHub(Path(home or folder), **settings).start()
        try:
            yield hub
        finally:
            hub.http.close()
            hub.stop()


@contextmanager
def ntfy(synchronous="full"):
    """The real server on SQLite in WAL mode, with its rate limits lifted. Yields URL and pid."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "server.yml")
        settings = {
            "listen-http": f"127.0.0.1:{port}",
            # In the file's name, the pragmas reach every connection of its pool.
            "cache-file": f"{folder}/cache.db?_journal_mode=WAL&_synchronous={synchronous}",
            "visitor-request-limit-exempt-hosts": "127.0.0.1",
            "log-level": "error",
        }
        config.write_text(json.dumps(settings))
        with subprocess.Popen(["ntfy", "serve", "--config", config]) as server:
            try:
                _until_listening(port)
                yield f"http://127.0.0.1:{port}", server.pid
            finally:
                server.terminate()


def _until_listening(port):
    for _ in range(200):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise TimeoutError("ntfy did not start")
