"""Which rules of a template depend on a parameter, and in what order they can be built."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax.ebnf.macros import Dispatch
from gramask.syntax.ebnf.parser import Counted, Rules
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence


@dataclass(frozen=True)
class Dependencies:
    """Of the rules that the root reaches."""

    is_count: dict[str, bool]  # for each parameter, in order of first use
    static: list[str]  # rules that no argument changes
    ordered: list[str]  # the others, each after all that it uses
    recursive: list[str]  # or, if they are on a cycle or use one, here


def analyse(rules: Rules, root: str) -> Dependencies:
    uses: dict[str, set[str]] = {root: set()}
    users: dict[str, set[str]] = {root: set()}
    parameters: list[tuple[Name, bool]] = []
    changing: dict[str, None] = {}
    reached = [root]
    for rule in reached:
        compile_budget.spend(10)
        for name, is_count in _names(rules.by_name[rule].body):
            if is_count or name.text not in rules.by_name:
                parameters.append((name, is_count))
                changing[rule] = None
                continue
            if name.text not in uses:
                uses[name.text], users[name.text] = set(), set()
                reached.append(name.text)
            uses[rule].add(name.text)
            users[name.text].add(rule)

    pending = list(changing)
    for rule in pending:
        for user in sorted(users[rule].difference(changing)):
            changing[user] = None
            pending.append(user)

    waiting = {rule: sum(used in changing for used in uses[rule]) for rule in changing}
    ordered = [rule for rule in changing if not waiting[rule]]
    for rule in ordered:
        for user in sorted(users[rule]):
            waiting[user] -= 1
            if not waiting[user]:
                ordered.append(user)
    static = [rule for rule in reached if rule not in changing]
    recursive = [rule for rule in changing if waiting[rule]]
    return Dependencies(_kinds(rules, parameters), static, ordered, recursive)


def _kinds(rules: Rules, parameters: list[tuple[Name, bool]]) -> dict[str, bool]:
    kinds: dict[str, bool] = {}
    for name, is_count in sorted(parameters, key=lambda use: use[0].offset):
        if name.text in rules.by_name or kinds.setdefault(name.text, is_count) != is_count:
            other = "a rule" if name.text in rules.by_name else "text"
            message = f"{name.text!r} stands both for a count and for {other}; rename one"
            raise GrammarError(message, source=rules.source, offset=name.offset)
    return kinds


def _names(body: Expression) -> Iterator[tuple[Name, bool]]:
    """Each name in a body, and whether it stands for a count."""
    items = [body]
    for item in items:
        if isinstance(item, Name):
            yield item, False
        elif isinstance(item, Sequence | Choice):
            items += item.items
        elif isinstance(item, Dispatch):
            items += item.rules
        elif isinstance(item, Repeat):
            items.append(item.item)
        elif isinstance(item, Counted):
            items.append(item.item)
            yield from ((b, True) for b in (item.at_least, item.at_most) if isinstance(b, Name))
