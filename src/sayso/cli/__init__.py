"""The `sayso` command."""

import click

from sayso import __version__
from sayso.cli.lazy import LazyGroup

# `sayso --help` imports every one of these modules: keep heavy imports inside the commands.
COMMANDS = {
    "serve": "sayso.cli.serve:serve",
    "channel": "sayso.cli.channel:channel",
    "recover": "sayso.cli.recover:recover",
}


@click.group(
    cls=LazyGroup, table=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="sayso")
def main() -> None:
    """Agents notify, ask and seek consent; people answer wherever they are."""
