import subprocess

import pytest
from click.testing import CliRunner

from sayso.cli import main
from tests.support.hubs import SAYSO


@pytest.fixture
def sayso():
    """Runs a command in this process."""
    return lambda *arguments, **options: CliRunner().invoke(
        main, arguments, catch_exceptions=False, **options
    )


@pytest.fixture
def spawn(tmp_path):
    """Starts a real `sayso` process, in the test's own folder."""
    processes = []

    def start(*arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        processes.append(subprocess.Popen([SAYSO, *arguments], cwd=tmp_path, text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
