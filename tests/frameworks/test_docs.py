"""The examples of docs/frameworks.md: pause, approve, resume."""

import ast
import asyncio
import re

import pytest

from tests.frameworks.shops import langchain_model
from tests.support.programs import ROOT

CALL = ("refund", {"order": 7, "amount": 50})


def pydantic_ai_model():
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    parts = iter([ToolCallPart(*CALL), TextPart("Done")])
    return FunctionModel(lambda *_: ModelResponse([next(parts)]))


def openai_model():
    from agents.testing import ScriptedModel, assistant_message, function_call

    return ScriptedModel([[function_call(*CALL, call_id="1")], [assistant_message("Done")]])


@pytest.mark.parametrize(
    ("section", "model", "transcript"),
    [
        (1, pydantic_ai_model, lambda result: result.all_messages()),
        (2, openai_model, lambda result: result.to_input_list()),
        (3, lambda: langchain_model(CALL), lambda result: result["messages"]),
    ],
)
def test_the_example_runs(answer, section, model, transcript):
    text = (ROOT / "docs/frameworks.md").read_text(encoding="utf-8")
    parts = text.replace("timeout_seconds=60", "timeout_seconds=0").split("\n## ")
    tool, start, resume = re.findall(r"```python\n(.*?)```", parts[0] + parts[section], re.DOTALL)
    names = {"model": model()}

    def run(source):
        code = compile(source, "frameworks.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if awaiting := eval(code, names):
            asyncio.run(awaiting)

    run(tool + start)
    answer("once")
    run(resume)
    assert "Refunded 50 for order 7" in str(transcript(names["result"]))
