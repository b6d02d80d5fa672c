"""What the hook needs of a host. Claude Code and Codex speak alike, and that is the default."""

from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from sayso.agents.hosts.prompts import Json, Prompt

Moment = Literal["start", "prompt", "permission", "tool", "stop", "halt", "leave", "end"]
"""A turn may `stop`, or `halt` on an error. `leave` is its interruption, or a subagent's end."""


class Event(NamedTuple):
    moment: Moment
    session: str
    cwd: str
    subagent: str | None
    raw: Json

    @classmethod
    def read(cls, moment: Moment, raw: Json) -> "Event":
        session, cwd = raw["session_id"], raw["cwd"]
        if not (session and isinstance(session, str) and Path(cwd).is_absolute()):
            raise ValueError("it needs a session_id and an absolute cwd")
        return cls(moment, session, cwd, raw.get("agent_id"), raw)

    @property
    def name(self) -> str:
        return str(self.raw["hook_event_name"])

    @property
    def tool(self) -> str:
        return str(self.raw["tool_name"])

    @property
    def arguments(self) -> Json:
        arguments = self.raw["tool_input"]
        return arguments if isinstance(arguments, dict) else {"input": arguments}


class Decision(NamedTuple):
    allowed: bool
    note: str | None = None
    answers: tuple[Json, ...] = ()
    """The outcome of each question."""

    @property
    def refusal(self) -> str:
        note = f" Their note: {self.note}" if self.note else ""
        return f"Your person declined this through Sayso.{note}"


class Host:
    name: ClassVar[str]
    title: ClassVar[str]
    moments: ClassVar[dict[str, Moment]]
    """By the name of the event."""
    prompts_meanwhile: ClassVar[bool] = False
    """Its own prompt can be answered while the hook waits."""
    names_first_session: ClassVar[bool] = True
    """It tells the MCP server of the session that it starts with."""

    def prompt(self, event: Event) -> Prompt | None:
        """None if there is nothing to ask at this event."""
        raise NotImplementedError

    def call_in(self, event: Event) -> object:
        """What a permission event and its tool's end have in common, as they share no id."""
        arguments = event.arguments
        return [event.tool, arguments.get("command") or arguments.get("file_path") or arguments]

    def failure_in(self, event: Event) -> str | None:
        """Why the tool that has just ended failed."""
        return None

    def last_words(self, event: Event) -> str:
        return str(event.raw.get("last_assistant_message") or "")

    def decided(self, event: Event, decision: Decision) -> Json:
        denial = {"behavior": "deny", "message": decision.refusal}
        return specific(event, decision={"behavior": "allow"} if decision.allowed else denial)

    def handed_back(self) -> Json:
        """The person will decide at the host's own prompt."""
        return {}

    def undecided(self, why: str | None = None) -> Json:
        """Nobody could be asked, or nobody answered. `why` is shown in the terminal."""
        return self.warning(why) if why else {}

    def warning(self, text: str) -> Json:
        """For the terminal, and not for the model."""
        return {"systemMessage": f"Sayso: {text}"}

    def context(self, event: Event, text: str) -> Json:
        return specific(event, additionalContext=text)

    def carry_on(self, text: str) -> Json:
        return {"decision": "block", "reason": text}


def specific(event: Event, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
