"""`sayso call`: any capability, by name."""

import json
import sys

import click

from sayso.cli.output import json_option, print_json, reporting_refusals, text_or_input
from sayso.client.clients import Client


@click.command()
@click.argument("name")
@click.argument("params", metavar="[JSON]", default="{}")
@click.option("--person", help="Act for this person, with an any_person token.")
@json_option
def call(name: str, params: str, person: str | None, as_json: bool) -> None:
    """Call any capability, and print its result.

    JSON is an object of parameters; - reads it from standard input. `sayso call capability_list`
    shows what you may call. With --json, a refusal is printed as JSON too.
    """
    with reporting_refusals(as_json):
        try:
            parsed = json.loads(text_or_input(params) or "{}")
        except (ValueError, RecursionError) as error:
            raise click.BadParameter(f"{error}.", param_hint="JSON") from None
        if not isinstance(parsed, dict):
            raise click.BadParameter('it must be an object, like {"limit": 5}.', param_hint="JSON")
        client = Client() if person is None else Client().for_person(person)
        result = client.call(name, parsed)
    print_json(result, indent=2 if sys.stdout.isatty() and not as_json else None)
