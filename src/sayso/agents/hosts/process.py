"""The host's own process. It is all that its hooks and its MCP server have in common."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

_SHELLS = {"sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh"}
_LAUNCHERS = {"sayso", "sayso-hook"}


class HostProcess(NamedTuple):
    identity: str
    has_terminal: bool = False
    options: frozenset[str] = frozenset()

    @property
    def runs_one_prompt(self) -> bool:
        return not self.options.isdisjoint({"-p", "--print", "--prompt"})


@cache
def host_process() -> HostProcess:
    import psutil

    with suppress(psutil.Error):
        for parent in psutil.Process().parents():
            if Path(parent.name()).stem.lower() not in _SHELLS | _LAUNCHERS:
                return HostProcess(
                    f"process {parent.pid} {parent.create_time():.0f}",
                    has_terminal=psutil.POSIX and parent.terminal() is not None,
                    options=frozenset(word.partition("=")[0] for word in parent.cmdline()),
                )
    return HostProcess("no process")
