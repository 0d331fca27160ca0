"""The types that TileLang adds to Python's, and which of them an expression has.

A size is an integer, or the name of a parameter. None is a size that is not known.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import TypeAlias

from gramask.languages.python import scopes
from gramask.languages.python.state import State
from gramask.languages.tilelang.library import LANGUAGE, built_in
from gramask.scope.types import ANY, Type

Size: TypeAlias = int | str | None
Shape: TypeAlias = tuple[Size, ...]

_BUFFER_MAKERS = frozenset(
    {"Tensor", "StridedTensor", "Buffer", "empty"}
    | {f"alloc_{place}" for place in ("shared", "fragment", "local", "global", "tmem", "reducer")}
)
# These annotate a macro's parameters, whose shapes are those of what is passed.
_BUFFER_HINTS = ("SharedBuffer", "FragmentBuffer", "LocalBuffer")
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


class Buffer(Type):
    def __init__(self, shape: Shape | None) -> None:
        def members() -> dict[str, Type]:
            return dict.fromkeys(built_in()["attributes"]["buffer"], ANY)

        super().__init__("buffer", members, element=ANY, key=("buffer", shape))
        self.shape = shape


class Known(Type):
    """A size, a shape or a truth value. Anything may follow it, as a parameter may be anything."""

    def __init__(self, value: Size | Shape) -> None:
        key = "known", repr(value)
        super().__init__("value", signature=ANY.signature, element=ANY, is_open=True, key=key)
        self.value = value


def type_of_name(state: State, name: str) -> Type:
    if found := scopes.find(state.scope, name):
        return found[0].type
    return scopes.type_of_member(state.program.library.builtins(), name)


def measured(state: State, text: str) -> Type | None:
    """The type of an expression, if it is a buffer, a size or a shape."""
    try:
        # Python would warn of a bad escape in a string.
        node = ast.parse(text.replace("\\\n", " ").replace("\\", "_"), mode="eval").body
        if buffer := _buffer(state, node):
            return buffer
        value = _size(state, node) if _shape(state, node) is None else _shape(state, node)
    except (SyntaxError, RecursionError, MemoryError):
        return None
    return None if value is None else Known(value)


def _resolve(state: State, node: ast.expr | None) -> Type:
    if isinstance(node, ast.Attribute):
        return scopes.type_of_member(_resolve(state, node.value), node.attr)
    return type_of_name(state, node.id) if isinstance(node, ast.Name) else ANY


def _size(state: State, node: ast.expr) -> Size:
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int and node.value < 2**63 else None
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _size(state, node.left), _size(state, node.right)
        if isinstance(left, int) and isinstance(right, int) and 0 < right < 2**63 > abs(left):
            return _ARITHMETIC[type(node.op)](left, right)
    own = _resolve(state, node)
    return own.value if isinstance(own, Known) and not isinstance(own.value, tuple) else None


def _shape(state: State, node: ast.expr) -> Shape | None:
    if isinstance(node, ast.Tuple | ast.List):
        if any(isinstance(each, ast.Starred) for each in node.elts):
            return None
        return tuple(_size(state, each) for each in node.elts)
    own = _resolve(state, node)
    return own.value if isinstance(own, Known) and isinstance(own.value, tuple) else None


def _buffer(state: State, node: ast.expr) -> Buffer | None:
    """From an allocation, an annotation or another buffer's name."""
    if isinstance(node, ast.Call):
        maker = _resolve(state, node.func)
        given = [*node.args, *(each.value for each in node.keywords if each.arg == "shape")]
    elif isinstance(node, ast.Subscript):
        maker, given = _resolve(state, node.value), getattr(node.slice, "elts", [])
    else:
        own = _resolve(state, node)
        return own if isinstance(own, Buffer) else None
    module, _, name = maker.name.rpartition(".")
    if module != LANGUAGE or name not in (*_BUFFER_MAKERS, *_BUFFER_HINTS):
        return None
    return Buffer(_shape(state, given[0]) if given and name in _BUFFER_MAKERS else None)
