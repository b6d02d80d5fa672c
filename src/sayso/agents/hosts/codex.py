"""Codex CLI."""

import re
from pathlib import Path
from typing import ClassVar

from sayso.agents.hosts import prompts
from sayso.agents.hosts.base import Event, Host, Moment
from sayso.agents.hosts.prompts import Permission, Prompt

_FRAME = ("*** Begin Patch", "*** End Patch", "*** End of File")


class Codex(Host):
    name = "codex"
    title = "Codex"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "permission",
        "PostToolUse": "tool",
        "Stop": "stop",
        "Interrupt": "leave",
        "SubagentStop": "leave",
        "SessionEnd": "end",
    }

    def prompt(self, event: Event) -> Prompt:
        arguments = event.arguments
        if event.tool == "apply_patch":
            return _patch(arguments["command"], event.cwd, arguments.get("description"))
        if event.tool != "Bash":
            return prompts.other(event.tool, arguments)
        # Only its description says that a prompt is for reaching a server, and which.
        if str(arguments.get("description")).startswith("network-access"):
            arguments = arguments | {"network": arguments["description"]}
        return prompts.shell(arguments, event.cwd)


def _patch(patch: str, cwd: str, reason: str | None) -> Permission:
    """Only a patch that writes one file has a path for a lasting grant to cover."""
    lines = (line.strip() for line in patch.split("\n"))
    headers = [line for line in lines if line.startswith("***") and line not in _FRAME]
    if len(headers) == 1 and (
        named := re.fullmatch(r"\*{3} (?:Add|Update) File: (\S.*)", headers[0])
    ):
        return prompts.edit(str(Path(cwd, named[1]).expanduser()), {"diff": patch}, reason)
    return Permission("host.edit", {"diff": patch, "cwd": cwd}, reason, once_only=True)
