"""Programs that some suites need. Without one, its suite is skipped, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def lacking(what, how):
    pytest.skip(f"needs {what}: {how}")


def program(*names, how, also=()):
    """The path of the first of these programs that is on PATH or in one of the folders `also`."""
    path = os.pathsep.join([*map(str, also), os.environ.get("PATH", ""), str(ROOT / ".tools/bin")])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    return Path(found) if found else lacking(names[0], how)


def node():
    """Node, with the packages of tests/node/package.json installed beside that file."""
    found = program("node", how="install Node.js 20 or newer, then run scripts/test again")
    if not (ROOT / "tests/node/node_modules").is_dir():
        lacking("the packages of tests/node", "run scripts/test with npm on PATH")
    return found
