"""What a statement adds to the environment. Python's own parser reads it, once it has ended.

A symbol is a "buffer" (with its `shape`, if known), a "scalar", a "function" (with its `keywords`),
a "module", or a "value" of which nothing is known. A `size` is the integer that a name stands for,
or the name of a parameter; `dims` is a list of sizes. None is a size that is not known.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from gramask.languages.tilelang.source_tree import keywords_of
from gramask.scope import Environment, Symbol

Size: TypeAlias = int | str | None
Shape: TypeAlias = tuple[Size, ...]

_BUFFER_MAKERS = frozenset(
    {"Tensor", "StridedTensor", "Buffer", "empty"}
    | {f"alloc_{place}" for place in ("shared", "fragment", "local", "global", "tmem", "reducer")}
)
# These annotate a macro's parameters, whose shapes are those of what is passed.
_BUFFER_HINTS = ("SharedBuffer", "FragmentBuffer", "LocalBuffer")
_SIZE_MAKERS = ("const", "dynamic", "symbolic")
_COUNTERS = ("Kernel", "Parallel", "Pipelined", "Serial", "serial", "unroll", "vectorized", "range")
_ARITHMETIC: dict[type, Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
}


def resolve(env: Environment, node: ast.expr | None) -> Symbol | None:
    """The symbol that a name, or a module's member, stands for."""
    if isinstance(node, ast.Name):
        return env.get(node.id)
    if isinstance(node, ast.Attribute) and (owner := resolve(env, node.value)):
        return owner.members.get(node.attr)
    return None


def _callee(env: Environment, node: ast.expr | None) -> str | None:
    """The library's name for what is called or subscripted."""
    called = node.value if isinstance(node, ast.Subscript) else getattr(node, "func", None)
    symbol = resolve(env, called)
    member = symbol.name if symbol and isinstance(called, ast.Attribute) else None
    return symbol.get("origin", member) if symbol else None


def _size(env: Environment, node: ast.expr | None) -> Size:
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        left, right = _size(env, node.left), _size(env, node.right)
        if isinstance(left, int) and isinstance(right, int) and 0 < right < 2**63 > abs(left):
            return _ARITHMETIC[type(node.op)](left, right)
    symbol = resolve(env, node)
    return symbol.get("size") if symbol else None


def _dims(env: Environment, node: ast.expr | None) -> Shape | None:
    if isinstance(node, ast.Tuple | ast.List):
        if any(isinstance(each, ast.Starred) for each in node.elts):
            return None
        return tuple(_size(env, each) for each in node.elts)
    symbol = resolve(env, node)
    return symbol.get("dims") if symbol else None


def _buffer(env: Environment, name: str, node: ast.expr | None) -> Symbol | None:
    """From an allocation or an annotation."""
    if (maker := _callee(env, node)) not in _BUFFER_MAKERS:
        return Symbol(name, "buffer") if maker in _BUFFER_HINTS else None
    if isinstance(node, ast.Call):
        given = [*node.args, *(each.value for each in node.keywords if each.arg == "shape")]
    else:
        given = getattr(getattr(node, "slice", None), "elts", [])
    return Symbol(name, "buffer", shape=_dims(env, given[0]) if given else None)


def _renamed(symbol: Symbol, name: str) -> Symbol:
    return Symbol(name, symbol.sorts, members=symbol.members, **symbol.attributes)


def _valued(env: Environment, name: str, node: ast.expr | None) -> Symbol:
    if buffer := _buffer(env, name, node):
        return buffer
    if same := resolve(env, node):
        return _renamed(same, name)
    if (size := _size(env, node)) is not None:
        return Symbol(name, "scalar", size=size)
    if _callee(env, node) in _SIZE_MAKERS:
        return Symbol(name, "value", size=name)
    dims = _dims(env, node)
    return Symbol(name, "value") if dims is None else Symbol(name, "value", dims=dims)


def _assigned(env: Environment, target: ast.expr, value: ast.expr | None) -> list[Symbol]:
    if isinstance(target, ast.Name):
        return [_valued(env, target.id, value)]
    if not isinstance(target, ast.Tuple | ast.List):
        return []
    values = getattr(value, "elts", [])
    if len(values) != len(target.elts):
        values = [value if _callee(env, value) in _SIZE_MAKERS else None] * len(target.elts)
    pairs = zip(target.elts, values, strict=True)
    return [symbol for pair in pairs for symbol in _assigned(env, *pair)]


def _rebind(env: Environment, symbol: Symbol) -> Environment:
    """A second binding may be in another branch, so only what both agree on stays known."""
    old = env.get(symbol.name)
    if old and old != symbol and env.is_local(symbol.name) and symbol.sort != "module":
        symbol = Symbol(symbol.name, "buffer" if old.sort == symbol.sort == "buffer" else "value")
    elif old and old != symbol:
        env = env.note("rebound", env.noted("rebound", frozenset()) | {symbol.name})
    return env.declare(symbol)


def _module(env: Environment, path: str) -> Symbol | None:
    found: Symbol | None = Symbol("root", members=env.noted("modules"))
    for step in path.split("."):
        found = found and found.members.get(step)
    return found


def _imported(env: Environment, statement: ast.Import | ast.ImportFrom) -> list[Symbol]:
    """Nothing is known to be in a module other than TileLang's and `math`."""
    symbols = []
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            path = alias.name if alias.asname else alias.name.partition(".")[0]
            name, otherwise = alias.asname or path, "module"
        else:
            path = f"{statement.module}.{alias.name}"
            name, otherwise = alias.asname or alias.name, "value"
        if name == "*":
            owner = _module(env, path.removesuffix(".*"))
            symbols += owner.members.symbols() if owner else []
        else:
            found = _module(env, path)
            if not found and path.startswith("tilelang."):  # from where it is defined
                places = (f"tilelang{inner}.{alias.name}" for inner in ("", ".language", ".layout"))
                found = next(filter(None, (_module(env, place) for place in places)), None)
            symbols.append(_renamed(found or Symbol(name, otherwise), name))
    return symbols


def after(env: Environment, statement: ast.stmt) -> Environment:
    """The environment after a statement that opens no block of its own."""
    symbols: list[Symbol] = []
    if isinstance(statement, ast.Assign):
        symbols = [s for each in statement.targets for s in _assigned(env, each, statement.value)]
    elif isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name):
        if buffer := _buffer(env, statement.target.id, statement.annotation):
            return env.declare(buffer)
        symbols = [_valued(env, statement.target.id, statement.value)] if statement.value else []
    elif isinstance(statement, ast.AugAssign):
        symbols = _assigned(env, statement.target, None)
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        symbols = _imported(env, statement)
    elif isinstance(statement, ast.FunctionDef):
        symbols = [Symbol(statement.name, "function", keywords=keywords_of(statement))]
    elif isinstance(statement, ast.ClassDef):
        symbols = [Symbol(statement.name, "value")]
    for symbol in symbols:
        env = _rebind(env, symbol)
    return env


def _parse(text: str, otherwise: str = "pass") -> Any:
    """An update must not fail, even on more brackets than Python can nest."""
    try:
        return ast.parse(text).body[0]
    except (SyntaxError, RecursionError, MemoryError):
        return ast.parse(otherwise).body[0]


def bind(env: Environment, text: str) -> Environment:
    return after(env, _parse(text))


def _counters(env: Environment, target: ast.expr | None, source: ast.expr) -> Environment:
    counts = _callee(env, source) in _COUNTERS
    for symbol in _assigned(env, target, None) if target else ():
        env = env.declare(symbol.name, "scalar" if counts else "value")
    return env


def bind_with_item(env: Environment, text: str) -> Environment:
    item = _parse(f"with {text}: pass", "with 0: pass").items[0]
    if isinstance(item.optional_vars, ast.Name):  # may be the tuple of all block indices
        return env.declare(item.optional_vars.id, "value")
    return _counters(env, item.optional_vars, item.context_expr)


def enter_for(env: Environment, text: str) -> Environment:
    loop = _parse(f"{text}: pass", "for () in 0: pass")
    return _counters(enter_loop(env), loop.target, loop.iter)


def enter_function(env: Environment, text: str) -> Environment:
    function = _parse(f"{text}: pass", "def _(): pass")
    given = function.args
    inner = enter(after(env, function).note("parameters", None), in_loop=False)
    for each in filter(None, (*given.args, given.vararg, *given.kwonlyargs, given.kwarg)):
        buffer = _buffer(env, each.arg, each.annotation)
        inner = inner.declare(buffer or Symbol(each.arg, "value", size=each.arg))
    return inner


def push(key: str, value: Any, env: Environment) -> Environment:
    return env.note(key, (*env.noted(key, ()), value))


def pop(key: str, env: Environment, count: int = 1) -> Environment:
    return env.note(key, env.noted(key)[:-count] or None)


def in_loop(env: Environment) -> bool:
    return bool(env.noted("loops", (False,))[-1])


def enter(env: Environment, in_loop: bool) -> Environment:
    return push("loops", in_loop, env.enter())


def enter_loop(env: Environment, _text: str = "") -> Environment:
    return enter(env, in_loop=True)


def leave_function(env: Environment) -> Environment:
    return pop("loops", env.leave())


def leave_block(env: Environment) -> Environment:
    """A block's own names end with it; what it assigned to older names is no longer known."""
    outer = leave_function(env)
    for name in env.noted("rebound", ()):
        if env.is_local(name) and name in outer:
            outer = outer.declare(name, "value")
    return outer


def note_parameter(env: Environment, name: str) -> Environment:
    return push("parameters", name, env)


def is_new_parameter(env: Environment) -> bool:
    *earlier, name = env.noted("parameters")
    return name not in earlier


def enter_lambda(env: Environment, text: str) -> Environment:
    names = [each.arg for each in _parse(f"{text} 0").value.args.args]
    env = (pop("parameters", env, len(names)) if names else env).enter()
    for name in names:
        env = env.declare(name, "value")
    return env
