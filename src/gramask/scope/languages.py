"""A scoped language: rules that declare and refer to names, before any Γ is chosen."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gramask._util.compile_budget import paid_for, recording_cache
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.limits import cache_key
from gramask.scope import tree
from gramask.scope.compiler.lowering import lower
from gramask.scope.compiler.normal_form import normal_form
from gramask.scope.compiler.view import View, names_of
from gramask.scope.environment import Environment
from gramask.scope.nodes import seeded
from gramask.scope.parts import Item, expression_of
from gramask.scope.spelling import IDENTIFIER, NameSpelling, Quote, pattern
from gramask.scope.strictness import Fallbacks, read_policy
from gramask.scope.tree import Declaration, Forward, Reference
from gramask.syntax.expression import Expression, Name
from gramask.syntax.source import depth_guarded

_GRAMMARS_KEPT = 16


class Language:
    """Rules made of `gramask.scope.parts`. The keywords are the `.lang` format's directives.

    `source` is the text that the parts' offsets point into, if they were read from one.
    """

    @depth_guarded
    def __init__(
        self,
        rules: Mapping[str, Item],
        *,
        names: Grammar | str = IDENTIFIER,
        reserved: Iterable[str] = (),
        quote: Sequence[str] | None = None,
        seed: Any = None,
        policy: Any = None,
        indent: str = "    ",
        source: str | None = None,
    ) -> None:
        if not isinstance(rules, Mapping) or not all(isinstance(name, str) for name in rules):
            raise GrammarError("a Language needs a mapping from the names of rules to their parts")
        words = [] if isinstance(reserved, str) else list(reserved)
        if isinstance(reserved, str) or not all(isinstance(word, str) for word in words):
            raise GrammarError("the reserved words must be a list of strings")
        if not isinstance(indent, str) or not indent:
            raise GrammarError("one level of indentation must be some text")
        self._source, self._indent, self._names = source, indent, pattern(names)
        self._rules = {
            name: tree.rewritten(expression_of(body), partial(self._with_defaults, name))
            for name, body in rules.items()
        }
        parts = list(tree.walk(*self._rules.values()))
        self._require_defined(parts)
        named = [part for part in parts if isinstance(part, Declaration | Reference | Forward)]
        patterns = dict.fromkeys([self._names, *map(names_of, named)])
        self._spelling = NameSpelling(patterns, words, None if quote is None else Quote(quote))
        regions = {part.region for part in named if not isinstance(part, Declaration)}
        self.regions: tuple[str, ...] = tuple(sorted(filter(None, regions)))
        self.seed = Environment(seed)
        self._policy = read_policy(policy, self.regions)
        self._normal_form = recording_cache(partial(normal_form, self._rules), _GRAMMARS_KEPT)
        self._compiled = recording_cache(self._compile, _GRAMMARS_KEPT)

    @property
    def rules(self) -> tuple[str, ...]:
        """The names that `root` may have."""
        return tuple(self._rules)

    @depth_guarded
    def grammar(
        self, environment: Any = None, *, policy: Any = None, root: str = "root"
    ) -> Grammar:
        """The texts of the rule `root` in which every reference exists.

        `environment` is an `Environment` or its seed. `policy` is a strictness level for all
        regions, or maps some to levels; where it has `"*"`, the language's own policy is set aside.
        """
        if not isinstance(root, str) or root not in self._rules:
            message = f"there is no rule {root!r} to start from; add it, or name another"
            raise GrammarError(message, source=self._source)
        given = read_policy(policy, self.regions)
        chosen = given if "*" in given else self._policy | given
        seed, levels = Environment.of(environment), frozenset(chosen.items())
        return paid_for(self._compiled(seed, levels, root, cache_key()))

    def _compile(
        self,
        given: Environment,
        policy: frozenset[tuple[str, Fallbacks]],
        root: str,
        _limits: bytes,
    ) -> Grammar:
        """The limits are an argument only to be a part of the cache's key."""
        seed = Environment([*self.seed.symbols(), *given.symbols()])
        rules, start = paid_for(self._normal_form(root, self._source))
        parts = list(tree.walk(start, *rules.values()))
        view = View(parts, seed, dict(policy), self._spelling, self._source)
        grammar = Grammar(lower(rules, start, view, self._indent))
        return seeded(grammar, seed) if grammar.node.is_scoped else grammar

    def _with_defaults(self, rule: str, part: Expression) -> Expression:
        if isinstance(part, Reference | Forward):
            part = replace(part, region=part.region or rule)
        if isinstance(part, Declaration | Reference | Forward) and part.names is None:
            part = replace(part, names=self._names)
        return part

    def _require_defined(self, parts: list[Expression]) -> None:
        registers = {part.hold for part in parts if isinstance(part, Reference)}
        for part in parts:
            if isinstance(part, Name) and part.text not in self._rules:
                message = f"{part.text!r} is not defined; add a rule for it"
            elif isinstance(part, Declaration | Reference) and part.register not in {
                None,
                *registers,
            }:
                message = f"nothing is ever held in {part.register!r}; add hold={part.register}"
            else:
                continue
            raise GrammarError(message, source=self._source, offset=part.offset)
