"""From a request's constraint, as the text that a server passes on, to its cursor."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from time import perf_counter
from typing import Any, Literal

from gramask._util import compile_budget
from gramask._util.json_numbers import dump_unrounded
from gramask._util.text import has_surrogate
from gramask.errors import GramaskError, GrammarError, LimitError
from gramask.grammar import Grammar, choice
from gramask.integrations.serving.cursor import Cursor
from gramask.integrations.serving.registry import Registry
from gramask.integrations.serving.settings import Settings
from gramask.integrations.serving.statistics import Report, Statistics
from gramask.integrations.serving.tags import fill_absent_schemas, is_named, resolve_names
from gramask.integrations.serving.tenants import Tenant, Tenants
from gramask.io.constraints import syntax_of
from gramask.limits import check_source, out_of_stack
from gramask.runtime.engine import Engine
from gramask.schema import json_notation, json_schema
from gramask.schema.lark import lark
from gramask.schema.lenient_parts import without_lenient_parts
from gramask.schema.lower.notation import MAX_WHITESPACE
from gramask.schema.options import LENIENT_KEYWORD
from gramask.syntax.ebnf import ebnf
from gramask.syntax.regex import regex
from gramask.tools import structural_tag
from gramask.tools.fields import load_request
from gramask.vocabulary import Vocabulary

Kind = Literal["json", "regex", "choice", "grammar", "structural_tag"]


class Compiler:
    """One model's engine, the operator's languages, and the grammars of recent requests.

    `separators` and `max_whitespace` lay out JSON. A special token may always spell a literal of
    a Lark grammar, and with `specials_in_ebnf` one of an EBNF grammar too. With `absent_schemas`,
    a tag may leave a schema out. Thread-safe. A mask depends only on the grammar and the tokens so
    far, so parallel ranks agree.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        settings: Settings,
        *,
        separators: tuple[str, str] | None = None,
        max_whitespace: int | None = None,
        specials_in_ebnf: bool = False,
        absent_schemas: bool = False,
    ) -> None:
        self.engine = Engine(vocabulary, threads=settings.threads, limits=settings.limits)
        self.statistics = Statistics()
        self._tenants = Tenants(self.engine, self.statistics)
        self._options: dict[str, Any] = {
            "any_order": settings.any_order,
            "lenient": settings.lenient,
        }
        self._registry = Registry(
            self.engine, settings.languages, settings.modules, **self._options
        )
        spaces = MAX_WHITESPACE if max_whitespace is None else max_whitespace
        json_notation(spaces, separators=separators)  # a bad layout fails at start-up
        self._layout: dict[str, Any] = {"max_whitespace": spaces, "separators": separators}
        spellings = (vocabulary.tokens[token] for token in vocabulary.special_ids)
        self._special_tokens = [text.decode(errors="replace") for text in spellings]
        self._specials_in_ebnf, self._absent_schemas = specials_in_ebnf, absent_schemas

    def clear(self) -> None:
        self._tenants.clear()

    def report(self) -> Report:
        self._tenants.review_all()
        return self.statistics.report()

    def cursor(
        self, kind: Kind, source: str, stop_ids: Iterable[int] | None = None, salt: Hashable = None
    ) -> Cursor:
        """Raises a `GramaskError` if it cannot be enforced. Only equal salts share caches."""
        tenant = self._tenants[salt]
        return self._start(tenant, partial(self._grammar, tenant, kind, source), stop_ids)

    def framed(self, inner: Cursor, frame: Callable[[Any], Any]) -> Cursor:
        """For the structural tag that `frame` builds around the grammar of `inner`."""
        tag = frame({"type": "grammar", "grammar": inner.grammar})
        read = partial(structural_tag, tag, **self._options)
        return self._start(inner.tenant, partial(self._compile, inner.tenant, read), None)

    def _start(
        self, tenant: Tenant, make: Callable[[], Grammar], stop_ids: Iterable[int] | None
    ) -> Cursor:
        stops = sorted(stop_ids or self.engine.vocabulary.eos_ids)
        try:
            grammar = make()
            return Cursor(grammar, tenant.engine.matcher(grammar, stop_ids=stops), stops, tenant)
        except GramaskError:
            self.statistics.refusals += 1
            raise
        finally:
            self._tenants.review(tenant)

    def _grammar(self, tenant: Tenant, kind: Kind, source: str) -> Grammar:
        key = f"{kind} {source}".encode(errors="surrogatepass")
        if (grammar := tenant.grammars.get(key)) is not None:
            self.statistics.grammar_cache_hits += 1
            return grammar
        tenant.charge(characters=len(source))
        try:
            grammar = self._compile(tenant, partial(self._read, kind, source))
        except LimitError:
            if kind not in ("json", "structural_tag") or LENIENT_KEYWORD not in source:
                raise
            grammar = self._compile(tenant, partial(self._read_strict_parts, kind, source))
        tenant.grammars.put(key, grammar)
        return grammar

    def _compile(self, tenant: Tenant, read: Callable[[], Grammar]) -> Grammar:
        @compile_budget.with_budget
        def within_budget() -> Grammar:
            before = compile_budget.units_left()
            try:
                return read()
            finally:
                tenant.charge(units=before - compile_budget.units_left())

        start = perf_counter()
        try:
            with tenant.engine:
                return within_budget()
        finally:
            self.statistics.compile_seconds.append(perf_counter() - start)

    def _read(self, kind: Kind, source: str) -> Grammar:
        check_source(source, "the constraint")
        grammar: Grammar = getattr(self, f"_read_{kind}")(source)
        return grammar

    def _read_strict_parts(self, kind: Kind, source: str) -> Grammar:
        """For a constraint whose lenient parts may be what has passed a limit."""
        data = load_request(source, "the constraint")
        try:
            strict = dump_unrounded(without_lenient_parts(data))
        except RecursionError:
            raise out_of_stack("the constraint") from None
        return self._read(kind, strict)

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
            return self._read_named(source)
        if _is_lark(source):
            return lark(
                source, special_tokens=self._special_tokens, for_generation=True, **self._options
            )
        return ebnf(source, special_tokens=self._special_tokens if self._specials_in_ebnf else ())

    def _read_named(self, source: str) -> Grammar:
        return self._registry.grammar(load_request(source, "a grammar that starts with {"))

    def _read_structural_tag(self, source: str) -> Grammar:
        tag = load_request(source, "a structural tag")
        if not isinstance(tag, dict):
            raise GrammarError("a structural tag must be a JSON object")
        if self._absent_schemas:
            fill_absent_schemas(tag)
        resolve_names(tag, self._read_named)
        return structural_tag(tag, **self._options)


def _is_lark(source: str) -> bool:
    syntax = syntax_of(source)
    return "::=" not in source if syntax is None else syntax == "lark"
