"""An agent loop in which SmolLM2 calls real Python functions.

A model this small may pick the wrong tool, but each call that it makes can be run.
"""

import datetime
import json
import sys
from typing import Literal

import gramask as gm
from gramask.tools import describe_tools

STOCK = {"apples": 12, "pears": 0, "plums": 7}


def multiply(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


def weekday(date: datetime.date) -> str:
    """The day of the week of a date."""
    return date.strftime("%A")


def count_stock(fruit: Literal["apples", "pears", "plums"]) -> int:
    """How much of a fruit the shop has."""
    return STOCK[fruit]


TOOLS = [multiply, weekday, count_stock]
FORMAT = "llama_function_tag"
MAX_STEPS = 3

# SmolLM2's chat template drops `tools=`, so the prompt lists them and shows one in use.
OPENING = [
    {"role": "system", "content": describe_tools(TOOLS, FORMAT)},
    {"role": "user", "content": "What is 3 times 5?"},
    {"role": "assistant", "content": '<function=multiply>{"a": 3, "b": 5}</function>'},
    {"role": "user", "content": "The result is 15."},
    {"role": "assistant", "content": "3 times 5 is 15."},
]


def answer(llm: gm.Model, question: str) -> str:
    messages = [*OPENING, {"role": "user", "content": question}]
    for step in range(MAX_STEPS):
        # First a call, then whatever the model likes, and at last an answer.
        choice = "required" if step == 0 else "none" if step == MAX_STEPS - 1 else "auto"
        grammar = gm.tools(TOOLS, FORMAT, tool_choice=choice, parallel_tool_calls=False)
        result = llm.generate(messages, grammar, max_tokens=60)
        if result.finish_reason == "length":
            return f"{result.text}... ({result.error})"
        if not result.value.calls:
            break
        (call,) = result.value.calls
        if call.is_safe:
            outcome = f"The result is {call.run()}."
        else:
            outcome = f"The call failed: {call.problem}."
        print(f"  {call.name}({json.dumps(call.arguments)}): {outcome}")
        messages.append({"role": "assistant", "content": result.text})
        messages.append({"role": "user", "content": outcome})
    return result.value.content


if __name__ == "__main__":
    llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    for question in sys.argv[1:] or ["What is 127 times 49?", "How many plums are in stock?"]:
        print(question)
        print(f"  {answer(llm, question)}")
