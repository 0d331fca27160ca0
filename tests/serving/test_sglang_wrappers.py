"""What SGLang gives only to its own backend: the reasoning wrapper, and automatic tool tags."""

import json

import openai
import pytest

from tests.serving.cases import WORD, finished_text, record, response_format
from tests.serving.hosts import running

SCHEMA = record(answer={"enum": ["yes", "no"]})


@pytest.fixture(scope="module")
def server():
    reasoning = ["--reasoning-parser", "deepseek-r1", "--enable-strict-thinking"]
    arguments = [*reasoning, "--tool-call-parser", "kimi_k3"]
    with running("sglang", arguments, {"SGLANG_MAX_THINK_TOKENS": "6"}) as server:
        yield server


def test_thinking_is_free_and_the_answer_is_not(server):
    reply = server.chat("Is the sea wet?", response_format=response_format(SCHEMA))
    assert reply.choices[0].message.reasoning_content[0].isalpha()
    assert json.loads(finished_text(reply))["answer"] in ("yes", "no")


def test_automatic_tool_tags_reach_the_backend(server):
    """This parser's tag names a token that SmolLM2 lacks. Without the tag, there is no error."""
    tool = {"type": "function", "function": {"name": "say", "parameters": record(text=WORD)}}
    with pytest.raises(openai.BadRequestError, match=r"gramask: .*<\|close\|>"):
        server.chat("Hello", tools=[tool], tool_choice="auto")
