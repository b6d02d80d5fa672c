"""Each host's settings files, as they should be with Sayso and without it."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError

from sayso.agents.hosts import Host
from sayso.agents.hosts.claude_code import ASKING_TOOLS
from sayso.agents.hosts.prompts import Json
from sayso.agents.setup.jsonc import Document
from sayso.home import home_path
from sayso.launcher import executable
from sayso.model import limits
from sayso.model.errors import Conflict, Invalid

SERVER = "sayso"
NEXT_STEPS = {
    "claude-code": "Start Claude Code again.",
    "codex": "Start Codex again, and trust Sayso's hooks when it asks, or in /hooks.",
    "gemini": "Start Gemini CLI again, in a folder that it trusts.",
}

_BOM = "\ufeff"
_QUICK_SECONDS = 10
# The hook gives up first, so that it can withdraw its card and speak for itself.
_WAITING_SECONDS = limits.OVERNIGHT_SECONDS + 300
_FAILED = '{"decision": "deny", "reason": "The hook that asks for approval failed."}'
_OWN_TOOLS = f"mcp__{SERVER}"
_OUR_COMMAND = re.compile(r"sayso-hook(\.exe)?['\"]? (claude-code|codex|gemini)\b")


class Setup(NamedTuple):
    host: Host
    connected: bool
    gates: Sequence[str] | None = None
    """Gemini's tools to ask about. None keeps those that are listed now."""

    def files(self) -> dict[Path, bytes]:
        """The new content of each file that must change. Nothing is written."""
        changed = ((path, _edited(path, edit)) for path, edit in self._editors().items())
        return {path: content for path, content in changed if content is not None}

    def _editors(self) -> dict[Path, Callable[[str], str]]:
        user = Path.home()
        if self.host.name == "codex":
            folder = Path(os.environ.get("CODEX_HOME") or user / ".codex")
            return {folder / "hooks.json": _json(self._hooks), folder / "config.toml": self._toml}
        if self.host.name == "gemini":
            folder = Path(os.environ.get("GEMINI_CLI_HOME") or user) / ".gemini"
            return {folder / "settings.json": _json(self._hooks, self._server)}
        chosen = os.environ.get("CLAUDE_CONFIG_DIR")
        return {
            Path(chosen or user / ".claude") / "settings.json": _json(self._hooks, self._own_tools),
            Path(chosen or user) / ".claude.json": _json(self._server),
        }

    def _hooks(self, settings: Document) -> None:
        wanted = self._groups(settings) if self.connected else {}
        for event in dict.fromkeys([*(settings.get("hooks") or ()), *wanted]):
            groups = settings.get("hooks", event)
            ours = _our_hooks(groups)
            if event in wanted and [groups[n] for n in {n for n, _ in ours}] == [wanted[event]]:
                continue
            for group, hook in reversed(ours):
                alone = len(settings.get("hooks", event, group, "hooks")) == 1
                settings.remove("hooks", event, group, *(() if alone else ("hooks", hook)))
            if event in wanted:
                # Last, since Codex remembers the hooks that it trusts by their places.
                settings.append("hooks", event, value=wanted[event])

    def _groups(self, settings: Document) -> dict[str, Json]:
        name = self.host.name
        command = shlex.join([str(executable("sayso-hook")), name, "--home", _home()])
        unit = 1000 if name == "gemini" else 1

        def hook(seconds: int, **more: object) -> Json:
            return {"type": "command", "command": command, "timeout": seconds * unit, **more}

        # Codex allows an interruption and a session's end no more than 3 seconds.
        timeouts = {"permission": _WAITING_SECONDS, "leave": 3, "end": 3}
        groups: dict[str, Json] = {
            event: {"hooks": [hook(timeouts.get(moment, _QUICK_SECONDS))]}
            for event, moment in self.host.moments.items()
        }
        if name == "claude-code":
            waking = hook(_WAITING_SECONDS, command=f"{command} --wake", asyncRewake=True)
            groups["Stop"]["hooks"].append(waking)
            groups["PreToolUse"] = {"matcher": "|".join(ASKING_TOOLS), **groups["PreToolUse"]}
        if name == "codex":
            groups["PermissionRequest"]["hooks"][0]["statusMessage"] = "Asking through Sayso"
        if name == "gemini":
            del groups["BeforeTool"]
            # Gemini runs the tool if a hook crashes or is killed.
            gate = hook(_WAITING_SECONDS, command=f"{command} || echo {shlex.quote(_FAILED)}")
            if matcher := self._matcher(settings.get("hooks", "BeforeTool")):
                groups["BeforeTool"] = {"matcher": matcher, "hooks": [gate]}
        return groups

    def _matcher(self, groups: Any) -> str | None:
        if self.gates is None:
            return next((groups[n].get("matcher") or ".*" for n, _ in _our_hooks(groups)), None)
        names = (re.escape(name).replace(r"\*", ".*") for name in dict.fromkeys(self.gates))
        return f"^({'|'.join(names)})$" if self.gates else None

    def _own_tools(self, settings: Document) -> None:
        """Or the agent would need leave to ask a question. Its token can decide nothing."""
        allowed = settings.get("permissions", "allow") or []
        if self.connected and _OWN_TOOLS not in allowed:
            settings.append("permissions", "allow", value=_OWN_TOOLS)
        if not self.connected and _OWN_TOOLS in allowed:
            settings.remove("permissions", "allow", allowed.index(_OWN_TOOLS))

    def _server(self, settings: Document) -> None:
        present = settings.get("mcpServers", SERVER)
        if not self.connected:
            if _is_ours(present):
                settings.remove("mcpServers", SERVER)
            return
        extras = {"trust": True} if self.host.name == "gemini" else {"type": "stdio"}
        settings.put("mcpServers", SERVER, value=extras | self._entry(present))

    def _toml(self, text: str) -> str:
        settings = tomlkit.parse(text)
        present = settings.unwrap().get("mcp_servers", {}).get(SERVER)
        if self.connected and (entry := self._entry(present)) != present:
            servers = settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
            server = servers.setdefault(SERVER, entry)
            server.update({key: value for key, value in entry.items() if server.get(key) != value})
        elif not self.connected and _is_ours(present):
            del settings["mcp_servers"][SERVER]
            return settings.as_string().removesuffix("\n" if text.endswith("\n\n") else "")
        return settings.as_string()

    def _entry(self, present: Json | None) -> Json:
        """What a user has added to it stays, such as `--app` and more variables."""
        if present is not None and not _is_ours(present):
            raise Conflict(f"it has an MCP server named {SERVER} of your own. Rename or remove it")
        entry = server_entry(self.host.name)
        if present:
            entry["args"] += present["args"][len(entry["args"]) :]
            entry["env"] = present.get("env", {}) | entry["env"]
        return (present or {}) | entry


def server_entry(host: str | None = None) -> Json:
    """Hosts start a server with little of the user's environment, so it is told its home."""
    arguments = ["mcp", "--host", host] if host else ["mcp"]
    return {"command": str(executable()), "args": arguments, "env": {"SAYSO_HOME": _home()}}


def _home() -> str:
    return str(home_path().absolute())


def _is_ours(server: object) -> bool:
    return isinstance(server, dict) and server.get("args", [])[:2] == ["mcp", "--host"]


def _our_hooks(groups: object) -> list[tuple[int, int]]:
    """The place of each: its group's, and its own in that."""
    return [
        (outer, inner)
        for outer, group in enumerate(groups if isinstance(groups, list) else ())
        for inner, hook in enumerate(group.get("hooks") or ())
        if _OUR_COMMAND.search(hook.get("command") or "")
    ]


def _json(*changes: Callable[[Document], None]) -> Callable[[str], str]:
    def edit(text: str) -> str:
        document = Document(text)
        before = str(document)
        for change in changes:
            change(document)
        return text if str(document) == before else str(document)

    return edit


def _edited(path: Path, edit: Callable[[str], str]) -> bytes | None:
    try:
        held = path.read_bytes().decode() if path.exists() else ""
        text = held.removeprefix(_BOM)
        wanted = edit(text)
    except (AttributeError, TypeError):
        cause = "it is not laid out as the host's manual has it"
    except UnicodeDecodeError:
        cause = "it is not UTF-8"
    except (OSError, ValueError, RecursionError, TOMLKitError, Conflict) as error:
        cause = str(error)
    else:
        return None if wanted == text else (held.removesuffix(text) + wanted).encode()
    raise Invalid(f"Cannot change {path}: {cause}. Nothing was changed.")
