"""Lowers `uniqueItems` over items too many to list, to output slots that look back.

An item is lowered as usual up to the last place where it can differ from any earlier one in more
ways than the array has items. From there on, an output slot stands before each choice.
"""

from __future__ import annotations

import json
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from gramask._core import (
    ANYWHERE,
    EARLY,
    EMPTY,
    NOTHING,
    Node,
    call,
    choice,
    literal,
    members,
    quoted,
    repeat,
    sequence,
)
from gramask.errors import LimitError
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.domains import (
    COUNTED_ITEMS,
    LITERALS,
    MAX_DEPTH,
    Domain,
    Domains,
    count,
    has_counted_items,
    number_text,
    numbers_of,
)
from gramask.schema.lower.key_order import KeyOrder
from gramask.schema.lower.lowering import Lowering, not_unique
from gramask.schema.lower.notation import JsonNotation, Notation, json_notation
from gramask.schema.normalize.forms import UNBOUNDED, ArrayShape, ObjectShape, Term, both
from gramask.schema.normalize.intervals import AS_DECIMAL, Interval
from gramask.schema.unique.items import DISTINCT_ITEM, Level, matching
from gramask.schema.unique.lead_in import with_lead_in
from gramask.schema.unique.sizes import ENDLESS, MAX_LISTED, texts_of
from gramask.schema.unique.written import identity

_MAX_MATCHED = 64  # required items of a tuple that has few values for some
_ENDLESS_ARRAY: Level = ["[", 0, 0, [None]]


def _ask(question: str, detail: Any, levels: list[Level], like: Node = EMPTY) -> Node:
    if like.is_nothing:
        return NOTHING
    setting = json.dumps([question, detail, levels], separators=(",", ":"))
    return DISTINCT_ITEM.slot(like, setting)


class UniqueItemsLowering(Lowering):
    """Lists the items' values in the grammar where they are few, and else looks back."""

    @cached_property
    def domains(self) -> Domains:
        return Domains(self)

    def _unique_items(self, notation: Notation, must_grow: bool, shape: ArrayShape) -> Node:
        assert shape.unique is not None
        (holds, source), arrays = shape.unique, self.arrays(notation)
        if shape.maximum <= 1:
            return arrays.items(shape._replace(unique=None)) if holds else NOTHING
        as_json = notation.as_json if holds else None
        outer, self._unique = self._unique, source
        try:
            if (values := self._listed_values(shape, notation, as_json is None)) is not None:
                with suppress(TooComplexError):
                    return arrays.among(shape, values, holds)
            if as_json is not None:
                return _SeenItems(self, as_json).node(shape, must_grow)
        except (TooComplexError, LimitError) as error:
            # Some terms are left half lowered, so even `lenient` must start again.
            raise not_unique(source, error) from None
        finally:
            self._unique = outer
        where = "in this style" if holds else "under a negation"
        reason = f"{where} it needs at most {MAX_LISTED} possible items; list them with enum"
        self.subschemas.give_up(source, "uniqueItems", reason)
        return arrays.items(shape._replace(unique=None))

    def _listed_values(
        self, shape: ArrayShape, notation: Notation, is_needed: bool
    ) -> list[Any] | None:
        terms = [*shape.prefix, shape.additional][: shape.maximum]
        # Looking back costs less than a list of all the texts of a pattern.
        if not is_needed and any(self.algebra.form(t).strings.language != NOTHING for t in terms):
            return None
        return self.domains.listed(terms, notation.inner.as_json or json_notation())


class _SeenItems:
    """The items of one array. Raises `TooComplexError` where it cannot rule out a dead end."""

    def __init__(self, lowering: UniqueItemsLowering, notation: JsonNotation) -> None:
        self._lowering, self._domains, self._notation = lowering, lowering.domains, notation
        self._max = ENDLESS  # so few items that they use up no domain which was only counted

    def node(self, shape: ArrayShape, must_grow: bool) -> Node:
        """The separated list. If `must_grow`, an enclosing array relies on its having no bound."""
        items = self._items(shape)
        if must_grow and self._max < ENDLESS:
            raise TooComplexError("within other unique items, its own must be open-ended")
        return items

    def _items(self, shape: ArrayShape) -> Node:
        notation, arrays = self._notation, self._lowering.arrays(self._notation)
        columns, maximum = self._domains.columns(shape, notation)
        domains = list(map(self._listed, columns))
        root: Level = ["[", shape.minimum, maximum, domains]
        separator = notation.item_separator
        if any(domains):
            if shape.counts:
                raise TooComplexError("with contains, it needs more values for each item")
            if not _can_fill(domains, shape.minimum):
                return NOTHING
            separator = sequence([_ask("more", "", [root]), separator])
        elif not shape.prefix:
            root = _ENDLESS_ARRAY  # says no less, and is the same for all such arrays

        def item(term: Term) -> Node:
            if shape.counts:
                self._require_enough(shape, term)
            return self._value(term, notation.inner, [root])

        shape = shape._replace(maximum=maximum)
        if shape.prefix or shape.counts:
            arrays.listed(shape, item, separator)  # finds the bound
            return arrays.listed(self._bounded(shape), item, separator)
        later, shape = item(shape.additional), self._bounded(shape)
        if shape.maximum < max(shape.minimum, 1):
            return NOTHING
        more = None if shape.maximum == UNBOUNDED else shape.maximum - 1
        others = repeat(sequence([separator, later]), max(shape.minimum - 1, 0), more)
        return sequence([self._lowering.node(shape.additional, notation.inner), others])

    def _bounded(self, shape: ArrayShape) -> ArrayShape:
        if self._max < shape.minimum <= shape.maximum:
            raise TooComplexError(f"only {self._max} items are known to be able to differ")
        return shape._replace(maximum=min(shape.maximum, self._max))

    def _require_enough(self, shape: ArrayShape, term: Term) -> None:
        """A term of few values is safe as what one plain `contains` counts."""
        domain = self._listed(self._domains.of(term, self._notation.inner))
        if not domain:
            return
        counted, *others = shape.counts
        is_plain = not (others or shape.prefix or counted.start)
        if not (
            is_plain
            and term == both(shape.additional, counted.term)
            and len(domain) >= counted.minimum
        ):
            raise TooComplexError("with contains, it needs more values for each item")

    def _listed(self, domain: Domain) -> list[Any] | None:
        if isinstance(domain, list):
            return domain
        self._max = min(self._max, domain)
        return None

    def _value(self, term: Term, notation: JsonNotation, levels: list[Level]) -> Node:
        """The values of a term that are not used up."""
        lowering = self._lowering
        if len(levels) > MAX_DEPTH:
            raise TooComplexError("its items nest too deeply, or recur, through closed objects")
        lowering.algebra.spend(100)
        form = lowering.algebra.form(term)
        constants = [value for bit, value in LITERALS.items() if form.literals & bit]
        parts = [_ask("constant", value, levels, literal(identity(value))) for value in constants]

        strings = notation.spellable(form.strings.as_node())
        texts, unopened = texts_of(strings), quoted(strings, notation.any_escape)
        if isinstance(texts, int):
            self._listed(texts)
            parts.append(
                sequence(['"', with_lead_in(_ask("string", True, levels, unopened), strings)])
            )
        else:
            parts.append(_ask("string", False, levels, sequence(['"', unopened])))

        digits = lowering.options.max_digits
        if self._listed(numbers_of(form.numbers, digits)) != []:
            is_exact = levels == [_ENDLESS_ARRAY] and _are_decimals(form.numbers)
            question = "decimal" if is_exact else "number"
            parts.append(_ask(question, None, levels, number_text(form.numbers, digits)))
        parts += [self._array(shape, notation, levels) for shape in form.arrays]
        parts += [self._object(s, notation, levels) for s in lowering.object_shapes(term, notation)]
        return call(choice(parts))

    def _array(self, shape: ArrayShape, notation: JsonNotation, levels: list[Level]) -> Node:
        domain = self._listed(self._domains.of_array(shape, notation))
        start = EMPTY
        if self._domains.can_grow(shape, notation):
            items = self._lowering.item_list(shape, notation)
        elif domain == []:
            return NOTHING
        elif has_counted_items(shape):
            raise TooComplexError(COUNTED_ITEMS)
        else:
            columns, maximum = self._domains.columns(shape, notation)
            domains = list(map(self._listed, columns))
            inner = [*levels, ["[", shape.minimum, maximum, domains]]
            guard = _ask("more", "", inner) if any(domains) else EMPTY
            items = self._lowering.arrays(notation).listed(
                shape._replace(maximum=maximum),
                partial(self._value, notation=notation.inner, levels=inner),
                sequence([guard, notation.item_separator]),
            )
            start = _ask("more", "[", inner) if any(domains) else EMPTY
        may_be_empty = not (shape.minimum or any(each.minimum for each in shape.counts))
        empty = _ask("constant", [], levels, notation.array(NOTHING, may_be_empty))
        filled = notation.guarded("[", items, partial(_ask, "close", None, levels))
        return choice([sequence([start, filled]), empty])

    def _object(self, shape: ObjectShape, notation: JsonNotation, levels: list[Level]) -> Node:
        if self._listed(self._domains.of_object(shape, notation)) == []:
            return NOTHING
        close = partial(_ask, "close", None, levels)
        closed = self._domains.closed(shape, notation)
        if closed is None:
            filled = notation.guarded("{", self._lowering.objects(notation).listed(shape), close)
        else:
            start, listed = self._members(shape, closed, notation, levels)
            if closed.ordered == len(closed.names) > 0 and closed.names[-1] in shape.required:
                # It ends with a value that was checked already.
                filled = sequence([start, notation.object(listed, False)])
            else:
                filled = sequence([start, notation.guarded("{", listed, close)])
        may_be_empty = not (shape.required or shape.minimum)
        return choice(
            [filled, _ask("constant", {}, levels, notation.object(NOTHING, may_be_empty))]
        )

    def _members(
        self, shape: ObjectShape, closed: KeyOrder, notation: JsonNotation, levels: list[Level]
    ) -> tuple[Node, Node]:
        """The guard before the opening brace, and the list of members."""
        names, modes, _ = closed
        # Where some key stands anywhere, the ordered ones are required. No key is then given up
        # by writing another, so the same values remain as in any order.
        ordered = 0 if any(mode & (ANYWHERE | EARLY) for mode in modes) else closed.ordered
        domains: list[list[Any] | None] = [None] * len(names)
        first = 0  # the properties before this one have plenty of values to come after them
        for at in reversed(range(len(names))):
            domains[at] = self._listed(self._domains.of(shape.term(names[at]), notation.inner))
            if domains[at] is None and at < ordered:
                first = at
                break
        places = [[n, n in shape.required, d] for n, d in zip(names, domains, strict=True)]
        inner = [*levels, ["{", ordered, places]]
        items = []
        for at, name in enumerate(names):
            if at < first:
                value = self._lowering.node(shape.term(name), notation.inner)
            else:
                value = self._value(shape.term(name), notation.inner, inner)
            is_forced = at < ordered and shape.required.issuperset(names[max(at - 1, 0) : at + 1])
            guard = _ask("key", name, inner) if domains[at] and not is_forced else EMPTY
            items.append(sequence([guard, notation.member(name, value)]))
        may_run_out = any(domain and not is_required for _, is_required, domain in places)
        guard = _ask("more", "", inner) if may_run_out else EMPTY
        separator = sequence([guard, notation.member_separator])
        listed = members(items, modes, separator, closed.ordered, int(not shape.required))
        return _ask("more", "{", inner) if all(domains) else EMPTY, listed


def _are_decimals(intervals: tuple[Interval, ...]) -> bool:
    """Whether they are read as decimals, perhaps beside integers."""
    return {interval.read_as for interval in intervals if not interval.prefers_bare} == {AS_DECIMAL}


def _can_fill(domains: list[list[Any] | None], minimum: int) -> bool:
    """Whether the items that must be there can all differ."""
    if len(domains) == 1:
        return minimum <= count(domains[0] or ENDLESS)
    if minimum > _MAX_MATCHED:
        raise TooComplexError("it has too many required items with few values")
    needed = (domains[min(at, len(domains) - 1)] for at in range(minimum))
    options = [list(map(identity, domain)) for domain in needed if domain is not None]
    return len(matching(options)) == len(options)
