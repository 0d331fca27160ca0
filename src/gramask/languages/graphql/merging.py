"""Fields that share a key in the response must be the same field, or never be selected together."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import graphql as gql


class Selected(NamedTuple):
    keys: tuple[str, ...]  # in the response, from the definition's root
    owners: tuple[Any, ...]  # the type in which each of those was selected
    name: str = ""
    shape: str = ""
    arguments: str = ""  # their text


def shape_of(field: gql.GraphQLField) -> str:
    """Composite types have one shape, since their own fields are compared."""
    named = gql.get_named_type(field.type)
    return str(field.type).replace(named.name, "{}" if gql.is_composite_type(named) else named.name)


def under(keys: tuple[str, ...], earlier: Iterable[Selected]) -> dict[str, list[Selected]]:
    """The fields that were selected under these keys, by their own."""
    found: dict[str, list[Selected]] = {}
    for each in earlier:
        if each.keys[:-1] == keys:
            found.setdefault(each.keys[-1], []).append(each)
    return found


def twin(new: Selected, earlier: Iterable[Selected]) -> Selected | None:
    """An earlier field with which it would be merged."""
    return next((old for old in earlier if old.keys == new.keys and _meet(old, new)), None)


def can_merge(new: Selected, earlier: Iterable[Selected]) -> bool:
    """`earlier` have the same keys."""
    return all(
        old.shape == new.shape and (old.name == new.name or not _meet(old, new)) for old in earlier
    )


def _meet(first: Selected, second: Selected) -> bool:
    """No value is of two object types."""
    pairs = zip(first.owners, second.owners, strict=True)
    return all(a is b or not (gql.is_object_type(a) and gql.is_object_type(b)) for a, b in pairs)
