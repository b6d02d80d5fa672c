import re
import subprocess
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs/channels.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_shell_example(channels, tmp_path):
    program = "from sayso.cli.channel import channel; channel()"
    script = f'sayso() {{ shift; "$0" -c "{program}" "$@"; }}\n{example("sh")}'
    output = subprocess.check_output(["sh", "-ec", script, sys.executable], cwd=tmp_path, text=True)
    assert "Tests are green" in output
    assert list(channels.collect()) == ["bash", "cron"]


def test_the_python_example():
    names = {}
    exec(example("python"), names)
    assert "The build failed" in names["conversation"][1]["content"][0]["content"]
