"""Channels beside the real LingTai: speed, and working in one folder together.

    python -m venv /somewhere/lingtai && /somewhere/lingtai/bin/pip install lingtai==0.19.3
    python benchmarks/channels.py --lingtai /somewhere/lingtai/bin/python

`LINGTAI_PYTHON` can stand in for the flag. Each side works in a process of its own, which runs
this file and so may import only the standard library at the top.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

CHANNELS = [f"mcp.source{number}" for number in range(10)]
FIELDS = {"header": "3 new messages", "data": {"count": 3, "preview": "Grüße, 世界! " * 12}}
LINGTAI_HEARTBEAT_SECONDS = 1.0
LINGTAI_EVENTS_KEPT = 20


class Row(NamedTuple):
    work: str
    unit: str
    sayso: float
    peer: float | None = None


class Side:
    """What both implementations are asked to do."""

    def time(self, work: str, calls: int) -> float:
        """Seconds a call."""
        start = time.perf_counter()
        for number in range(calls):
            self.publish(CHANNELS[number % 10]) if work == "publish" else self.collect()
        return (time.perf_counter() - start) / calls

    def add_events(self, bodies: list[str]) -> None:
        for body in bodies:
            self.add_event(body)

    def wake(self) -> float:
        """The time of waking, on the clock that all processes share."""
        self.wait()
        return time.monotonic()

    def idle(self, seconds: float) -> float:
        """The share of a core that waiting uses."""
        start = time.process_time()
        self.wait(seconds)
        return (time.process_time() - start) / seconds


class Sayso(Side):
    def __init__(self, directory: Path) -> None:
        from sayso.channels import Channels, ContextSync

        self.channels = Channels(directory)
        self.collect = self.channels.collect
        self.sync = ContextSync(self.channels, session="benchmark")

    def publish(self, channel: str) -> None:
        self.channels.publish(channel, **FIELDS)

    def add_event(self, body: str) -> None:
        self.channels.add_event(body, source="sayso", ref_id=body)

    def wait(self, seconds: float | None = None) -> None:
        self.sync.wait(seconds)


class LingTai(Side):
    def __init__(self, directory: Path) -> None:
        from lingtai.adapters.posix.notification_store import PosixNotificationStoreAdapter
        from lingtai.kernel import notifications
        from lingtai.kernel.base_agent.messaging import _enqueue_system_notification

        self.notifications, self.enqueue = notifications, _enqueue_system_notification
        self.store = PosixNotificationStoreAdapter(directory)
        self.agent = SimpleNamespace(
            _notification_store=self.store,
            _working_dir=directory,
            _log=lambda *_, **__: None,
            _wake_nap=lambda *_, **__: None,
        )
        self.delivered = self.store.fingerprint(notifications.is_channel_allowed)

    def publish(self, channel: str) -> None:
        self.notifications.submit(self.agent, channel, icon="🔔", **FIELDS)

    def collect(self) -> dict[str, Any]:
        return self.store.snapshot(self.notifications.is_channel_allowed)

    def add_event(self, body: str) -> None:
        self.enqueue(self.agent, source="lingtai", ref_id=body, body=body)

    def wait(self, seconds: float | None = None) -> None:
        """Its heartbeat's check, on its own store. A live agent would need the network."""
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        while time.monotonic() < deadline:
            threading.Event().wait(LINGTAI_HEARTBEAT_SECONDS)
            now = self.store.fingerprint(self.notifications.is_channel_allowed)
            if now != self.delivered:
                self.delivered = now
                self.collect()
                return


def serve(side: str, directory: str) -> None:
    worker = {"sayso": Sayso, "lingtai": LingTai}[side](Path(directory))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(worker, method)(*arguments)), flush=True)


class Worker:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def start(self, *call: object) -> None:
        print(json.dumps(call), file=self.process.stdin, flush=True)

    def result(self) -> Any:
        return json.loads(self.process.stdout.readline())

    def __call__(self, *call: object) -> Any:
        self.start(*call)
        return self.result()


@contextmanager
def workers(lingtai: str, *sides: str, shared: bool = False) -> Iterator[list[Any]]:
    """For each side, its worker and that worker's folder."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        environment = {**os.environ, "HOME": str(home), "LINGTAI_NUDGE_ENABLED": "off"}
        started = []
        for side in sides:
            directory = home / ("shared" if shared else side)
            directory.mkdir(exist_ok=True)
            process = subprocess.Popen(
                [lingtai if side == "lingtai" else sys.executable, __file__, side, str(directory)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                env=environment,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            started.append((Worker(process), directory))
        for worker, _ in started:
            worker("collect")
        yield started


def throughput(lingtai: str) -> Iterator[Row]:
    with workers(lingtai, "sayso", "lingtai") as pair:
        for work in ("publish", "collect"):
            turns = [[worker("time", work, 100) for worker, _ in pair] for _ in range(41)]
            medians = (statistics.median(side) * 1e6 for side in zip(*turns, strict=True))
            yield Row(f"{work.capitalize()}, 10 channels", "µs", *medians)


def waking(lingtai: str) -> Iterator[Row]:
    from sayso.channels import Channels

    def wake_times(worker: Worker, directory: Path, count: int, spread: float) -> list[float]:
        chance, times = random.Random(1), []
        worker("wait", 0)
        for number in range(count):
            worker.start("wake")
            time.sleep(0.005 + spread * (number + chance.random()) / count)
            start = time.monotonic()
            Channels(directory).publish("cron", header=f"Run {number}")
            times.append((worker.result() - start) * 1e3)
        return times

    with workers(lingtai, "sayso", "lingtai") as (ours, theirs):
        times = wake_times(*ours, 300, 0.02), wake_times(*theirs, 21, LINGTAI_HEARTBEAT_SECONDS)
        yield Row("Publish until an idle agent wakes, median", "ms", *map(statistics.median, times))
        yield Row("The same, slowest", "ms", *map(max, times))
        for worker, _ in (ours, theirs):
            worker.start("idle", 10)
        yield Row(
            "CPU while waiting", "% of a core", *(w.result() * 100 for w, _ in (ours, theirs))
        )


def starting() -> Iterator[Row]:
    """What a hook pays on each tool call, with bytecode cached as in any installation."""
    with tempfile.TemporaryDirectory() as directory:
        environment = {**os.environ, "SAYSO_DIR": directory, "PYTHONPYCACHEPREFIX": directory}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        side = Sayso(Path(directory))
        for channel in CHANNELS:
            side.publish(channel)

        def run(program: str) -> float:
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", program], env=environment, check=True)
            return (time.perf_counter() - start) * 1e3

        check = "from sayso.channels import ContextSync; ContextSync(session='hook').news()"
        checking, bare = zip(*((run(check), run("pass")) for _ in range(31)), strict=True)
        yield Row("Start Python, import, and check for news", "ms", statistics.median(checking))
        yield Row("Start Python alone", "ms", statistics.median(bare))


def together(lingtai: str) -> Iterator[Row]:
    """Raises if either side misreads the other, or an event is lost."""
    with workers(lingtai, "sayso", "lingtai", "sayso", "lingtai", shared=True) as four:
        (ours, directory), (theirs, _) = four[:2]
        ours("publish", "cron")
        theirs("publish", "nudge")
        read = ours("collect")
        if read != theirs("collect") or list(read["cron"]) != list(read["nudge"]):
            raise AssertionError(f"The two sides read or write different envelopes: {read}")
        if any(payload["data"] != FIELDS["data"] for payload in read.values()):
            raise AssertionError(f"The data changed on its way: {read}")

        rounds, each = 100, LINGTAI_EVENTS_KEPT // len(four)
        for _ in range(rounds):
            bodies = [[f"{side}-{n}" for n in range(each)] for side in range(len(four))]
            for (worker, _), own in zip(four, bodies, strict=True):
                worker.start("add_events", own)
            for worker, _ in four:
                worker.result()
            for reader in (ours, theirs):
                kept = [event["body"] for event in reader("collect")["system"]["data"]["events"]]
                if sorted(kept) != sorted(body for own in bodies for body in own):
                    raise AssertionError(f"Mixed writers lost events. These are left: {kept}")
            (directory / ".notification" / "system.json").unlink()
        yield Row("Events kept, of as many from mixed writers", "", rounds * LINGTAI_EVENTS_KEPT)


def rows(lingtai: str | None = None) -> list[Row]:
    """Run everything. `lingtai` is the Python of an environment that has the package."""
    lingtai = lingtai or os.environ.get("LINGTAI_PYTHON")
    if not lingtai:
        raise SystemExit("Give --lingtai, or set LINGTAI_PYTHON, to a Python that has lingtai.")
    return [*together(lingtai), *throughput(lingtai), *waking(lingtai), *starting()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--lingtai", metavar="PYTHON", help="a Python that has lingtai installed")
    parser.add_argument("worker", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        serve(*options.worker)
        return
    table = rows(options.lingtai)
    print("| Work | Sayso | LingTai | Ratio |\n|---|---|---|---|")
    for work, unit, ours, theirs in table:
        beside = f"{theirs:.4g} {unit} | {ours / theirs:.2g}" if theirs else " |"
        print(f"| {work} | {ours:.4g} {unit} | {beside} |")


if __name__ == "__main__":
    main()
