"""Channels beside the real LingTai: speed, and working in one folder together.

python -m venv /somewhere/lingtai && /somewhere/lingtai/bin/pip install lingtai==0.19.3
LINGTAI_PYTHON=/somewhere/lingtai/bin/python python -m benchmarks.channels
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks import channels_worker
from benchmarks.channels_worker import FIELDS, LINGTAI_HEARTBEAT_SECONDS
from benchmarks.harness import Row, Wire, sayso, show
from sayso import Client
from sayso.channels import Channels, ContextSync
from sayso.channels.mirror import mirror
from tests.support.hubs import in_background

LINGTAI_EVENTS_KEPT = 20


def beside(work: str, unit: str, ours: float, theirs: float, at_most: float | None = None) -> Row:
    return Row(work, ours, unit, "LingTai", theirs, at_most=at_most)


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
            python = lingtai if side == "lingtai" else sys.executable
            process = subprocess.Popen(
                [python, "-P", channels_worker.__file__, side, str(directory)],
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
            yield beside(f"{work.capitalize()}, 10 channels", "µs", *medians, at_most=1)


def waking(lingtai: str) -> Iterator[Row]:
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
        medians = map(statistics.median, times)
        yield beside("Publish until an idle agent wakes, median", "ms", *medians, at_most=0.01)
        yield beside("The same, slowest", "ms", *map(max, times))
        for worker, _ in (ours, theirs):
            worker.start("idle", 10)
        yield beside(
            "CPU while waiting", "% of a core", *(w.result() * 100 for w, _ in (ours, theirs))
        )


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
        yield Row("Events kept, of as many from mixed writers", rounds * LINGTAI_EVENTS_KEPT, "")


def mail(lingtai: str) -> Iterator[Row]:
    """From a person's note until an idle agent has it. Raises if LingTai misreads the mirror."""
    with sayso() as hub, workers(lingtai, "lingtai") as [(theirs, directory)]:
        mailbox = Client(hub.url, hub.agent.token, session="").mailbox()

        def woken(sync: ContextSync) -> float:
            sync.wait()
            return time.monotonic()

        times = []
        with (
            ContextSync(Channels(directory), mailbox=mailbox) as sync,
            closing(Wire(hub.owner)) as person,
        ):
            for number in range(100):
                waking = in_background(woken, sync)
                time.sleep(0.02)
                start = time.monotonic()
                sent = person.call("email", action="send", agent="local", message=f"Note {number}")
                times.append((waking.result() - start) * 1e3)
                mirror(sync.channels, mailbox.check(), None)
                (read,) = theirs("collect")["mcp.sayso"]["data"]["emails"]
                if read["message"] != f"Note {number}":
                    raise AssertionError(f"LingTai read another mail from the mirror: {read}")
                hub.agent.email(action="dismiss", email_id=sent["id"])
        yield Row("A person's note until an idle agent wakes", statistics.median(times), "ms")


def rows() -> Iterator[Row]:
    if not (lingtai := os.environ.get("LINGTAI_PYTHON")):
        raise SystemExit("Set LINGTAI_PYTHON to a Python that has lingtai.")
    for measure in (together, throughput, waking, mail):
        yield from measure(lingtai)


if __name__ == "__main__":
    show(rows())
