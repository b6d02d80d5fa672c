"""Wake-ups. A signal is only a hint: whoever gets one reads the database again."""

import asyncio
from collections.abc import Iterable
from types import TracebackType
from typing import Self


class Signals:
    def __init__(self) -> None:
        self._watches: dict[str, set[Watch]] = {}

    def watch(self, *topics: str) -> "Watch":
        """Enter it before reading, so that no change can slip in between the read and the wait."""
        return Watch(self._watches, topics)

    def wake(self, topics: Iterable[str] | None) -> None:
        """None wakes everyone."""
        for topic in self._watches if topics is None else topics:
            for watch in self._watches.get(topic, ()):
                watch.wake(topic)


class Watch:
    __slots__ = ("_heard", "_sleeper", "_topics", "_watches")

    def __init__(self, watches: dict[str, set["Watch"]], topics: tuple[str, ...]) -> None:
        self._watches = watches
        self._topics = topics
        self._heard: set[str] = set()
        self._sleeper: asyncio.Future[None] | None = None

    def __enter__(self) -> Self:
        for topic in self._topics:
            self._watches.setdefault(topic, set()).add(self)
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        for topic in self._topics:
            self._watches[topic].discard(self)
            if not self._watches[topic]:
                del self._watches[topic]

    def wake(self, topic: str | None = None) -> None:
        if topic:
            self._heard.add(topic)
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)

    async def next(self, seconds: float) -> set[str]:
        """The topics heard since the last call, waiting for one if need be. Empty if none came."""
        if not self._heard:
            loop = asyncio.get_running_loop()
            self._sleeper = loop.create_future()
            timer = loop.call_later(seconds, self.wake)
            try:
                await self._sleeper
            finally:
                timer.cancel()
        heard, self._heard = self._heard, set()
        return heard
