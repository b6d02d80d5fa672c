"""Claude Code."""

from pathlib import Path
from typing import ClassVar

from sayso.agents.hosts import prompts
from sayso.agents.hosts.base import Decision, Event, Host, Moment, specific
from sayso.agents.hosts.process import host_process
from sayso.agents.hosts.prompts import Json, Prompt, Questions

ASKING_TOOLS = _QUESTION, _PLAN = "AskUserQuestion", "ExitPlanMode"


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    moments: ClassVar[dict[str, Moment]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "permission",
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

    def prompt(self, event: Event) -> Prompt | None:
        arguments = event.arguments
        # PermissionRequest leaves the host's own dialog live, but comes only where there is one.
        if event.name == "PreToolUse" and (event.tool not in ASKING_TOOLS or _has_dialogs()):
            return None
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
        return event.tool if event.tool in ASKING_TOOLS else super().call_in(event)

    def failure_in(self, event: Event) -> str | None:
        failed = event.name == "PostToolUseFailure"
        return str(event.raw.get("error") or "It failed") if failed else None

    def decided(self, event: Event, decision: Decision) -> Json:
        beforehand = event.name == "PreToolUse"
        if beforehand and not decision.allowed:
            why = decision.refusal
            return specific(event, permissionDecision="deny", permissionDecisionReason=why)
        if not decision.answers:
            return super().decided(event, decision)
        # For the tools that ask, an allow with no updatedInput is ignored.
        updated = _answered(event, decision.answers)
        if beforehand:
            return specific(event, permissionDecision="allow", updatedInput=updated)
        return specific(event, decision={"behavior": "allow", "updatedInput": updated})


def _has_dialogs() -> bool:
    process = host_process()
    in_an_app = "--permission-prompt-tool" in process.options
    return in_an_app or (process.has_terminal and not process.runs_one_prompt)


def _answered(event: Event, outcomes: tuple[Json, ...]) -> Json:
    updated = dict(event.arguments)
    if event.tool == _QUESTION:
        asked = [question["question"] for question in updated["questions"]]
        answers = dict(zip(asked, outcomes, strict=True))
        updated["answers"] = {text: _in_words(each) for text, each in answers.items()}
        if notes := {text: {"notes": a["note"]} for text, a in answers.items() if a["note"]}:
            updated["annotations"] = notes
    return updated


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
