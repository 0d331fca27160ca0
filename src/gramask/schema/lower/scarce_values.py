"""Whether the items that a unique array requires can all differ, and which could run out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

from gramask._core import ANY_CHAR, NOTHING, Node
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.arrays import ArrayLowering
from gramask.schema.lower.domains import Domain, count, identity, union
from gramask.schema.lower.text_counts import MAX_LISTED
from gramask.schema.normalize.algebra import Algebra
from gramask.schema.normalize.forms import UNBOUNDED, ArrayShape, Count, Term, both
from gramask.schema.normalize.values import term_of_value

_MAX_SCARCE_ITEMS = 64
_MAX_ASSIGNMENTS = 5_000  # of values to those items; the core may try them all for one mask
MAX_COUNTED_VALUES = 8  # each doubles the states of a list
_TOO_MANY = "it requires too many items that compete for a few values"

_DomainOf: TypeAlias = Callable[[Term], Domain]


def max_required(shape: ArrayShape) -> int:
    """The most items that the shortest way through a list can take."""
    counted = sum(each.minimum for each in shape.counts)
    before = max(len(shape.prefix), *(each.start for each in shape.counts)) if counted else 0
    return min(max(shape.minimum, before + counted, 1), shape.maximum)


def scarce_values(shape: ArrayShape, algebra: Algebra, domain_of: _DomainOf) -> list[Any] | None:
    """The values of each required item from which other items could take them all.

    The shape has no counts. None if no array has enough values. Raises `TooComplexError` if that
    is not known.
    """
    if shape.minimum <= 1:
        return []
    if not shape.prefix:
        domain = domain_of(shape.additional)
        if isinstance(domain, int) and domain < shape.minimum:
            raise _too_few(domain)
        return [] if count(domain) >= shape.minimum else None
    return _in_tuple(shape, algebra, domain_of)


def _values(domain: Domain) -> list[Any]:
    if isinstance(domain, int):
        raise _too_few(domain)
    return domain


def _too_few(known: int) -> TooComplexError:
    return TooComplexError(f"only {known} items are known to be able to differ")


def _in_tuple(shape: ArrayShape, algebra: Algebra, domain_of: _DomainOf) -> list[Any] | None:
    """An item is safe if it has more values than there are other items that may share one."""
    required = Counter(shape.prefix[: shape.minimum])
    if shape.minimum > len(shape.prefix):
        required[shape.additional] += shape.minimum - len(shape.prefix)
    scarce: list[list[Any]] = []
    for term, times in required.items():
        domain = domain_of(term)
        if count(domain) >= shape.minimum:
            continue
        algebra.spend(len(required))
        rivals = (n for other, n in required.items() if not algebra.is_empty(both(term, other)))
        if count(domain) >= max(sum(rivals), times):
            continue
        if len(_values(domain)) < times:
            return None
        scarce += [_values(domain)] * times
    if len(scarce) > _MAX_SCARCE_ITEMS:
        raise TooComplexError(_TOO_MANY)
    if not _can_all_differ([list(map(identity, values)) for values in scarce]):
        return None
    if math.prod(map(len, scarce)) > _MAX_ASSIGNMENTS:
        raise TooComplexError(_TOO_MANY)
    return _values(union([*scarce]))


def _can_all_differ(options: list[list[str]]) -> bool:
    """A bipartite matching, by augmenting paths."""
    owners: dict[str, int] = {}

    def assign(place: int, seen: set[str]) -> bool:
        for option in sorted(options[place], key=owners.__contains__):
            if option not in seen:
                seen.add(option)
                if option not in owners or assign(owners[option], seen):
                    owners[option] = place
                    return True
        return False

    return all(assign(place, set()) for place in range(len(options)))


def with_exact_counts(shape: ArrayShape, domain_of: _DomainOf) -> ArrayShape:
    """The shape in which a count that few values satisfy misses none of them.

    An uncounted item has more spellings, such as escapes, in which it could use those values up.
    """

    def has_few_values(counted: Count) -> bool:
        domains = (
            domain_of(both(term, counted.term)) for term in (*shape.prefix, shape.additional)
        )
        return any(0 < count(domain) <= MAX_LISTED for domain in domains)

    counts = (
        each._replace(misses_none=each.maximum == UNBOUNDED and has_few_values(each))
        for each in shape.counts
    )
    return shape._replace(counts=tuple(counts))


def with_scarce_counts(
    shape: ArrayShape, arrays: ArrayLowering, domain_of: _DomainOf
) -> ArrayShape:
    """A shape with counts, and one more for each scarce value, which may occur once.

    Its states then know which of those are left. A search could not tell, since a counted item may
    come after any number of others. A parse that leaves an item uncounted may run out of values,
    but never outlives the one that counts it.
    """
    required = max_required(shape)
    if required == 1:
        return shape
    needs: dict[Term, int] = {}
    counted, *others = shape.counts
    if not (others or shape.prefix or counted.start) and counted.maximum == UNBOUNDED:
        # Any item fills the array up, so a counted one is needed only while the count is short.
        needs = {both(shape.additional, counted.term): counted.minimum, shape.additional: required}
    scarce: dict[str, Any] = {}

    def item(term: Term) -> Node:
        domain = domain_of(term)
        if count(domain) < needs.get(term, required):
            scarce.update((identity(value), value) for value in _values(domain))
        return NOTHING if domain == [] else ANY_CHAR

    while True:  # a term may have too few values left beside the scarce ones
        once = [Count(term_of_value(value), 0, 1) for value in scarce.values()]
        limited = shape._replace(counts=(*shape.counts, *once))
        arrays.listed(limited, item, item)
        if len(scarce) == len(once):
            return limited
        if len(scarce) > MAX_COUNTED_VALUES:
            raise TooComplexError(_TOO_MANY)
