"""And, or and not on normal forms, and the normal form of a term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gramask._core import ANY_TEXT, NOTHING, choice, complement, intersection
from gramask.errors import LimitError
from gramask.schema import shapes
from gramask.schema.forms import (
    ANY_STRING,
    ANY_VALUE,
    FALSE,
    NO_VALUE,
    ArrayShape,
    Atom,
    Form,
    ObjectShape,
    Strings,
    Term,
)
from gramask.schema.numbers import ANY_NUMBER, Span, meet_spans, outside_span
from gramask.schema.places import TooComplexError, UnenforceableError

MAX_SHAPES = 1024  # in one union
MAX_WORK = 3_000_000  # for one schema; a unit is about one property of one shape
_MAX_PROBE_DEPTH = 8
_TOO_MANY_CASES = "its branches overlap in too many ways; give them a distinguishing property"

_Shape = TypeVar("_Shape")


class CycleError(Exception):
    """A normal form was needed to compute itself."""

    def __init__(self, atom: Atom) -> None:
        self.atom = atom


class Algebra:
    def __init__(self) -> None:
        self._forms: dict[Term, Form] = {(): ANY_VALUE}
        self._busy: set[Atom] = set()
        self._undecided: set[Term] = set()
        self._probe_depth = 0
        self._work = 0

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise TooComplexError(_TOO_MANY_CASES)

    def form(self, term: Term) -> Form:
        form = self._forms.get(term)
        if form is None:
            form = self._forms[term] = self._normalise(term)
        return form

    def _normalise(self, term: Term) -> Form:
        if len(term) == 1 and term[0].build:
            (atom,) = term
            if atom in self._busy:
                raise CycleError(atom)
            self._busy.add(atom)
            try:
                return term[0].build()
            finally:
                self._busy.remove(atom)
        self.spend(20)
        # Terms grow one atom at a time, so most find all but their last already done.
        form = self._forms.get(term[:-1])
        pending = term if form is None else term[-1:]
        form = form or ANY_VALUE
        for atom in pending:
            if atom.build:
                form = self.meet(form, self.form((atom,)))
        for atom in pending:
            if not atom.build and form != NO_VALUE:
                form = self.minus(form, self.form((atom.negation,)))
        return form

    def is_empty(self, term: Term) -> bool:
        """Whether it is sure that no value satisfies the term. May give up and say no."""
        if not term or (len(term) == 1 and term[0].build):
            return term == FALSE
        if term not in self._forms:
            if term in self._undecided or self._probe_depth >= _MAX_PROBE_DEPTH:
                return False
            self._undecided.add(term)
            self._probe_depth += 1
            try:
                self.form(term)
            except (CycleError, TooComplexError, UnenforceableError, LimitError):
                return False
            finally:
                self._probe_depth -= 1
        return self._forms[term] == NO_VALUE

    def meet(self, a: Form, b: Form) -> Form:
        if a is ANY_VALUE or b is ANY_VALUE:
            return b if a is ANY_VALUE else a
        return Form(
            a.literals & b.literals,
            _product(a.numbers, b.numbers, self._meet_spans, None),
            _meet_strings(a.strings, b.strings),
            _product(a.arrays, b.arrays, self._meet_arrays, self._covers_array),
            _product(a.objects, b.objects, self._meet_objects, self._covers_object),
        )

    def minus(self, a: Form, b: Form) -> Form:
        numbers, arrays, objects = a.numbers, a.arrays, a.objects
        for span in b.numbers:
            numbers = _without(numbers, span, self._meet_spans, lambda s, _: outside_span(s), None)
        for array in b.arrays:
            arrays = _without(
                arrays, array, self._meet_arrays, self._outside_array, self._covers_array
            )
        for shape in b.objects:
            objects = _without(
                objects, shape, self._meet_objects, shapes.outside_object, self._covers_object
            )
        strings = _minus_strings(a.strings, b.strings)
        return Form(a.literals & ~b.literals, numbers, strings, arrays, objects)

    def _meet_spans(self, a: Span, b: Span) -> Span | None:
        self.spend(1)
        return a if b is ANY_NUMBER else b if a is ANY_NUMBER else meet_spans(a, b)

    def _meet_arrays(self, a: ArrayShape, b: ArrayShape) -> ArrayShape | None:
        self.spend(10 + len(a.prefix) + len(a.counts))
        return shapes.meet_arrays(a, b, self.is_empty)

    def _outside_array(self, shape: ArrayShape, within: ArrayShape) -> Iterable[ArrayShape]:
        return shapes.outside_array(shape, within, self.is_empty)

    def _covers_array(self, a: ArrayShape, b: ArrayShape) -> bool:
        self.spend(1)
        return shapes.covers_array(a, b)

    def _meet_objects(self, a: ObjectShape, b: ObjectShape) -> ObjectShape | None:
        self.spend(10 + len(a.required) + len(b.properties))
        return shapes.meet_objects(a, b, self.is_empty)

    def _covers_object(self, a: ObjectShape, b: ObjectShape) -> bool:
        self.spend(1)
        return shapes.covers_object(a, b)


def join(forms: Sequence[Form]) -> Form:
    """The union."""
    if len(forms) == 1:
        return forms[0]
    literals = 0
    for form in forms:
        literals |= form.literals
    numbers = tuple(dict.fromkeys(span for form in forms for span in form.numbers))
    languages = [form.strings.language for form in forms if form.strings.language != NOTHING]
    strings = ANY_STRING
    if ANY_TEXT not in languages:
        constants = dict.fromkeys(text for form in forms for text in form.strings.constants)
        strings = Strings(tuple(constants), choice(languages) if languages else NOTHING)
    return Form(
        literals,
        (ANY_NUMBER,) if ANY_NUMBER in numbers else numbers,
        strings,
        tuple({id(shape): shape for form in forms for shape in form.arrays}.values()),
        tuple({id(shape): shape for form in forms for shape in form.objects}.values()),
    )


def _meet_strings(a: Strings, b: Strings) -> Strings:
    if a is ANY_STRING or b is ANY_STRING:
        return b if a is ANY_STRING else a
    constants = [*filter(_member_of(b), a.constants), *filter(_member_of(a), b.constants)]
    language = NOTHING
    if NOTHING not in (a.language, b.language):
        language = intersection([a.language, b.language])
    return Strings(tuple(dict.fromkeys(constants)), language)


def _minus_strings(a: Strings, b: Strings) -> Strings:
    if b == NO_VALUE.strings or a == NO_VALUE.strings:
        return a
    is_removed = _member_of(b)
    language = a.language
    if language != NOTHING:
        language = intersection([language, complement(b.as_node())])
    return Strings(tuple(text for text in a.constants if not is_removed(text)), language)


def _member_of(strings: Strings) -> Callable[[str], bool]:
    constants = frozenset(strings.constants)
    if strings.language == NOTHING:
        return constants.__contains__
    return lambda text: text in constants or strings.language.matches(text)


def _product(
    left: tuple[_Shape, ...],
    right: tuple[_Shape, ...],
    meet: Callable[[_Shape, _Shape], _Shape | None],
    covers: Callable[[_Shape, _Shape], bool] | None,
) -> tuple[_Shape, ...]:
    found = [shape for a in left for b in right if (shape := meet(a, b)) is not None]
    return _reduce([], found, covers) if len(left) > 1 and len(right) > 1 else tuple(found)


def _without(
    union: tuple[_Shape, ...],
    removed: _Shape,
    meet: Callable[[_Shape, _Shape], _Shape | None],
    outside: Callable[[_Shape, _Shape], Iterable[_Shape]],
    covers: Callable[[_Shape, _Shape], bool] | None,
) -> tuple[_Shape, ...]:
    untouched, pieces = [], []
    for shape in union:
        if meet(shape, removed) is None:
            untouched.append(shape)
        else:
            cut = (meet(shape, way_out) for way_out in outside(removed, shape))
            pieces += [piece for piece in cut if piece is not None]
    return _reduce(untouched, pieces, covers)


def _reduce(
    kept: list[_Shape], added: list[_Shape], covers: Callable[[_Shape, _Shape], bool] | None
) -> tuple[_Shape, ...]:
    """The union of both lists, less the added shapes that another covers."""
    if covers is None:
        return tuple(dict.fromkeys(kept + added))
    fresh: list[_Shape] = []
    for shape in added:
        if not any(covers(other, shape) for other in (*kept, *fresh)):
            fresh = [other for other in fresh if not covers(shape, other)]
            fresh.append(shape)
            if len(kept) + len(fresh) > MAX_SHAPES:
                raise TooComplexError(_TOO_MANY_CASES)
    return (*kept, *fresh)
