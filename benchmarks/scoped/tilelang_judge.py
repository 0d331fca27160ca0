"""Finds the references of a TileLang text with Python's `ast`.

It shares no code with the grammar: only the list of TileLang's names.
"""

from __future__ import annotations

import ast
import builtins
import json
import math
import warnings
from collections import ChainMap
from collections.abc import Iterable
from importlib.resources import files
from itertools import accumulate

from benchmarks.scoped.judging import Reference

_NAMES = json.loads(files("gramask.languages.tilelang").joinpath("names.json").read_bytes())
_MODULES = {
    "tilelang": {**_NAMES["tilelang"], "language": _NAMES["language"]},
    "math": dict.fromkeys(dir(math)),
}
_ATTRIBUTES = {name for names in _NAMES["attributes"].values() for name in names}


class _Walk(ast.NodeVisitor):
    """A name stands for a dict of members, a string of keywords, or None."""

    def __init__(self, text: str, outer: Iterable[str], is_sure: bool) -> None:
        self.is_sure = is_sure
        given = {"T": _NAMES["language"], "tilelang": _MODULES["tilelang"]}
        self.names = ChainMap(dict.fromkeys(outer), given, dict.fromkeys(dir(builtins)))
        self.lines = [0, *accumulate(map(len, text.encode().splitlines(keepends=True)))]
        self.found: list[Reference] = []

    def refer(self, name: str, line: int, column: int, exists: bool) -> None:
        self.found.append(Reference(name, self.lines[line - 1] + column, exists))

    def each(self, *nodes: ast.AST | None) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def block(self, *nodes: ast.AST | None, names: Iterable[str] = ()) -> None:
        self.names = self.names.new_child(dict.fromkeys(names))
        self.each(*nodes)
        self.names = self.names.parents

    def suite(self, *nodes: ast.AST) -> None:
        """A block that is no function, so that assigning to an outer name rebinds it."""
        self.names = inner = self.names.new_child()
        self.each(*nodes)
        self.names = inner.parents
        self.names.update({name: None for name in inner.maps[0] if name in self.names})

    def visit_Name(self, node: ast.Name) -> object:
        if isinstance(node.ctx, ast.Store):
            self.names[node.id] = None
        else:
            self.refer(node.id, node.lineno, node.col_offset, node.id in self.names)
        return self.names.get(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> object:
        owner = self.visit(node.value)
        members = owner if isinstance(owner, dict) else dict.fromkeys(_ATTRIBUTES)
        column = node.end_col_offset - len(node.attr.encode())
        if (
            not self.is_sure
            or owner is _NAMES["language"]
            or any(owner is m for m in _MODULES.values())
        ):
            self.refer(node.attr, node.end_lineno, column, node.attr in members)
        return members.get(node.attr)

    def visit_Call(self, node: ast.Call) -> None:
        keywords = self.visit(node.func)
        self.each(*node.args, *(each.value for each in node.keywords))
        if isinstance(keywords, str) and keywords != "**":
            for each in node.keywords:
                if each.arg:
                    self.refer(each.arg, each.lineno, each.col_offset, each.arg in keywords.split())

    def visit_Assign(self, node: ast.Assign) -> None:
        self.each(node.value, *node.targets)

    def use(self, target: ast.expr) -> None:
        if isinstance(target, ast.Name):
            target.ctx = ast.Load()
        self.visit(target)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        self.use(node.target)
        self.visit(node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.each(node.annotation, node.value)
        (self.visit if node.value or self.is_sure else self.use)(node.target)

    def visit_For(self, node: ast.For) -> None:
        self.suite(node.iter, node.target, *node.body, *node.orelse)

    def visit_While(self, node: ast.While) -> None:
        self.suite(node.test, *node.body, *node.orelse)

    def visit_With(self, node: ast.With) -> None:
        self.suite(*node.items, *node.body)

    def visit_GeneratorExp(self, node: ast.GeneratorExp | ast.DictComp) -> None:
        clauses = (part for each in node.generators for part in (each.iter, each.target, *each.ifs))
        parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
        self.block(*clauses, *parts)

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp

    def parameters(self, given: ast.arguments) -> list[str]:
        listed = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
        self.each(*given.defaults, *given.kw_defaults, *(a.annotation for a in listed if a))
        return [each.arg for each in listed if each]

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.block(node.body, names=self.parameters(node.args))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.each(*node.decorator_list, node.returns)
        names = self.parameters(node.args)
        self.names[node.name] = None
        self.block(*node.body, names=names)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            path = alias.name if alias.asname else alias.name.partition(".")[0]
            self.names[alias.asname or path] = _look_up(path)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self.names[alias.asname or alias.name] = _look_up(f"{node.module}.{alias.name}")


def _look_up(path: str) -> object:
    found = _MODULES
    for step in path.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def references(text: str, context: str | Iterable[str] = (), sure: bool = False) -> list[Reference]:
    """Of a whole text. The context is Python source whose imports count, or names.

    `sure` leaves out the attributes of what is no known module, and names that are only annotated.
    """
    walk = _Walk(text, () if isinstance(context, str) else context, sure)
    if isinstance(context, str):
        imports = (s for s in _parse(context).body if isinstance(s, ast.Import | ast.ImportFrom))
        walk.each(*imports)
    walk.visit(_parse(text))
    # Before Python 3.12, the places that `ast` gives within f-strings may be off.
    data = text.encode()
    placed = (each for each in walk.found if data.startswith(each.name.encode(), each.start))
    return list({*placed, *(each for each in walk.found if not each.exists)})


def _closed(text: str) -> Iterable[str]:
    """Ways to end a text that was cut off between two words."""
    closers = []
    for character in "\n".join(line.partition("#")[0] for line in text.split("\n")):
        if character in "([{":
            closers.append(")]}"["([{".index(character)])
        elif character in ")]}" and closers:
            closers.pop()
    brackets = "".join(reversed(closers))
    return (text + brackets + end for end in ("", ": pass", " pass"))


def ghosts(text: str, finished: bool = True) -> list[str]:
    """The names that do not exist. An unfinished text is judged up to its last sure reference."""
    ends = [len(text)] if finished else range(len(text) - 1, 0, -1)
    for end in ends:
        # A name at the very end may be cut short, or about to be assigned, or a keyword.
        if not finished and not (text[end] in "([.\n" or text[end - 1] in ")]"):
            continue
        completions = [text] if finished else _closed(text[:end])
        for completion in completions:
            try:
                found = references(completion, sure=True)
            except SyntaxError:
                if finished:
                    raise
                continue
            return [each.name for each in sorted(found, key=lambda r: r.start) if not each.exists]
    return []
