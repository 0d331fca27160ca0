"""Whether the items that a unique array requires can all differ, and which could run out."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeAlias

from gramask._core import NOTHING, Node, literal
from gramask.schema.errors import TooComplexError
from gramask.schema.lower.arrays import ArrayLowering
from gramask.schema.lower.domains import Domain, count, identity, union
from gramask.schema.normalize.algebra import Algebra
from gramask.schema.normalize.forms import UNBOUNDED, ArrayShape, Count, Term, both
from gramask.schema.normalize.values import term_of_value

_MAX_SCARCE_ITEMS = 64
_MAX_ASSIGNMENTS = 5_000  # of values to those items; the core may try them all for one mask
_TOO_MANY = "it requires too many items that compete for a few values"

_DomainOf: TypeAlias = Callable[[Term], Domain]


def max_required(shape: ArrayShape) -> int:
    """The most items that the shortest way through a list can take."""
    counted = sum(each.minimum for each in shape.counts)
    before = max(len(shape.prefix), *(each.start for each in shape.counts)) if counted else 0
    return min(max(shape.minimum, before + counted, 1), shape.maximum)


def scarce_values(
    shape: ArrayShape, algebra: Algebra, arrays: ArrayLowering, domain_of: _DomainOf
) -> list[Any] | None:
    """The values of each required item from which other items could take them all.

    None if no array has enough values. Raises `TooComplexError` if that is not known.
    """
    if max_required(shape) == 1:
        return []
    if shape.counts:
        return _with_counts(shape, arrays, domain_of)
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


def _with_counts(
    shape: ArrayShape, arrays: ArrayLowering, domain_of: _DomainOf
) -> list[Any] | None:
    """A parse that counts every item it can is the last to die, so only that one must end."""
    required, domains = max_required(shape), dict[Term, Domain]()

    def item(term: Term) -> Node:
        domains[term] = domain_of(term)
        return literal("x") if domains[term] else NOTHING

    if arrays.listed(shape, item, item).is_nothing:
        return None
    counted, *others = shape.counts
    needs = dict.fromkeys(domains, required)
    if not (others or shape.prefix or counted.start) and counted.maximum == UNBOUNDED:
        # Any item fills the array up, so a counted one is needed only while the count is short.
        needs[both(shape.additional, counted.term)] = counted.minimum
        needs[shape.additional] = required
    few = [_values(domain) for term, domain in domains.items() if count(domain) < needs[term]]
    scarce = _values(union([*few]))
    if not scarce:
        return []
    if math.perm(len(scarce), min(required, len(scarce), 8)) > _MAX_ASSIGNMENTS:
        raise TooComplexError(_TOO_MANY)
    once = (Count(term_of_value(value), 0, 1) for value in scarce)
    limited = shape._replace(counts=(*shape.counts, *once))
    return None if arrays.listed(limited, item, item).is_nothing else scarce
