"""How to call Sayso's commands from another terminal or program on this machine."""

import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from sayso.home import default_home, home_path


def executable(name: str = "sayso") -> Path:
    """The absolute path of one of this installation's commands."""
    beside = Path(sys.argv[0]).absolute().parent
    found = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(
        name, path=beside
    )
    return Path(found or beside / name)


def typed_command() -> str:
    """What a person can paste into a fresh terminal to run `sayso` against this hub."""
    path, on_path = executable(), shutil.which("sayso")
    # An activated environment is on this terminal's PATH, but not on the next one's.
    lasting = on_path and Path(on_path).resolve() == path.resolve() and Path(on_path) != path
    command = "sayso" if lasting else shlex.quote(str(path))
    home = home_path().absolute()
    return command if home == default_home() else f"SAYSO_HOME={shlex.quote(str(home))} {command}"


def first_question() -> str:
    return f'{typed_command()} ask "Ship it?" --yes-no'
