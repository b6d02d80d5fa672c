"""A seeded fuzz of the way from typed text to a value."""

import random
from contextlib import suppress

from sayso.model.answers import is_refusal, parse_answer
from sayso.model.errors import Invalid
from sayso.model.records import Content, Terms
from sayso.surfaces.telegram import typed

APPROVALS = {"yes", "y", "true", "once", "temporary", "always"}
PIECES = [
    *sorted(APPROVALS),
    "YES",
    "no",
    "No",
    "deny",
    "not",
    "don't",
    "approve",
    "4920",
    "#",
    "/reply",
]
PIECES += [
    " ",
    " ",
    "\n",
    ",",
    ".",
    ":",
    "@bot",
    "\0",
    "\x1b[0m",
    "\u202e",
    "\u200b",
    "٤٩٢٠",
    "😀",
    "",
]
TERMS = Terms(
    operation="x", reason="y", risk="low", context={}, modes=["once", "always"], ttl_minutes=5
)
CONSENT = Content(title="Allow?", response_type="choice", consent=TERMS)


def test_only_one_exact_word_ever_approves():
    chance, seen = random.Random(4920), set()
    for _ in range(20_000):
        answer = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
        text = chance.choice(["/reply 4920 ", "/Reply@bot  #4920\n", "/reply ", ""]) + answer
        command = typed.command(text)
        if command and (meant := typed.addressed(command.rest)):
            assert f"{meant[0]:04}" in text
            assert text.rstrip().endswith(meant[1])
            text = meant[1]
        word, note = typed.decision(text)
        value = None
        with suppress(Invalid):
            value = parse_answer(CONSENT, word)
        seen.add((value, bool(note)))
        assert is_refusal(word) == (value == "deny")
        if value in ("once", "always"):
            assert text.strip().lower() in APPROVALS
    assert seen == {
        (None, False),
        ("once", False),
        ("always", False),
        ("deny", False),
        ("deny", True),
    }


def test_a_note_goes_to_the_agent_that_is_named():
    agents = ["build", "build 2", "a.b"]
    assert typed.recipient("BUILD 2 go", agents) == ("build 2", "go")
    assert typed.recipient("build: 2 more", agents) == ("build", "2 more")
    assert typed.recipient("axb go", agents) is None
    assert typed.recipient("go on", ["build"]) == ("build", "go on")
    assert typed.recipient("build", ["build"]) is None
