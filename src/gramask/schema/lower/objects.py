"""Lowers an object shape."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from gramask._core import (
    ANY_TEXT,
    EMPTY,
    NOTHING,
    REPEATED,
    REQUIRED,
    Node,
    chars,
    choice,
    complement,
    intersection,
    members,
    sequence,
    words,
)
from gramask._util.tenancy import memoised
from gramask.schema.errors import TooComplexError, TooManyError
from gramask.schema.lower.extra_keys import Extra, Named, unique_members
from gramask.schema.lower.key_order import KeyOrder, key_order
from gramask.schema.lower.notation import Notation
from gramask.schema.lower.text_counts import size, texts_of
from gramask.schema.normalize.algebra import Algebra, max_shapes
from gramask.schema.normalize.forms import (
    CLOSED,
    FALSE,
    TRUE,
    UNBOUNDED,
    KeyRule,
    ObjectShape,
    Term,
    both,
)
from gramask.schema.normalize.shapes import negated
from gramask.schema.options import Options

_SHAPES_PER_CASE = 4
_MIN_BUCKETS, _MAX_BUCKETS = 16, 64


class KeyClass(NamedTuple):
    """Extra keys that share one schema, and the indices of the existential rules that they meet.

    Two classes overlap only where keys are unique and one of the two meets such a rule.
    """

    keys: Node
    term: Term
    meets: frozenset[int] = frozenset()


class ObjectLowering:
    def __init__(
        self,
        algebra: Algebra,
        options: Options,
        notation: Notation,
        lower: Callable[[Term], Node],
        warn: Callable[[str], None],
    ) -> None:
        self._algebra, self._options, self._notation = algebra, options, notation
        self._lower, self._warn = lower, warn
        self._are_unique = options.unique_keys or notation.needs_unique_keys

    def node(self, shape: ObjectShape) -> Node:
        may_be_empty = not (shape.required or shape.minimum or shape.existentials)
        return self._notation.object(self.listed(shape), may_be_empty)

    def listed(self, shape: ObjectShape) -> Node:
        """The separated list of one or more members."""
        return choice([self._members(case) for case in self._existential_cases(shape)])

    def plan(self, shape: ObjectShape) -> tuple[KeyOrder, list[KeyClass]]:
        """The named keys on offer, and the extra keys."""
        declared, offered = dict.fromkeys(shape.declared or ()), self._offered(shape)
        others = (name for name in shape.properties if name not in declared)
        undeclared = [name for name in others if name in shape.required or offered.matches(name)]
        any_order = self._options.any_order
        order = key_order(declared, undeclared, shape.required, shape.in_order, any_order)
        return order, self._key_classes(shape, offered, self._are_unique)

    def _offered(self, shape: ObjectShape) -> Node:
        if self._options.extra_keys or shape.declared is None:
            return ANY_TEXT
        requested_keys = choice(shape.requested_keys)
        if shape.minimum:
            # `minProperties` asks for other keys where those on offer are too few.
            named = (name for name in shape.declared if shape.properties[name] != FALSE)
            missing = shape.minimum - len(shape.required.union(named))
            others = _within(requested_keys, complement(words(list(shape.properties))))
            if missing > 0 and size(texts_of(others)) < missing:
                return ANY_TEXT
        return requested_keys

    def _existential_cases(self, shape: ObjectShape) -> list[ObjectShape]:
        """A named key meets each existential rule and is then required, or an extra key must."""
        if not shape.existentials:
            return [shape]
        cases = [shape._replace(existentials=())]
        for existential in shape.existentials:
            names = list(filter(existential.keys.matches, shape.properties))
            cases = [
                new for case in cases for new in self._with_existential(case, existential, names)
            ]
            _check_size(len(cases))
        return cases

    def _with_existential(
        self, shape: ObjectShape, existential: KeyRule, names: list[str]
    ) -> list[ObjectShape]:
        cases = []
        for name in names:
            term = both(shape.properties[name], existential.term)
            if name in shape.required and term == shape.properties[name]:
                return [shape]
            if not self._algebra.is_empty(term):
                properties = {**shape.properties, name: term}
                cases.append(
                    shape._replace(properties=properties, required=shape.required | {name})
                )
        return [*cases, shape._replace(existentials=(*shape.existentials, existential))]

    def _members(self, shape: ObjectShape) -> Node:
        if shape.maximum < max(len(shape.required), 1):
            return NOTHING
        self._algebra.spend(20 + 3 * len(shape.properties))
        notation = self._notation
        (names, modes, ordered), classes = self.plan(shape)
        if not all(any(i in c.meets for c in classes) for i in range(len(shape.existentials))):
            return NOTHING
        items = notation.declared_members(names, [self._lower(shape.properties[n]) for n in names])
        if classes and self._are_unique:
            kinds = [Extra(c.keys, self._lower(c.term)) for c in classes]
            covers = _covers(classes, len(shape.existentials))
            listed = unique_members(notation, shape, Named(items, modes, ordered), kinds, covers)
            if listed is not None:
                return listed
            self._warn("an extra key may repeat, since these rules could leave no other")
            classes = self._key_classes(shape, self._offered(shape), False)

        missing = shape.minimum - len(shape.required)
        if missing > 1 and classes:
            classes = self._in_buckets(classes, missing, len(names) - len(shape.required))
        extras = [notation.member(keys, self._lower(term)) for keys, term, _ in classes]
        maximum = shape.maximum if shape.maximum < UNBOUNDED else None
        lists = []
        for chosen in _covers(classes, len(shape.existentials)):
            # A key that meets an existential rule may be repeated, and must not count as two.
            must_count = missing > len(chosen)
            free = [x for i, x in enumerate(extras) if not (must_count and i in chosen)]
            lists.append(
                members(
                    [*items, *(extras[i] for i in sorted(chosen)), *free],
                    modes + [REQUIRED] * len(chosen) + [REPEATED] * len(free),
                    notation.member_separator,
                    ordered,
                    shape.minimum if must_count else int(not shape.required and not chosen),
                    maximum,
                )
            )
        return choice(lists)

    def _key_classes(self, shape: ObjectShape, offered: Node, are_unique: bool) -> list[KeyClass]:
        if CLOSED in shape.rules or offered == NOTHING:
            return []
        unnamed = complement(words(list(shape.properties))) if shape.properties else ANY_TEXT
        classes = [KeyClass(_within(unnamed, offered), TRUE)]
        rules = [(rule, None) for rule in shape.rules]
        for (keys, term), index in [*rules, *((w, i) for i, w in enumerate(shape.existentials))]:
            split = []
            for old in classes:
                inside = old._replace(keys=_within(old.keys, keys), term=both(old.term, term))
                if index is not None:
                    inside = inside._replace(meets=old.meets | {index})
                if not inside.keys.is_nothing and not self._algebra.is_empty(inside.term):
                    split.append(inside)
                    if index is not None and not self._algebra.is_empty(
                        both(old.term, negated(term))
                    ):
                        if are_unique:
                            split.append(old._replace(keys=inside.keys))
                        else:  # a repeated key replaces the earlier one, so any may be the last
                            self._warn(
                                "where some extra key must break a negated schema, all are made to"
                            )
                outside = NOTHING if keys == ANY_TEXT else _within(old.keys, complement(keys))
                if not outside.is_nothing:
                    split.append(old._replace(keys=outside))
            classes = split
            _check_size(len(classes), ("patternProperties",))
        return classes

    def _in_buckets(self, classes: list[KeyClass], missing: int, optional: int) -> list[KeyClass]:
        """Where keys are not remembered, those from disjoint classes are surely different."""
        count = min(max(_MIN_BUCKETS, 2 * missing), _MAX_BUCKETS)
        split = (
            old._replace(keys=_within(old.keys, bucket))
            for old in classes
            for bucket in _buckets(count)
        )
        classes = [new for new in split if not new.keys.is_nothing]
        if len(classes) + optional < missing:
            reason = "so many undeclared keys cannot be told from repeats; declare them"
            raise TooComplexError(reason, ("minProperties",))
        self._warn(
            "undeclared keys count toward minProperties only if their last characters differ "
            f"modulo {count}"
        )
        return classes


@memoised(8)
def _buckets(count: int) -> list[Node]:
    """All keys, split by their last character; the first also takes those outside ASCII."""
    lasts = [[(c, c) for c in range(start, 128, count)] for start in range(count)]
    lasts[0].append((128, 0x10FFFF))
    first, *others = (sequence([ANY_TEXT, chars(ranges)]) for ranges in lasts)
    return [choice([EMPTY, first]), *others]


def _covers(classes: list[KeyClass], existentials: int) -> list[frozenset[int]]:
    """The least sets of classes that hold a key for every existential rule."""
    covers: list[frozenset[int]] = [frozenset()]
    for existential in range(existentials):
        fit = {i for i, key_class in enumerate(classes) if existential in key_class.meets}
        grown = dict.fromkeys(cover | {i} for cover in covers for i in sorted(fit & cover or fit))
        _check_size(len(grown))
        covers = [cover for cover in grown if not any(other < cover for other in grown)]
    return covers


def _within(a: Node, b: Node) -> Node:
    return a if b == ANY_TEXT else b if a == ANY_TEXT else intersection([a, b])


def _check_size(size: int, suspects: tuple[str, ...] = ()) -> None:
    if size > max_shapes() // _SHAPES_PER_CASE:
        raise TooManyError(
            "its rules for extra keys overlap in too many ways; simplify it", suspects
        )
