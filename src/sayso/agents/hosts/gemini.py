"""Gemini CLI. It has no event for its prompts, so the hook gates the tools that a user lists."""

import os
import re
from pathlib import Path
from typing import ClassVar

from sayso.agents.hosts import prompts
from sayso.agents.hosts.base import Decision, Event, Host, Moment
from sayso.agents.hosts.process import host_process
from sayso.agents.hosts.prompts import Json, Prompt

_NO_PROMPT = {
    "decision": "deny",
    "reason": "This needs your person's approval, and none was given.",
}


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "permission",
        "AfterTool": "tool",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    names_first_session = False

    def prompt(self, event: Event) -> Prompt:
        arguments = event.arguments
        if event.tool == "run_shell_command":
            cwd = os.path.normpath(Path(event.cwd, arguments.get("dir_path") or "."))
            return prompts.shell(arguments, cwd, ignoring=("dir_path",))
        if event.tool == "write_file":
            return prompts.file_tool(arguments, event.cwd)
        if event.tool == "replace":
            # Gemini searches the workspace for a file that is not where it was said to be.
            elsewhere = not Path(event.cwd, arguments["file_path"]).exists()
            asked = prompts.file_tool(arguments, event.cwd, reason="instruction")
            return asked._replace(once_only=elsewhere)
        return prompts.other(event.tool, arguments)

    def failure_in(self, event: Event) -> str | None:
        match event.raw.get("tool_response"):
            case {"error": {"message": str(message)} | str(message)}:
                return message
            case {"llmContent": str(told)} if event.tool == "run_shell_command":
                status = re.findall(r"^Exit Code: ([1-9]\d*)$", told, re.MULTILINE)
                return f"Exit status {status[-1]}" if status else None
        return None

    def last_words(self, event: Event) -> str:
        return str(event.raw.get("prompt_response") or "")

    def decided(self, event: Event, decision: Decision) -> Json:
        if decision.allowed:
            return {"decision": "allow"}
        return {"decision": "deny", "reason": decision.refusal}

    # Silence would let the tool run. Told to ask where it has no prompt, Gemini waits for ever.

    def handed_back(self) -> Json:
        return _NO_PROMPT if host_process().runs_one_prompt else {"decision": "ask"}

    def undecided(self, why: str | None = None) -> Json:
        reply = self.handed_back() if host_process().has_terminal else _NO_PROMPT
        return reply | super().undecided(why)
