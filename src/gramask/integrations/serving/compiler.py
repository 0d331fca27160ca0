"""From a request's constraint, as the text that a server passes on, to its cursor."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Literal

from gramask._util.cache import Cache
from gramask._util.text import as_text, has_surrogate
from gramask.errors import GrammarError
from gramask.grammar import Grammar, choice
from gramask.integrations.serving.cursor import Cursor
from gramask.integrations.serving.registry import Registry
from gramask.integrations.serving.settings import Settings
from gramask.io.constraints import syntax_of
from gramask.limits import check_source
from gramask.runtime.engine import Engine
from gramask.schema import json_notation, json_schema
from gramask.schema.lark import lark
from gramask.schema.lower.notation import MAX_WHITESPACE
from gramask.syntax.ebnf import ebnf
from gramask.syntax.regex import regex
from gramask.tools import structural_tag
from gramask.tools.fields import load_request
from gramask.vocabulary import Vocabulary

Kind = Literal["json", "regex", "choice", "grammar", "structural_tag"]

_CACHED_SOURCE_BYTES = 16 << 20
_NAMED = re.compile(r"\s*\{")


class Compiler:
    """One model's engine, the operator's languages, and the grammars of recent requests.

    `separators` and `max_whitespace` lay out JSON. A special token may always spell a literal of
    a Lark grammar, and with `specials_in_ebnf` one of an EBNF grammar too. Thread-safe. A mask
    depends only on the grammar and the tokens so far, so parallel ranks agree.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: Settings,
        *,
        separators: tuple[str, str] | None = None,
        max_whitespace: int | None = None,
        specials_in_ebnf: bool = False,
    ) -> None:
        self.engine = Engine(vocabulary, threads=settings.threads, limits=settings.limits)
        self._options: dict[str, Any] = {
            "any_order": settings.any_order,
            "lenient": settings.lenient,
        }
        self._registry = Registry(self.engine, settings.languages, **self._options)
        spaces = MAX_WHITESPACE if max_whitespace is None else max_whitespace
        json_notation(spaces, separators=separators)  # a bad layout fails at start-up
        self._layout: dict[str, Any] = {"max_whitespace": spaces, "separators": separators}
        spellings = (vocabulary.tokens[token] for token in vocabulary.special_ids)
        self._special_tokens = [text.decode(errors="replace") for text in spellings]
        self._specials_in_ebnf = specials_in_ebnf
        self.clear()

    def clear(self) -> None:
        self._grammars: Cache[Grammar] = Cache(_CACHED_SOURCE_BYTES)

    def cursor(self, kind: Kind, source: str, stop_ids: Iterable[int] | None = None) -> Cursor:
        """Raises a `GramaskError`, worded for the request's author, if it cannot be enforced."""
        stops = sorted(stop_ids or self.engine.vocabulary.eos_ids)
        return Cursor(self.engine.matcher(self._grammar(kind, source), stop_ids=stops), stops)

    def _grammar(self, kind: Kind, source: str) -> Grammar:
        key = f"{kind} {source}".encode(errors="surrogatepass")
        grammar = self._grammars.get(key)
        if grammar is None:
            with self.engine:
                check_source(source, "the constraint")
                grammar = getattr(self, f"_read_{kind}")(source)
            self._grammars.put(key, grammar)
        return grammar

    def _read_json(self, source: str) -> Grammar:
        return json_schema(source, for_generation=True, **self._options, **self._layout)

    def _read_regex(self, source: str) -> Grammar:
        return regex(source)

    def _read_choice(self, source: str) -> Grammar:
        options = load_request(source, "a choice")
        if not isinstance(options, list) or not all(
            isinstance(option, str) and not has_surrogate(option) for option in options
        ):
            raise GrammarError("a choice must be a list of strings, each of whole characters")
        return choice(options)

    def _read_grammar(self, source: str) -> Grammar:
        if is_named(source):
            return self._registry.grammar(load_request(source, "a grammar that starts with {"))
        if is_lark(source):
            return lark(
                source, special_tokens=self._special_tokens, for_generation=True, **self._options
            )
        return ebnf(source, special_tokens=self._special_tokens if self._specials_in_ebnf else ())

    def _read_structural_tag(self, source: str) -> Grammar:
        return structural_tag(source, **self._options)


def is_named(source: str) -> bool:
    """No EBNF or Lark starts with a brace, so a server without gramask refuses such a request."""
    return _NAMED.match(as_text(source, "the grammar")) is not None


def is_lark(source: str) -> bool:
    syntax = syntax_of(source)
    return "::=" not in source if syntax is None else syntax == "lark"
