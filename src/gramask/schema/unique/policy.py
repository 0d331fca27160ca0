"""The function of an output slot, with the name and setting that a saved file holds for it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from gramask import _core
from gramask._core import Node
from gramask.errors import GrammarError

# The core compares functions by address, so equal slots are one node only if they share a policy.
_interned: WeakValueDictionary[tuple[str, str], NamedPolicy] = WeakValueDictionary()
_lock = Lock()
if hasattr(os, "register_at_fork"):  # so that no child begins with it held
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


@dataclass(frozen=True)
class NamedPolicy:
    """Files hold the name and the setting, so both keep their meaning for good."""

    name: str
    # From the decoded setting, the slot's `like` and the output so far to what the slot allows.
    function: Callable[[Any, Node, str], Node]
    setting: str = "null"  # JSON
    _decoded: Any = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_decoded", json.loads(self.setting))

    def slot(self, like: Node, setting: str | None = None) -> Node:
        """An output slot that asks this policy, under another setting if one is given."""
        setting = self.setting if setting is None else setting
        return _core.output_slot(_intern(self.name, self.function, setting), like)

    def __reduce__(self) -> tuple[Any, ...]:
        return _intern, (self.name, self.function, self.setting)

    def __call__(self, like: Node, output: str) -> Node:
        try:
            return self.function(self._decoded, like, output)
        except (TypeError, ValueError, LookupError, StopIteration) as error:
            # A file may pair any setting with any place.
            raise GrammarError(
                f"the policy {self.name!r} does not fit its place; if this grammar came from a "
                "file, compile it again"
            ) from error


def _intern(name: str, function: Callable[[Any, Node, str], Node], setting: str) -> NamedPolicy:
    with _lock:
        policy = _interned.get((name, setting))
        if policy is None:
            policy = _interned[name, setting] = NamedPolicy(name, function, setting)
        return policy
