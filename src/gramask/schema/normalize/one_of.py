"""Finds which branches of a `oneOf` may overlap, without comparing every pair."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from gramask._core import NOTHING
from gramask.schema.normalize.algebra import Algebra
from gramask.schema.normalize.forms import FALSE_VALUE, NULL, TRUE_VALUE, Atom, Form, ObjectShape
from gramask.schema.resolve.keywords import ASSERTIONS

_LISTING = frozenset(["type", "const", "enum"])


def overlapping_branches(algebra: Algebra, branches: Sequence[Form]) -> list[list[int]]:
    """For each branch, the others that may share a value with it."""
    shapes = [shape for branch in branches for shape in branch.objects]
    votes = Counter(n for shape in shapes for n in sorted(shape.required) if _listing(shape, n))
    name = votes.most_common(1)[0][0] if votes else None
    tags = [_tags(algebra, branch, name) for branch in branches]

    # A tag is a kind and a constant, or a kind alone for any value of it.
    holders: defaultdict[Hashable, set[int]] = defaultdict(set)
    of_kind: defaultdict[Hashable, set[int]] = defaultdict(set)
    for i, own in enumerate(tags):
        for tag in own:
            holders[tag].add(i)
            of_kind[tag[0]].add(i)
    found = []
    for i, own in enumerate(tags):
        others: set[int] = set()
        for tag in own:
            others |= of_kind[tag[0]] if len(tag) == 1 else holders[tag] | holders[tag[:1]]
        algebra.spend(len(others))
        found.append(sorted(others - {i}))
    return found


def _listing(shape: ObjectShape, name: str) -> Atom | None:
    """A subschema of the property that does nothing but list values."""
    for atom in shape.properties[name]:
        present = ASSERTIONS.intersection(atom.source.raw) if atom.source else None
        if present and present <= _LISTING and present != {"type"}:
            return atom
    return None


def _tags(algebra: Algebra, form: Form, name: str | None) -> list[tuple[Hashable, ...]]:
    """Tags that cover the form's values. An object is tagged by the constant under `name`."""
    tags: list[tuple[Hashable, ...]] = [
        *(("literal", bit) for bit in (NULL, FALSE_VALUE, TRUE_VALUE) if form.literals & bit),
        *(
            ("number", interval.low) if interval.low == interval.high else ("number",)
            for interval in form.numbers
        ),
        *(("string", text) for text in form.strings.constants),
    ]
    if not form.strings.language == form.strings.undecided == NOTHING:
        tags.append(("string",))
    if form.arrays:
        tags.append(("array",))
    for shape in form.objects:
        atom = _listing(shape, name) if name is not None and name in shape.required else None
        inner = _tags(algebra, algebra.form((atom,)), None) if atom else [("any",)]
        is_listed = all(len(tag) > 1 for tag in inner)
        tags += [("object", tag) for tag in inner] if is_listed else [("object",)]
    return tags
