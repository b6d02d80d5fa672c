import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/channels.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_shell_example(channels, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["sh", "-ec", example("sh")], cwd=tmp_path, env={**os.environ, "PATH": path}, text=True
    )
    assert "Tests are green" in output
    assert list(channels.collect()) == ["bash", "cron"]


def test_the_python_example():
    names = {}
    exec(example("python"), names)
    assert "The build failed" in names["conversation"][1]["content"][0]["content"]
