"""SmolLM2 writes Bython, a language it has never seen: Python with braces and semicolons.

    python examples/bython.py "Write a function that returns the larger of two numbers."

The program is translated to Python and checked with `ast.parse`. It is never run.
"""

from __future__ import annotations

import argparse
import ast
import keyword
import re

import gramask as gm
from gramask import grammars

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INSTRUCTIONS = (
    "You write Bython: Python with braces around every block and a semicolon after every "
    "statement. Answer with code only."
)
EXAMPLES = {
    "Write a function that returns the absolute value of a number.": (
        "def absolute(x) {\n    if x < 0 {\n        return -x;\n    }\n    return x;\n}"
    ),
    "Write a function that adds up a list of numbers.": (
        "def total(numbers) {\n    result = 0;\n    for n in numbers {\n        result += n;\n"
        "    }\n    return result;\n}"
    ),
}

_TOKEN = re.compile(
    r"""
    \"\"\" (?: [^\\] | \\. )*? \"\"\" | ''' (?: [^\\] | \\. )*? '''
    | " (?: [^"\\\n] | \\. )* " | ' (?: [^'\\\n] | \\. )* '
    | \# [^\n]* | \w+ | \s+ | .
    """,
    re.VERBOSE | re.DOTALL,
)
_BARE_HEADERS = {"else", "try", "except", "finally"}
_HEADERS = _BARE_HEADERS | {"if", "elif", "for", "while", "with", "def", "class"}


def conversation(task: str) -> list[dict[str, str]]:
    """The chat messages that ask for a program, after two worked examples."""
    messages = [{"role": "system", "content": INSTRUCTIONS}]
    for question, answer in EXAMPLES.items():
        messages += [
            {"role": "user", "content": question},
            {"role": "assistant", "content": answer},
        ]
    return [*messages, {"role": "user", "content": task}]


def translate(program: str) -> str:
    """The Python of a Bython program. Raises SyntaxError if its braces or semicolons are amiss."""
    lines: list[str] = []
    statement: list[str] = []
    blocks = brackets = 0
    for token in _TOKEN.findall(program):
        if token.startswith("#") or token.isspace():
            statement += [" "] if statement else []
        elif token == ";" and not brackets:
            lines.append("    " * blocks + "".join(statement).rstrip())
            statement = []
        elif token == "{" and not brackets and _is_header(statement):
            lines.append("    " * blocks + "".join(statement).rstrip() + ":")
            statement = []
            blocks += 1
        elif token == "}" and not brackets:
            if statement or not blocks:
                raise SyntaxError("a } closes no block, or a statement before it has no semicolon")
            if lines[-1].endswith(":"):
                lines.append("    " * blocks + "pass")
            blocks -= 1
        else:
            brackets += (token in "([{") - (token in ")]}")
            statement.append(token)
    if statement or blocks:
        raise SyntaxError("the program ends inside a statement or a block")
    return "\n".join(lines) + "\n"


def _is_header(statement: list[str]) -> bool:
    """Whether a brace here opens a block. A set or a dict would follow an operator or a keyword."""
    tokens = [token for token in statement if token != " "]
    if not tokens or tokens[0] not in _HEADERS:
        return False
    last = tokens[-1]
    if keyword.iskeyword(last):
        return last in ("None", "True", "False") or (len(tokens) == 1 and last in _BARE_HEADERS)
    return last[-1].isalnum() or last[-1] in "_.)]}'\""


def parses(program: str) -> bool:
    """Whether a text is Bython that holds at least one statement."""
    try:
        return bool(ast.parse(translate(program)).body)
    except (SyntaxError, ValueError):
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description="Have a small model write Bython.")
    parser.add_argument(
        "task", nargs="?", default="Write a function that returns the larger of two numbers."
    )
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--max-tokens", type=int, default=160)
    options = parser.parse_args()

    result = gm.load(options.model).generate(
        conversation(options.task),
        grammars.load("bython"),
        max_tokens=options.max_tokens,
        close=True,
    )
    python = translate(result.text)
    ast.parse(python)
    print(f"Bython (finish reason: {result.finish_reason}):\n\n{result.text.strip()}\n")
    print(f"Python, which parses:\n\n{python}")


if __name__ == "__main__":
    main()
