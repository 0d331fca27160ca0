"""And, or and not on normal forms, and the normal form of a term."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count
from typing import TypeVar

from gramask._core import ANY_TEXT, NOTHING, Node, choice, complement, intersection, words
from gramask._util import compile_budget
from gramask.errors import LimitError
from gramask.limits import current
from gramask.schema.errors import TooComplexError, TooManyError, UnenforceableError
from gramask.schema.normalize import shapes
from gramask.schema.normalize.forms import (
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
from gramask.schema.normalize.intervals import (
    ANY_NUMBER,
    Interval,
    meet_intervals,
    outside_interval,
)

_SHAPES = 1024  # in one union, unless `grammar_size` is raised
_PARTS_PER_SHAPE = 2048
_PARTS_PER_UNIT = 2  # of work, which is about one property of one shape
_MAX_PROBE_DEPTH = 8
_TOO_MANY_CASES = (
    "its cases overlap in too many ways; tell them apart by a required property with a const, "
    "or use anyOf"
)

_Shape = TypeVar("_Shape")


def max_shapes() -> int:
    return max(_SHAPES, current().grammar_size // _PARTS_PER_SHAPE)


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
        self.work = 0
        self.max_work = current().grammar_size // _PARTS_PER_UNIT

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.max_work:
            raise TooManyError(_TOO_MANY_CASES)
        compile_budget.spend(work)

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
        self.spend(5 + (len(a.strings.constants) + len(b.strings.constants)) // 8)
        return Form(
            a.literals & b.literals,
            _product(a.numbers, b.numbers, self._meet_intervals, _reduce_intervals),
            _meet_strings(a.strings, b.strings),
            _product(a.arrays, b.arrays, self._meet_arrays, self._reduce_arrays),
            _product(a.objects, b.objects, self._meet_objects, self._reduce_objects),
        )

    def minus(self, a: Form, b: Form) -> Form:
        self.spend(5 + len(a.strings.constants) // 8 + len(b.strings.constants) // 8)
        outside_array = partial(shapes.outside_array, is_empty=self.is_empty)
        numbers = _without(
            a.numbers, b.numbers, self._meet_intervals, _outside_interval, _reduce_intervals
        )
        arrays = _without(a.arrays, b.arrays, self._meet_arrays, outside_array, self._reduce_arrays)
        objects = _without(
            a.objects, b.objects, self._meet_objects, shapes.outside_object, self._reduce_objects
        )
        strings = _minus_strings(a.strings, b.strings)
        return Form(a.literals & ~b.literals, numbers, strings, arrays, objects)

    def _meet_intervals(self, a: Interval, b: Interval) -> Interval | None:
        self.spend(3)
        return a if b is ANY_NUMBER else b if a is ANY_NUMBER else meet_intervals(a, b)

    def _meet_arrays(self, a: ArrayShape, b: ArrayShape) -> ArrayShape | None:
        self.spend(10 + len(a.prefix) + len(a.counts))
        return shapes.meet_arrays(a, b, self.is_empty)

    def _meet_objects(self, a: ObjectShape, b: ObjectShape) -> ObjectShape | None:
        self.spend(10 + len(a.required) + len(b.properties) + len(a.properties) // 16)
        return shapes.meet_objects(a, b, self.is_empty)

    def _reduce_arrays(self, union: list[ArrayShape]) -> tuple[ArrayShape, ...]:
        return self._reduce(union, [0] * len(union), shapes.covers_array)

    def _reduce_objects(self, union: list[ObjectShape]) -> tuple[ObjectShape, ...]:
        if len(union) < 2:
            return tuple(union)
        self.spend(sum(len(shape.properties) for shape in union))
        return self._reduce(union, shapes.signatures(union), shapes.covers_object)

    def _reduce(
        self, union: list[_Shape], signatures: list[int], covers: Callable[[_Shape, _Shape], bool]
    ) -> tuple[_Shape, ...]:
        """The union, less the shapes that another covers."""
        kept: list[tuple[int, int]] = []
        for signature, i in sorted(zip(signatures, count()), key=lambda s: s[0].bit_count()):
            wider = [union[j] for other, j in kept if other & signature == other]
            self.spend(len(kept) // 16 + 3 * len(wider))
            if not any(covers(shape, union[i]) for shape in wider):
                kept.append((signature, i))
                if len(kept) > max_shapes():
                    raise TooManyError(_TOO_MANY_CASES)
        return tuple(union[i] for i in sorted(i for _, i in kept))


def join(forms: Sequence[Form]) -> Form:
    """The union."""
    if len(forms) == 1:
        return forms[0]
    literals = 0
    for form in forms:
        literals |= form.literals
    numbers = tuple(dict.fromkeys(interval for form in forms for interval in form.numbers))
    languages = [form.strings.language for form in forms if form.strings.language != NOTHING]
    strings = ANY_STRING
    if ANY_TEXT not in languages:
        constants = dict.fromkeys(text for form in forms for text in form.strings.constants)
        undecided = choice([form.strings.undecided for form in forms])
        is_regex = len(set(languages)) == 1 and any(form.strings.is_regex_format for form in forms)
        strings = Strings(tuple(constants), choice(languages), undecided, is_regex)
    return Form(
        literals,
        (ANY_NUMBER,) if ANY_NUMBER in numbers else numbers,
        strings,
        tuple({id(shape): shape for form in forms for shape in form.arrays}.values()),
        tuple({id(shape): shape for form in forms for shape in form.objects}.values()),
    )


def _meet_strings(a: Strings, b: Strings) -> Strings:
    if a is ANY_STRING or b is ANY_STRING or a == b:
        return b if a is ANY_STRING else a
    constants = [*filter(_member_of(b), a.constants), *filter(_member_of(a), b.constants)]
    language = NOTHING
    if NOTHING not in (a.language, b.language):
        language = intersection([a.language, b.language])
    undecided = NOTHING
    if not a.undecided == b.undecided == NOTHING:
        undecided = choice([_undecided_within(a, b), _undecided_within(b, a)])
    return Strings(tuple(dict.fromkeys(constants)), language, undecided)


def _undecided_within(a: Strings, b: Strings) -> Node:
    """At least those undecided texts of `a` that `b` may hold."""
    if a.undecided == NOTHING or not b.language == b.undecided == NOTHING:
        return a.undecided
    is_sure = _member_of(a)
    return words([text for text in b.constants if a.undecided.matches(text) and not is_sure(text)])


def _minus_strings(a: Strings, b: Strings) -> Strings:
    if b == NO_VALUE.strings or a == NO_VALUE.strings:
        return a
    if b.language == ANY_TEXT or a == b:
        return NO_VALUE.strings
    undecided = choice([a.undecided, _undecided_within(b, a)])
    b = Strings(b.constants, choice([b.language, b.undecided]))
    is_removed = _member_of(b)
    language = a.language
    if language != NOTHING:
        language = intersection([language, complement(b.as_node())])
    return Strings(tuple(text for text in a.constants if not is_removed(text)), language, undecided)


def _member_of(strings: Strings) -> Callable[[str], bool]:
    constants = frozenset(strings.constants)
    if strings.language == NOTHING:
        return constants.__contains__
    return lambda text: text in constants or strings.language.matches(text)


def _product(
    left: tuple[_Shape, ...],
    right: tuple[_Shape, ...],
    meet: Callable[[_Shape, _Shape], _Shape | None],
    reduce: Callable[[list[_Shape]], tuple[_Shape, ...]],
) -> tuple[_Shape, ...]:
    found = [shape for a in left for b in right if (shape := meet(a, b)) is not None]
    return reduce(found) if len(left) > 1 and len(right) > 1 else tuple(found)


def _without(
    union: tuple[_Shape, ...],
    removals: tuple[_Shape, ...],
    meet: Callable[[_Shape, _Shape], _Shape | None],
    outside: Callable[[_Shape, _Shape], Iterable[_Shape]],
    reduce: Callable[[list[_Shape]], tuple[_Shape, ...]],
) -> tuple[_Shape, ...]:
    for removed in removals:
        untouched, pieces = [], []
        for shape in union:
            if meet(shape, removed) is None:
                untouched.append(shape)
            else:
                cut = (meet(shape, way_out) for way_out in outside(removed, shape))
                pieces += [piece for piece in cut if piece is not None]
        union = reduce(untouched + pieces) if pieces else tuple(untouched)
    return union


def _outside_interval(interval: Interval, _within: Interval) -> Iterable[Interval]:
    return outside_interval(interval)


def _reduce_intervals(union: list[Interval]) -> tuple[Interval, ...]:
    return tuple(dict.fromkeys(union))
