import random
import sys
from contextlib import suppress
from types import ModuleType

import pytest
from languages.walks import SEEDS, Walker
from support import ENGINE, accepts, is_viable

import gramask as gm
from benchmarks.scoped import judging, kernel_prompts, tilelang_judge
from gramask.languages import tilelang

FACTORY = '''\
import math
import tilelang.language as T
from tilelang.layout import make_swizzled_layout as swizzle


@tilelang.jit(out_idx=[-1], pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})
def scores(M, N, K, rows=64, cols=32, deep=16, *, causal: bool = False):
    """Scaled products."""
    assert M % rows == 0, f"{M} rows are no multiple of {rows + 0}"
    scale = 1.0 / math.sqrt(K)
    shape = [M, K]
    if not causal:
        stages = 2
    elif K > 64 and N in (1, 2):
        stages = 1
    else:
        raise ValueError("too shallow")

    @T.macro
    def halve(tile, by=2):
        tile[0, 0] /= by

    @T.prim_func
    def main(
        Q: T.Tensor(shape, "float16"),  # queries
        P: T.Tensor((N, K), T.float16),
        S: T.Tensor((M, N), dtype=T.float32),
    ):
        with T.Kernel(T.ceildiv(N, cols), T.ceildiv(M, rows), threads=128) as (bx, by):
            q = T.alloc_shared((rows, deep), Q.dtype)
            p = T.alloc_shared([cols, deep], P.dtype)
            s = T.alloc_fragment((rows, cols), "float32")
            out = T.alloc_shared((rows, cols), "float32")
            T.annotate_layout({q: swizzle(q), p: T.Layout(p.shape, lambda i, j: [j, i])})

            # The product.
            for k in T.Pipelined(T.ceildiv(K, deep), num_stages=stages):
                T.copy(Q[by * rows : (by + 1) * rows, k * deep], q)
                T.copy(P[bx * cols, k * deep], p)
                T.gemm(q, p, s, transpose_B=True, policy=T.GemmWarpPolicy.FullRow)
            for i, j in T.Parallel(rows, cols):
                s[i, j] *= -scale if i >= j else T.exp2(scale)
            while bx < 0:
                break
            halve(s, by=4)
            T.copy(s, out)
            T.copy(out, S[by * rows, bx * cols])

    return main
'''
EAGER = """\
@tilelang.jit
def double(X, size):
  n = T.const("n")
  X: T.Tensor[[n], T.float32]
  Y = T.empty((n,), T.float32)
  with T.Kernel(n // size) as block:
    for i in T.Parallel(size): Y[block * size + i] = X[block * size + i] * 2
  return Y"""
GRAMMAR = tilelang.grammar()
OPEN = tilelang.grammar(open_names=True)
TILES = {
    name: {"shape": shape}
    for name, shape in {
        "mk": ["m", "k"],
        "kn": ["k", "n"],
        "nk": ["n", "k"],
        "km": ["k", "m"],
        "mn": ["m", "n"],
        "row": ["m"],
        "small": [16, 16],
        "large": [32, 32],
    }.items()
}


def body(*lines):
    return "def f(flag):\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "text", [FACTORY, EAGER, FACTORY.replace("\n", "\r\n"), FACTORY.replace("    ", "\t")]
)
def test_whole_kernels_are_accepted(text):
    assert accepts(GRAMMAR, text)
    assert accepts(OPEN, text)


@pytest.mark.parametrize("text", [FACTORY, EAGER])
def test_every_renamed_reference_is_blocked_unless_names_are_open(text):
    references = tilelang_judge.references(text, sure=True)
    assert len(references) > 20
    assert all(each.exists for each in references)
    assert list(judging.unblocked(ENGINE, GRAMMAR, text, references)) == []
    assert {*judging.unblocked(ENGINE, OPEN, text, references)} == {*references}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("halve(s, by=4)", "halve(s, by=i)"),  # its loop has ended
        ("halve(s, by=4)", "halve(tile)"),
        ("halve(s, by=4)", "halve(s, rows=4)"),
        ("halve(s, by=4)", "fresh = fresh"),
        ("halve(s, by=4)", "fresh += 1"),
        ("halve(s, by=4)", "T.shape"),
        ("halve(s, by=4)", "x = (T).shape"),
        ("halve(s, by=4)", "T.fill([ghost for _ in s])"),
        ("Q.dtype", "Q.kind"),
        ("halve(s, by=4)", "break"),
        ("halve(s, by=4)", " halve(s)"),
        ("return main", "return q"),
        ("import math\n", ""),
        ("import math", "import json as math"),
        ("cols=32", "cols=32, M=1"),
        ("T.copy(s, out)", "T.copy(s, q)"),
        ("transpose_B=True, ", ""),
    ],
)
def test_a_name_that_exists_elsewhere_is_blocked(right, wrong):
    assert right in FACTORY
    assert not accepts(GRAMMAR, FACTORY.replace(right, wrong))


@pytest.mark.parametrize(
    ("call", "fits"),
    [
        ("T.copy(mk, mk)", True),
        ("T.copy(src=mk, dst=km)", False),
        ("T.copy(mk, row)", False),
        ("T.copy(mk[0, :], row)", True),
        ("T.copy(mk, flag)", True),
        ("T.copy(mk, small)", True),
        ("T.copy(large, small)", False),
        ("T.gemm(mk, kn, mn)", True),
        ("T.gemm(mk, B=kn, C=mn, clear_accum=True)", True),
        ("T.gemm(mk, kn, mn, transpose_B=True)", False),
        ("T.gemm(mk, nk, mn)", False),
        ("T.gemm(mk, nk, mn, transpose_B=False)", False),
        ("T.gemm(mk, nk, mn, transpose_B=not flag)", True),
        ("T.gemm(km, nk, mn, transpose_B=True, k_pack=2, transpose_A=True)", True),
        ("T.gemm(km, kn, mn, True, False)", True),
        ("T.gemm(km, kn, mn, False, False)", False),
        ("T.gemm(mk, kn, mk)", False),
        ("T.gemm(row, kn, mn)", False),
        ("T.gemm(mk[:, :], nk, mn, transpose_B=True)", True),
        ("T.gemm(small, large, small)", False),
    ],
)
def test_shapes_filter_copy_and_gemm(call, fits):
    assert accepts(tilelang.grammar(TILES), body(call)) == fits


def test_sizes_are_followed_through_assignments():
    grammar = tilelang.grammar({**TILES, "half": 8})
    tile = "tile = T.alloc_shared((side, side), 'int8')"
    assert accepts(grammar, body("side = half * 2", tile, "T.copy(tile, small)"))
    assert not accepts(grammar, body("side = half * 2", tile, "T.copy(tile, large)"))
    for opener in ("if flag:", "for i in range(2):"):
        changed = "side = 16", opener, "    side = 32"
        assert accepts(grammar, body(*changed, tile, "T.copy(tile, small)", "T.copy(tile, large)"))


def test_a_macro_takes_any_shape_whatever_its_annotation():
    text = "@T.macro\ndef f(tile: T.SharedBuffer([8, 8], 'int8')):\n    T.copy(tile, small)"
    assert accepts(tilelang.grammar(TILES), text)


@pytest.mark.parametrize(
    "line",
    ["ghost(", "T.ghost", "T.copy(ghost", "T.empty((ghost", "flag[(ghost", "x = lambda: gho"],
)
def test_a_ghost_is_blocked_where_it_is_written(line):
    assert not is_viable(GRAMMAR, body(line)[:-1])


def test_only_tilelangs_blocks_end_their_names():
    for header, lasts in {
        "for i in T.serial(4):": False,
        "with T.Kernel(4) as i, flag:": False,
        "for i in range(4):": True,
        "with flag as i:": True,
    }.items():
        assert accepts(GRAMMAR, body(header, "    x = i", "return i")) == lasts
        assert accepts(GRAMMAR, body(header, "    x = i", "return x")) == lasts
        assert accepts(GRAMMAR, body("x = 0", header, "    x = i", "return x"))


def test_a_budget_ends_a_call_so_that_it_fits():
    for begun in ("T.copy(mk, km", "T.gemm(km, nk, mn", "T.gemm(mk, nk, mn, ", "T.fill([x"):
        for text in (body(begun)[:-1], "import math\n"):
            matcher = ENGINE.matcher(tilelang.grammar(TILES), max_tokens=len(text) + 150)
            assert all(map(matcher.accept, text.encode())), text
    assert not accepts(GRAMMAR, "import math\n")


@pytest.mark.parametrize(
    "context",
    [
        ["M", "größe"],
        {"M": 4, "größe": "scalar"},
        "\ufeffimport os\r\nM = 4\r\nif M:\r\n    größe = os.abort()\r\n",
    ],
)
def test_a_context_gives_the_outer_names(context):
    grammar = tilelang.grammar(context)
    assert accepts(grammar, body("return M + größe"))
    assert not is_viable(grammar, body("return N"))


def test_a_listed_module_keeps_its_members():
    grammar = tilelang.grammar(["T", "math"])
    assert accepts(grammar, body("return T.exp(math.pi)"))
    assert not accepts(grammar, body("return T.shape"))


def test_nesting_that_python_refuses_raises_nothing():
    assert accepts(GRAMMAR, body("x = " + "(" * 210 + "1" + ")" * 210, "return flag"))


def test_ordinary_imports_and_decorators():
    text = (
        "import functools, torch\nfrom tilelang.cuda.intrinsics import get_swizzle_layout\n"
        "@functools.lru_cache(maxsize=4)\n" + body("return [n for n in range(flag)]")
    )
    assert accepts(GRAMMAR, text)
    for wrong in ("functools.lru", "maxsize", "tilelang.cuda"):
        assert not accepts(GRAMMAR, text.replace(wrong, wrong + "z"))
    assert not accepts(tilelang.grammar(modules=[]), text)
    assert accepts(tilelang.grammar(modules=["functools"]), text)


def test_a_module_that_the_context_imports_exists():
    text = body("from own_project.tiles import pad", "return own_project.pad")
    assert accepts(tilelang.grammar("import own_project\n"), text)
    assert not accepts(tilelang.grammar("own_project = 0\n"), text)


def test_a_star_import_of_unknown_names_leaves_tilelang_known():
    grammar = tilelang.grammar("from own_project import *\n")
    assert accepts(grammar, body("T.clear(unknown)"))
    assert not accepts(grammar, body("T.wipe(unknown)"))
    grammar = tilelang.grammar("from tilelang.autotuner import *\n")
    assert accepts(grammar, body("return autotune"))
    assert not accepts(grammar, body("return unknown"))


def test_the_environment_shows_buffers_and_shapes():
    matcher = ENGINE.matcher(GRAMMAR)
    assert all(map(matcher.accept, FACTORY[: FACTORY.index("T.annotate") + 2].encode()))
    assert matcher.environment.names("buffer") == ["P", "Q", "S", "out", "p", "q", "s"]
    assert matcher.environment["Q"].get("shape") == ("M", "K")


def test_the_library_may_be_a_list_a_module_or_a_tree(tmp_path):
    module = ModuleType("language")
    module.spin = lambda tile, turns=1: None
    package = tmp_path / "tilelang" / "language"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("from .ops import *")
    (package / "ops.py").write_text("__all__ = ['spin']\ndef spin(tile, turns=1): 0\ndef fill(): 0")
    for library in (["T.spin"], module, tmp_path):
        grammar = tilelang.grammar(library=library)
        assert accepts(grammar, body("T.spin(flag, turns=2)"))
        assert not is_viable(grammar, body("T.fill(flag, 0)"))
        assert accepts(grammar, body("T.spin(flag, laps=2)")) == isinstance(library, list)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"context": "M = )\n"}, "line 1, column 5"),
        ({"context": ["block M"]}, "no Python name"),
        ({"context": {"A": "tensor"}}, "sort of 'A'"),
        ({"context": {"A": {"shape": 3}}}, "shape of 'A'"),
        ({"context": 3}, "must map names"),
        ({"library": "nowhere"}, "no TileLang source tree"),
        ({"library": [3]}, "lists names"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(gm.GrammarError, match=message):
        tilelang.grammar(**arguments)


def test_the_judge_finds_ghosts_in_a_text_that_was_cut_off():
    text = kernel_prompts.TILELANG[14].prefix + "A[0, bx], row)\n            T.total(X_lo"
    assert tilelang_judge.ghosts(text, finished=False) == ["A", "total"]
    assert all(is_viable(GRAMMAR, each.prefix) for each in kernel_prompts.TILELANG)


def test_random_walks_end_as_python_with_no_ghost():
    walker = Walker(GRAMMAR, [FACTORY, EAGER])
    judged = 0
    for seed in range(SEEDS):
        text = walker.walk(random.Random(seed))
        assert accepts(OPEN, text), (seed, text)
        # An earlier Python cannot read the f-strings and type parameters of 3.12.
        with suppress(SyntaxError if sys.version_info < (3, 12) else ()):
            assert tilelang_judge.ghosts(text) == [], (seed, text)
            judged += 1
    assert judged > SEEDS * 0.8
