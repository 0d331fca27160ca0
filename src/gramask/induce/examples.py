"""The inductor's input."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gramask._util.text import as_text, plain_line_ends
from gramask.errors import GrammarError, UsageError, locate
from gramask.scope import Environment

_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class Example:
    """A text, its name in reports, and the names that exist before it begins.

    `environment` is whatever `Language.grammar` takes. Its names are not written into the
    language; whoever uses the language gives such an environment in turn.
    """

    text: str
    name: str = ""
    environment: Any = None


def read_examples(given: Iterable[str | Example], what: str) -> list[Example]:
    """Each with its own name, an `Environment`, plain line ends and no common margin."""
    if isinstance(given, str | bytes | Example) or not isinstance(given, Iterable):
        raise UsageError(f"the {what}s must be a list of texts, not {type(given).__name__}")
    found: dict[str, Example] = {}
    for number, each in enumerate(given, 1):
        example = each if isinstance(each, Example) else Example(each)
        name = example.name or f"{what} {number}"
        while name in found:  # a report lists them by name
            name += f" ({number})"
        if not isinstance(example.text, str):
            raise UsageError(f"{name} must be a string, not {type(example.text).__name__}")
        text = plain_line_ends(as_text(example.text, name))
        if odd := _NOT_TEXT.search(text):
            line, column, _ = locate(text, odd.start())
            raise UsageError(
                f"{name}: line {line}, column {column}: U+{ord(odd[0]):04X} is not text; "
                "the example is binary, or was read in the wrong encoding"
            )
        if not text.strip():
            raise UsageError(f"{name} is empty")
        try:
            environment = Environment.of(example.environment)
        except GrammarError as error:
            raise UsageError(f"the environment of {name}: {error}") from None
        text = textwrap.dedent(text) if "\n" in text else text.strip()
        found[name] = Example(text, name, environment)
    return list(found.values())
