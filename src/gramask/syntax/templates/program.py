"""A template's rules as a list of constructor calls, with all that no argument changes done.

Values live in numbered registers. Static nodes are there from the start; `bind` copies the
registers, adds the arguments, and runs the steps.

An argument enters as a call. That stops the rules around it from merging into one new automaton,
so their static parts stay the nodes that the engine has cached masks for.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.syntax import expression
from gramask.syntax.ebnf.lowering import apply_options, lower_every_rule, recursive_under_options
from gramask.syntax.ebnf.macros import Closed, Dispatch
from gramask.syntax.ebnf.parser import Counted, Rules
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence, Words
from gramask.syntax.source import count_fault, placed
from gramask.syntax.templates.dependencies import Dependencies

# Stands for a count when a template is tried out: the repetition is then "once or more".
SOME = object()


class Program:
    """The first registers are the parameters', in order."""

    def __init__(self, rules: Rules, root: str, dependencies: Dependencies) -> None:
        self._rules = rules
        self._is_count = dependencies.is_count
        self._parameters = {name: at for at, name in enumerate(self._is_count)}
        self._registers: list[Any] = [None] * len(self._parameters)
        self._is_late = [True] * len(self._parameters)
        self._steps: list[tuple[int, Callable[[Any], Any], Callable[[list[Any]], Any]]] = []
        self._inlined: dict[str, int | None] = dict(self._parameters)  # None while under way

        by_name = {name: rules.by_name[name] for name in dependencies.static}
        static = lower_every_rule(replace(rules, by_name=by_name, uses=[]), {}, {})
        self.endless = [name for name, node in static.items() if node.is_nothing]
        self._named = {name: self._constant(node) for name, node in static.items()}
        for name, at in self._parameters.items():
            if not self._is_count[name]:
                self._named[name] = self._step(_core.call, [at], spread=True)
        for name in dependencies.ordered:
            self._named[name] = self._step(_core.call, [self._body(name)], spread=True)
        for index, name in enumerate(dependencies.recursive):
            self._named[name] = self._constant(_core.ref(index))
        self._root = self._named[root]
        if dependencies.recursive:
            group = self._step(_core.rules, map(self._body, dependencies.recursive))
            self._root = self._step(itemgetter(dependencies.recursive.index(root)), [group], True)

    def run(self, arguments: list[Any]) -> Node:
        registers = self._registers.copy()
        registers[: len(arguments)] = arguments
        for target, build, operands in self._steps:
            registers[target] = build(operands(registers))
        node: Node = registers[self._root]
        return node

    def _constant(self, value: object) -> int:
        self._registers.append(value)
        self._is_late.append(False)
        return len(self._registers) - 1

    def _step(self, build: Callable[[Any], Any], uses: Iterable[int], spread: bool = False) -> int:
        """`build` takes a tuple of the values or, if `spread`, the only one."""
        uses = list(uses)
        operands: Callable[[list[Any]], Any] = partial(_gather, uses)
        if spread or len(uses) > 1:
            operands = itemgetter(*uses)
        if not any(self._is_late[at] for at in uses):
            return self._constant(build(operands(self._registers)))
        target = self._constant(None)
        self._is_late[target] = True
        self._steps.append((target, build, operands))
        return target

    def _body(self, name: str, inline: bool = False) -> int:
        rule = self._rules.by_name[name]
        body = self._emit(rule.body, inline or bool(rule.regular_options))
        if not rule.options:
            return body
        return self._step(partial(apply_options, self._rules.source, rule), [body], spread=True)

    def _inline(self, name: Name) -> int:
        """A name under lazy or max_chars, which need a regular body and so no calls."""
        if name.text not in self._inlined:
            self._inlined[name.text] = None
            self._inlined[name.text] = self._body(name.text, inline=True)
        at = self._inlined[name.text]
        if at is None:
            raise recursive_under_options(self._rules.source, name)
        return at

    def _emit(self, item: Expression, inline: bool) -> int:
        compile_budget.spend(6)
        emit = partial(self._emit, inline=inline)
        if isinstance(item, Name):
            return self._inline(item) if inline else self._named[item.text]
        if isinstance(item, Words):
            return self._constant(_core.words(item.texts))
        if isinstance(item, Closed):
            return self._constant(item.node)
        if isinstance(item, Sequence):
            return self._step(_core.sequence, map(emit, expression.counted(item.items)))
        if isinstance(item, Choice):
            return self._step(_core.choice, map(emit, item.items))
        if isinstance(item, Repeat):
            at_least, at_most = item.at_least, item.at_most
            return self._step(
                lambda part: _core.repeat(part, at_least, at_most), [emit(item.item)], True
            )
        if isinstance(item, Counted):
            bounds = [
                self._parameters[bound.text] if isinstance(bound, Name) else self._constant(bound)
                for bound in (item.at_least, item.at_most)
            ]
            build = partial(_counted, self._rules.source, item)
            return self._step(build, [emit(item.item), *bounds])
        assert isinstance(item, Dispatch)
        return self._step(partial(_dispatch, self._rules.source, item), map(emit, item.rules))


def _gather(uses: list[int], registers: list[Any]) -> list[Any]:
    return [registers[at] for at in uses]


def _counted(source: str, item: Counted, operands: tuple[Node, Any, Any]) -> Node:
    part, at_least, at_most = operands
    if at_least is SOME or at_most is SOME:
        return _core.repeat(part, 0 if at_least == 0 else 1)
    if fault := count_fault(at_least, at_most):
        names = [bound for bound in (item.at_least, item.at_most) if isinstance(bound, Name)]
        which = " and ".join(repr(name.text) for name in names)
        message = f"with this value of {which}, {fault.partition(';')[0]}"
        raise GrammarError(message, source=source, offset=names[0].offset)
    return _core.repeat(part, at_least, at_most)


def _dispatch(source: str, item: Dispatch, bodies: Iterable[Node]) -> Node:
    with placed(source, item.offset):
        return item.build(list(bodies))
