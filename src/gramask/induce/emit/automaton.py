"""Writes a deterministic automaton as right-linear rules, as few as it can."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import combinations
from typing import Generic, NamedTuple, TypeVar

from gramask.induce.emit.file import Rules, either

S = TypeVar("S", bound=Hashable)
_BRACKETS = {"(": "parens", "[": "brackets", "{": "braces"}


class Edge(NamedTuple, Generic[S]):
    gap: str  # the rule for the white space before the token, if there must be some
    token: str  # `{}` in it stands for the rule of `inner`
    target: S | None = None  # without one, the rule ends here
    inner: S | None = None
    form: str = ""  # such as "scope", which holds the token and all that follows


def write_automaton(
    starts: Iterable[S],
    edges_of: Callable[[S], Iterable[Edge[S]]],
    name_of: Callable[[S], str],
    rules: Rules,
    section: str,
) -> dict[S, str]:
    """The rules' names for `starts`."""
    states = list(dict.fromkeys(starts))
    count, numbers, edges = len(states), {state: at for at, state in enumerate(states)}, []

    def number(state: S | None) -> int | None:
        if state is not None and numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        return None if state is None else numbers[state]

    for state in states:  # which grows
        own = edges_of(state)
        edges.append([Edge(x.gap, x.token, number(x.target), number(x.inner), x.form) for x in own])
    edges = _alive(edges)
    classes = _equivalent(edges)
    names = {at: rules.new_name(name_of(states[at])) for at in _reached(edges, classes, count)}

    def name(at: int | None) -> str:
        return "" if at is None else names[classes[at]]

    bodies = {
        names[at]: _alternatives(edges[at], name, partial(rules.shared, section)) for at in names
    }
    for rule, options in _factored(bodies, rules).items():
        rules.add(section, rule, options)
    return {states[at]: name(at) for at in range(count)}


def _alive(edges: list[list[Edge[int]]]) -> list[list[Edge[int]]]:
    """Without the edges to states that have none."""
    while True:
        left = [[x for x in each if x.target is None or edges[x.target]] for each in edges]
        if left == edges:
            return edges
        edges = left


def _reached(edges: list[list[Edge[int]]], classes: list[int], starts: int) -> list[int]:
    found = list(dict.fromkeys(classes[:starts]))
    for at in found:  # which grows
        onward = (
            classes[x] for edge in edges[at] for x in (edge.inner, edge.target) if x is not None
        )
        found += [x for x in dict.fromkeys(onward) if x not in found]
    return found


def _equivalent(edges: list[list[Edge[int]]]) -> list[int]:
    """For each state, the first that behaves like it: Moore's algorithm."""
    classes = [0] * len(edges)
    while True:
        firsts: dict[Hashable, int] = {}
        own = {None: None} | dict(enumerate(classes))
        refined = [
            firsts.setdefault(
                frozenset((x.gap, x.token, own[x.target], own[x.inner], x.form) for x in each), at
            )
            for at, each in enumerate(edges)
        ]
        if refined == classes:
            return classes
        classes = refined


def _alternatives(
    edges: list[Edge[int]],
    name: Callable[[int | None], str],
    shared: Callable[[str, list[str]], str],
) -> list[str]:
    gaps: dict[tuple[str, str, str], set[str]] = {}
    for edge in edges:
        token = edge.token
        if edge.inner is not None:
            token = shared(_BRACKETS[token[1]], [token.replace("{}", name(edge.inner))])
        gaps.setdefault((token, name(edge.target), edge.form), set()).add(edge.gap)
    tokens: dict[tuple[str, str, str], list[str]] = {}
    for (token, target, form), own in gaps.items():
        gap = max(own) + "?" * (len(own) > 1)
        tokens.setdefault((gap, target, form), []).append(token)
    found = []
    for (gap, target, form), each in tokens.items():
        for token in [either(each)] if gap or target or form else each:
            rest = f"{token} {target}".strip()
            found.append(f"{gap} {f'@{form}({rest})' if form else rest}".strip() or '""')
    return found


def _factored(bodies: dict[str, list[str]], rules: Rules) -> dict[str, list[str]]:
    """Alternatives that several rules share become a rule of their own."""
    while True:
        sets = {name: frozenset(options) - {'""'} for name, options in bodies.items()}
        shared = dict.fromkeys(a & b for a, b in combinations(sets.values(), 2) if len(a & b) > 2)
        if not shared:
            return bodies
        best = max(
            shared, key=lambda x: (len(x) - 1) * (sum(x <= own for own in sets.values()) - 1)
        )
        users = [name for name, own in sets.items() if best <= own]
        rule = next((x for x in users if len(bodies[x]) == len(best)), None)
        if rule is None:
            rule = rules.new_name(users[0].partition("after")[0].removesuffix("start") + "more")
            bodies[rule] = [option for option in bodies[users[0]] if option in best]
        for name in users:
            if name != rule:
                bodies[name] = [option for option in bodies[name] if option not in best] + [rule]
