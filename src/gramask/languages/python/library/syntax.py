"""Questions about a piece of Python's syntax tree."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TypeAlias

FunctionDef: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_NAMESPACES = ("globals", "locals", "vars")
_READING = ("get", "items", "keys", "values", "copy")


def last_name(node: ast.AST | None) -> str:
    """`c` of `a.b.c`, `c[i]` or `c()`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None) or getattr(node, "attr", "")


def statements(body: Iterable[ast.AST], into_definitions: bool = True) -> Iterator[ast.AST]:
    """At any depth. Passing over expressions makes this many times faster than `ast.walk`."""
    pending = list(body)
    for statement in pending:
        yield statement
        if into_definitions or not isinstance(statement, FunctionDef | ast.ClassDef):
            pending += inner_statements(statement)


def inner_statements(statement: ast.AST) -> list[ast.AST]:
    parts = statement.__dict__
    if "body" not in parts:
        return parts.get("cases", [])  # type: ignore[no-any-return]
    fields = ("body", "handlers", "orelse", "finalbody")
    return [each for field in fields for each in parts.get(field, ())]


def targets_of(statement: ast.AST) -> Iterator[ast.AST]:
    parts = statement.__dict__
    if isinstance(statement, ast.Delete):
        return
    pending = [*parts.get("targets", ()), parts.get("target")]
    pending += [item.optional_vars for item in parts.get("items", ())]
    for target in pending:
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        elif isinstance(target, ast.Starred):
            pending.append(target.value)
        elif target:
            yield target


def captures(head: object) -> Iterator[str]:
    """The names that a condition, a pattern or a `type` statement binds."""
    for node in ast.walk(head) if isinstance(head, ast.AST) else ():
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            yield node.name


def writes_namespace(root: ast.AST, is_in_function: bool) -> bool:
    pending = [(root, is_in_function)]
    while pending:
        node, is_in_function = pending.pop()
        parts: Iterable[ast.AST] = ast.iter_child_nodes(node)
        match node:
            case ast.Call(ast.Name(name), []) if name in _NAMESPACES:
                if name == "globals" or not is_in_function:
                    return True
            case ast.Call(ast.Name("exec"), [_]) if not is_in_function:
                return True
            case ast.Subscript(ast.Attribute(attr="modules"), ast.Name("__name__")):
                return True
            # These only read the namespace.
            case ast.Subscript(ast.Call(ast.Name("globals")), ctx=ast.Load() | ast.Del()):
                parts = ()
            case ast.Attribute(ast.Call(ast.Name()) as call, attr) if attr in _READING:
                parts = call.args
            case ast.Compare() | ast.BinOp(op=ast.Mod()):
                parts = ()
            case ast.Call(ast.Name("eval" | "__import__" | "list" | "sorted" | "set")):
                parts = ()
        is_inside = is_in_function or isinstance(node, FunctionDef | ast.Lambda)
        pending += ((part, is_inside) for part in parts)
    return False


def keywords_of(node: FunctionDef) -> tuple[str, ...]:
    return tuple(each.arg for each in (*node.args.args, *node.args.kwonlyargs))


def strings_in(node: object) -> list[str]:
    parts = ast.walk(node) if isinstance(node, ast.AST) else ()
    return [e.value for e in parts if isinstance(e, ast.Constant) and isinstance(e.value, str)]


def has_no_init(call: ast.expr | None) -> bool:
    keywords = call.keywords if isinstance(call, ast.Call) else ()
    return any(k.arg == "init" and getattr(k.value, "value", None) is False for k in keywords)


def sets_attributes(method: ast.AST, is_of_class: bool) -> bool:
    """Whether it sets attributes that are not written as `self.name = ...`."""
    for node in ast.walk(method):
        match node:
            case ast.Call(ast.Name("setattr") | ast.Attribute(attr="__setattr__")):
                return True
            case ast.Attribute(attr="__dict__" | "__class__", ctx=ast.Store()):
                return True
            case ast.Attribute(owner, "update" | "setdefault") | ast.Subscript(
                owner, ctx=ast.Store()
            ):
                if last_name(owner) in ("__dict__", "vars"):
                    return True
            case ast.Assign(value=ast.Attribute(attr="__dict__")):
                return True
            case ast.Attribute(attr="__init__" | "__new__", ctx=ast.Store()) if is_of_class:
                return True
    return False
