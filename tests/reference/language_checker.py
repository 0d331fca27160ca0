"""Interprets a scoped language over real names, trying every derivation.

`outcomes(part, text, Γ)` is the set of (text left, Γ) that a part can end with. A text that ends in
`ANY` stands for all its continuations. There, a small set of names is tried in full, and an endless
one is stood for by the names already met and by names that no text has.
"""

import re
from typing import NamedTuple

ANY = "…"
ENDLESS = None  # the names [ab]+, as opposed to a tuple of them


class Thing(NamedTuple):
    sort: str
    type: str | None = None
    members: tuple = ()  # of (name, Thing)
    seeded: bool = False


class Context(NamedTuple):
    visible: frozenset  # of (name, Thing)
    local: frozenset
    deferred: frozenset | None = None
    deferred_outside: frozenset = frozenset()
    held: Thing | None = None
    unresolved: frozenset = frozenset()  # of (name, sort)
    margin: int = 0


class TooCostlyError(Exception):
    """The language has too many derivations to try them all."""


class Checker:
    def __init__(self, case, steps=1_000_000):
        self.case, self.steps = case, steps
        self.final, self.guesses = {}, {}

    def accepts(self, text):
        return any(left == "" and not env.unresolved for left, env in self.run(text))

    def is_viable(self, prefix):
        return any(left == ANY and not env.unresolved for left, env in self.run(prefix + ANY))

    def run(self, text):
        seed = {self.key(name, thing.sort): thing for name, thing in self.case.seed.items()}
        text = text.lower() if self.case.ignore_case else text
        env = Context(frozenset(seed.items()), frozenset(seed))
        self.changed = True
        while self.changed:
            self.changed, self.visited = False, set()
            found = self.outcomes(("call", 0), text, env)
        self.final |= self.guesses
        self.guesses = {}
        return found

    def key(self, name, sort):
        """Names of the second namespace are kept with a mark, which no text has."""
        return "^" * (self.case.is_split and sort == "t") + name.lstrip("^")

    def outcomes(self, part, text, env):
        self.steps -= 1
        if self.steps < 0:
            raise TooCostlyError
        return set(getattr(self, part[0])(text, env, *part[1:]))

    def call(self, text, env, index):
        key = index, text, env
        if key in self.final:
            return self.final[key]
        if key not in self.visited:
            self.visited.add(key)
            old = self.guesses.setdefault(key, set())
            self.guesses[key] = old | self.outcomes(self.case.rules[index], text, env)
            self.changed |= self.guesses[key] != old
        return self.guesses[key]

    def text(self, text, env, literal):
        if text.startswith(literal):
            yield text[len(literal) :], env
        elif text.endswith(ANY) and literal.startswith(text[:-1]):
            yield ANY, env

    def newline(self, text, env):
        return self.text(text, env, "\n" + " " * env.margin)

    def sequence(self, text, env, *items):
        found = {(text, env)}
        for item in items:
            found = self.onward(item, found)
        return found

    def onward(self, part, places):
        return {outcome for place in places for outcome in self.outcomes(part, *place)}

    def choice(self, text, env, *items):
        return set().union(*(self.outcomes(item, text, env) for item in items))

    def repeat(self, text, env, body, at_least, at_most):
        found = new = self.sequence(text, env, *[body] * at_least)
        while new and at_least != at_most:
            new = self.onward(body, new) - found
            found, at_least = found | new, at_least + 1
        return found

    def scope(self, text, env, body):
        outside = env.deferred_outside | {name for name, _ in env.deferred or ()}
        inner = env._replace(local=frozenset(), deferred=None, deferred_outside=outside)
        return [
            (left, env._replace(unresolved=e.unresolved))
            for left, e in self.outcomes(body, text, inner)
        ]

    def defer(self, text, env, body):
        if env.deferred is not None:
            return self.outcomes(body, text, env)
        found = self.outcomes(body, text, env._replace(deferred=frozenset()))
        return [(left, committed(after)) for left, after in found]

    def settle(self, text, env, body):
        return [
            (left, after) for left, after in self.outcomes(body, text, env) if not after.unresolved
        ]

    def indent(self, text, env, body):
        found = self.outcomes(body, text, env._replace(margin=min(env.margin + 1, len(text) + 9)))
        return [(left, after._replace(margin=env.margin)) for left, after in found]

    def spell(self, text, name):
        """What is left after a name. One that no text has can only come after the text."""
        return [left for left, _ in self.text(text, None, name.lstrip("^"))]

    def new_names(self, text, names, known, unseen):
        """Each (name, text left) for a pattern."""
        if names is not ENDLESS:
            candidates = set(names)
        else:
            run = re.match("[ab]*", text)[0]
            candidates = {run[: n + 1] for n in range(len(run))}
            if text == run + ANY:
                candidates |= {n.lstrip("^") for n in known if not re.fullmatch(r"\^?[c-z]", n)}
                yield from ((name, ANY) for name in unseen)
        for name in candidates - set(self.case.reserved):
            yield from ((name, left) for left in self.spell(text, name))

    def declaration(self, text, env, mode, sort, kind, names):
        held = env.held or Thing(None)
        thing = Thing(sort, held.type, held.members) if kind == "held" else Thing(sort, kind)
        now = committed(env)
        visible, unresolved, unseen = dict(now.visible), dict(env.unresolved), f"*{thing}"
        known = [*unresolved, *(visible if text != ANY else ())]
        for written, left in self.new_names(text, names, known, [unseen]):
            name = self.key(written, sort)
            used = {"fresh": now.local, "unique": visible}.get(mode, ())
            if (name in used and written != unseen) or unresolved.get(name, sort) != sort:
                continue
            if mode == "assign" and name in visible and visible[name].sort == sort:
                yield left, env
                continue
            after = env._replace(unresolved=env.unresolved - {(name, sort)})
            if env.deferred is None:
                yield left, declared(after, {name: thing})
            else:
                deferred = dict(env.deferred) | {name: thing}
                yield left, after._replace(deferred=frozenset(deferred.items()))

    def ref(self, text, env, sorts, kind, is_member, holds, region):
        held = env.held or Thing(None)
        table = dict(held.members if is_member else env.visible)
        fallbacks = self.case.policy.get(region, ["filtered"])

        def fits(name, thing, level):
            if level in ("open", "declared"):
                return True
            if sorts and thing.sort not in sorts:
                return False
            wanted = (held.type or "lacking") if kind == "held" else kind
            if level != "sorted" and wanted not in (None, thing.type):
                return False
            return level in ("sorted", "filtered") or (
                thing.seeded and name.lstrip("^") in level["pinned"]
            )

        for level in fallbacks:
            names = [name for name, thing in table.items() if fits(name, thing, level)]
            found = [(name, left) for name in names for left in self.spell(text, name)]
            if level == "open":
                others = self.new_names(text, self.case.names, [], ["*"])
                found += [(name, left) for name, left in others if f"^{name}" not in table]
            if names or level == "open":
                for name, left in found:
                    yield left, env._replace(held=table.get(name)) if holds else env
                return

    def forward(self, text, env, sort):
        visible, unresolved = dict(env.visible), dict(env.unresolved)
        usable = [name for name, thing in visible.items() if thing.sort == sort]
        usable += [name for name in unresolved if unresolved[name] == sort]
        yield from ((left, env) for name in usable for left in self.spell(text, name))
        used = {*visible, *unresolved, *env.deferred_outside, *dict(env.deferred or ())}
        unseen = [
            name for name in (f"*{sort}{n}" for n in range(3)) if self.key(name, sort) not in used
        ]
        if not usable or text != ANY:
            for written, left in self.new_names(text, ENDLESS, [], unseen[:1]):
                if (name := self.key(written, sort)) not in used:
                    yield left, env._replace(unresolved=env.unresolved | {(name, sort)})


def declared(env, things):
    visible = frozenset((dict(env.visible) | things).items())
    return env._replace(visible=visible, local=env.local | set(things))


def committed(env):
    return declared(env._replace(deferred=None), dict(env.deferred or ()))
