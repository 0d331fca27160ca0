"""What a decorator leaves of a function or a class. One that is not known leaves nothing."""

from __future__ import annotations

import ast

from gramask.languages.python.library.syntax import (
    FunctionDef,
    statements,
)
from gramask.languages.python.library.values import Function, options_of, union
from gramask.scope.types import ANY, Type

_MARKS = """abc.abstractmethod dataclasses.dataclass enum.unique enum.verify
    functools.total_ordering typing.dataclass_transform typing.deprecated typing.disjoint_base
    typing.final typing.no_type_check typing.overload typing.override typing.runtime_checkable
    typing.type_check_only warnings.deprecated"""
_HARMLESS = frozenset(_MARKS.split())
_PROPERTIES = """abc.abstractproperty builtins.property enum.property functools.cached_property
    types.DynamicClassAttribute"""
_KINDS = {
    "builtins.classmethod": "classmethod",
    "builtins.staticmethod": "staticmethod",
    **dict.fromkeys(_PROPERTIES.split(), "property"),
}
# These keep the parameters, and add attributes.
_WRAPPERS = frozenset(["functools.cache", "functools.lru_cache", "functools.wraps"])
_NEW_RESULT = frozenset(["contextlib.asynccontextmanager", "contextlib.contextmanager"])


def plain_name(value: Type) -> str:
    """The same for a name of `typing` and its backport."""
    return value.name.replace("typing_extensions.", "typing.")


def is_harmless(decorator: Type) -> bool:
    return plain_name(decorator) in _HARMLESS


def decorated(decorator: Type, target: Type) -> Type:
    """`decorator` is what stands after the `@`, without its arguments."""
    name = plain_name(decorator)
    if name in _HARMLESS:
        return target
    return union(_function(name, each) for each in options_of(target))


def _function(decorator: str, target: Type) -> Type:
    if not isinstance(target, Function):
        return ANY
    if decorator in _KINDS:
        return target.changed(kind=_KINDS[decorator])
    if decorator in _WRAPPERS:
        return target.changed(attributes=None)
    return target.changed(result=None) if decorator in _NEW_RESULT else ANY


def returns_its_argument(decorator: FunctionDef, is_called: bool) -> bool:
    """Whether it is one that only registers or marks a function, or makes such a decorator."""
    body = list(statements(decorator.body, into_definitions=False))
    results = {getattr(each.value, "id", None) for each in body if isinstance(each, ast.Return)}
    if len(results) != 1 or None in results or decorator.decorator_list:
        return False
    if is_called:
        inner = [each for each in body if isinstance(each, FunctionDef) and each.name in results]
        return len(inner) == 1 and returns_its_argument(inner[0], False)
    first = [*decorator.args.posonlyargs, *decorator.args.args][:1]
    is_rebound = any(
        getattr(node, "name", None) in results
        or (isinstance(node, ast.Name) and node.id in results and isinstance(node.ctx, ast.Store))
        for each in decorator.body
        for node in ast.walk(each)
    )
    return {each.arg for each in first} == results and not is_rebound
