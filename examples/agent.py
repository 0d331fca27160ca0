"""An agent loop in which SmolLM2 calls real Python functions.

A model this small may pick the wrong tool, but each call that it makes can be run.
"""

import datetime
import sys
from typing import Literal

import gramask as gm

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

# SmolLM2 was not trained on tools, so it is shown one in use.
SHOWN = gm.ToolCall("multiply", {"a": 3, "b": 5})
OPENING = [
    {"role": "user", "content": "What is 3 times 5?"},
    gm.Reply(calls=(SHOWN,)).message(),
    SHOWN.message(15),
    {"role": "assistant", "content": "3 times 5 is 15."},
]


def answer(llm: gm.Model, question: str) -> str:
    messages = [*OPENING, {"role": "user", "content": question}]
    for choice in ("required", "auto", "none"):  # a call, then what the model likes, then an answer
        reply = llm.reply(messages, TOOLS, tool_choice=choice, parallel_tool_calls=False)
        if not reply.calls:
            break
        messages.append(reply.message())
        for call in reply.calls:
            result = call.run() if call.is_safe else call.problem
            print(f"  {call.name}({call.arguments}): {result}")
            messages.append(call.message(result))
    return reply.content


if __name__ == "__main__":
    llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    for question in sys.argv[1:] or ["What is 127 times 49?", "How many plums are in stock?"]:
        print(question)
        print(f"  {answer(llm, question)}")
