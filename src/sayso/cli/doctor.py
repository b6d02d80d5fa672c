"""`sayso doctor`: check each part, and name the mend for whatever fails."""

import sys
from collections.abc import Iterator
from typing import NamedTuple

import click

from sayso import __version__
from sayso.cli.output import json_option, print_json, say
from sayso.model.errors import SaysoError, Unavailable


class Finding(NamedTuple):
    part: str
    ok: bool
    says: str


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the hub, its database, each surface and each connected host."""
    findings = [*_settings(), *_hub(), *_hosts()]
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [finding._asdict() for finding in findings]})
    for part, ok, says in [] if as_json else findings:
        click.secho("✓ " if ok else "✗ ", fg="green" if ok else "red", nl=False)
        say(f"{part:<12} {says}")
    sys.exit(0 if healthy else 1)


def _settings() -> Iterator[Finding]:
    from sayso.server.settings import load_settings

    try:
        yield Finding("settings", True, str(load_settings().home))
    except SaysoError as error:
        yield Finding("settings", False, error.message)


def _hub() -> Iterator[Finding]:
    from sayso.client.clients import Client

    try:
        client = Client(patience=5)
        health = client.call("hub_health")
    except SaysoError as error:
        yield Finding("hub", False, error.message)
        if isinstance(error, Unavailable):
            yield from _database_of_a_stopped_hub()
        return
    if health["version"] == __version__:
        yield Finding("hub", True, f"Sayso {__version__} at {client.url}")
    else:
        mend = "Upgrade the older one, and restart the hub."
        yield Finding("hub", False, f"It is {health['version']}, and this is {__version__}. {mend}")
    database = health["database"]
    works = f"{database['name']} takes writes"
    yield Finding("database", not database["problem"], database["problem"] or works)
    for surface in health["surfaces"]:
        mend = f"{surface['problem']} The dashboard's Surfaces page can test or relink it."
        yield Finding(surface["name"], not surface["problem"], mend if surface["problem"] else "linked")
    if not health["surfaces"]:
        yield Finding("surfaces", True, "only the dashboard; its Surfaces page adds a phone")


def _database_of_a_stopped_hub() -> Iterator[Finding]:
    """It may be why the hub is not running."""
    from sayso.server.settings import load_settings
    from sayso.store import opening

    try:
        settings = load_settings()
    except SaysoError:
        return
    url = settings.database_url.get_secret_value() if settings.database_url else None
    if url or (settings.home / opening.SQLITE_FILE).exists():
        try:
            opening.check(opening.backend_for(settings.home, url))
            yield Finding("database", True, "it opens")
        except SaysoError as error:
            yield Finding("database", False, error.message)


def _hosts() -> Iterator[Finding]:
    yield from ()
