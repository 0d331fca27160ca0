"""The names that the body of a module or a class binds, from its syntax alone."""

from __future__ import annotations

import ast
import sys
import threading
import warnings
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import typeshed_client

from gramask._util.tenancy import memoised
from gramask.languages.python.library.finder import is_name
from gramask.languages.python.library.lazy import on_new_stack
from gramask.languages.python.library.syntax import (
    FunctionDef,
    captures,
    inner_statements,
    last_name,
    statements,
    targets_of,
    writes_namespace,
)

_MAX_STARS = 100  # in one module, since to list its names is to read each of them
_PARSING = threading.Lock()  # the filters of `warnings` belong to the process
# A program may be written for another platform, but it runs on this version of Python.
_PLATFORMS = [
    typeshed_client.get_search_context(
        search_path=[],
        version=tuple(sys.version_info),  # type: ignore[arg-type]
        platform=platform,
    )
    for platform in {sys.platform, "linux", "darwin", "win32"}
]


class Import(NamedTuple):
    """`from .module import name`, with `level` dots. Without a name it is the module itself."""

    module: str
    name: str | None = None
    level: int = 0
    is_exported: bool = False  # as a stub says with `import a as a`


class Binding(NamedTuple):
    line: int
    value: FunctionDef | ast.ClassDef | ast.AnnAssign | ast.expr | Import | None


@memoised(256)
def read_module(file: Path, stamp: Hashable) -> Block | None:
    """None for a file that this Python cannot read. `stamp` tells its versions apart."""
    try:
        return _parsed(file)
    except RecursionError:
        return on_new_stack(lambda: _parsed(file), None)


def _parsed(file: Path) -> Block | None:
    try:
        text = file.read_bytes()
        with _PARSING, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return Block(ast.parse(text), text)
    except (OSError, SyntaxError, ValueError, MemoryError):
        return None


class Block:
    """`bindings` holds, for each name, all that it may stand for once the body has run."""

    def __init__(self, node: ast.Module | ast.ClassDef, text: bytes = b"") -> None:
        self.node = node
        self.bindings: dict[str, list[Binding]] = {}
        self.stars: list[tuple[int, Import]] = []
        self.listed: set[str] | None = None  # the strings that go into `__all__`
        self.is_listed_in_full = True
        self._may_be_dynamic = any(
            word in text for word in (b"globals(", b"locals(", b"vars()", b"exec(", b"modules[")
        )
        # Whether it may put submodules where no listing of folders finds them.
        self.makes_modules = any(word in text for word in (b"sys.modules[", b"__path__ ="))
        self._read(node.body, True)
        if len(self.stars) > _MAX_STARS:  # they count as one import of an unknown module
            self.stars = [(self.stars[-1][0], Import("", "*"))]
        for statement in statements(node.body) if b"global " in text else ():
            for name in statement.names if isinstance(statement, ast.Global) else ():
                self.bindings.setdefault(name, []).append(Binding(0, None))

    def definitions(self, name: str, kind: Any) -> list[Any]:
        values = (binding.value for binding in self.bindings.get(name, ()))
        return [each for each in values if isinstance(each, kind)]

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether a module may make names that its text does not show."""
        if "__name__" in self.handed_over or "__getattr__" in self.bindings:
            return True
        return self._may_be_dynamic and any(
            writes_namespace(each, False) for each in self.node.body
        )

    @cached_property
    def handed_over(self) -> frozenset[str]:
        """The names that a module passes to a call made for its effect, or to `setattr`."""
        names: set[str] = set()
        for statement in statements(self.node.body):
            if (call := _call_of(statement)) and last_name(call.func) == "setattr":
                names.update(map(last_name, call.args[:1]))
        for statement in statements(self.node.body, into_definitions=False):
            if (call := _call_of(statement)) and last_name(call.func) not in ("register", "print"):
                given = [*call.args, *(keyword.value for keyword in call.keywords)]
                names.update(each.id for each in given if isinstance(each, ast.Name))
        return frozenset(names)

    @cached_property
    def stores(self) -> dict[str, set[str]]:
        """For each `owner.name = ...` at any depth, the names by the owner's last name."""
        stores: dict[str, set[str]] = {}
        for statement in statements(self.node.body):
            for target in targets_of(statement):
                if isinstance(target, ast.Attribute) and not isinstance(statement, ast.AugAssign):
                    stores.setdefault(last_name(target.value), set()).add(target.attr)
        return stores

    @cached_property
    def classes_of(self) -> dict[str, set[str]]:
        """What is called to give each variable, at any depth, a value. "" is anything else."""
        callees: dict[str, set[str]] = {}
        for statement in statements(self.node.body):
            names = [target.id for target in targets_of(statement) if isinstance(target, ast.Name)]
            match statement:
                case ast.Assign([ast.Name(name)], ast.Call(ast.Name(callee))):
                    callees.setdefault(name, set()).add(callee)
                    continue
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    names = [
                        each.arg for each in (*statement.args.args, *statement.args.kwonlyargs)
                    ]
            for name in names:
                callees.setdefault(name, set()).add("")
        return callees

    @cached_property
    def declared(self) -> dict[str, ast.expr]:
        """The annotation of each `self.name: ...` at any depth."""
        return {
            each.target.attr: each.annotation
            for each in statements(self.node.body)
            if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Attribute)
            if last_name(each.target.value) == "self"
        }

    def _read(self, body: Iterable[ast.AST], is_certain: bool) -> None:
        for statement in body:
            if isinstance(statement, ast.If) and (truth := _truth(statement.test)) is not None:
                self._read(statement.body if truth else statement.orelse, is_certain)
                continue
            for name, value in self._bound_by(statement):
                self._bind(name, Binding(getattr(statement, "lineno", 0), value), is_certain)
            if isinstance(statement, ast.Delete) and is_certain:
                for target in statement.targets:
                    self.bindings.pop(getattr(target, "id", ""), None)
            if not isinstance(statement, FunctionDef | ast.ClassDef):
                self._note_all(statement)
                self._read(inner_statements(statement), False)

    def _bind(self, name: str, binding: Binding, is_certain: bool) -> None:
        known = self.bindings.setdefault(name, [])
        decorators = _decorators(binding.value)
        if known and not decorators.isdisjoint(("setter", "getter", "deleter")):
            return
        if is_certain and "overload" not in decorators:
            known.clear()
        known.append(binding)

    def _bound_by(self, statement: ast.AST) -> Iterator[tuple[str, Any]]:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield statement.name, statement
            case ast.Import():
                for alias in statement.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    yield alias.asname or module, Import(module, None, 0, alias.asname == module)
            case ast.ImportFrom(module=module, level=level):
                for alias in statement.names:
                    origin = Import(module or "", alias.name, level, alias.asname == alias.name)
                    if alias.name == "*":
                        self.stars.append((statement.lineno, origin))
                    else:
                        yield alias.asname or alias.name, origin
            case ast.AnnAssign(target=ast.Name(id=name)):
                yield name, statement
            case ast.Assign(targets=targets) if all(isinstance(t, ast.Name) for t in targets):
                yield from ((last_name(target), statement.value) for target in targets)
            case _:
                yield from ((t.id, None) for t in targets_of(statement) if isinstance(t, ast.Name))
                for head in filter(None, map(statement.__dict__.get, ("test", "pattern", "name"))):
                    yield from ((name, None) for name in captures(head))

    def _note_all(self, statement: ast.AST) -> None:
        parts: list[ast.expr | None]
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("__all__")), args)):
                parts = [*args]
            case ast.Assign() | ast.AugAssign() | ast.AnnAssign() if any(
                getattr(target, "id", "") == "__all__" for target in targets_of(statement)
            ):
                parts = [statement.value]
            case ast.ImportFrom() if any(alias.name == "__all__" for alias in statement.names):
                parts = [None]
            case _:
                return
        self.listed = self.listed or set()
        for part in parts:
            items = part.elts if isinstance(part, ast.List | ast.Tuple) else [part]
            found = [getattr(item, "value", None) for item in items]
            self.listed.update(each for each in found if isinstance(each, str) and is_name(each))
            self.is_listed_in_full &= all(isinstance(each, str) for each in found)


def _decorators(value: object) -> set[str]:
    return set(map(last_name, getattr(value, "decorator_list", ())))


def _call_of(statement: ast.AST) -> ast.Call | None:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return value if isinstance(value, ast.Call) else None


def _truth(test: ast.expr) -> bool | None:
    """None unless the version of Python decides it, or it is only for a script."""
    match test:
        case ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]):
            return False
    if not any(getattr(node, "attr", "") == "version_info" for node in ast.walk(test)):
        return None
    evaluate = typeshed_client.evaluate_expression_truthiness
    try:
        truths = {evaluate(test, ctx=each, file_path=Path("a.py")) for each in _PLATFORMS}
    except (LookupError, TypeError):
        return None
    return truths.pop() if len(truths) == 1 else None
