"""Guards that test a hook before the text that leads up to it.

In `"." @offer(x)` the dot is a dead end if `x` offers nothing. Text leaves Γ as it is, so the same
test can be made before the dot. That changes no language, and removes the dead end.
"""

from __future__ import annotations

from typing import NamedTuple

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.scope import tree
from gramask.scope.compiler import offers
from gramask.scope.compiler.slots import Slots
from gramask.scope.spelling import NameSpelling
from gramask.scope.tree import Guard, Hook, Offer, OfferedText, Reference, Rules, Update, Wrapped
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

_DEEPEST = 50


class _Need(NamedTuple):
    guards: Node = _core.EMPTY  # which read no text, and pass wherever the part has a text
    keeps: bool = False  # whether hooks see the same Γ after the part
    reads: bool = True  # whether it may read text


class Lookahead:
    def __init__(self, rules: Rules, slots: Slots, spelling: NameSpelling) -> None:
        self._rules, self._slots, self._spelling = rules, slots, spelling
        self._tests: dict[Node, Hook] = {}  # of the guards that can be joined with others
        self._needs: dict[int, _Need] = {}  # by the ids of parts, which the rules keep alive

    def guards(self, items: tuple[Expression, ...]) -> dict[int, Node]:
        """What to test before some items of a sequence, by their indices."""
        found: dict[int, Node] = {}
        first, guards = None, []  # the first item that reads text since Γ changed
        for index, item in enumerate(items):
            need = self._need(item, 0)
            if first is None and need.reads:
                first = index
            if first is not None and need.guards != _core.EMPTY:
                guards.append(need.guards)
                if index > first:
                    found[first] = _core.sequence(guards)
            if not need.keeps:
                first, guards = None, []
        return found

    def _guard(self, test: Hook) -> Node:
        self._tests[guard := offers.passes(test)] = test
        return guard

    def _either(self, guards: list[Node]) -> Node:
        """As one call, which ends at the first test that passes."""
        tests = [self._tests[guard] for guard in guards if guard in self._tests]
        if len(tests) < len(guards):
            return _core.choice(guards)
        return self._guard(lambda env: any(test(env) for test in tests))

    def _need(self, part: Expression, depth: int) -> _Need:
        if id(part) not in self._needs and depth < _DEEPEST:
            compile_budget.spend(3)
            self._needs[id(part)] = _Need()  # what a recursive rule sees of itself
            self._needs[id(part)] = self._find(part, depth + 1)
        return self._needs.get(id(part), _Need())

    def _find(self, part: Expression, depth: int) -> _Need:
        if isinstance(part, tree.Static):
            return _Need(keeps=True)
        if isinstance(part, Guard) and part.is_late:
            return _Need(keeps=True, reads=False)
        if isinstance(part, Guard):
            if part.completion:  # a token budget may write text there, and only there
                return _Need()
            self._tests[guard := offers.guard(part)] = part.test
            return _Need(guard, True, False)
        if isinstance(part, Offer) and part.is_guarded:
            return _Need(keeps=True)
        if isinstance(part, Offer | OfferedText):
            return _Need(self._guard(offers.has_text(offers.answer(part, self._spelling))), True)
        if isinstance(part, Reference):
            guard = self._guard(self._slots.has_name(part)) if part.only else _core.EMPTY
            return _Need(guard, not part.hold)
        if isinstance(part, Name):
            return self._need(self._rules[part.text], depth)
        if isinstance(part, Sequence):
            needs = []
            for item in part.items:
                needs.append(self._need(item, depth))
                if not needs[-1].keeps:
                    break
            guards = _core.sequence([need.guards for need in needs])
            return _Need(
                guards, needs[-1].keeps, any(need.reads for need in needs) or not needs[-1].keeps
            )
        if isinstance(part, Choice):
            needs = [self._need(item, depth) for item in part.items]
            options = [need.guards for need in needs]
            guards = _core.EMPTY if _core.EMPTY in options else self._either(options)
            return _Need(guards, all(n.keeps for n in needs), any(n.reads for n in needs))
        if isinstance(part, Repeat):
            need = self._need(part.item, depth)
            return need if part.at_least else need._replace(guards=_core.EMPTY)
        if isinstance(part, Update) and part.is_unseen:
            return _Need(keeps=True, reads=False)
        if isinstance(part, Update) or (
            isinstance(part, Wrapped) and part.form in ("defer", "settle")
        ):
            return _Need(self._need(part.item, depth).guards)
        return _Need()
