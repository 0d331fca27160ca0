"""Rewrites rules so that a guard may stand anywhere in them.

The core cannot loop through a guard or an update without reading a byte. So afterwards no rule and
no repeated part matches the empty text, and no rule begins with itself. That keeps the language,
because a part that reads no text leaves Γ as it was. Rules that never touch Γ become `Static`.
A hook may change Γ without reading text, so it counts as text here.
"""

from __future__ import annotations

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.scope import tree
from gramask.scope.tree import EMPTY, NOTHING, Rules, Static, Wrapped
from gramask.syntax.expression import Choice, Expression, Name, Repeat, Sequence

_SOME_TEXT = _core.repeat(_core.ANY_CHAR, 1)


def normal_form(rules: Rules, root: str, source: str | None) -> tuple[Rules, Expression]:
    """The scoped rules that `root` reaches, and the part to start from."""
    rewriter = _Rewriter(rules, root, source)
    start = rewriter.normal(Name(root, 0))
    found: Rules = {}

    def visit(name: str) -> list[str]:
        found[name] = rewriter.body(name)
        return tree.calls(found[name])

    tree.reached(tree.calls(start), visit)
    rewriter.remove_left_recursion(found)
    plain = _close([name for name in found if _plain_name(name) not in rewriter.scoped], found)

    def inline(part: Expression) -> Expression:
        return plain.get(part.text, part) if isinstance(part, Name) else part

    scoped = {name: tree.rewritten(found[name], inline) for name in found if name not in plain}
    return scoped, tree.rewritten(start, inline)


# The rule with this suffix has the texts of the rule without it, less the empty one.
_NOT_EMPTY = "\0+"


def _plain_name(name: str) -> str:
    return name.removesuffix(_NOT_EMPTY)


class _Rewriter:
    def __init__(self, rules: Rules, root: str, source: str | None) -> None:
        used = tree.reached([root], lambda name: tree.calls(rules[name]))
        self.rules = {name: rules[name] for name in used}
        self.source = source
        callers = tree.callers(self.rules)
        touching = (name for name, body in self.rules.items() if _touches_environment(body))
        self.scoped = set(tree.reached(touching, callers.__getitem__))
        self.nullable: set[str] = set()
        self.known: dict[int, tuple[Expression, bool]] = {}  # by id, with the part to keep it alive
        pending = list(self.rules)
        while pending:
            name = pending.pop()
            self.known = {}
            if name not in self.nullable and self.is_nullable(self.rules[name]):
                self.nullable.add(name)
                pending.extend(callers[name])
        self.known = {}

    def is_nullable(self, part: Expression) -> bool:
        if isinstance(part, Static):
            return part.node.is_nullable
        if isinstance(part, Name):
            return part.text in self.nullable
        if isinstance(part, tree.Hooked):
            return False
        if id(part) not in self.known:
            compile_budget.spend(2 + len(tree.children(part)) // 4)
            inner = map(self.is_nullable, tree.children(part))
            optional = isinstance(part, Repeat) and part.at_least == 0
            found = all(inner) if isinstance(part, Sequence) else optional or any(inner)
            self.known[id(part)] = part, found
        return self.known[id(part)][1]

    def body(self, name: str) -> Expression:
        body = self.rules[_plain_name(name)]
        if _plain_name(name) in self.scoped:
            body = tree.rewritten(body, self.normal)
        return self.not_empty(body) if name.endswith(_NOT_EMPTY) else body

    def normal(self, part: Expression) -> Expression:
        if isinstance(part, Name) and part.text in self.scoped and self.is_nullable(part):
            return tree.choice([self.not_empty(part), EMPTY])
        if isinstance(part, Repeat) and self.is_nullable(part.item):
            return tree.repeat(self.not_empty(part.item), 0, part.at_most)
        if isinstance(part, Wrapped) and part.form == "settle" and self.is_nullable(part.item):
            raise self.error("@settle must not match the empty text; put more in it", part)
        return part

    def not_empty(self, part: Expression) -> Expression:
        self.spend()
        if not self.is_nullable(part):
            return part
        if isinstance(part, Static):
            if not part.node.is_regular:
                raise GrammarError(
                    "a Grammar in a Language must be regular or not match the empty text; "
                    "make the rest of it optional instead"
                )
            return Static(_core.intersection([part.node, _SOME_TEXT]))
        if isinstance(part, Name):
            return Name(part.text + _NOT_EMPTY, part.offset)
        if isinstance(part, Choice):
            return tree.choice(map(self.not_empty, part.items))
        if isinstance(part, Sequence):
            return tree.choice(
                tree.sequence([self.not_empty(item), *part.items[index + 1 :]])
                for index, item in enumerate(part.items)
            )
        if isinstance(part, Repeat):
            return tree.repeat(self.not_empty(part.item), 1, part.at_most)
        assert isinstance(part, Wrapped)
        return tree.wrapped(part.form, self.not_empty(part.item), part.offset)

    def remove_left_recursion(self, rules: Rules) -> None:
        """Paull's algorithm, on the scoped rules that can begin with themselves."""
        leads = {name: self.leads(body) for name, body in rules.items()}
        scoped = [name for name in rules if _plain_name(name) in self.scoped]
        onward = {name: set(tree.reached(leads[name], leads.__getitem__)) for name in scoped}
        cyclic = [name for name in scoped if name in onward[name]]
        for index, name in enumerate(cyclic):
            compile_budget.spend(index // 16)
            for earlier in cyclic[:index]:
                if name in onward[earlier] and earlier in self.leads(rules[name]):
                    tail, others = self.split(rules[name], earlier)
                    rules[name] = _joined(rules[earlier], tail, others)
            tail, others = self.split(rules[name], name)
            rules[name] = tree.sequence([others, tree.repeat(self.not_empty(tail), 0, None)])

    def leads(self, part: Expression) -> list[str]:
        """The rules that can be called before any text."""
        self.spend()
        if isinstance(part, Name):
            return [part.text]
        found: dict[str, None] = {}
        for item in tree.children(part):
            found |= dict.fromkeys(self.leads(item))
            if isinstance(part, Sequence) and not self.is_nullable(item):
                break
        return list(found)

    def split(self, part: Expression, name: str) -> tuple[Expression, Expression]:
        """`tail` and `others`, such that `part` is `name tail | others`."""
        if name not in self.leads(part):
            return NOTHING, part
        if isinstance(part, Name):
            return EMPTY, NOTHING
        if isinstance(part, Choice):
            tails, others = zip(*(self.split(item, name) for item in part.items), strict=True)
            return tree.choice(tails), tree.choice(others)
        if isinstance(part, Sequence):
            head, rest = part.items[0], tree.sequence(part.items[1:])
        elif isinstance(part, Repeat):
            fewer = None if part.at_most is None else part.at_most - 1
            head, rest = part.item, tree.repeat(part.item, max(part.at_least - 1, 0), fewer)
        else:
            assert isinstance(part, Wrapped | tree.Hooked)
            raise self.error(
                f"rule {_plain_name(name)!r} begins with itself inside this form; use * or +", part
            )
        tail, other = self.split(self.not_empty(head), name)
        skipped: tuple[Expression, Expression] = (
            NOTHING,
            EMPTY if self.is_nullable(part) else NOTHING,
        )
        if self.is_nullable(head):
            skipped = self.split(rest, name)
        return _joined(tail, rest, skipped[0]), _joined(other, rest, skipped[1])

    def spend(self) -> None:
        compile_budget.spend(4, "use * or + where rules begin with each other")

    def error(self, message: str, part: Wrapped | tree.Hooked) -> GrammarError:
        return GrammarError(message, source=self.source, offset=part.offset)


def _joined(first: Expression, second: Expression, otherwise: Expression) -> Expression:
    """`first second | otherwise`."""
    return tree.choice([tree.sequence([first, second]), otherwise])


def _touches_environment(body: Expression) -> bool:
    plain = Static | Name | Sequence | Choice | Repeat
    return not all(isinstance(part, plain) for part in tree.walk(body))


def _close(names: list[str], rules: Rules) -> dict[str, Expression]:
    indices = {name: index for index, name in enumerate(names)}

    def node(part: Expression) -> Node:
        if isinstance(part, Static):
            return part.node
        if isinstance(part, Name):
            return _core.ref(indices[part.text])
        if isinstance(part, Repeat):
            return _core.repeat(node(part.item), part.at_least, part.at_most)
        join = _core.sequence if isinstance(part, Sequence) else _core.choice
        return join(list(map(node, tree.children(part))))

    nodes = _core.rules([node(rules[name]) for name in names])
    return {name: Static(closed) for name, closed in zip(names, nodes, strict=True)}
