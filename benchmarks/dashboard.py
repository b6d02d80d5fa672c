"""The dashboard in Chromium, with many cards and long ones, and its Markdown under hostile text.

python benchmarks/dashboard.py
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from sayso.model.limits import BODY_CHARS
from sayso.surfaces.dashboard.highlighting import LANGUAGES
from sayso.surfaces.dashboard.prose import markdown
from tests.dashboard.support import REPORT, ask, ask_to_run, launch
from tests.support.hubs import ProcessHub

ROUNDS = 5
HOSTILE_PROSE = [
    "[",
    "![",
    "[a](",
    "*a ",
    "*a_ ",
    "`a``",
    "<",
    "&",
    "\\",
    "> ",
    "- a\n",
    "|a\n|-\n",
]
HOSTILE_CODE = ['"', '"\\', "/*", "/[", "${", "$(", "<<a ", "a ", " ", "\n", "(", "a.", "0", "'''"]


class Row(NamedTuple):
    work: str
    unit: str
    small: float
    large: float


def filled(piece: str, length: int) -> str:
    return (piece * (length // len(piece) + 1))[:length]


def milliseconds(
    work: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> float:
    start = clock()
    work()
    return (clock() - start) * 1000


def median(work: Callable[[], object]) -> float:
    return statistics.median(milliseconds(work) for _ in range(ROUNDS))


@contextmanager
def dashboard(browser: Any) -> Iterator[tuple[ProcessHub, Any]]:
    with tempfile.TemporaryDirectory() as home, browser.new_context() as context:
        hub = ProcessHub(Path(home)).start()
        try:
            page = context.new_page()
            page.goto(hub.owner.signin_link()["url"] + "#now")
            page.wait_for_selector(".all-clear")
            yield hub, page
        finally:
            hub.http.close()
            hub.stop()


def until(page: Any, selector: str) -> None:
    """Checked on every frame, where Playwright's own waits back off."""
    page.evaluate(
        """selector => new Promise(function look(found) {
          document.querySelector(selector) ? found() : requestAnimationFrame(() => look(found));
        })""",
        selector,
    )


def with_cards(browser: Any, count: int) -> dict[str, float]:
    with dashboard(browser) as (hub, page):
        page.goto("about:blank")
        for number in range(count // 2):
            ask(hub.agent, f"Question {number}", response_type="boolean", body=REPORT)
            ask_to_run(hub.agent, f"git log -n {number}")
        other, arrived = hub.caller(name="other"), []

        def arrive() -> None:
            arrived.append(ask(other, f"New {time.monotonic()}"))
            until(page, f"#{arrived[-1]}")

        def answer() -> None:
            request = arrived.pop()
            page.evaluate("id => document.querySelector(`#${id} .option`).click()", request)
            until(page, f"#{request} .outcome")

        def at_rest(work: Callable[[], None]) -> float:
            times = []
            for _ in range(ROUNDS):
                page.wait_for_timeout(600)  # A new card takes no press for half a second.
                times.append(milliseconds(work))
            return statistics.median(times)

        def show_all() -> None:
            page.evaluate("document.getElementById('earlier').click()")
            until(page, "#earlier[hidden]")

        return {
            "Open “Needs you”": median(lambda: page.goto(hub.url)),
            "Ask, until the card is on the page": at_rest(arrive),
            "Press, until the card says so": at_rest(answer),
            "Show every card": milliseconds(show_all),
            "Ask, with every card shown": at_rest(arrive),
        }


def with_body(browser: Any, length: int) -> dict[str, float]:
    with dashboard(browser) as (hub, page):
        request = ask(hub.agent, response_type="boolean", body=filled(REPORT, length))
        return {
            "Open “Needs you”": median(lambda: page.goto(hub.url)),
            "Open the whole card": median(lambda: page.goto(f"{hub.url}/cards/{request}")),
        }


def hostile(length: int) -> dict[str, float]:
    def slowest(pieces: list[str]) -> float:
        drawings = (partial(markdown, filled(piece, length)) for piece in pieces)
        return max(milliseconds(drawing, time.process_time) for drawing in drawings)

    # Blocks as long as are still coloured.
    blocks = [
        f"```{language}\n{filled(filled(piece, 299) + chr(10), 3990)}\n```\n"
        for language in LANGUAGES
        for piece in HOSTILE_CODE
    ]
    worst = sorted(blocks, key=lambda b: milliseconds(partial(markdown, b), time.process_time))[-3:]
    return {
        f"Draw the worst of {len(HOSTILE_PROSE)} hostile texts (CPU)": slowest(HOSTILE_PROSE),
        f"Draw the worst of {len(blocks)} hostile code blocks (CPU)": slowest(worst),
    }


def compared(case: str, small: dict[str, float], large: dict[str, float]) -> list[Row]:
    return [Row(f"{work}: {case}", "ms", small[work], large[work]) for work in small]


def rows() -> list[Row]:
    """Run everything."""
    lengths, by_length = (BODY_CHARS // 10, BODY_CHARS), "10,000 and 100,000 characters"
    with sync_playwright() as playwright, launch(playwright) as browser:
        many = compared("10 and 1,000 pending", *(with_cards(browser, n) for n in (10, 1000)))
        long = compared(by_length, *(with_body(browser, length) for length in lengths))
    return [*many, *long, *compared(by_length, *map(hostile, lengths))]


def main() -> None:
    print("| Work | Small | Large | Ratio |\n|---|---|---|---|")
    for work, unit, small, large in rows():
        print(f"| {work} | {small:,.0f} {unit} | {large:,.0f} {unit} | {large / small:.1f} |")


if __name__ == "__main__":
    main()
