"""The policies: which names the environment offers in each place, and what may follow each name.

A path such as `hdr.stack[0].field` is a plain grammar built from the type of its first name, so
the environment stays the same throughout an expression and Python is asked once for the whole path.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import gramask as gm
from gramask.grammar import Grammar
from gramask.languages.combinators import choice_or_none, optional
from gramask.languages.p4.entities import Binding, P4Environment, Scope, Type, own_names, visible
from gramask.scope import memoised, slot

_RECORDS = ("header", "header_union", "struct")
_CONSTANTS = ("constant", "macro", "setting")
_WRITABLE = ("variable", "parameter")
_OBJECTS = (*_CONSTANTS, *_WRITABLE, "instance", "table", "function")
_NOTHING_MORE = gm.sequence()
_TYPE_ARGUMENT = gm.regex(r"<[\s\S]*")

# The names that can begin each kind of reference.
PLACES: dict[str, Callable[[Binding], bool]] = {
    "value": lambda b: b.sort in _OBJECTS or (b.type.kind == "enum" and b.name != "match_kind"),
    "target": lambda b: b.sort in _WRITABLE,
    "call": lambda b: b.sort in (*_OBJECTS, "action") or b.type.kind == "block",
    "constant": lambda b: b.sort in _CONSTANTS,
    "type-name": lambda b: b.sort == "type",
    "generic-name": lambda b: (
        b.sort == "type" and b.type.kind != "variable" and b.type.generics != ()
    ),
    "construction": lambda b: b.sort == "type" and b.type.kind in ("object", "block"),
    "action-use": lambda b: b.sort == "action",
    "table-switch": lambda b: b.sort == "table",
}


def _labels(type_: Type) -> list[str]:
    return [name for name, _ in type_.members]


class P4Policies:
    """Builds and keeps the slots' answers. `rules` is filled in once the syntax exists."""

    def __init__(self) -> None:
        self.rules: Mapping[str, Grammar] = {}
        self._in_scopes = memoised(4096)(self._find)
        self._in_scope = memoised(4096)(self._select)
        self._dotted = memoised(1024)(self._select_dotted)
        self._among = memoised(4096)(self._choose)
        self._after = memoised(4096)(self._follow)
        self.arguments = memoised(1024)(self._arguments)

    def local(self, place: str, env: P4Environment) -> Grammar | None:
        return self._in_scopes(place, tuple(filter(own_names, env.scopes)))

    def top_level(self, place: str, env: P4Environment) -> Grammar | None:
        """A leading dot looks past every inner scope."""
        return self._dotted(place, env.scopes[0])

    def own_action(self, env: P4Environment) -> Grammar | None:
        listed = frozenset(each for each in env.scopes[-1] if each.sort == "listed")
        top = visible(env.scopes[:1])
        dotted = self._among("action-use", frozenset(each for each in listed if each.name in top))
        return choice_or_none([self._among("action-use", listed), dotted and "." + dotted])

    def _find(self, place: str, scopes: tuple[Scope, ...]) -> Grammar | None:
        """A grammar for each scope, so that a declaration rebuilds only that of its own."""
        found, inner = [], frozenset[str]()
        for scope in reversed(scopes):
            names = own_names(scope).keys()
            found.append(self._in_scope(place, scope, inner.intersection(names)))
            inner = inner.union(names)
        return choice_or_none(found)

    def _select(self, place: str, scope: Scope, hidden: frozenset[str]) -> Grammar | None:
        found = filter(PLACES[place], own_names(scope).values())
        return self._among(place, frozenset(each for each in found if each.name not in hidden))

    def _select_dotted(self, place: str, scope: Scope) -> Grammar | None:
        words = frozenset(each.name for each in scope if each.sort in ("macro", "namespace"))
        found = self._in_scope(place, scope, words)
        return found and "." + found

    def _choose(self, place: str, bindings: frozenset[Binding]) -> Grammar | None:
        enums = [each for each in bindings if place == "value" and each.sort not in _OBJECTS]
        labelled = [f"{each.name}.{label}" for each in enums for label in _labels(each.type)]
        others = ((each.name, each.type) for each in bindings.difference(enums))
        return choice_or_none([*labelled, self._paths(place, others)])

    def _paths(self, place: str, names: Iterable[tuple[str, Type]]) -> Grammar | None:
        groups: defaultdict[Grammar | None, list[str]] = defaultdict(list)
        for name, type_ in names:
            groups[self._after(place, type_)].append(name)
        return choice_or_none(gm.choice(names) + tail for tail, names in groups.items() if tail)

    def _follow(self, place: str, type_: Type) -> Grammar | None:
        """What comes after a name of this type; None if it has no use in this place."""
        rules, ws = self.rules, self.rules["ws"]
        if place in ("constant", "type-name", "generic-name"):
            return _NOTHING_MORE
        if place == "construction":
            return self._invocation(type_)
        if place == "action-use":
            return optional(self.arguments(type_.keywords))
        if place == "table-switch":
            cases = gm.repeat(gm.choice([*type_.keywords, "default"]) + rules["case-body"])
            return gm.sequence(".apply().action_run", ws, ")", ws, "{", ws, cases, "}")
        if type_.kind in ("function", "query"):
            return self._call(place, type_)
        members = None if type_.kind == "enum" else self._paths(place, type_.members)
        element = type_.inner and self._after(place, type_.inner)
        further = choice_or_none([members and "." + members, element and rules["index"] + element])
        if place == "call":
            return further
        if further is None:
            return gm.repeat(rules["subscript"])
        return further if type_.kind in ("table", "result") else optional(further)

    def _invocation(self, type_: Type) -> Grammar:
        arguments = self.arguments(type_.keywords)
        if not type_.generics:
            return arguments
        return optional(self.rules["ws"] + self.rules["type-arguments"]) + arguments

    def _call(self, place: str, type_: Type) -> Grammar | None:
        if place == "call":
            return self._invocation(type_) if type_.kind == "function" else None
        result = type_.inner and self._after(place, type_.inner)
        if place == "target" or type_.inner is None or result is None:
            return None
        call = self._invocation(type_) + result
        if type_.inner.kind == "variable" and type_.inner.generics == type_.generics:
            return call | slot(partial(self._typed_call, type_), _TYPE_ARGUMENT)
        return call

    def _typed_call(self, function: Type, env: P4Environment) -> Grammar | None:
        """After `lookahead<H>()` come the fields of H."""
        ws, arguments = self.rules["ws"], self.arguments(function.keywords)
        return choice_or_none(
            gm.sequence("<", ws, each.name, ws, ">", arguments, fields)
            for each in visible(env.scopes).values()
            if each.sort == "type" and each.type.kind in _RECORDS
            if (fields := self._after("value", each.type))
        )

    def _arguments(self, keywords: frozenset[str]) -> Grammar:
        ws, given = self.rules["ws"], self.rules["positional"]
        if keywords:
            one = gm.sequence(gm.choice(keywords), ws, "=", ws, self.rules["argument"])
            given |= one + gm.repeat("," + ws + one)
        return gm.sequence(ws, "(", ws, given, ")")


def match_kinds(env: P4Environment) -> Grammar | None:
    return choice_or_none(_labels(visible(env.scopes[:1])["match_kind"].type))


def field_names(env: P4Environment) -> Grammar | None:
    """The type that `{a = 1}` should have is not known, so any record's field will do."""
    return _fields(env.scopes[0])


@memoised(256)
def _fields(scope: Scope) -> Grammar | None:
    records = (each.type for each in scope if each.type.kind in _RECORDS)
    fields = (field for record in records for field in record.members)
    return choice_or_none(name for name, type_ in fields if type_.kind not in ("function", "query"))
