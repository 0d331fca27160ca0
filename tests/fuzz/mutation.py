"""Mutates JSON as a tree, since few changes to its bytes leave it JSON."""

import json
from collections.abc import Callable, Iterator
from copy import deepcopy
from random import Random
from typing import Any

MutateBytes = Callable[[bytes], bytes]

_SCALARS = [None, True, False, "", "a", "\ud800", 0, 1, 2, 3, 7, -1, 0.5, 1e-9, 1e308, 255, 1000]
_SCALARS += [0xD800, 0x110000, 2**31 - 1, 2**31, 2**32, 2**63, 10**30, [], {}]


class JsonMutator:
    """Grafts parts of the `donors` on a document, and renames its members to `keys`."""

    def __init__(self, donors: list[Any], keys: list[str]) -> None:
        places = list(_places(donors))
        self._values = [holder[key] for holder, key in places]
        self._members = [(key, holder[key]) for holder, key in places if isinstance(key, str)]
        self._keys = keys

    def __call__(self, text: bytes, rng: Random, mutate_bytes: MutateBytes) -> bytes:
        try:
            root = [json.loads(text)]
            for _ in range(rng.randint(1, 3)):
                self._change(root, rng, mutate_bytes)
            return json.dumps(root[0], separators=(",", ":")).encode()
        except (ValueError, RecursionError):
            return mutate_bytes(text)

    def _change(self, root: list[Any], rng: Random, mutate_bytes: MutateBytes) -> None:
        places = list(_places(root))
        holder, key = rng.choice(places)
        value, move = holder[key], rng.random()
        if move < 0.5:
            holder[key] = self._varied(value, rng, mutate_bytes)
        elif move < 0.6 and holder is not root:
            del holder[key]
        elif move < 0.7 and isinstance(holder, dict):
            holder[rng.choice(self._keys)] = holder.pop(key)
        elif move < 0.8:
            other, at = rng.choice(places)
            holder[key] = deepcopy(other[at])
        else:
            holder[key] = deepcopy(rng.choice(rng.choice([_SCALARS, self._values])))

    def _varied(self, value: Any, rng: Random, mutate_bytes: MutateBytes) -> Any:
        """Another value of the same type."""
        if isinstance(value, dict):
            key, member = rng.choice(self._members)
            return {**value, key: deepcopy(member)}
        if isinstance(value, list):
            return [*value, deepcopy(rng.choice(value or self._values))]
        if isinstance(value, str) and value.startswith(("[", "{")):  # as a recall's setting is
            return self(value.encode(errors="replace"), rng, mutate_bytes).decode(errors="replace")
        if isinstance(value, str):
            changed = mutate_bytes(value.encode(errors="replace")).decode(errors="replace")
            return rng.choice([changed, rng.choice(self._keys)])
        if isinstance(value, bool) or value is None:
            return not value
        return rng.choice([value + 1, value - 1, value * 10, -value])


def _places(root: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Each list or object within, with each of its indices or keys."""
    holders: list[Any] = [root]
    for holder in holders:
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                holders.append(holder[key])
