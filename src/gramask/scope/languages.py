"""A scoped language: rules that declare and refer to names, before any Γ is chosen."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gramask._util.compile_budget import paid_for, recording_cache
from gramask._util.tenancy import per_tenant
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.limits import cache_key
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.scope import tree
from gramask.scope.compiler.lowering import Lowered, lower
from gramask.scope.compiler.normal_form import normal_form
from gramask.scope.compiler.open_form import open_form, with_plain_offers
from gramask.scope.compiler.paths import expand_types
from gramask.scope.compiler.view import View, names_of
from gramask.scope.environment import Environment, read_symbols
from gramask.scope.hooks import Hooks, checked_hooks, overrides
from gramask.scope.namespaces import Namespaces
from gramask.scope.nodes import seeded
from gramask.scope.parts import Item, expression_of
from gramask.scope.seeded_types import require_parameters
from gramask.scope.spelling import IDENTIFIER, NameSpelling, Quote, pattern
from gramask.scope.strictness import Fallbacks, read_policy
from gramask.scope.tree import Declaration, Forward, Reference, Rules
from gramask.syntax.expression import Expression, Name
from gramask.syntax.source import depth_guarded

_GRAMMARS_KEPT = 16
_HOOKS = "gramask.hooks"  # the note of the class whose `reserve` understands this Γ

_Policy = frozenset[tuple[str, Fallbacks]]


def _reserve(lowered: Lowered, hooks: Hooks, first: Environment, env: Environment) -> str:
    """Γ may be that of a language around this one, or within it."""
    own = hooks.reserve(env if env.noted(_HOOKS) is type(hooks) else first)
    return lowered.reserve(env) + own if lowered.reserve else own


class Language:
    """Rules made of `gramask.scope.parts`. The keywords are the `.lang` format's directives.

    An `indent` of None is `%indent any`. The parts hold their own functions, so only `start` and
    `reserve` are taken from `hooks`. `source` is the text that the parts' offsets point into, if
    they were read from one.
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
        indent: str | None = "    ",
        namespaces: Iterable[Iterable[str]] = (),
        ignore_case: bool = False,
        hooks: Hooks | None = None,
        source: str | None = None,
    ) -> None:
        if not isinstance(rules, Mapping) or not all(isinstance(name, str) for name in rules):
            raise GrammarError("a Language needs a mapping from the names of rules to their parts")
        words = [] if isinstance(reserved, str) else list(reserved)
        if isinstance(reserved, str) or not all(isinstance(word, str) for word in words):
            raise GrammarError("the reserved words must be a list of strings")
        if indent is not None and not (isinstance(indent, str) and indent):
            raise GrammarError("one level of indentation must be some text")
        self._source, self._indent, self._names = source, indent, pattern(names)
        self._hooks = checked_hooks(hooks)
        self._namespaces = Namespaces.read(namespaces, ignore_case)
        self._rules = {
            name: tree.rewritten(expression_of(body), partial(self._with_defaults, name))
            for name, body in rules.items()
        }
        parts = list(tree.walk(*self._rules.values()))
        self._require_defined(parts)
        named = [part for part in parts if isinstance(part, Declaration | Reference | Forward)]
        patterns = list(dict.fromkeys([self._names, *map(names_of, named)]))
        marks = None if quote is None else Quote(quote)
        self._spelling = NameSpelling(patterns, words, marks, self._namespaces.ignore_case)
        if any(isinstance(part, tree.NewName) for part in parts):
            self._rules = {
                name: tree.rewritten(body, self._spelled) for name, body in self._rules.items()
            }
        regions = {part.region for part in named if not isinstance(part, Declaration)}
        self._steps = {part.form for part in parts if isinstance(part, tree.Step)}
        self.regions: tuple[str, ...] = tuple(sorted(filter(None, regions)))
        self.seed = self._hooks.environment_class(seed, self._namespaces)
        self._policy = read_policy(policy, self.regions)
        self._normal_form = recording_cache(self._normalise, _GRAMMARS_KEPT)
        self._compiled = recording_cache(self._compile, _GRAMMARS_KEPT)  # which sees no context
        self._seeded = per_tenant(partial(recording_cache, self._with_seed, _GRAMMARS_KEPT))

    @property
    def rules(self) -> tuple[str, ...]:
        """The names that `root` may have."""
        return tuple(self._rules)

    @depth_guarded
    def grammar(
        self, environment: Any = None, *, policy: Any = None, root: str = "root"
    ) -> Grammar:
        """The texts of the rule `root` in which every reference exists.

        `environment` is an `Environment` or its seed, or the context that the hook `start` takes.
        `policy` is a strictness level for all regions, or maps some to levels; where it has `"*"`,
        the language's own policy is set aside. Where all is open, hooks and types check nothing.
        """
        if not isinstance(root, str) or root not in self._rules:
            message = f"there is no rule {root!r} to start from; add it, or name another"
            raise GrammarError(message, source=self._source)
        given = read_policy(policy, self.regions)
        chosen = given if "*" in given else self._policy | given
        options = frozenset(chosen.items()), root, cache_key()
        if not overrides(self._hooks, "start"):
            return paid_for(self._seeded()(Environment.of(environment), *options))
        lowered = paid_for(self._compiled(self.seed, *options))
        return self._started(lowered, self._hooks.start(self.seed, environment))

    def _with_seed(self, given: Environment, policy: _Policy, root: str, limits: bytes) -> Grammar:
        seed = type(self.seed)([*read_symbols(self.seed), *read_symbols(given)], self._namespaces)
        grammar = self._started(self._compile(seed, policy, root, limits), seed)
        if self._steps:
            self._require_usable(grammar, seed)
        return grammar

    def _require_usable(self, grammar: Grammar, seed: Environment) -> None:
        """What the analysis cannot see, since it knows no types."""
        members = [each for symbol in seed.symbols() for each in symbol.members.symbols()]
        for each in members if "member" in self._steps else ():
            members += each.members.symbols()
            if not self._spelling.spellable([each.name]):
                raise GrammarError(f"the member {each.name!r} does not match %names; widen that")
        for each in [*seed.symbols(), *members]:
            require_parameters(each)
        if not grammar.node.names_tokens:
            matcher = byte_matcher(grammar)
            if not (matcher.is_complete or next_bytes(matcher)):
                raise GrammarError(
                    "the language has no text in this environment, as no path can end; seed the "
                    "names, and write a path's @ref inside its @path or @type"
                )

    def _compile(self, seed: Environment, policy: _Policy, root: str, _limits: bytes) -> Lowered:
        """The limits are an argument only to be a part of the cache's key."""
        levels = dict(policy)
        is_open = "*" in levels and all(each[0] == "open" for each in levels.values())
        rules, start = paid_for(self._normal_form(root, is_open))
        parts = list(tree.walk(start, *rules.values()))
        is_hooked = (overrides(self._hooks, "start") and not is_open) or tree.has_actions(parts)
        view = View(parts, seed, levels, self._spelling, self._source, is_hooked)
        return lower(rules, start, view, self._indent)

    def _normalise(self, root: str, is_open: bool) -> tuple[Rules, Expression]:
        if is_open:
            rules = open_form(self._rules, self._spelling)
        else:
            rules = expand_types(with_plain_offers(self._rules, self._spelling), self._spelling)
        return normal_form(rules, root, self._source)

    def _started(self, lowered: Lowered, first: Environment) -> Grammar:
        if not isinstance(first, Environment):
            raise GrammarError(f"the hook start must give an Environment, not {first!r}")
        if not lowered.has_text(first):
            raise GrammarError(
                "the language has no text in this environment: each one never ends, or needs a "
                "name that does not exist; seed the names, or loosen the policy"
            )
        if not lowered.node.is_scoped:
            return Grammar(lowered.node)
        if overrides(self._hooks, "reserve"):
            owner: type = type(self._hooks)
            first = first.note(_HOOKS, owner)
        elif not lowered.reserve:
            return seeded(Grammar(lowered.node), first)
        reserve = partial(_reserve, lowered, self._hooks, first)
        return seeded(Grammar(lowered.node), first, reserve=reserve)

    def _with_defaults(self, rule: str, part: Expression) -> Expression:
        if isinstance(part, Reference | Forward):
            part = replace(part, region=part.region or rule)
        if isinstance(part, Declaration | Reference | Forward) and part.names is None:
            part = replace(part, names=self._names)
        return part

    def _spelled(self, part: Expression) -> Expression:
        is_name = isinstance(part, tree.NewName)
        return tree.Static(self._spelling.new(self._names)) if is_name else part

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
