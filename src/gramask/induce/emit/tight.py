"""Tight rules: the statements of one kind, as a tree of the shapes that they have.

A kind is confirmed if each of its shapes, words and marks occurs in two examples. Then any one
example, held out, fits the rule that the others give.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from gramask.induce.bind.resolving import fits
from gramask.induce.bind.words import Word
from gramask.induce.emit.file import either, literal
from gramask.induce.emit.tokens import Tokens
from gramask.induce.parse.lexicon import CLOSERS
from gramask.induce.parse.statements import DIRECTIVE, Item, Statement, ends_statement


class Level(IntEnum):
    """How tight a kind of statement is. The names are those of the report."""

    LOOSE = 0
    KEPT = 1  # its shapes, with the words and marks of each slot in any combination
    SPLIT = 2  # only the combinations that were seen
    PINNED = 3  # and only their numbers and strings
    DROPPED = 4


class Use(NamedTuple):
    """A statement in an example, with those that continue it, as `else` continues `if`."""

    example: int
    chain: Sequence[Statement]


class _Atom(NamedTuple):
    gap: str
    slot: str  # atoms after the same prefix are alternatives if this and the gap are equal
    value: str
    form: str = ""  # such as "scope", which holds the atom and all that follows


@dataclass(eq=False)
class _Node:
    values: dict[str, None] = field(default_factory=dict)
    loop: dict[str, None] = field(default_factory=dict)  # what may part it from one more like it
    ends: bool = False
    children: dict[tuple[str, str, str], _Node] = field(default_factory=dict)


SECTION = "Statements. A tight rule is the only one for its first word."
_VALUE, _MARK, _COMMA, _SPACE = "value", "mark", '","', '" "'


class TightRules:
    def __init__(self, tokens: Tokens, keywords: set[str]) -> None:
        self.tokens, self.names, self.binding = tokens, tokens.names, tokens.names.binding
        self.keywords = keywords
        self._expressions: dict[tuple[str, ...], str] = {}
        self._sorts = tuple(self.binding.declared_sorts())
        self._has_environments = any(self.binding.outside.environments)

    def is_confirmed(self, uses: Sequence[Use]) -> bool:
        if not all(statement.is_ended for use in uses for statement in use.chain):
            return False
        examples: dict[Hashable, set[int]] = defaultdict(set)
        paths: dict[Hashable, int] = {}
        for use, atoms in zip(uses, self._shapes(uses, Level.KEPT), strict=True):
            path = -1
            for atom in [*atoms, _Atom("", "end", "")]:
                if atom.slot not in ("loop", "again"):
                    path = paths.setdefault((path, atom.gap, atom.slot, atom.form), len(paths))
                examples[path, atom.value].add(use.example)
        return all(len(each) > 1 for each in examples.values())

    def rule(self, uses: Sequence[Use], level: Level) -> list[str]:
        root = _Node()
        for atoms in self._shapes(uses, level):
            node = root
            for atom in atoms:
                if atom.slot not in ("loop", "again"):
                    node = node.children.setdefault((atom.gap, atom.slot, atom.form), _Node())
                (node.loop if atom.slot == "loop" else node.values)[atom.value] = None
            node.ends = True
        return _branches(root)

    def _shapes(self, uses: Sequence[Use], level: Level) -> list[list[_Atom]]:
        """Lists become loops, if their lengths are all that tells two statements apart."""
        shapes = [list(self._atoms(use, level)) for use in uses]
        if level == Level.KEPT:
            shapes = self._with_expressions(uses, shapes)
        folded = list(map(_folded, shapes))
        slots = {tuple(atom.slot for atom in shape) for shape in shapes}
        short = {tuple(x.slot for x in each if x.slot not in ("loop", "again")) for each in folded}
        return folded if level == Level.KEPT and len(short) < len(slots) else shapes

    def _with_expressions(
        self, uses: Sequence[Use], shapes: list[list[_Atom]]
    ) -> list[list[_Atom]]:
        """Where expressions keep taking new forms, one rule reads any of them."""
        spans = [list(_expressions(shape)) for shape in shapes]
        forms: dict[tuple[str, ...], set[int]] = defaultdict(set)  # each after what precedes it
        for use, shape, own in zip(uses, shapes, spans, strict=True):
            for start, end in own:
                marks = (atom.value for atom in shape[start:end] if atom.slot != _VALUE)
                forms[(shape[start - 1].value, *marks)].add(use.example)
        varied = {form[0] for form, each in forms.items() if form[1:] and len(each) < 2}
        varied |= {a[0] for a in forms for b in forms if a[0] == b[0] and len(a) != len(b)}
        seen: dict[str, dict[str, set[int]]] = {_VALUE: defaultdict(set), _MARK: defaultdict(set)}
        for use, shape, own in zip(uses, shapes, spans, strict=True):
            own[:] = [(start, end) for start, end in own if shape[start - 1].value in varied]
            for atom in (atom for start, end in own for atom in shape[start:end]):
                seen.get(atom.slot, defaultdict(set))[atom.value].add(use.example)
        if not any(spans):
            return shapes
        operator = either(sorted(seen[_MARK]))
        if min(map(len, seen[_MARK].values()), default=0) < 2:
            run = self.tokens.lexicon.operator
            others = sorted(x for x in seen[_MARK] if not re.fullmatch(f'"{run}"', x))
            operator = either([self.tokens.pattern("any-operator", run), *others])
        key = operator, *sorted({*seen[_VALUE], self.tokens.integer()})
        if key not in self._expressions:
            rules = self.names.rules
            value = self._expressions[key] = rules.new_name("value")
            term = rules.new_name("term")
            rules.add(SECTION, value, [f'{term} (" " {operator} " " {term})*'])
            rules.add(SECTION, term, [*key[1:], f'"(" {value} ")"', *self._calls(value)])
        for shape, own in zip(shapes, spans, strict=True):
            for start, end in reversed(own):
                shape[start:end] = [_Atom(shape[start].gap, _VALUE, self._expressions[key])]
        return shapes

    def _calls(self, value: str) -> list[str]:
        """A name that is called in any statement may be called in any expression."""
        called = (x for x in self.binding.roles.references if x.place["after"] == "(")
        atoms = (self._word(word, "", Level.KEPT, True) for word in called)
        names = sorted({atom.value for atom in atoms if atom.slot == _VALUE})
        return [f'{either(names)} "(" ({value} (", " {value})*)? ")"'] if names else []

    def _atoms(self, use: Use, level: Level) -> Iterator[_Atom]:
        tokens = self.tokens
        for at, statement in enumerate(use.chain):
            items = statement.items
            has_semicolons = tokens.lexicon.layout == "semicolons"
            is_directive = has_semicolons and items[0].text == DIRECTIVE
            breaks_lines = has_semicolons and not is_directive
            row = list(self._row(use.example, items, breaks_lines, level, True))
            gap = "" if at == 0 else f"{tokens.gap(True)}?" if has_semicolons else tokens.newline()
            yield from (row[0]._replace(gap=gap), *row[1:])
            if is_directive:
                yield _exact("", tokens.line_end())
            elif has_semicolons and not ends_statement(items[-1], tokens.lexicon):
                yield _exact("", f'{tokens.gap(True)}? ";"')

    def _row(
        self, example: int, items: list[Item], breaks_lines: bool, level: Level, is_top: bool
    ) -> Iterator[_Atom]:
        tokens, scopes = self.tokens, self.binding.scopes
        head = items[0].text if is_top and items[0].text in self.keywords else None
        for at, item in enumerate(items):
            gap = self._gap(item.gap, breaks_lines)
            if item.kind == "word":
                is_called = any(x.text == "(" and not x.gap for x in items[at + 1 : at + 2])
                yield self._word(self.binding.word_at[example, item.start], gap, level, is_called)
            elif item.kind == "block":
                yield _exact(gap, tokens.block(scopes.has(("block", head))))
            elif item.kind == "group":
                before = self.binding.word_at.get((example, items[at - 1].start)) if at else None
                opens = bool(before and before.opens and scopes.has(before.opens.key))
                yield _exact(gap, literal(item.text))._replace(form="scope" * opens)
                yield from self._row(example, item.items, True, level, False)
                yield _exact(self._gap(item.inner_gap, True), literal(CLOSERS[item.text]))
            elif item.kind == "mark" or level >= Level.PINNED:
                is_exact = item.text == "," or level >= Level.SPLIT
                yield _Atom(gap, literal(item.text) if is_exact else _MARK, literal(item.text))
            else:
                rule = tokens.string() if item.kind == "string" else tokens.number()
                if item.text.isdecimal() and item.text.isascii():
                    rule = tokens.integer()
                yield _Atom(gap, rule if level >= Level.SPLIT else _VALUE, rule)

    def _gap(self, gap: str, breaks_lines: bool) -> str:
        return "" if not gap else _SPACE if gap == " " else self.tokens.gap(breaks_lines)

    def _word(self, word: Word, gap: str, level: Level, is_called: bool) -> _Atom:
        binding = self.binding
        role = binding.role_of(word)
        is_reserved = word.text in self.names.keywords | self.names.heads
        if role.kind == "declare":
            form = self.names.form(role, binding.sorts.are_fresh)
            form = literal(word.text) if is_reserved else form
            return _Atom(gap, form, form, "defer" * role.is_deferred)
        is_held = role.kind != "open" and not is_reserved
        if is_held and fits(role.kind, word, binding.meanings[word], binding.outside):
            if role.kind == "ref" and not self._has_environments:
                value = self.names.form(role._replace(sorts=role.sorts or self._sorts))
            else:
                value = either(self.names.options(role))
            return _Atom(gap, value if level >= Level.SPLIT else _VALUE, value)
        is_head = word.place["before_kind"] == "edge" and not word.place["bracket"]
        is_free = role.kind == "open" and word.text not in self.keywords and not is_head
        if is_free and level < Level.SPLIT:
            return _Atom(gap, "word", self.names.word())
        is_exact = is_called or level >= Level.SPLIT
        return _Atom(gap, literal(word.text) if is_exact else "word", literal(word.text))


def _exact(gap: str, value: str) -> _Atom:
    return _Atom(gap, value, value)


def _expressions(atoms: list[_Atom]) -> Iterator[tuple[int, int]]:
    """The start and end of each run of values and calls, with parentheses and spaced operators."""

    def end_of_term(at: int) -> int | None:
        slot = atoms[at].slot if at < len(atoms) and not atoms[at].form else None
        end = at + 1 if slot == _VALUE else None
        if end and end < len(atoms) and atoms[end][:2] == ("", '"("'):  # a call
            last = end_of(end + 1) or end + 1
            while atoms[last].slot == _COMMA and (further := end_of(last + 1)):
                last = further
            end = last + 1 if atoms[last].slot == '")"' else end
        if slot == '"("' and (inner := end_of(at + 1)) and atoms[inner].slot == '")"':
            end = None if atoms[at + 1].gap or atoms[inner].gap else inner + 1
        return end

    def end_of(at: int) -> int | None:
        end = end_of_term(at)
        while end and [x.gap for x in atoms[end : end + 2]] == [_SPACE] * 2:
            is_operator = atoms[end].slot == _MARK and atoms[end].value != '"="'
            if not is_operator or not (further := end_of_term(end + 1)):
                break
            end = further
        return end

    at = 1
    while at < len(atoms):
        is_call = atoms[at].slot == '"("' and not atoms[at].gap
        if not is_call and (end := end_of(at)):
            yield at, end
            at = end
        at += 1


def _folded(atoms: list[_Atom]) -> list[_Atom]:
    found: list[_Atom] = []
    for atom in atoms:
        found.append(atom)
        if len(found) > 2 and found[-2].slot == _COMMA:
            first, comma, last = found[-3:]
            if last.slot == _VALUE and first.slot in (_VALUE, "again"):
                between = _joined([comma.gap, _COMMA, last.gap])
                found[-2:] = _Atom("", "loop", between), _Atom("", "again", last.value)
    return found


def _branches(root: _Node) -> list[str]:
    """From the leaves up, as the tree is as deep as a statement is long."""
    steps = [(root, *step) for step in root.children.items()]
    for _, _, node in steps:  # which grows
        steps += [(node, *step) for step in node.children.items()]
    found: dict[_Node, list[str]] = defaultdict(list)
    for parent, (gap, _, form), node in reversed(steps):
        value, rest = either(node.values), found.pop(node, [])
        loop = f"({_joined([either(node.loop), value])})*" if node.loop else ""
        tail = f"({' | '.join(rest)})?" if rest and node.ends else either(rest) if rest else ""
        whole = _joined([value, loop, tail])
        found[parent].insert(0, _joined([gap, f"@{form}({whole})" if form else whole]))
    return found[root]


def _joined(parts: Sequence[str]) -> str:
    """A sequence, in which neighbouring literals are one."""
    text, ends_in_literal = "", False
    for part in filter(None, parts):
        if ends_in_literal and re.match(r'"(?:[^"\\]|\\.)*"(?![?*+])', part):
            text = text[:-1] + part[1:]
        else:
            text = f"{text} {part}".lstrip()
        ends_in_literal = part.endswith('"')
    return text
