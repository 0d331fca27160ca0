"""Stand-ins for `typing.TypedDict`, which Pydantic does not take before Python 3.12."""

from __future__ import annotations

import copy
import dataclasses
import functools
import operator
import types
import typing
from typing import Any


def backported(hint: Any, twins: dict[Any, Any], owner: Any = None) -> Any:
    """The hint with each `typing.TypedDict` replaced, since Pydantic takes none before 3.12."""
    import typing_extensions

    if typing.is_typeddict(hint):
        if hint not in twins:
            make: Any = typing_extensions.TypedDict
            twin = twins[hint] = make(hint.__name__, {})
            twin.__annotations__ = _backported_fields(hint, twins)
            for name in ("__required_keys__", "__doc__", "__pydantic_config__"):
                if hasattr(hint, name):
                    setattr(twin, name, getattr(hint, name))
        return twins[hint]
    is_plain_class = isinstance(hint, type) and not getattr(hint, "__parameters__", ())
    if is_plain_class and dataclasses.is_dataclass(hint):
        return twins[hint] if hint in twins else _backported_dataclass(hint, twins)
    old = getattr(hint, "__args__", ())
    if typing.get_origin(hint) is None or not old:
        return hint
    may_hold_names = isinstance(hint, types.GenericAlias) and owner is not None
    arguments = [_resolved(argument, owner) for argument in old] if may_hold_names else old
    new = tuple(backported(argument, twins, owner) for argument in arguments)
    if all(map(operator.is_, old, new)):
        return hint
    if isinstance(hint, types.UnionType):
        return functools.reduce(operator.or_, new)
    return hint.copy_with(new) if hasattr(hint, "copy_with") else hint.__origin__[new]


def _backported_fields(owner: Any, twins: dict[Any, Any]) -> dict[str, Any]:
    hints = typing.get_type_hints(owner, localns={owner.__name__: owner}, include_extras=True)
    return {name: backported(hint, twins, owner) for name, hint in hints.items()}


def _resolved(argument: Any, owner: Any) -> Any:
    """Python 3.10 leaves the name in `list["Tree"]` as a string."""
    if not isinstance(argument, str):
        return argument
    holder = type(
        "Holder", (), {"__annotations__": {"it": argument}, "__module__": owner.__module__}
    )
    return typing.get_type_hints(holder, localns={owner.__name__: owner}, include_extras=True)["it"]


def _backported_dataclass(original: Any, twins: dict[Any, Any]) -> Any:
    """A stand-in with backported fields, whose values are read as instances of the original."""
    import pydantic

    fields = [(f.name, Any, copy.copy(f)) for f in dataclasses.fields(original) if f.init]
    twin: Any = dataclasses.make_dataclass(original.__name__, fields)
    restore = pydantic.AfterValidator(lambda value: original(**vars(value)))
    # It is listed before its fields are known, since they may lead back to it.
    twins[original] = typing.Annotated[twin, restore]
    hints = _backported_fields(original, twins)
    for field in dataclasses.fields(twin):
        field.type = twin.__annotations__[field.name] = hints[field.name]
    return twins[original]
