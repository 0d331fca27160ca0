"""Finds the items for which the core's search for an unused value would take too long.

That search tries every subset of the members that may come in any order. It soon finds a new value
where a member has several, so the constant members are the ones to count.
"""

from __future__ import annotations

from typing import NamedTuple

from gramask.schema.lower.lowering import Lowering
from gramask.schema.lower.notation import Notation
from gramask.schema.normalize.forms import CLOSED, FALSE, UNBOUNDED, ObjectShape, Term

_MAX_DEPTH = 12


class _Measure(NamedTuple):
    is_constant: bool
    loose: int  # summed along the worst way in, since an inner search repeats for each outer subset


class LooseConstants:
    """Reads normal forms only, so that an ordinary item is passed over without being lowered."""

    def __init__(self, lowering: Lowering, notation: Notation) -> None:
        self._lowering, self._notation = lowering, notation
        self._known: dict[Term, _Measure | None] = {}

    def count(self, term: Term) -> int:
        """The required constant members that keep no order; 0 if the values may be endless."""
        found = self._of(term, 0)
        return found.loose if found else 0

    def _of(self, term: Term, depth: int) -> _Measure | None:
        if term not in self._known and depth < _MAX_DEPTH:
            self._known[term] = None  # for a term that holds itself
            self._known[term] = self._of_form(term, depth + 1)
        return self._known.get(term)

    def _of_form(self, term: Term, depth: int) -> _Measure | None:
        form = self._lowering.algebra.form(term)
        shapes = self._lowering.object_shapes(term, self._notation) if form.objects else ()
        if not form.strings.language.is_nothing or not all(map(self._is_closed, shapes)):
            return None
        if any(each.maximum == UNBOUNDED and each.additional != FALSE for each in form.arrays):
            return None
        cases = form.literals.bit_count() + len(form.strings.constants)
        cases += sum(1 + (each.low != each.high) for each in form.numbers)
        is_constant, loose = cases + len(form.arrays) + len(shapes) <= 1, 0
        for array in form.arrays:
            items = self._of_all((*array.prefix, array.additional)[: array.maximum], depth)
            if items is None:
                return None
            is_constant &= array.minimum == array.maximum and all(i.is_constant for i in items)
            loose = max([loose, *(item.loose for item in items)])
        for shape in shapes:
            values = self._of_all(tuple(shape.properties.values()), depth)
            if values is None:
                return None
            named = zip(shape.properties, values, strict=True)
            constants = shape.required.intersection(n for n, v in named if v.is_constant)
            is_constant &= len(constants) == len(values)
            own = len(constants - self._ordered(shape))
            loose = max(loose, own + max((value.loose for value in values), default=0))
        return _Measure(is_constant, loose)

    def _of_all(self, terms: tuple[Term, ...], depth: int) -> list[_Measure] | None:
        found = []
        for term in terms:
            if (measure := self._of(term, depth)) is None:
                return None
            found.append(measure)
        return found

    def _is_closed(self, shape: ObjectShape) -> bool:
        offers_others = self._lowering.options.extra_keys or shape.declared is None
        return CLOSED in shape.rules or not (offers_others or shape.requested_keys)

    def _ordered(self, shape: ObjectShape) -> frozenset[str]:
        any_order, declared = self._lowering.options.any_order, frozenset(shape.declared or ())
        if any_order is None:
            return declared & shape.in_order
        return frozenset() if any_order else declared
