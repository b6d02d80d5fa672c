"""`sayso connect` and `sayso disconnect`. Each target is a command of its own."""

from difflib import get_close_matches

import click

from sayso.cli.lazy import LazyGroup

# Where each target's two commands are. {} stands for `connect` or `disconnect`.
TARGETS = {
    "claude-code": "sayso.cli.hosts:{}_claude_code",
    "codex": "sayso.cli.hosts:{}_codex",
    "gemini": "sayso.cli.hosts:{}_gemini",
    "hub": "sayso.cli.remote_hub:{}",
    "obsidian": "sayso.cli.obsidian:{}",
    "telegram": "sayso.cli.telegram:{}",
}


class _AnyHost(LazyGroup):
    """A name that is neither a target nor a slip for one is taken for another MCP host's."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        is_known = cmd_name.startswith("-") or get_close_matches(cmd_name, TARGETS, cutoff=0.7)
        return super().get_command(ctx, cmd_name if is_known else "mcp")


def _table(verb: str) -> dict[str, str]:
    return {name: place.format(verb) for name, place in TARGETS.items()}


@click.group(cls=_AnyHost, table=_table("connect") | {"mcp": "sayso.cli.hosts:snippet"})
def connect() -> None:
    """Connect a coding agent, an app or a remote hub."""


@click.group(cls=LazyGroup, table=_table("disconnect"))
def disconnect() -> None:
    """Undo what `connect` did."""
