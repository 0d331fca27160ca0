"""Lowers `uniqueItems` to a scope in which each item, with its separator, is a distinct part."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, partial

from gramask._core import EMPTY, NOTHING, Node, choice, distinct, distinct_scope, sequence
from gramask.errors import LimitError
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.domains import Domains, identity, union
from gramask.schema.lower.loose_constants import LooseConstants
from gramask.schema.lower.lowering import Lowering, not_unique
from gramask.schema.lower.notation import ItemSyntaxes, JsonNotation, Notation
from gramask.schema.lower.scarce_values import (
    MAX_COUNTED_VALUES,
    max_required,
    scarce_values,
    with_exact_counts,
    with_scarce_counts,
)
from gramask.schema.lower.text_counts import MAX_LISTED
from gramask.schema.normalize.forms import (
    BOOLEANS,
    NULL,
    ArrayShape,
    Form,
    Strings,
    Term,
    both,
    term_of,
)
from gramask.schema.normalize.intervals import AS_DECIMAL
from gramask.schema.normalize.values import term_of_value

_FEW = 16  # so few constants are listed in the grammar, which then keeps its token classes
_MAX_LOOSE = 3  # constant members in any order; each doubles the core's search for an unused value
_MAX_SPLIT = 256  # values that are listed although the schema does not list them


class UniqueItemsLowering(Lowering):
    @cached_property
    def _domains(self) -> Domains:
        return Domains(self)

    def _unique_items(self, notation: Notation, shape: ArrayShape) -> Node:
        assert shape.unique is not None
        (holds, source), arrays = shape.unique, self.arrays(notation)
        if shape.maximum <= 1:
            return arrays.items(shape._replace(unique=None)) if holds else NOTHING
        outer, self._unique = self._unique, source
        try:
            items = self._distinct(shape, notation) if holds else self._listed(shape, notation)
        except (TooComplexError, LimitError) as error:
            # Some terms are left half lowered, so even `lenient` must start again.
            raise not_unique(source, error) from None
        finally:
            self._unique = outer
        if items is not None:
            return items
        where = "over such items in this style" if holds else "under a negation"
        reason = f"{where} it needs at most {MAX_LISTED} possible items; list them with enum"
        self.subschemas.give_up(source, "uniqueItems", reason)
        return arrays.items(shape._replace(unique=None))

    def _listed(
        self, shape: ArrayShape, notation: Notation, limit: int = MAX_LISTED
    ) -> Node | None:
        """The items with each value spelled out; None if they are too many for that."""
        assert shape.unique is not None
        values = union([self._domains.of(term, notation.inner) for term in _terms(shape)])
        if isinstance(values, list) and len(values) <= limit:
            with suppress(TooComplexError):
                return self.arrays(notation).among(shape, values, shape.unique.holds)
        return None

    def _listed_by_case(self, shape: ArrayShape, notation: Notation) -> Node | None:
        """`_listed` for items of one kind, without meeting each value with every case."""
        form, inner = self.algebra.form(shape.additional), notation.inner
        if len(form.arrays) + len(form.objects) > MAX_LISTED:
            return None
        cases = [
            form._replace(arrays=(), objects=()),
            *(Form(arrays=(each,)) for each in form.arrays),
            *(Form(objects=(each,)) for each in self.object_shapes(shape.additional, inner)),
        ]
        domains, split = {}, 0
        for term in map(term_of, cases):
            values = self._domains.of(term, inner)
            if isinstance(values, int) or (split := split + len(values[1:])) > _MAX_SPLIT:
                return None
            domains[term] = values
        texts: dict[str, list[Node]] = {}
        for term, values in domains.items():
            for value in values:
                alone = both(term, term_of_value(value)) if values[1:] else term
                texts.setdefault(identity(value), []).append(self.node(alone, inner))
        items = [notation.item(choice(nodes)) for nodes in texts.values()]
        return self.arrays(notation).once_each(shape, items)

    def _distinct(self, shape: ArrayShape, notation: Notation) -> Node | None:
        forms = [self.algebra.form(term) for term in _terms(shape)]
        if all(map(_may_be_few, forms)):
            listed = self._listed(shape, notation, _FEW)
            if listed is not None:
                return listed
        elif self._is_slow_to_search(shape, notation):
            if shape.prefix or shape.counts:
                listed = self._listed(shape, notation, MAX_COUNTED_VALUES)
            else:
                listed = self._listed_by_case(shape, notation)
            if listed is not None:
                return listed
        kinds = {kind for form in forms for kind in _kinds(form)}
        syntaxes = notation.item_syntaxes(kinds, "decimal" if _are_decimals(forms) else "double")
        if syntaxes is None:
            return self._listed(shape, notation)
        inner = notation.inner.for_comparison
        inner = inner if self.options.unique_keys else inner.with_unique_keys
        arrays, domain_of = self.arrays(notation), partial(self._domains.of, notation=inner)
        try:
            limited = with_scarce_counts(shape, arrays, domain_of) if shape.counts else shape
            limited = with_exact_counts(limited, domain_of)
            scarce = [] if shape.counts else scarce_values(shape, self.algebra, domain_of)
            if scarce and not isinstance(inner, JsonNotation):
                raise TooComplexError("in this style, it needs more values for each required item")
        except TooComplexError:
            if (listed := self._listed(shape, notation)) is None:
                raise
            return listed
        if scarce is None:
            return NOTHING
        part = partial(self._part, notation, inner, syntaxes)
        items = arrays.listed(limited, partial(part, EMPTY), partial(part, notation.item_separator))
        return distinct_scope(items, max_required(shape), list(map(identity, scarce)))

    def _is_slow_to_search(self, shape: ArrayShape, notation: Notation) -> bool:
        try:
            return max(map(LooseConstants(self, notation.inner).count, _terms(shape))) > _MAX_LOOSE
        except TooComplexError:  # lowering meets it again, and names the right keyword
            return False

    def _part(
        self,
        notation: Notation,
        inner: Notation,
        syntaxes: ItemSyntaxes,
        separator: Node | str,
        term: Term,
    ) -> Node:
        cases = [(term, syntaxes.others)]
        if syntaxes.strings is not syntaxes.others:
            form = self.algebra.form(term)
            strings, others = Form(strings=form.strings), form._replace(strings=Strings())
            cases = [(term_of(strings), syntaxes.strings), (term_of(others), syntaxes.others)]
        return choice(
            [
                distinct(sequence([separator, notation.item(self.node(each, inner))]), syntax)
                for each, syntax in cases
            ]
        )


def _terms(shape: ArrayShape) -> tuple[Term, ...]:
    return (*shape.prefix, shape.additional)[: shape.maximum]


def _may_be_few(form: Form) -> bool:
    is_scalar = not (form.arrays or form.objects) and form.strings.language.is_nothing
    return is_scalar and len(form.strings.constants) + len(form.numbers) <= _FEW


def _kinds(form: Form) -> list[str]:
    present = {
        "null": form.literals & NULL,
        "boolean": form.literals & BOOLEANS,
        "number": form.numbers,
        "string": form.strings.constants or not form.strings.language.is_nothing,
        "array": form.arrays,
        "object": form.objects,
    }
    return [kind for kind, values in present.items() if values]


def _are_decimals(forms: list[Form]) -> bool:
    """Whether all their numbers are read as decimals, perhaps beside integers."""
    if any(form.arrays or form.objects for form in forms):
        return False
    readings = {each.read_as for form in forms for each in form.numbers if not each.prefers_bare}
    return readings == {AS_DECIMAL}
