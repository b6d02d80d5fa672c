"""The real ntfy server, on loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support.postgres import free_port
from tests.support.programs import program


def ntfy_program():
    return program("ntfy", how="install it, as with `micromamba install -c conda-forge ntfy`")


@contextmanager
def ntfy_server(folder, **settings):
    """Yields its address."""
    address = f"127.0.0.1:{free_port()}"
    (config := folder / "ntfy.yml").write_text("")
    variables = {f"NTFY_{name.upper()}": str(value) for name, value in settings.items()}
    command = [ntfy_program(), "serve", "--config", config, "--listen-http", address]
    log = folder / "ntfy.log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=os.environ | variables, stderr=output) as process,
    ):
        try:
            until_listening(process, address)
            yield f"http://{address}"
        finally:
            process.kill()


def until_listening(process, address):
    host, _, port = address.partition(":")
    while process.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection((host, int(port))):
            return
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.01)
    raise RuntimeError(f"{process.args[0]} ended with status {process.returncode}")
