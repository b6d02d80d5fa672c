"""Claude Code."""

from pathlib import Path
from typing import ClassVar

from sayso.agents.hosts import prompts
from sayso.agents.hosts.base import Decision, Event, Host, Moment, specific
from sayso.agents.hosts.prompts import Json, Prompt, Questions

_QUESTION, _PLAN = "AskUserQuestion", "ExitPlanMode"


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PermissionRequest": "permission",
        "PostToolUse": "tool",
        "PostToolUseFailure": "tool",
        "Stop": "stop",
        "StopFailure": "halt",
        "Interrupt": "leave",
        "SubagentStop": "leave",
        "SessionEnd": "end",
    }
    prompts_meanwhile = True

    def prompt(self, event: Event) -> Prompt:
        arguments = event.arguments
        if event.tool == "Bash":
            return prompts.shell(arguments, event.cwd, ignoring=("timeout",))
        if event.tool in ("Edit", "MultiEdit", "Write"):
            return prompts.file_tool(arguments, event.cwd)
        if event.tool == "NotebookEdit":
            return prompts.edit(str(Path(event.cwd, arguments["notebook_path"])), arguments)
        if event.tool == _QUESTION:
            return Questions([_request(question) for question in arguments["questions"]])
        if event.tool == _PLAN:
            plan = {"title": "Go ahead with this plan?", "body": arguments["plan"]}
            return Questions([plan | {"response_type": "boolean", "category": "plan"}])
        return prompts.other(event.tool, arguments)

    def call_in(self, event: Event) -> object:
        # Answering these changes their arguments.
        return event.tool if event.tool in (_QUESTION, _PLAN) else super().call_in(event)

    def failure_in(self, event: Event) -> str | None:
        failed = event.name == "PostToolUseFailure"
        return str(event.raw.get("error") or "It failed") if failed else None

    def decided(self, event: Event, decision: Decision) -> Json:
        if not (decision.allowed and decision.answers):
            return super().decided(event, decision)
        # For these two tools, an allow with no updatedInput is ignored.
        updated = dict(event.arguments)
        if event.tool == _QUESTION:
            asked = [question["question"] for question in updated["questions"]]
            answers = dict(zip(asked, decision.answers, strict=True))
            updated["answers"] = {text: _in_words(each) for text, each in answers.items()}
            if notes := {text: {"notes": a["note"]} for text, a in answers.items() if a["note"]}:
                updated["annotations"] = notes
        return specific(event, decision={"behavior": "allow", "updatedInput": updated})


def _request(question: Json) -> Json:
    title, body = prompts.as_title(question["question"])
    options = [
        {"key": option["label"], "description": option.get("description") or None}
        for option in question["options"]
    ]
    multiple = bool(question.get("multiSelect"))
    return {"title": title, "body": body, "choices": options, "multiple": multiple}


def _in_words(answer: Json) -> str:
    value = answer["value"]
    return ", ".join(value) if isinstance(value, list) else str(value)
