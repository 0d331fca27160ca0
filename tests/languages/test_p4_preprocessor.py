import json

import pytest
from support import accepts, is_viable

import gramask as gm
from benchmarks.scoped.judging import BYTES
from gramask.integrations.serving.compiler import Compiler, Settings
from gramask.languages import p4
from gramask.languages.p4.conditions import holds

FILES = {
    "include/headers.p4": '#ifndef H\n#define H\n#include "w.h"\nheader h { bit<W> ttl; }\n#endif',
    "include/w.h": "#define W 8",
    "actions.p4": "action hop() { x.ttl = x.ttl - 1; }",
    "broken.p4": "const bit A = 1;\nconst bit B = ghost;",
    "itself.p4": '#include "itself.p4"',
}
PROGRAM = """\
#include "include/headers.p4"
#include "./include/headers.p4"
#define TTL x.ttl
#define BYTE bit<W>
#define IS_LAST(header_) (header_.ttl == 1)
#define RESET(value) \\
    TTL = value
#if defined(H) && W * 2 > 8
const BYTE FIRST = 64;
#elif 1
#error "too narrow"
#else
#ifdef H
this is not read
#endif
#endif
control c(inout h x) {
#include "actions.p4"
    apply {
#ifndef H
        ghost();
#else
        if (IS_LAST(x)) RESET(FIRST); else hop();
#endif
#undef W
        bit W = 1;
        TTL = TTL + 1;
    }
}
"""
GRAMMAR = p4.grammar(includes=FILES)


def test_a_program_with_includes_macros_and_conditions():
    assert accepts(GRAMMAR, PROGRAM)
    assert accepts(GRAMMAR, PROGRAM.replace("\n", "\r\n"))
    assert accepts(p4.grammar(open_names=True), PROGRAM)
    assert not accepts(p4.grammar(), PROGRAM)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("TTL x.ttl", "TTL x.hops"),
        ("header_.ttl", "header_.hops"),
        ("RESET(FIRST)", "RESET(LAST)"),
        ("RESET(FIRST);", "RESET(FIRST)"),
        ("IS_LAST(x)", "IS_LAST"),
        ("W * 2 > 8", "W * 2 > 16"),
        ("#ifndef H", "#ifdef H"),
        ("#undef W\n", ""),
        ("#undef W", "#undef TTL"),
        ("#endif\n#undef", "#undef"),
        ("#endif\n#undef", "#endif\n#endif\n#undef"),
        ("inout h x", "inout h y"),
    ],
)
def test_only_what_the_preprocessor_leaves_exists(right, wrong):
    assert right in PROGRAM
    assert not accepts(GRAMMAR, PROGRAM.replace(right, wrong))


@pytest.mark.parametrize("start", ["a", "b", "it", "m"])
def test_a_file_that_cannot_stand_here_is_not_begun(start):
    assert is_viable(GRAMMAR, '#include "' + start[:-1])
    assert not is_viable(GRAMMAR, '#include "' + start)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken.p4", "line 2, column 15: broken.p4 has an unknown name"),
        ("itself.p4", "over 16 files deep"),
        ("missing.p4", 'no file "missing.p4"'),
    ],
)
def test_a_context_says_what_is_wrong_with_its_include(name, message):
    with pytest.raises(gm.GrammarError, match=message):
        p4.grammar(f'#include "{name}"', includes=FILES)


def test_no_include_leaves_the_folder(tmp_path):
    (folder := tmp_path / "src").mkdir()
    (outside := tmp_path / "outside.p4").write_text("const bit A = 1;")
    (folder / "inside.p4").write_text("const bit A = 1;")
    (folder / "link.p4").symlink_to(outside)
    grammar = p4.grammar(includes=folder)
    assert accepts(grammar, '#include "inside.p4"\nconst bit B = A;')
    for path in ("../outside.p4", outside, "link.p4"):
        assert not accepts(grammar, f'#include "{path}"\nconst bit B = A;')
    with pytest.raises(gm.GrammarError, match="must be a folder"):
        p4.grammar(includes=outside)


def test_a_request_names_no_file(tmp_path):
    (file := tmp_path / "own.p4").write_text("const bit A = 1;")
    compiler = Compiler(BYTES, Settings())
    for extra in ({"environment": f'#include "{file}"'}, {"includes": str(tmp_path)}):
        with pytest.raises(gm.GrammarError, match=r"no file|takes only"):
            compiler.cursor("grammar", json.dumps({"language": "p4", **extra}))


def test_macros_that_multiply_or_name_each_other_are_not_usable():
    doubling = "".join(f"#define M{n + 1} (M{n} + M{n})\n" for n in range(60))
    grammar = p4.grammar(f"#define M0 1\n{doubling}#define A B\n#define B A\n")
    assert accepts(grammar, "const bit x = M4;")
    assert not accepts(grammar, "const bit x = M60;")
    assert not accepts(grammar, "const bit x = A;")


def test_a_macro_may_call_a_method_of_its_argument():
    context = "#include <v1model.p4>\nregister<bit>(1) r;\n#define CLEAR(x) x.%s(0, 0)\n"
    assert accepts(p4.grammar(context % "write"), "action a() { CLEAR(r); }")
    for wrong in ("erase", "_", "write<bit>"):
        assert not accepts(p4.grammar(context % wrong), "action a() { CLEAR(r); }")


@pytest.mark.parametrize(
    "condition", ["1 + 2 * 3 == 7", "!(1 & 2 == 2) == 0", "-7 / 2 == -3", "8 - 4 - 4 == 0 || 1 / 0"]
)
def test_conditions_follow_c(condition):
    assert holds(condition)
    assert not holds(f"!({condition})")


def test_there_is_no_dead_end():
    texts = gm.scope.check_language(GRAMMAR, examples=[PROGRAM], walks=8, steps=30)
    assert all(map(GRAMMAR.accepts, texts))
