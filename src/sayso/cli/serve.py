"""`sayso serve`: run the hub."""

import sys

import click

from sayso import __version__


@click.command()
@click.option("--host", help="The address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="The port.  [default: 7297]")
def serve(host: str | None, port: int | None) -> None:
    """Run the hub."""
    from sayso.server import foreground
    from sayso.server.settings import load_settings

    foreground.serve(load_settings(host=host, port=port), _greet)


def _greet(url: str, first_link: str | None) -> None:
    from sayso.launcher import first_question

    lines = [f"{click.style('Sayso', bold=True)} {__version__} is running at {url}"]
    if first_link:
        lines += ["", "Sign in with this link, which works once:", f"  {first_link}"]
    lines += ["", "Ask a question from another terminal:", f"  {first_question()}", ""]
    click.echo("\n".join(lines))
    if first_link and sys.stdout.isatty():
        import threading
        import webbrowser

        # The fragment tells the page that the person is here, so it need not wait for a click.
        threading.Thread(target=webbrowser.open, args=(f"{first_link}#now",), daemon=True).start()
