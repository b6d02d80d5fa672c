"""News for an idle agent, as a tool call that it seems to have made itself."""

from typing import Literal, NamedTuple

from sayso.channels.block import to_text
from sayso.channels.envelope import Json
from sayso.model.errors import Invalid


class Wakeup(NamedTuple):
    block: Json
    call_id: str

    def messages(self, form: Literal["openai", "openai-responses", "anthropic"]) -> list[Json]:
        """The call and its result, to append to the conversation."""
        # Models copy this call, so it holds only what the tool accepts.
        arguments = {"action": "notification"}
        function = {"name": "system", "arguments": to_text(arguments)}
        result = to_text({"_synthesized": True, **self.block})
        if form == "openai":
            call: Json = {"id": self.call_id, "type": "function", "function": function}
            return [
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": self.call_id, "content": result},
            ]
        if form == "openai-responses":
            return [
                {"type": "function_call", "call_id": self.call_id, **function},
                {"type": "function_call_output", "call_id": self.call_id, "output": result},
            ]
        if form == "anthropic":
            call = {"type": "tool_use", "id": self.call_id, "name": "system", "input": arguments}
            reply = {"type": "tool_result", "tool_use_id": self.call_id, "content": result}
            return [{"role": "assistant", "content": [call]}, {"role": "user", "content": [reply]}]
        raise Invalid(f"The form {form!r} is not one of: openai, openai-responses, anthropic.")
