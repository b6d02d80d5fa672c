"""Running a user's blocking function from a task."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any, TypeVar

from sayso.client.gate import on_callers_loop
from sayso.client.outcomes import Consent

T = TypeVar("T")


async def in_thread(function: Callable[[], T]) -> T:
    """Run it on a thread of its own: in a pool, a few waiting gates would hold up all the rest.

    A thread cannot be stopped, but its gates wait on this loop. So once this task is cancelled,
    no approval that comes later sets the function going with nobody to hear its result.
    """
    loop, abandoned = asyncio.get_running_loop(), threading.Event()
    waits: list[Future[Consent]] = []
    outcome: Future[T] = Future()

    def wait_on_loop(seeking: Coroutine[Any, Any, Consent]) -> Consent:
        waits.append(wait := asyncio.run_coroutine_threadsafe(seeking, loop))
        if abandoned.is_set():
            wait.cancel()
        return wait.result()

    def run() -> None:
        on_callers_loop.set(wait_on_loop)
        try:
            outcome.set_result(function())
        except (SystemExit, StopIteration) as error:  # which would stop the loop, or hang the task
            outcome.set_exception(RuntimeError(f"It ended with {error!r}"))
        except BaseException as error:
            outcome.set_exception(error)

    outcome.set_running_or_notify_cancel()
    threading.Thread(target=copy_context().run, args=(run,), name="sayso-function").start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        abandoned.set()
        for wait in waits:
            wait.cancel()
