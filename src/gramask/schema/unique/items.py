"""While an item of a `uniqueItems` array is written: which values would make it a repeat?

At the item's own place, those are the earlier items. One container further in, a value is *used*
if every way to finish the container after it gives a used value. So a question is answered by
folding the open containers from the outside in, and an item that can only end as a repeat is
never begun.

A setting is `[question, detail, levels]`, with a level for the array and each container in it:

- `["[", minimum, maximum, domains]`, where the last domain stands for all further items;
- `["{", ordered, [[name, is_required, domain], ...]]`, of which the first `ordered` keep order.

A domain lists values, or is None if the array is too short to use them up.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple, TypeAlias

from gramask._core import (
    NOTHING,
    Node,
    call,
    choice,
    complement,
    describe,
    intersection,
    quoted,
    sequence,
    words,
)
from gramask._util.persistent import NO_ENTRIES, PersistentMap, PersistentSet
from gramask._util.tenancy import memoised
from gramask.errors import LimitError
from gramask.schema.escapes import quoting_of
from gramask.schema.unique import other_numbers
from gramask.schema.unique.policy import NamedPolicy
from gramask.schema.unique.written import (
    COMMA,
    OPENER,
    contents,
    decode,
    identity,
    marks,
    note,
    noted,
    open_containers,
)

_PLAIN_NAME = re.compile(r"[\w .$@-]*", re.ASCII)

POLICY = "distinct item"

Level: TypeAlias = list[Any]
_Values: TypeAlias = Mapping[str, Any]  # by identity

_ABSENT = object()
_decode_exactly = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal).decode


class _Items(NamedTuple):
    length: int = 0
    values: PersistentMap = NO_ENTRIES
    strings: PersistentSet = PersistentSet()
    numbers: PersistentSet = PersistentSet()
    decimals: PersistentSet = PersistentSet()  # the numbers as written, in place of all the above

    def plus(self, text: str, is_exact: bool) -> _Items:
        if is_exact:
            found = (item for item in _decode_exactly(f"[{text}]") if type(item) is Decimal)
            return _Items(decimals=self.decimals.plus(found, other_numbers.spellings))
        items = decode(f"[{text}]")
        if not items:
            return self
        values = self.values.plus({identity(item): item for item in items})
        strings = self.strings.plus(_strings(items), words)
        numbers = self.numbers.plus(_numbers(items), other_numbers.spellings)
        return _Items(self.length + len(items), values, strings, numbers)


def _strings(values: Iterable[Any]) -> frozenset[str]:
    return frozenset(value for value in values if type(value) is str)


def _numbers(values: Iterable[Any]) -> frozenset[float]:
    return frozenset(value for value in values if type(value) in (int, float))


def _answer(setting: list[Any], like: Node, output: str) -> Node:
    try:
        return _ask(*setting, like=like, output=output)
    except RecursionError:
        raise LimitError(
            "an item of a uniqueItems array is nested too deeply for Python's stack, "
            "which caps the limit `nesting`",
            limit="nesting",
        ) from None


def _ask(question: str, detail: Any, levels: list[Level], *, like: Node, output: str) -> Node:
    if question == "key" or (question == "string" and detail):
        output = output[:-1]  # the opening quote
    elif question == "more":
        if levels[-1][0] == "{" and _has_endless_property_left(levels[-1], output):
            return like
        output += detail  # the opening bracket, if it has yet to be written
    end, texts = open_containers(output, len(levels) - (question != "close"))
    earlier = _earlier(output, end, question == "decimal")
    if question == "decimal":
        return _other_numbers(like, earlier.decimals.recent, earlier.decimals.blocks, True)
    count = earlier.length
    used = _with_reserved(
        levels[0], count, earlier.values if len(levels) == 1 else earlier.values.as_dict()
    )
    written = list(map(contents, texts))
    own = written.pop() if question in ("close", "key", "more") and written else None
    for level, members in zip(levels[1:], written, strict=False):
        used = _used_inside(level, members, used)

    if question == "string":
        barred = (
            earlier.strings if used is earlier.values else PersistentSet(_strings(used.values()))
        )
        return _other_strings(like, barred.recent, barred.blocks, detail)
    if question == "number":
        barred = (
            earlier.numbers if used is earlier.values else PersistentSet(_numbers(used.values()))
        )
        return _other_numbers(like, barred.recent, barred.blocks, False)
    if question in ("constant", "close"):
        fits = identity(detail if question == "constant" else own) not in used
    elif own is None:
        domain = _domain_at(levels[0], count)
        fits = domain is None or any(identity(value) not in used for value in domain)
    elif question == "key":
        domain = next(domain for name, _, domain in levels[-1][2] if name == detail)
        fits = any(_can_differ(levels[-1], {**own, detail: value}, used) for value in domain)
    else:
        fits = _can_differ(levels[-1], own, used, must_grow=True)
    return like if fits else NOTHING


def _has_endless_property_left(level: Level, output: str) -> bool:
    """Spares reading the object: each way to end a string asks, so there are hundreds a mask.

    A name of plain ASCII has one spelling, so if the output lacks it, the object does.
    """
    _, ordered, places = level
    may_have_passed = False
    for at in reversed(range(len(places))):
        name, _, domain = places[at]
        if f'"{name}"' in output or not _PLAIN_NAME.fullmatch(name):
            may_have_passed = True
        elif domain is None and (at >= ordered or not may_have_passed):
            return True
    return False


def _earlier(output: str, end: int, is_exact: bool) -> _Items:
    """The items of the array that is open at `end`. They are noted at its last comma."""
    items, last, first = _Items(), 0, 0
    for kind, _, first in marks(output, end):
        last = last or first
        if kind == OPENER:
            break
        if kind == COMMA and (known := noted(output, first, (POLICY, is_exact))):
            items = known
            break
    if first < last:
        items = items.plus(output[first : last - 1], is_exact)
        note(output, last, (POLICY, is_exact), items)
    return items.plus(output[last:end], is_exact)


def _domain_at(level: Level, index: int) -> list[Any] | None:
    domain: list[Any] | None = level[3][min(index, len(level[3]) - 1)]
    return domain


def _with_reserved(root: Level, index: int, used: _Values) -> _Values:
    """Adds the values without which the items that must still come could not all differ."""
    if len(root[3]) == 1:
        return used
    later = [domain for at in range(index + 1, root[1]) if (domain := _domain_at(root, at))]
    free = [{identity(value): value for value in domain} for domain in later]
    options = [[key for key in values if key not in used] for values in free]
    # Only a value of one matching can be needed by all.
    reserved = {
        key: free[place][key]
        for key, place in matching(options).items()
        if len(matching([[k for k in keys if k != key] for keys in options])) < len(options)
    }
    return {**used, **reserved}


def matching(options: list[list[str]]) -> dict[str, int]:
    """A different option for as many places as can have one."""
    owners: dict[str, int] = {}

    def assign(place: int, seen: set[str]) -> bool:
        for option in sorted(options[place], key=owners.__contains__):
            if option not in seen:
                seen.add(option)
                if option not in owners or assign(owners[option], seen):
                    owners[option] = place
                    return True
        return False

    for place in range(len(options)):
        assign(place, set())
    return owners


def _used_inside(level: Level, members: Any, used: _Values) -> _Values:
    """The used values for the next item of `members`, or for its last key."""
    alike = [earlier for earlier in used.values() if type(earlier) is type(members)]
    tries: list[tuple[Any, Any]]
    if isinstance(members, list):
        at = len(members)
        tries = [(r[at], [*members, r[at]]) for r in alike if len(r) > at and r[:at] == members]
    else:
        key = next(reversed(members))
        known = [member for member in members.items() if member[0] != key]
        alike = [r for r in alike if key in r and all(member in r.items() for member in known)]
        tries = [(earlier[key], {**members, key: earlier[key]}) for earlier in alike]
    return {identity(value): value for value, tried in tries if not _can_differ(level, tried, used)}


def _can_differ(level: Level, members: Any, used: _Values, must_grow: bool = False) -> bool:
    """Tries at most two more endings than there are used values."""
    endings = _array_endings if level[0] == "[" else _object_endings
    return any(
        ending is None or (len(ending) >= len(members) + must_grow and identity(ending) not in used)
        for ending in endings(level, members)
    )


def _array_endings(level: Level, items: list[Any]) -> Iterator[list[Any] | None]:
    """The arrays that begin with these items. None stands for more than can be used."""
    _, minimum, maximum, _ = level
    columns: list[list[Any]] = []
    for length in range(len(items), maximum + 1):
        if length >= minimum:
            yield from ([*items, *tail] for tail in product(*columns))
        if length < maximum:
            domain = _domain_at(level, length)
            if domain is None:
                yield None
                return
            columns.append(domain)


def _object_endings(level: Level, members: dict[str, Any]) -> Iterator[dict[str, Any] | None]:
    _, ordered, places = level
    last = max((at for at, place in enumerate(places) if place[0] in members), default=-1)
    later = [place for place in places[min(last + 1, ordered) :] if place[0] not in members]
    if any(domain is None for _, _, domain in later):
        yield None
        return
    columns = [domain if is_required else [_ABSENT, *domain] for _, is_required, domain in later]
    for row in product(*columns):
        added = {place[0]: value for place, value in zip(later, row, strict=True)}
        yield {**members, **{name: value for name, value in added.items() if value is not _ABSENT}}


@memoised(32)
def _other_strings(
    like: Node, recent: frozenset[str], blocks: tuple[Node, ...], is_opened: bool
) -> Node:
    unopened = like if is_opened else describe(like)[1][1]
    texts = describe(unopened)[1][0]
    if recent or blocks:
        texts = intersection([texts, complement(choice([words(list(recent)), *blocks]))])
    tail = call(quoted(texts, quoting_of(unopened)))
    return tail if is_opened else sequence(['"', tail])


@memoised(32)
def _other_numbers(
    like: Node, recent: frozenset[Any], blocks: tuple[Node, ...], is_exact: bool
) -> Node:
    if recent or blocks:
        like = other_numbers.without(like, [other_numbers.spellings(recent), *blocks], is_exact)
    return call(like)


DISTINCT_ITEM = NamedPolicy(POLICY, _answer)
