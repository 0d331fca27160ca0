"""The JSON after `%llguidance`, `%grammar_options` and `%regex`."""

from __future__ import annotations

from typing import Any

from gramask._core import Node
from gramask._util import compile_budget
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError
from gramask.syntax.lark.definitions import GrammarOptions
from gramask.syntax.substrings import substrings

# gramask forces no tokenisation, so `no_forcing` changes nothing.
_OPTIONS = ("allow_initial_skip", "ignore_once", "no_forcing", "allow_invalid_utf8")
_SUBSTRINGS = ("substring_chunks", "substring_words", "substring_chars")


def merged_options(earlier: GrammarOptions | None, given: Any) -> GrammarOptions:
    if not isinstance(given, dict):
        raise GrammarError("the options must be an object")
    for key, value in given.items():
        if key not in _OPTIONS:
            raise GrammarError(f"unknown option {key!r}; the options are {', '.join(_OPTIONS)}")
        if not isinstance(value, bool):
            raise GrammarError(f"{key} must be true or false")
    if given.get("allow_invalid_utf8"):
        raise GrammarError("allow_invalid_utf8 is not supported: an output is always UTF-8")
    known = {key: given[key] for key in GrammarOptions._fields if key in given}
    return (earlier or GrammarOptions())._replace(**known)


def structured_regex(given: Any) -> Node:
    if not isinstance(given, dict) or len(given) != 1 or not given.keys() <= {*_SUBSTRINGS}:
        raise GrammarError(f"give exactly one of {', '.join(_SUBSTRINGS)}")
    ((key, value),) = given.items()
    is_list = key == "substring_chunks"
    texts = value if is_list else [value]
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise GrammarError(f"{key} must be {'a list of strings' if is_list else 'a string'}")
    compile_budget.spend(len(texts) // 4)
    if any(map(has_surrogate, texts)):
        raise GrammarError("half a surrogate pair is no character; add the other half")
    return substrings(_words(value) if key == "substring_words" else value)


def _words(text: str) -> list[str]:
    """Runs of white space, of letters and digits, and of anything else."""
    import regex  # `re` counts no vowel sign as a letter, unlike llguidance

    word = r"\p{Alphabetic}\p{N}_"
    runs: list[str] = regex.findall(
        rf"\p{{White_Space}}+|[{word}]+|[^\p{{White_Space}}{word}]+", text
    )
    return runs
