"""Reading a shell line well enough to say which commands it would run, or that we cannot."""

import re
import shlex
from functools import cache

from tree_sitter import Language, Node, Parser
from tree_sitter_bash import language

LONGEST_LINE = 20_000

# A word that no shell expands into another command: no $, no backquote, no line continuation.
_LITERAL = re.compile(r"""(?:[\w@%+=:,./^~*?\[\]-]|\\[ -~]|'[^']*'|"(?:[^"\\$`]|\\["\\\w.])*")+""")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""")
_HARMLESS_REDIRECT = re.compile(r"2>&1|[12]?>>?[ ]*/dev/null|&>[ ]*/dev/null")
_GROUPS = {"program", "list", "pipeline", "redirected_statement"}
_JOINERS = {"&&", "||", ";", "|"}
_SUBCOMMAND = re.compile(r"[a-z][\w.:/-]*")
# Any arguments to these can do anything, so a card does not suggest them as a prefix.
_TOO_BROAD = re.compile(
    r"(ba|z|da|k|fi)?sh|python[\d.]*|node|deno|perl|ruby|php|awk|sed|find|rm|dd|curl|wget"
    r"|(uv|poetry|docker|kubectl|npm|pnpm|yarn|bundle) (run|exec)"
    r"|git|(sudo|doas|su|env|xargs|eval|exec|command|time|timeout|nohup|nice|ssh|npx|uvx)( .*)?"
)


class _Pattern(str):
    """A word as it was written, since the shell expands it: `*` is not `'*'`."""


class _Opaque(Exception):
    """The line does more than run literal commands."""


@cache
def _bash() -> Language:
    return Language(language())


def commands(line: str) -> list[list[str]] | None:
    """Each command's words, or None if the line holds anything but plain commands."""
    if len(line) > LONGEST_LINE:
        return None
    source = line.encode()
    root = Parser(_bash()).parse(source).root_node
    try:
        return None if root.has_error else _walk(root, source) or None
    except _Opaque:
        return None


def spelled(words: list[str]) -> str:
    """The same for any two ways of writing these words, and for no other words."""
    return " ".join(word if isinstance(word, _Pattern) else shlex.quote(word) for word in words)


def suggested_prefix(line: str) -> str | None:
    """The program and its subcommand, if that covers the line and is not a blank cheque."""
    found = commands(line)
    if not found:
        return None
    first = found[0]
    words = first[:2] if len(first) > 1 and _SUBCOMMAND.fullmatch(first[1]) else first[:1]
    if _TOO_BROAD.fullmatch(" ".join([words[0].rpartition("/")[2], *words[1:]])):
        return None
    prefix = spelled(words)
    return prefix if all(spelled(each[: len(words)]) == prefix for each in found) else None


def _walk(root: Node, source: bytes) -> list[list[str]]:
    found: list[list[str]] = []
    position = 0

    def take(node: Node, *, continues: bool) -> str:
        # The parser skips some text that a shell would not, so every gap must be plain space,
        # and it must divide words and commands just where the parser says.
        nonlocal position
        gap, position = source[position : node.start_byte], node.end_byte
        if gap.strip(b" \t" if continues else b" \t\n") or (continues and not gap):
            raise _Opaque
        return source[node.start_byte : node.end_byte].decode()

    joined = True
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type in _GROUPS:
            stack.extend(reversed(node.children))
        elif node.type in _JOINERS:
            joined = take(node, continues=False) in _JOINERS
        elif node.type == "file_redirect":
            if joined or not _HARMLESS_REDIRECT.fullmatch(take(node, continues=True)):
                raise _Opaque
        elif node.type == "command" and node.children[0].type == "command_name":
            if not joined and b"\n" not in source[position : node.start_byte]:
                raise _Opaque
            words = [take(word, continues=i > 0) for i, word in enumerate(node.children)]
            if "=" in words[0] or not all(_is_literal(word) for word in words):
                raise _Opaque
            found.append([_word(word) for word in words])
            joined = False
        else:
            raise _Opaque
    if source[position:].strip(b" \t\n"):
        raise _Opaque
    return found


def _word(written: str) -> str:
    bare = _QUOTED.sub("", written)
    if not set("*?[~").isdisjoint(bare):
        return _Pattern(written)
    return written if bare == written else shlex.split(written)[0]


def _is_literal(word: str) -> bool:
    return _LITERAL.fullmatch(word) is not None
