"""What a module offers does not depend on what was read before it, or on another thread."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest

from gramask.languages.python.library.modules import Modules
from gramask.scope.types import ANY


def written(folder, **sources):
    for name, source in sources.items():
        (folder / f"{name}.py").write_text(source)
    return folder


def ask(modules, path):
    """For `module`, what `*` binds. For `module.name`, its type and whether that is open."""
    module, _, name = path.partition(".")
    if not name:
        return " ".join(sorted(modules.get(module).exported()))
    own = modules.get(module).member(name).type
    return own.name, own.is_open()


UNKNOWN = "any", True
CYCLES = {
    "two stars": (
        {"a": "from b import *\nx = 1", "b": "from a import *\ny = 1"},
        {"a": "x y", "b": "x y", "a.y": ("builtins.int", False), "b.x": ("builtins.int", False)},
    ),
    "three stars": (
        {"a": "x = 1\nfrom b import *", "b": "y = 1\nfrom c import *", "c": "from a import *"},
        {"a": "x y", "b": "x y", "c": "x y", "c.y": UNKNOWN},
    ),
    "__all__": (
        {
            "a": "from b import *\n__all__ = dir()\nx = _x = 1",
            "b": "from a import *\nfrom c import *\ny = _y = 1",
            "c": "from a import *\n__all__ = ['_z', 'z']\n_z = z = hidden = 1",
        },
        {"a": "__all__ _x x y z", "b": "x y z", "c": "_z z"},
    ),
    "re-exports": (
        {"a": "from b import x", "b": "from c import x", "c": "from a import x\ny = x"},
        {"a.x": UNKNOWN, "b.x": UNKNOWN, "c.x": UNKNOWN, "c.y": UNKNOWN},
    ),
    "bases": (
        {"a": "import b\nclass A(b.B): ...\nclass C: ...", "b": "import a\nclass B(a.A): ..."},
        {"a.A": ("a.A", True), "b.B": ("b.B", True), "a.C": ("a.C", False)},
    ),
    "aliases": (
        {"a": "import b\nA = b.B[0]\nclass C(A): ...", "b": "import a\nB = a.A[0]"},
        {"a.A": UNKNOWN, "b.B": UNKNOWN, "a.C": ("a.C", True)},
    ),
    "objects that are made anew": (
        {"a": "class A:\n  p: 'A().p'\n  __call__: 'A'\nx = A().p\ny = A()()\nz = A()"},
        {"a.x": UNKNOWN, "a.y": UNKNOWN, "a.z": ("a.A", False)},
    ),
}


@pytest.mark.parametrize(("sources", "expected"), CYCLES.values(), ids=CYCLES)
def test_a_cycle_reads_the_same_in_every_order(tmp_path, sources, expected):
    written(tmp_path, **sources)
    for order in permutations(expected):
        modules = Modules((tmp_path,), None)
        assert {path: ask(modules, path) for path in order} == expected, order


@pytest.mark.parametrize(("sources", "expected"), CYCLES.values(), ids=CYCLES)
def test_a_cycle_reads_the_same_from_several_threads(tmp_path, sources, expected):
    written(tmp_path, **sources)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(len(expected)) as pool:
            for _ in range(5):
                shared = [Modules((tmp_path,), None)] * len(expected)
                assert list(pool.map(ask, shared, expected)) == list(expected.values())
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("link", ["from m{} import *", "from m{} import f"])
@pytest.mark.parametrize("is_cycle", [False, True])
def test_a_long_chain_reads_the_same_from_both_ends(tmp_path, link, is_cycle):
    written(tmp_path, **{f"m{n}": link.format(n + 1) for n in range(100)})
    written(tmp_path, m100="from m0 import f" if is_cycle else "def f(): ...")
    for order in (range(101), range(100, -1, -1)):
        modules = Modules((tmp_path,), None)
        found = {ask(modules, f"m{n}.f") for n in order}
        assert found == {UNKNOWN if is_cycle else ("m100.f", False)}


def test_the_depth_of_the_caller_decides_nothing(tmp_path):
    written(tmp_path, a=f"class A: ...\nx: {' | '.join('A' * 300)}\ny = A{'.b' * 1500}")
    modules = Modules((tmp_path,), None)

    def from_depth(depth):
        return from_depth(depth - 1) if depth else ask(modules, "a.x")

    assert from_depth(sys.getrecursionlimit() - 200) == ("a.A", False)
    assert modules.get("a").member("y").type is ANY
