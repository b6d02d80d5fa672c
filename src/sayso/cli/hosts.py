"""Connecting coding agents, and saying where their prompts go."""

from contextlib import suppress
from typing import TYPE_CHECKING

import click

from sayso.agents.hosts import HOSTS, Host, connection
from sayso.cli.changes import make, propose
from sayso.cli.output import json_option, print_json, reporting_refusals, say, yes_option
from sayso.cli.pairing import machine_name, pair
from sayso.client.clients import Client
from sayso.model.errors import Unauthenticated

if TYPE_CHECKING:
    from sayso.agents.setup.settings import Setup

_ABOUT_GATES = """Gemini tells no hook of its own prompts. To decide on a tool from afar, gate it:
  sayso connect gemini --gate run_shell_command --gate write_file --gate replace"""
_ABOUT_APPROVALS = """A gate can stop a tool, but cannot answer Gemini's own prompt.
To be asked only through Sayso, tell Gemini to always allow the gated tools."""


def _connect(host: Host, yes: bool, as_json: bool, gates: tuple[str, ...] | None = None) -> None:
    from sayso.agents.setup.settings import NEXT_STEPS, Setup

    setup, agent = Setup(host, True, gates), f"{host.name}@{machine_name()}"
    with reporting_refusals(as_json):
        propose(setup.files(), yes=yes, by_line=True)
        if needs_token := not _is_paired(host):
            connection.keep(host.name, pair(agent))
        # Read anew, since a running host rewrites its files.
        changed = make(setup.files())
    if as_json:
        print_json({"agent": agent, "changed": changed, "next": NEXT_STEPS[host.name]})
    elif changed or needs_token:
        say(f"Connected {host.title} as {agent}. {NEXT_STEPS[host.name]}")
        if host.name == "gemini":
            say(_ABOUT_APPROVALS if _gates_something(setup) else _ABOUT_GATES)
        say("`sayso here` keeps its prompts in the terminal, and `sayso away` relays them again.")
    else:
        say(f"{host.title} is connected already. Nothing was changed.")


def _gates_something(setup: "Setup") -> bool:
    return bool(setup._replace(gates=()).files())


def _is_paired(host: Host) -> bool:
    """With the hub that this machine now uses."""
    url, token = connection.address_of(host.name)
    with suppress(Unauthenticated):
        return url == Client().url and bool(Client(url, token).call("whoami"))
    return False


def _disconnect(host: Host, yes: bool, as_json: bool) -> None:
    from sayso.agents.setup.settings import Setup

    setup, credential = Setup(host, False), connection.credential_file(host.name)
    with reporting_refusals(as_json):
        propose(setup.files(), yes=yes, by_line=True)
        changed = make({**setup.files(), **({credential: None} if credential.exists() else {})})
    if as_json:
        print_json({"changed": changed})
    elif changed:
        say(f"Disconnected {host.title}. To end its token as well, revoke it in the dashboard.")
    else:
        say(f"{host.title} is not connected.")


def _commands(name: str) -> tuple[click.Command, click.Command]:
    host = HOSTS[name]

    @click.command(name, help=f"Relay {host.title}'s prompts, and give it Sayso's tools.")
    @yes_option
    @json_option
    def connect(yes: bool, as_json: bool) -> None:
        _connect(host, yes, as_json)

    @click.command(name, help=f"Take Sayso out of {host.title}'s settings.")
    @yes_option
    @json_option
    def disconnect(yes: bool, as_json: bool) -> None:
        _disconnect(host, yes, as_json)

    return connect, disconnect


connect_claude_code, disconnect_claude_code = _commands("claude-code")
connect_codex, disconnect_codex = _commands("codex")
disconnect_gemini = _commands("gemini")[1]


@click.command("gemini")
@click.option(
    "--gate",
    multiple=True,
    metavar="TOOL",
    help="Ask before this tool runs. Repeat it for more; * matches any part of a name.",
)
@click.option("--no-gates", is_flag=True, help="Stop gating the tools that were listed.")
@yes_option
@json_option
def connect_gemini(gate: tuple[str, ...], no_gates: bool, yes: bool, as_json: bool) -> None:
    """Gate Gemini CLI's tools, and give it Sayso's."""
    if gate and no_gates:
        raise click.UsageError("Give --gate or --no-gates, not both.")
    names = tuple(name for each in gate for name in each.replace(",", " ").split())
    _connect(HOSTS["gemini"], yes, as_json, names if names or no_gates else None)


@click.command("mcp")
@yes_option
@json_option
def snippet(yes: bool, as_json: bool) -> None:
    """Print the settings for any other MCP host."""
    from sayso.agents.setup.settings import SERVER, server_entry

    if not as_json:
        say("Add this to the host's MCP settings:", err=True)
    print_json({"mcpServers": {SERVER: server_entry()}}, indent=2)


@click.command()
@json_option
def here(as_json: bool) -> None:
    """Keep coding agents' prompts in the terminal."""
    _switch(True, as_json, "Prompts stay in the terminal until `sayso away`.")


@click.command()
@json_option
def away(as_json: bool) -> None:
    """Relay coding agents' prompts to you, wherever you are."""
    _switch(False, as_json, "Prompts reach you through Sayso.")


def _switch(is_here: bool, as_json: bool, words: str) -> None:
    connection.set_here(is_here)
    if as_json:
        print_json({"relay": not is_here})
    else:
        say(words)
