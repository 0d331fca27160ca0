"""Imports and includes point down the lists here, and no folder holds an import circle."""

import ast
import re
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE, CORE = ROOT / "src", ROOT / "core"
# From the top down.
LAYERS = [
    *("cli", "model", "integrations", "io", "induce", "languages", "scope", "saved", "tools"),
    *("operators", "grammars", "schema", "syntax", "runtime", "vocabulary", "grammar", "_util"),
    *("limits", "errors", "_core"),
]
CORE_LAYERS = [
    *("bindings", "batch", "matcher", "budget", "analysis", "scopes", "masks", "parser"),
    *("values", "vocabulary", "automata", "nodes", "base"),
]
# These stand above all layers. The layers above `scope` may use the public API, as users do.
FACADE = ("__init__", "__main__")
# The documented methods `Engine.save` and `Engine.load` only call the functions of `saved`.
UPWARD = {("gramask.runtime.engine", "gramask.saved")}


def module_of(path):
    return ".".join(path.relative_to(SOURCE).with_suffix("").parts)


def resolved(name):
    """The module that a dotted name is or stands in."""
    path = SOURCE.joinpath(*name.split("."))
    if path.is_dir():
        return f"{name}.__init__"
    is_module = path.with_suffix(".py").exists() or path.with_suffix(".pyi").exists()
    return name if is_module else resolved(name.rpartition(".")[0])


@cache
def imports():
    """Each module of the package with each that it imports, also late or for types alone."""
    pairs = set()
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"a relative import in {path}"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = (prefix + alias.name for alias in node.names)
                pairs |= {(module_of(path), resolved(n)) for n in names if n.startswith("gramask")}
    return sorted(pairs)


def test_imports_point_down():
    rank = {layer: at for at, layer in enumerate(LAYERS)}
    parts = {
        module_of(path).split(".")[1] for path in SOURCE.rglob("*.py*") if path.suffix != ".pyc"
    }
    assert parts == {*LAYERS, *FACADE}
    upward = []
    for importer, imported in imports():
        own, other = importer.split(".")[1], imported.split(".")[1]
        if own in FACADE or (importer, f"gramask.{other}") in UPWARD:
            continue
        if rank[own] >= rank["scope"] if other in FACADE else rank[other] < rank[own]:
            upward.append(f"{importer} imports {imported}")
    assert not upward


FOLDERS = sorted(module_of(path.parent) for path in SOURCE.glob("gramask/*/**/__init__.py"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_folder_holds_a_circle(folder):
    """A folder inside it counts as one module."""
    needs = defaultdict(set)
    for pair in imports():
        if all(name.startswith(f"{folder}.") for name in pair):
            own, other = (name.removeprefix(f"{folder}.").split(".")[0] for name in pair)
            needs[own] |= {other} - {own}
    TopologicalSorter(needs).prepare()  # raises CycleError, which names the circle


def test_includes_point_down():
    files = [*CORE.glob("*/*.h"), *CORE.glob("*/*.cpp")]
    assert {path.parent.name for path in files} == set(CORE_LAYERS)
    upward = [
        f"{path.relative_to(CORE)} includes {target}/"
        for path in files
        for target in re.findall(r'#include "(\w+)/', path.read_text(encoding="utf-8"))
        if CORE_LAYERS.index(target) < CORE_LAYERS.index(path.parent.name)
    ]
    assert not upward
