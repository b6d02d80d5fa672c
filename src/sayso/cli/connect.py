"""`sayso connect` and `sayso disconnect`. Each target is a command in a module of its own."""

import click

from sayso.cli.lazy import LazyGroup

# A target's module has two commands, named `connect` and `disconnect`.
TARGETS = {
    "hub": "sayso.cli.remote_hub",
    "obsidian": "sayso.cli.obsidian",
    "telegram": "sayso.cli.telegram",
}


@click.group(cls=LazyGroup, table={name: f"{module}:connect" for name, module in TARGETS.items()})
def connect() -> None:
    """Connect Sayso to something."""


@click.group(
    cls=LazyGroup, table={name: f"{module}:disconnect" for name, module in TARGETS.items()}
)
def disconnect() -> None:
    """Undo what `connect` did."""
