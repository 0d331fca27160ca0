"""The slots and updates for names. Each offers only the names after which `after` holds."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.scope.compiler import definitions, offers, state
from gramask.scope.compiler.conditions import TRUE, Condition, Fact, facts, holds
from gramask.scope.compiler.kinds import NO_KIND, bits, union, with_held
from gramask.scope.compiler.state import Inspector
from gramask.scope.compiler.view import MAX_UNRESOLVED, View, names_of, sorts_of
from gramask.scope.environment import Environment, Symbol
from gramask.scope.spelling import without
from gramask.scope.tree import Declaration, Forward, Hook, Reference


def _replaced(new: Environment, _old: Environment, _text: str) -> Environment:
    return new


class Slots:
    """Scoped nodes keep its methods alive, so it must keep none of them, or neither is freed."""

    def __init__(self, view: View) -> None:
        self._view, self._kinds, self._spelling = view, view.kinds, view.spelling
        self._inspector = Inspector(view)

    def test(self, condition: Condition, env: Environment) -> bool:
        return holds(condition, self._inspector.values(env))

    def guard(self, condition: Condition) -> Node:
        return _core.slot(partial(self._guard, condition), _core.EMPTY)

    def completing_guard(self, condition: Condition) -> Node:
        """For the end of a loop, where a token budget may declare the forward references."""
        completion = _core.slot(partial(self._completion, condition), _core.ANY_TEXT)
        return _core.slot(partial(self._guard, condition), _core.EMPTY, completion)

    def reference(self, part: Reference, after: Condition) -> Node:
        view, fallbacks = self._view, self._view.fallbacks(part)
        hold = view.registers.get(part.hold or "")
        after = after if hold in facts(after) else TRUE
        helds = list(bits(self._kinds.every)) if part.register in view.registers else [NO_KIND]
        kinds = union(
            self._kinds.admitted(part, level, held) for level in fallbacks for held in helds
        )
        like = self._like(kinds, part.is_member)
        node = None
        if "open" in fallbacks:
            identifier = self._spelling.new(names_of(part))
            if fallbacks[0] == "open" and after == TRUE and without(like, identifier).is_nothing:
                node = identifier
            like = _core.choice([like, identifier])
        elif len(fallbacks) == 1 and after == TRUE and not (part.register or part.only):
            changing = view.declarable | view.hideable
            node = None if kinds & changing else self._inspector.members(view.seed, kinds)
        if hold is None or part.is_member or not view.namespaces.groups:
            node = node or _core.slot(self._finder(part, after, hold), like)
            return node if hold is None else _core.update(partial(self._hold, part, None), node)
        # One spelling may stand for a symbol in each namespace, and each is a parse of its own.
        options = []
        for sort in view.namespaces.sorts():
            own = self._kinds.in_namespace(sort)
            slot = _core.slot(partial(self._reference_names, part, after, hold, own), like)
            options.append(_core.update(partial(self._hold, part, sort), slot))
        return _core.choice(options)

    def has_name(self, part: Reference) -> Hook:
        return offers.has_text(self._finder(part, TRUE, None))

    def forward(self, part: Forward, after: Condition) -> Node:
        if self._view.fallbacks(part)[0] == "open":
            plain = Reference((part.sort,), {}, None, False, None, part.names, part.region)
            return self.reference(plain, TRUE)
        visible = self._like(self._kinds.of_sort([part.sort]), False)
        like = _core.choice([self._spelling.new(names_of(part)), visible])
        node = _core.slot(partial(self._forward_names, part, after), like)
        return _core.update(partial(self._note_forward, part), node)

    def declaration(self, part: Declaration, after: Condition, deferred: bool) -> Node:
        view, node = self._view, self._spelling.new(names_of(part))
        if part.but and not view.is_inexhaustible(names_of(part)):
            raise view.error("but could use up these names; let the pattern repeat with +", part)
        target = view.eventual if deferred else view.visible
        made = union(self._kinds.made[part])
        harmless = part.mode == "declare" and all(
            fact != target or not made & ~mask for clause in after for fact, mask in clause
        )
        harmless |= part.mode == "assign" and target not in facts(after)
        if not harmless or view.unresolved or part.but:
            node = _core.slot(partial(self._declaration_names, part, after, target), node)
        return _core.update(partial(self._declare, part, deferred), node)

    def _like(self, kinds: int, is_member: bool) -> Node:
        """The texts that a name of these kinds may have in any Γ."""
        known = self._kinds.known.items()
        compile_budget.spend(len(self._kinds.made) + len(known) // 4)
        if is_member:
            names = [name for kind, own in known if kind & kinds for name in own]
            return self._spelling.words(names)
        makers = (part for part, made in self._kinds.made.items() if union(made) & kinds)
        patterns = {*map(names_of, makers), *[self._spelling.default] * self._view.is_hooked}
        declared = [self._spelling.any_use(names) for names in patterns]
        declared += [self._spelling.default] * self._view.is_hooked  # a hook may declare a keyword
        seeded = self._inspector.members(self._view.seed, kinds)
        return _core.choice([seeded, *declared])

    def _guard(self, condition: Condition, env: Environment) -> Node:
        return _core.EMPTY if self.test(condition, env) else _core.NOTHING

    def _completion(self, condition: Condition, env: Environment) -> Node:
        """The declarations of the one sort that the guard is waiting for, if there is one."""
        waiting = env.noted(state.UNRESOLVED, frozenset())
        completions = {} if self.test(condition, env) else self._view.completions
        for sort, (before, after) in completions.items():
            names = sorted(state.unresolved(env, sort))
            settled = env.note(state.UNRESOLVED, waiting - {(sort, n) for n in names} or None)
            for name in names:
                settled = settled.declare(name, sort)
            if self.test(condition, settled):
                text = "".join(before + self._spelling.texts(name)[0] + after for name in names)
                return _core.update(partial(_replaced, settled), text)
        return _core.NOTHING

    def _suppose(self, after: Condition, env: Environment) -> Callable[[dict[Fact, int]], bool]:
        """Whether `after` would hold, if some facts had other values than in this Γ."""
        actual = self._inspector.values(env)
        return lambda other: holds(after, lambda f: other[f] if f in other else actual(f))

    def _finder(
        self, part: Reference, after: Condition, hold: Fact | None
    ) -> Callable[[Environment], Node]:
        """Most references offer the same kinds in every Γ."""
        level, *others = self._view.fallbacks(part)
        varies = others or level == "open" or after != TRUE or part.register
        if varies or (part.only and self._may_be_ambiguous(part)):
            return partial(self._reference_names, part, after, hold, -1)
        kinds = self._kinds.admitted(part, level, NO_KIND)
        if part.only:
            return partial(self._inspector.selected, kinds=kinds, test=part.only)
        return partial(self._inspector.visible, kinds=kinds)

    def _may_be_ambiguous(self, part: Reference) -> bool:
        """Whether one spelling may stand for symbols of several namespaces."""
        namespaces, level = self._view.namespaces, self._view.fallbacks(part)[0]
        sorts = part.sorts if part.sorts and level != "declared" else namespaces.sorts()
        return len(set(map(namespaces.number, sorts))) > 1

    def _reference_names(
        self, part: Reference, after: Condition, hold: Fact | None, among: int, env: Environment
    ) -> Node:
        """Only names of the kinds `among`, though all count in choosing the level."""
        held, owner = state.held(env, part.register)
        useful = self._kinds.every
        if after != TRUE:
            actual = self._inspector.values(env)
            useful = union(
                dict(clause).get(hold or 0, useful)
                for clause in after
                if all(fact == hold or actual(fact) & mask for fact, mask in clause)
            )
        for level in self._view.fallbacks(part):
            kinds = self._kinds.admitted(part, level, held) & useful
            if part.only and not part.is_member:
                names = self._inspector.selection(kinds, part.only).names(env)
                meant = (env.find(name, part.sorts) for name in names)
                node = self._spelling.words([s.name for s in meant if s and part.only(env, s)])
            elif not part.is_member:
                node = self._inspector.visible(env, kinds)
            else:
                node = self._inspector.members(owner.members, kinds) if owner else _core.NOTHING
            if level == "open" and useful & NO_KIND:
                return _core.choice([node, self._spelling.new(names_of(part))])
            if not node.is_nothing:
                return node if among == -1 else self._inspector.visible(env, kinds & among)
        return _core.NOTHING

    def _hold(self, part: Reference, sort: str | None, env: Environment, text: str) -> Environment:
        name, key = self._spelling.read(text), self._view.namespaces.key
        kind = None
        if part.is_member:
            owner = state.held(env, part.register)[1]
            members = owner.members if owner else Environment()
            symbol = members.get(self._view.namespaces.respelled(name, members))
        elif symbol := env.get(name, sort) or env.get(name):
            kind = self._inspector.name_counts(env).kind.get(key(name, symbol.sort))
        kind = kind or (self._kinds.of_known(symbol) if symbol else NO_KIND)
        return state.hold(env, part.hold or "", 1 << kind.bit_length() - 1, symbol)

    def _forward_names(self, part: Forward, after: Condition, env: Environment) -> Node:
        fact, unresolved = self._view.unresolved[part.sort], state.unresolved(env, part.sort)
        would_hold, options = self._suppose(after, env), []
        if would_hold({}):
            options.append(self._inspector.visible(env, self._kinds.of_sort([part.sort])))
            options.append(self._unresolved_names(part, unresolved))
        if len(unresolved) < MAX_UNRESOLVED and would_hold({fact: 2 << len(unresolved)}):
            visible = self._inspector.visible(env, self._kinds.in_namespace(part.sort))
            pending = self._inspector.beside(part.sort, state.pending(env))
            used = _core.choice([visible, self._spelling.words(pending)])
            options.append(without(self._spelling.new(names_of(part)), used))
        return _core.choice(options)

    def _unresolved_names(self, part: Forward, names: set[str]) -> Node:
        node = self._spelling.words(names)
        if not self._view.namespaces.ignore_case:
            return node
        return _core.intersection([node, self._spelling.any_use(names_of(part))])  # they are folded

    def _note_forward(self, part: Forward, env: Environment, text: str) -> Environment:
        name = self._view.namespaces.fold(self._spelling.read(text))
        if env.get(name, part.sort):
            return env
        return env.note(
            state.UNRESOLVED, env.noted(state.UNRESOLVED, frozenset()) | {(part.sort, name)}
        )

    def _declaration_names(
        self, part: Declaration, after: Condition, target: Fact, env: Environment
    ) -> Node:
        new, would_hold = self._spelling.new(names_of(part)), self._suppose(after, env)
        counts = self._inspector.name_counts(state.commit(env))
        held = state.held(env, part.register)[0]
        kind = next(kind for kind, helds in self._kinds.made[part].items() if helds & held)
        grown, options = {target: counts.present | kind}, []
        unresolved = state.unresolved(env, part.sort)
        if unresolved and would_hold(
            {**grown, self._view.unresolved[part.sort or ""]: 1 << len(unresolved) - 1}
        ):
            options.append(_core.intersection([new, self._spelling.words(unresolved)]))
        if would_hold(grown):
            barred = self._inspector.beside(part.sort, env.noted(state.UNRESOLVED, ()))
            barred += part.but(env) if part.but else ()
            kept = self._kinds.of_sort(sorts_of(part)) if part.mode == "assign" else 0
            rivals = counts.present & self._kinds.in_namespace(part.sort)
            for old in bits(rivals if target in facts(after) else 0):
                left = counts.present & ~old if counts.count(old) == 1 else counts.present
                if not would_hold({target: counts.present if old & kept else left | kind}):
                    barred += counts.names(old)
            used = _core.choice([self._inspector.used(env, part), self._spelling.words(barred)])
            options.append(without(new, used))
        return _core.choice(options)

    def _declare(
        self, part: Declaration, deferred: bool, env: Environment, text: str
    ) -> Environment:
        name = self._spelling.read(text)
        if part.mode == "assign":
            old = state.commit(env).find(name, sorts_of(part))
            if old and old.fits(part.sort):
                return env
        awaited = part.sort, self._view.namespaces.fold(name)
        if awaited in (unresolved := env.noted(state.UNRESOLVED, ())):
            env = env.note(state.UNRESOLVED, unresolved - {awaited} or None)
        owner = state.held(env, part.register)[1]
        source = {**owner.attributes, "members": owner.members} if owner else {}
        symbol = Symbol(name, part.sort, **with_held(part.values, source))
        env, symbol = definitions.collected(env, symbol)
        if deferred:
            return env.note(state.DEFERRED, (*env.noted(state.DEFERRED, ()), symbol))
        return env.declare(symbol)
