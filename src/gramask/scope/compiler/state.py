"""What a language keeps in Γ besides names, and the values of a `View`'s facts in a real Γ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial, reduce
from typing import Any

from gramask import _core
from gramask._core import Node
from gramask._util.tenancy import per_tenant
from gramask.scope.compiler.conditions import Fact
from gramask.scope.compiler.kinds import NO_KIND, bits, union
from gramask.scope.compiler.name_counts import NameCounter, NameCounts
from gramask.scope.compiler.selection import Selection, Test
from gramask.scope.compiler.view import View, names_of
from gramask.scope.environment import Environment, Symbol, local_symbols, seed_of
from gramask.scope.spelling import without
from gramask.scope.tree import Declaration

# The keys of notes, which no hook's own should meet.
DEFERRED = "gramask.deferred"  # a tuple of symbols
REGISTERS = "gramask.registers"  # a frozenset of (register, kind, symbol)
UNRESOLVED = "gramask.unresolved"  # forward references, as a frozenset of (sort, name)
_SAVED = "gramask.saved"  # for each scope that had any to save: its depth, DEFERRED and REGISTERS


def enter(env: Environment, _: str) -> Environment:
    deferred, registers = env.noted(DEFERRED), env.noted(REGISTERS)
    if deferred or registers:
        saved = (*env.noted(_SAVED, ()), (env.depth, deferred, registers))
        env = env.note(_SAVED, saved).note(DEFERRED, None)
    return env.enter()


def leave(env: Environment, _: str) -> Environment:
    env = env.leave()
    saved = env.noted(_SAVED)
    if saved and saved[-1][0] == env.depth:
        _, deferred, registers = saved[-1]
        env = env.note(_SAVED, saved[:-1] or None)
        return env.note(DEFERRED, deferred).note(REGISTERS, registers)
    return env.note(REGISTERS, None) if env.noted(REGISTERS) else env


def commit(env: Environment, _: str = "") -> Environment:
    """Γ with its deferred declarations in effect."""
    deferred: tuple[Symbol, ...] = env.noted(DEFERRED)
    return reduce(Environment.declare, deferred, env.note(DEFERRED, None)) if deferred else env


def held(env: Environment, register: str | None) -> tuple[int, Symbol | None]:
    entries = (entry[1:] for entry in env.noted(REGISTERS, ()) if entry[0] == register)
    return next(entries, (NO_KIND, None))


def hold(env: Environment, register: str, kind: int, symbol: Symbol | None) -> Environment:
    entries = [entry for entry in env.noted(REGISTERS, ()) if entry[0] != register]
    entries += [(register, kind, symbol)] if symbol else []
    return env.note(REGISTERS, frozenset(entries) or None)


def unresolved(env: Environment, sort: str | None) -> set[str]:
    return {name for own, name in env.noted(UNRESOLVED, ()) if own == sort}


def pending(env: Environment) -> Iterator[tuple[str | None, str]]:
    """The sorts and names of unresolved forward references and deferred declarations."""
    yield from env.noted(UNRESOLVED, ())
    for deferred in [env.noted(DEFERRED), *(entry[1] for entry in env.noted(_SAVED, ()))]:
        yield from ((symbol.sort, symbol.name) for symbol in deferred or ())


class _Caches:
    def __init__(self, inspector: Inspector) -> None:
        counter = NameCounter(inspector.view)
        self.name_counts = counter.of
        self.visible = lru_cache(256)(inspector._visible)
        self.members = lru_cache(1024)(inspector._members)
        self.selection = cache(partial(inspector._selection, counter.kind_of))
        self.words = lru_cache(1024)(inspector.view.spelling.words)


class Inspector:
    """Reads a real Γ for one grammar."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._caches = per_tenant(partial(_Caches, self))
        self._registers = {fact: name for name, fact in view.registers.items()}
        self._unresolved = {fact: sort for sort, fact in view.unresolved.items()}
        self._has_unused = {fact: part for part, fact in view.has_unused.items()}

    def name_counts(self, env: Environment) -> NameCounts:
        return self._caches().name_counts(env)

    def members(self, table: Environment, kinds: int) -> Node:
        """The texts of the seeded names, or of a symbol's members, of these kinds."""
        return self._caches().members(table, kinds)

    def selection(self, kinds: int, test: Test) -> Selection:
        return self._caches().selection(kinds, test)

    def selected(self, env: Environment, kinds: int, test: Test) -> Node:
        """The texts of the visible names of these kinds that pass a test."""
        caches = self._caches()
        return caches.words(caches.selection(kinds, test).names(env))

    def values(self, env: Environment) -> Callable[[Fact], int]:
        known: dict[Fact, int] = {}
        return lambda f: known[f] if f in known else known.setdefault(f, self._value(env, f))

    def visible(self, env: Environment, kinds: int) -> Node:
        """The texts of the visible names of these kinds."""
        caches = self._caches()
        counts = caches.name_counts(env)
        return caches.visible(counts, kinds & counts.present)

    def _visible(self, counts: NameCounts, kinds: int) -> Node:
        partly_hidden = kinds & union(counts.hidden)
        sets = [own for kind, own in counts.declared.items() if kind & kinds]
        names = [name for kind in bits(partly_hidden) for name in counts.unhidden(kind)]
        names += [name for own in sets for name in own.recent]
        blocks = [block for own in sets for block in own.blocks]
        seeded = self.members(self.view.seed, kinds & ~partly_hidden)
        return _core.choice([seeded, self.view.spelling.words(names), *blocks])

    def used(self, env: Environment, part: Declaration) -> Node:
        """The texts that a fresh or unique declaration may not have."""
        if part.mode not in ("fresh", "unique"):
            return _core.NOTHING
        env = commit(env)
        if part.mode == "unique" or env.depth == 0:
            return self.visible(env, self.view.kinds.in_namespace(part.sort))
        local = ((each.sort, each.name) for each in local_symbols(env))
        return self.view.spelling.words(self.beside(part.sort, local))

    def beside(self, sort: str | None, named: Iterable[tuple[str | None, str]]) -> list[str]:
        """The names whose sorts share a namespace with this one."""
        number = self.view.namespaces.number
        return [name for own, name in named if number(own) == number(sort)]

    def _selection(self, kind_of: Callable[[Symbol], int], kinds: int, test: Test) -> Selection:
        seeded, known = set(map(id, seed_of(self.view.seed).listed)), self.view.kinds

        def passes(env: Environment, symbol: Symbol) -> bool:
            kind = known.of_known(symbol) if id(symbol) in seeded else kind_of(symbol)
            return bool(kinds & kind) and test(env, symbol)

        return Selection(passes)

    def _members(self, table: Environment, kinds: int) -> Node:
        groups = self.view.kinds.groups(table).items()
        return self.view.spelling.words([n for kind, own in groups if kind & kinds for n in own])

    def _value(self, env: Environment, fact: Fact) -> Any:
        if fact in self._registers:
            return held(env, self._registers[fact])[0]
        if fact in self._unresolved:
            return 1 << len(unresolved(env, self._unresolved[fact]))
        if (part := self._has_unused.get(fact)) is not None:
            names = self.view.spelling.new(names_of(part))
            return not without(names, self.used(env, part)).is_nothing
        return self.name_counts(env if fact == self.view.visible else commit(env)).present
