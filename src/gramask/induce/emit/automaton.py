"""Writes a deterministic automaton as right-linear rules, as few as it can."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import combinations
from typing import Generic, NamedTuple, TypeVar

from gramask.induce.emit.file import FRAME, Rules, either, in_frame

S = TypeVar("S", bound=Hashable)


class Edge(NamedTuple, Generic[S]):
    token: str
    target: S | None = None  # without one, the rule ends here
    form: str = ""  # such as "scope", which holds the token and all that follows
    gap: str = ""  # the rule for the white space before the token, if there must be some
    frame: str = FRAME  # in which the target is read


def write_automaton(
    starts: Mapping[S, str],
    edges_of: Callable[[S], Iterable[Edge[S]]],
    name_of: Callable[[S], str],
    rules: Rules,
) -> dict[str, list[str]]:
    """The alternatives of each rule. `starts` have their names, and the others vary by frame."""
    states, edges = list(starts), list[list[Edge[int]]]()
    numbers = {state: at for at, state in enumerate(states)}

    def number(state: S | None) -> int | None:
        if state is not None and numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        return None if state is None else numbers[state]

    for state in states:  # which grows
        edges.append([Edge(x.token, number(x.target), *x[2:]) for x in edges_of(state)])
    classes = _equivalent(_alive(edges), len(starts))
    names = dict(enumerate(starts.values()))
    pending = list(names)

    def rest(edge: Edge[int]) -> str:
        if edge.target is None:
            return ""
        at = classes[edge.target]
        if len({(x.token, x.target) for x in edges[at]}) == 1:  # which needs no rule of its own
            return in_frame(_alternatives(edges[at], rest)[0], edge.frame).removeprefix('""')
        if at not in names:
            names[at] = rules.new_name(name_of(states[at]))
            pending.append(at)
        return f"{names[at]}-{edge.frame}"

    bodies = {}
    for at in pending:  # which grows
        bodies[names[at] + f"-{FRAME}" * (at >= len(starts))] = _alternatives(edges[at], rest)
    return _factored(bodies, rules)


def _alive(edges: list[list[Edge[int]]]) -> list[list[Edge[int]]]:
    """Drops the edges to states that have none."""
    while edges != (left := [[x for x in y if x.target is None or edges[x.target]] for y in edges]):
        edges[:] = left
    return edges


def _equivalent(edges: list[list[Edge[int]]], starts: int) -> list[int]:
    """For each state, the first that behaves like it, but for the starts: Moore's algorithm."""
    classes = [0] * len(edges)
    while True:
        firsts: dict[Hashable, int] = {}
        own = {None: None} | dict(enumerate(classes))
        behaviours = (frozenset(x._replace(target=own[x.target]) for x in each) for each in edges)
        refined = [firsts.setdefault((min(at, starts), x), at) for at, x in enumerate(behaviours)]
        if refined == classes:
            return classes
        classes = refined


def _alternatives(edges: list[Edge[int]], rest: Callable[[Edge[int]], str]) -> list[str]:
    gaps: dict[tuple[str, str, str], set[str]] = {}
    for edge in edges:
        gaps.setdefault((edge.token, rest(edge), edge.form), set()).add(edge.gap)
    tokens: dict[tuple[str, str, str], list[str]] = {}
    for (token, after, form), own in gaps.items():
        tokens.setdefault((max(own) + "?" * (len(own) > 1), after, form), []).append(token)
    found = []
    for (gap, after, form), each in tokens.items():
        for token in [either(each)] if gap or after or form else each:
            whole = f"{token} {after}".strip()
            found.append(f"{gap} {f'@{form}({whole})' if form else whole}".strip())
    return found


def _factored(bodies: dict[str, list[str]], rules: Rules) -> dict[str, list[str]]:
    """Alternatives that several rules share become a rule of their own."""
    while True:
        sets = {name: frozenset(each) for name, each in bodies.items() if name.endswith(FRAME)}
        shared = dict.fromkeys(a & b for a, b in combinations(sets.values(), 2) if len(a & b) > 3)
        if not shared:
            return bodies
        best = max(shared, key=lambda x: (len(x) - 1) * (sum(x <= y for y in sets.values()) - 1))
        users = [name for name, own in sets.items() if best <= own]
        rule = next((x for x in users if sets[x] == best), None)
        if rule is None:
            rule = f"{rules.new_name('more')}-{FRAME}"
            bodies[rule] = [option for option in bodies[users[0]] if option in best]
        for name in users:
            if name != rule:
                bodies[name] = [option for option in bodies[name] if option not in best] + [rule]
