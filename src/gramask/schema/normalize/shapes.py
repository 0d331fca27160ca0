"""Intersection and complement of array and object shapes.

A shape that is surely empty comes back as None. That only keeps unions small: one that is empty
without our noticing lowers to `NOTHING`.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeAlias

from gramask._core import ANY_TEXT, complement, intersection, words
from gramask.schema.normalize.forms import (
    ANY_ARRAY,
    ANY_OBJECT,
    CLOSED,
    FALSE,
    UNBOUNDED,
    ArrayShape,
    Count,
    KeyRule,
    ObjectShape,
    Term,
    both,
    violations,
)

IsEmpty: TypeAlias = Callable[[Term], bool]


def meet_arrays(a: ArrayShape, b: ArrayShape, is_empty: IsEmpty) -> ArrayShape | None:
    if a is ANY_ARRAY or b is ANY_ARRAY:
        return b if a is ANY_ARRAY else a
    minimum, maximum = max(a.minimum, b.minimum), min(a.maximum, b.maximum)
    if minimum > maximum or (a.unique and b.unique and a.unique.holds != b.unique.holds):
        return None
    width = max(len(a.prefix), len(b.prefix))
    terms = [both(a.term(i), b.term(i)) for i in range(width + 1)]
    if any(map(is_empty, terms[:minimum])):
        return None
    counts = tuple(dict.fromkeys(a.counts + b.counts))
    for count in counts:
        places = terms[min(count.start, width) :]
        if count.minimum and count.start + count.minimum > maximum:
            return None
        if count.minimum and all(is_empty(both(term, count.term)) for term in places):
            return None
    return ArrayShape(tuple(terms[:-1]), terms[-1], minimum, maximum, counts, a.unique or b.unique)


def outside_array(shape: ArrayShape, within: ArrayShape, is_empty: IsEmpty) -> Iterator[ArrayShape]:
    """Shapes whose union, inside `within`, is the complement of `shape`."""
    if shape.minimum:
        yield ArrayShape(maximum=shape.minimum - 1)
    if shape.maximum < UNBOUNDED:
        yield ArrayShape(minimum=shape.maximum + 1)
    for index, term in enumerate(shape.prefix):
        for broken in violations(term):
            yield ArrayShape(prefix=((),) * index + (broken,), minimum=index + 1)
    width = len(shape.prefix)
    if len(within.prefix) <= width and is_empty(both(within.additional, shape.additional)):
        yield ArrayShape(minimum=width + 1)
    else:
        for broken in violations(shape.additional):
            yield ArrayShape(minimum=width + 1, counts=(Count(broken, start=width),))
    for count in shape.counts:
        if count.minimum:
            yield ArrayShape(counts=(count._replace(minimum=0, maximum=count.minimum - 1),))
        if count.maximum < UNBOUNDED:
            yield ArrayShape(counts=(count._replace(minimum=count.maximum + 1, maximum=UNBOUNDED),))
    if shape.unique:
        yield ArrayShape(
            minimum=2 * shape.unique.holds,
            unique=shape.unique._replace(holds=not shape.unique.holds),
        )


def covers_array(a: ArrayShape, b: ArrayShape) -> bool:
    """Whether `b` plainly adds nothing to a union that has `a`."""
    return (
        a.minimum <= b.minimum
        and a.maximum >= b.maximum
        and (not a.unique or (b.unique is not None and a.unique.holds == b.unique.holds))
        and all(count in b.counts for count in a.counts)
        and all(_implies(b.term(i), a.term(i)) for i in range(len(a.prefix + b.prefix) + 1))
    )


def meet_objects(a: ObjectShape, b: ObjectShape, is_empty: IsEmpty) -> ObjectShape | None:
    if a is ANY_OBJECT or b is ANY_OBJECT:
        return b if a is ANY_OBJECT else a
    required = a.required | b.required
    minimum, maximum = max(a.minimum, b.minimum), min(a.maximum, b.maximum)
    if maximum < max(minimum, len(required)) or _clash(a, b, required, is_empty):
        return None

    properties = dict(a.properties)
    if b.rules:
        for name, term in a.properties.items():
            if name not in b.properties:
                properties[name] = both(term, b.term(name))
    for name, term in b.properties.items():
        properties[name] = both(a.term(name), term)
    rules = tuple(dict.fromkeys(a.rules + b.rules))
    existentials = tuple(dict.fromkeys(a.existentials + b.existentials))
    if CLOSED in rules:
        rules = (CLOSED,)
        if minimum > sum(term != FALSE for term in properties.values()):
            return None
        for keys, wanted in existentials:
            fits = (n for n, term in properties.items() if both(term, wanted) != FALSE)
            if not any(map(keys.matches, fits)):
                return None

    declared = b.declared if a.declared is None else a.declared
    if a.declared is not None and b.declared:
        declared = tuple(dict.fromkeys(a.declared + b.declared))
    requested_keys = tuple(dict.fromkeys(a.requested_keys + b.requested_keys))
    in_order = a.in_order | b.in_order
    return ObjectShape(
        properties,
        required,
        rules,
        existentials,
        minimum,
        maximum,
        declared,
        requested_keys,
        in_order,
    )


def _clash(a: ObjectShape, b: ObjectShape, required: frozenset[str], is_empty: IsEmpty) -> bool:
    """Whether some required key is left with no value."""
    suspects = []
    for name in sorted(required):  # so that the work does not depend on hashes
        first, second = a.term(name), b.term(name)
        term = both(first, second)
        if term == FALSE:
            return True
        is_known = (term == first and name in a.required) or (term == second and name in b.required)
        if term and not is_known:
            suspects.append((not _has_constants(term), name, term))
    # A discriminator settles it at once, so look at enumerations first.
    return any(is_empty(term) for _, _, term in sorted(suspects))


def _has_constants(term: Term) -> bool:
    return any(a.source and ("const" in a.source.raw or "enum" in a.source.raw) for a in term)


def outside_object(shape: ObjectShape, within: ObjectShape) -> Iterator[ObjectShape]:
    """Shapes whose union, inside `within`, is the complement of `shape`."""
    # The other ways out keep the tag, if there is one. Then what escapes one branch of a oneOf
    # that way has escaped the rest too, and the cases add up instead of multiplying.
    tag = next((n for n in sorted(shape.required) if _has_constants(shape.properties[n])), None)
    tagged = {} if tag is None else {tag: shape.properties[tag]}

    def way_out(name: str, term: Term, is_present: bool) -> ObjectShape:
        kept = {} if name == tag else tagged
        return ObjectShape({**kept, name: term}, frozenset([*kept, name] if is_present else kept))

    for name, term in shape.properties.items():
        is_required = name in shape.required
        if is_required and not term and name not in within.required:
            yield way_out(name, FALSE, False)
        # For a required key, "absent or wrong" is one shape.
        for broken in violations(term):
            yield way_out(name, broken, not is_required)

    others = [name for name in within.properties if name not in shape.properties]
    for keys, term in shape.rules:
        for broken in violations(term):
            for name in filter(keys.matches, others):
                yield way_out(name, broken, True)
            if CLOSED not in within.rules:
                unnamed = complement(words([*shape.properties, *others]))
                unnamed = unnamed if keys == ANY_TEXT else intersection([keys, unnamed])
                if not unnamed.is_nothing:
                    yield ObjectShape(tagged, frozenset(tagged), (), (KeyRule(unnamed, broken),))
    for keys, term in shape.existentials:
        yield ObjectShape(rules=(KeyRule(keys, negated(term)),))
    if shape.minimum:
        yield ObjectShape(maximum=shape.minimum - 1)
    if shape.maximum < UNBOUNDED:
        yield ObjectShape(minimum=shape.maximum + 1)


def negated(term: Term) -> Term:
    """The complement of a term of at most one atom, as every existential rule has."""
    (result,) = violations(term) or [FALSE]
    return result


def signatures(union: Sequence[ObjectShape]) -> list[int]:
    """A bit for each demand of each shape: one covers another only if its bits are a subset."""
    bits: dict[Hashable, int] = {}
    by_name: dict[str, int] = {}

    def bit(demand: Hashable) -> int:
        return bits.setdefault(demand, 1 << len(bits))

    found = []
    for shape in union:
        signature = sum(map(bit, shape.required)) + sum(map(bit, shape.existentials))
        for name, term in shape.properties.items():
            for atom in term:
                own = bit((name, atom))
                signature |= own
                by_name[name] = by_name.get(name, 0) | own
        found.append(signature)
    # An absent key meets every demand on its value.
    return [
        signature | sum(own for name, own in by_name.items() if shape.term(name) == FALSE)
        for signature, shape in zip(found, union, strict=True)
    ]


def covers_object(a: ObjectShape, b: ObjectShape) -> bool:
    """Whether `b` plainly adds nothing to a union that has `a`."""
    if not (a.required <= b.required and a.minimum <= b.minimum and a.maximum >= b.maximum):
        return False
    if (
        a.declared != b.declared
        or a.requested_keys != b.requested_keys
        or not a.in_order <= b.in_order
    ):
        return False
    if not all(rule in b.rules for rule in a.rules):
        return False
    if not all(existential in b.existentials for existential in a.existentials):
        return False
    # The latest keys differ most often.
    names = [*a.properties, *b.properties] if a.rules else list(a.properties)
    return all(_implies(b.term(name), a.term(name)) for name in reversed(names))


def _implies(a: Term, b: Term) -> bool:
    return a is b or a == FALSE or all(atom in a for atom in b)
