"""A grammar's nodes as rules, for people to read. The notation is EBNF with a few functions."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from gramask import _core
from gramask._core import Node

_MAX_ITEMS = 40  # of one list of words, ranges or parts
_DEEPEST = 8
_CHOICE, _SEQUENCE, _ATOM = range(3)  # how tightly an expression binds
_SHORT_COUNTS = {(0, None): "*", (1, None): "+", (0, 1): "?"}
_MODES = {
    _core.OPTIONAL: "optional",
    _core.REQUIRED: "required",
    _core.REPEATED: "repeated",
    _core.COUNTED: "repeated",
}
_ANY_PLACE = _core.ANYWHERE | _core.EARLY
_FUNCTIONS = {
    "intersection": "both",
    "complement": "not",
    "lookahead": "before",
    "metered": "limited",
    "with_special_tokens": "special",
}


def listing(root: Node) -> Iterator[str]:
    """One line for each rule, the root first. A part that is used twice gets a rule of its own."""
    printer = _RuleLister(root)
    for node in printer.rules:  # which grows as the lines name further rules
        kind, parts, _ = printer.describe(node)
        body = parts[0] if kind in ("call", "rule") else node
        text = printer.part(body, _CHOICE, 0) if body != node else printer.spell(node, 0)[0]
        yield f"{printer.names[node]} ::= {text}"


class _RuleLister:
    def __init__(self, root: Node) -> None:
        self.rules, self.names = [root], {root: "root"}
        self._uses = Counter([root])
        pending = [root]
        while pending:
            for part in self.describe(pending.pop())[1]:
                self._uses[part] += 1
                pending += [part] * (self._uses[part] == 1)

    def describe(self, node: Node) -> tuple[str, list[Node], tuple[Any, ...]]:
        """As in the core, but a rule's part is its body, with rules in place of refs."""
        kind, parts, arguments = _core.describe(node)
        if kind != "rule":
            return kind, parts, arguments
        return kind, [_core.body_of(node)], arguments

    def part(self, node: Node, binding: int, depth: int) -> str:
        kind, parts, _ = self.describe(node)
        is_shared = self._uses[node] > 1 and any(self.describe(part)[1] for part in parts)
        if kind == "rule" or (parts and (is_shared or depth > _DEEPEST)):
            if node not in self.names:
                self.names[node] = f"r{len(self.rules)}"
                self.rules.append(node)
            return self.names[node]
        text, own = self.spell(node, depth + 1)
        return text if own >= binding else f"({text})"

    def spell(self, node: Node, depth: int) -> tuple[str, int]:
        kind, parts, arguments = self.describe(node)

        def each(binding: int) -> list[str]:
            shown = [self.part(part, binding, depth) for part in parts[:_MAX_ITEMS]]
            return _with_omitted(shown, len(parts))

        if kind == "call":
            return each(_ATOM)[0], _ATOM
        if kind == "sequence":
            return " ".join(each(_SEQUENCE)), _SEQUENCE
        if kind == "choice":
            return " | ".join(each(_CHOICE)), _CHOICE
        if kind == "words":
            words = arguments[0]
            return " | ".join(
                _with_omitted([*map(_quoted, words[:_MAX_ITEMS])], len(words))
            ), _CHOICE
        if kind == "repeat":
            return each(_ATOM)[0] + _counts(*arguments), _ATOM
        if kind == "members":
            return self._list(parts, arguments, depth), _ATOM
        if kind == "action":
            return _action(arguments[0], each(_CHOICE)), _ATOM
        if not parts:
            return _leaf(kind, arguments), _ATOM
        extra = [f"at most {arguments[0]} tokens"] if kind == "metered" else []
        text = f"{_FUNCTIONS.get(kind, kind)}({', '.join(each(_CHOICE) + extra)})"
        if kind == "quoted":
            return f"escaped{text.removeprefix(kind)} {_quoted(arguments[0]['closer'])}", _SEQUENCE
        return text, _ATOM

    def _list(self, parts: list[Node], arguments: tuple[Any, ...], depth: int) -> str:
        modes, ordered, at_least, at_most = arguments
        items = [
            _MODES[mode & ~_ANY_PLACE]
            + (
                ", anywhere: "
                if mode & _ANY_PLACE
                else f"{', in any order' * (number >= ordered)}: "
            )
            + self.part(parts[number], _CHOICE, depth)
            for number, mode in enumerate(modes[:_MAX_ITEMS])
        ]
        lines = [
            *_with_omitted(items, len(modes)),
            f"between: {self.part(parts[-1], _CHOICE, depth)}",
        ]
        if at_least or at_most is not None:
            lines.append(f"how many: {{{at_least},{at_most or ''}}}")
        body = "".join("\n    " + line.replace("\n", "\n    ") for line in lines)
        return f"list({body}\n)"


def _leaf(kind: str, arguments: tuple[Any, ...]) -> str:
    if kind in ("literal", "marker", "empty"):
        return _quoted("".join(arguments))
    if kind == "chars":
        return _class(arguments[0])
    if kind == "automaton":
        return f"automaton({len(arguments[0])} states)"
    ids, spellings, negated = arguments
    names = [*map(str, ids), *map(_quoted, spellings)]
    return f"token{'_except' * negated}({', '.join(_with_omitted(names[:_MAX_ITEMS], len(names)))})"


def _action(kind: str, like: list[str]) -> str:
    if like == ['""']:
        return "<guard>"
    if kind == "slot":
        return f"<slot like {like[0]}>"
    return {"open": "<capture>", "save": "<save>", "restore": "<restore>"}.get(kind, "<update>")


def _class(ranges: list[tuple[int, int]]) -> str:
    bounds = [-1, *(code for pair in ranges for code in pair), 0x110000]
    gaps = [(low + 1, high - 1) for low, high in zip(bounds[::2], bounds[1::2], strict=True)]
    gaps = [gap for gap in gaps if gap[0] <= gap[1] and gap != (0xD800, 0xDFFF)]
    if not gaps:
        return "."
    is_negated = len(gaps) < len(ranges)
    shown = gaps if is_negated else ranges
    texts = [_char(low) + f"-{_char(high)}" * (high > low) for low, high in shown[:_MAX_ITEMS]]
    return f"[{'^' * is_negated}{''.join(_with_omitted(texts, len(shown)))}]"


def _char(code: int) -> str:
    if chr(code) in "\\]^-":
        return "\\" + chr(code)
    return chr(code) if chr(code).isprintable() else ascii(chr(code))[1:-1]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _counts(at_least: int, at_most: int | None) -> str:
    if at_least == at_most:
        return f"{{{at_least}}}"
    return _SHORT_COUNTS.get((at_least, at_most)) or f"{{{at_least},{at_most or ''}}}"


def _with_omitted(shown: list[str], count: int) -> list[str]:
    return shown + [f"... and {count - len(shown):,} more"] * (count > len(shown))
