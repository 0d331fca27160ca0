"""`%declare _INDENT _DEDENT`, judged by Lark with its indenter."""

import itertools
import json
import os
import pickle
import random
import textwrap
from pathlib import Path

import lark
import pytest
from lark.indenter import PythonIndenter
from support import BYTES, ENGINE, STOP, accepts, allowed, is_viable

import gramask as gm
from gramask.integrations.serving import Compiler, Settings

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "20"))
DECLARE = "\n%declare _INDENT _DEDENT\n"
NEWLINE = r"_NEWLINE: /(\r?\n[\t ]*)+/" + DECLARE
TREE = "start: node+\nnode: /[a-z]+/ _NEWLINE [_INDENT node+ _DEDENT]\n" + NEWLINE
GOOD, BAD = "a\n   b\n    c\n   d\ne\n", "a\n   b\n  c\n"
LINE_ENDS = [
    r"_NEWLINE: /(\r?\n[\t ]*)+/",
    r"_NEWLINE: /\n */",
    r"_NEWLINE: /(\n\t*)+/" '\n%ignore " "',
    r"_NEWLINE: /(\r?\n[\t ]*)+/" "\n%ignore /[ \\t]+/",
    r"_NEWLINE: /(#[^\n]*\n[\t ]*|\n[\t ]*)+/" '\n%ignore " "\n%ignore /\\\\\\n/',
]
PIECES = [
    "a",
    "b",
    "c",
    "(",
    ")",
    "]",
    "\n",
    "\n ",
    "\n  ",
    "\n\t",
    " ",
    "\t",
    "\r\n",
    "#a\n",
    "\\\n",
]


def judge(text, start="start", parser="earley"):
    indenting = lark.Lark(text, start=start, parser=parser, postlex=PythonIndenter())

    def parses(sample):
        try:
            indenting.parse(sample)
        except (lark.LarkError, AssertionError):  # the second is for a stray closing bracket
            return False
        return True

    return parses


def walk(grammar, rng, pieces, steps):
    """A text of these pieces under the masks, which a token budget brings to an end."""
    tokens = [*BYTES.tokens, *(piece.encode() for piece in pieces if len(piece) > 1)]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[STOP]))
    liked = {tokens.index(piece.encode()) for piece in pieces}
    matcher, out = engine.matcher(grammar, max_tokens=steps), []
    while not matcher.is_finished:
        options = allowed(matcher, len(tokens))
        assert options, f"dead end after {b''.join(tokens[t] for t in out)!r}"
        out.append(rng.choice([t for t in options if t in liked or t == STOP] or options))
        assert matcher.accept(out[-1])
    assert len(out) <= steps
    return b"".join(tokens[token] for token in out[:-1]).decode()


def random_body(rng, depth):
    if depth == 0:
        return rng.choice(['"a"', '"b"', '"a" _NEWLINE', "_NEWLINE", "top", "other"])
    left, right = random_body(rng, depth - 1), random_body(rng, rng.randrange(depth))
    shapes = ["{} {}", "({} | {})", "({})* {}", "{} ({})?", '"(" {} (")" | "]") {}']
    blocks = ["{} _NEWLINE _INDENT ({})+ _DEDENT", "{} [_INDENT {} _DEDENT]"]
    return rng.choice(shapes + blocks * 2).format(left, right)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_grammars_agree_with_the_indenter(seed):
    rng = random.Random(seed)
    text = (
        f'start: top+\ntop: {random_body(rng, 2)} | "c" _NEWLINE\n'
        f'other: {random_body(rng, 1)} | "c"\n{LINE_ENDS[seed % len(LINE_ENDS)]}{DECLARE}'
    )
    expected, grammar = judge(text), gm.lark(text)
    for _ in range(4):
        sample = walk(grammar, rng, PIECES, 20)
        assert expected(sample), (text, sample)
        for _ in range(8):
            at = rng.randrange(len(sample) + 1)
            near = sample[:at] + rng.choice(["", *PIECES]) + sample[at + rng.randrange(2) :]
            assert accepts(grammar, near) == expected(near), (text, near)


def test_every_short_tree_agrees_with_the_indenter():
    expected, grammar = judge(TREE, parser="lalr"), gm.lark(TREE)
    margins = ["", " ", "  ", "\t", " " * 8, " \t", "\t "]
    for *inner, last in itertools.product(margins, repeat=3):
        sample = "a\n" + "".join(f"{margin}b\n" for margin in inner) + last
        assert accepts(grammar, sample) == expected(sample), sample


def test_a_margin_is_refused_at_its_first_wrong_character():
    grammar = gm.lark(
        TREE.replace(r"(\r?\n[\t ]*)+", r"\n *").replace("[_INDENT node+", '[_INDENT "x" _NEWLINE')
    )
    assert grammar.viable_prefix("a\n  x\n    ") == "a\n  x\n  "  # the text may end there
    assert grammar.viable_prefix("a\n  x\n b") == "a\n  x\n "
    assert is_viable(grammar, "a\n" + " " * 300 + "x")


@pytest.fixture(scope="module")
def python():
    text = (Path(lark.__file__).parent / "grammars" / "python.lark").read_text()
    return gm.lark(text, "file_input")


def test_larks_python_grammar_takes_a_real_module(python):
    assert python.accepts(Path(textwrap.__file__).read_text())
    assert not python.warnings


@pytest.mark.parametrize(
    ("text", "is_valid"),
    [
        ("if x: # why\n\n  # so\n\ty = (1,\n2 # two\n)\n        z\nelse:\n a\n ", True),
        ("x = 1 + \\\n  2\n\f\ny\n", True),
        ("def f():\r\n  '''a\r\nb'''\r\n\r\n  return [\r\n]\r\n", True),
        ("if x:\ny\n", False),
        ("x\n y\n", False),
        ("if x:\n  y\n z\n", False),
        ("if x:\n  y\n else:\n  z\n", False),
        ("if x: # why\ny\n", False),
        ("if x:\r\n  \r\ny\r\n", False),
        ("x = 1 +\n2\n", False),
    ],
)
def test_larks_python_grammar(python, text, is_valid):
    assert python.accepts(text) == is_valid


def test_the_end_of_the_text_closes_blocks():
    grammar = gm.lark('start: "a" _NEWLINE _INDENT (start | "b") _DEDENT\n' + NEWLINE)
    assert grammar.accepts("a\n a\n   b") and not grammar.accepts("a\n a\n b")


def test_brackets_may_open_and_close_in_other_rules():
    rules = 'start: open "a"* close _NEWLINE\nopen: OPEN\nOPEN: "(" | "["\nclose: ")" | "x" "]"\n'
    grammar = gm.lark(rules + NEWLINE)
    assert grammar.accepts("[\n a\na\n  x\n]\n") and not grammar.accepts("\n(a)\n")


def test_a_regex_is_no_bracket():
    grammar = gm.lark('start: /\\{/ _NEWLINE _INDENT "a" _NEWLINE _DEDENT /\\}/\n' + NEWLINE)
    assert grammar.accepts("{\n a\n}") and not grammar.accepts("{\na\n}")


def test_a_terminal_that_matches_no_text_reads_no_margin():
    grammar = gm.lark('start: "a" _NEWLINE /x*/ _INDENT /y*/ "b" _DEDENT\n' + NEWLINE)
    assert grammar.accepts("a\n b") and grammar.accepts("a\n yb")
    assert not grammar.accepts("a\nx b")


def test_ignored_text_does_not_swallow_a_line_end():
    grammar = gm.lark(TREE + "%ignore /\\s+/")
    assert grammar.accepts(GOOD) and not grammar.accepts(BAD)


def test_a_newline_terminal_takes_the_longest_match():
    grammar = gm.lark(f'start: "a" _NEWLINE _NEWLINE "b"\n{LINE_ENDS[-1]}{DECLARE}')
    assert grammar.accepts("a\n\\\n\nb") and not grammar.accepts("a\n#c\nb")


def test_other_names_for_the_terminals():
    grammar = gm.lark(TREE.replace("_NEWLINE", "NL").replace("_", ""))
    assert grammar.accepts(GOOD) and not grammar.accepts(BAD)


def test_a_declared_name_that_is_not_used_does_no_harm():
    assert gm.lark('start: "a"\n%declare OTHER _INDENT').node == gm.lark('start: "a"').node


def test_extensions_inside_a_block():
    grammar = gm.lark(
        'start: "a" _NEWLINE _INDENT (item _NEWLINE)+ _DEDENT\n'
        'item: %json {"type": "array"} | "-" note | "=" few\n'
        '  | "z" %lark {start: "z"+\n%ignore "."\n}\n'
        'note[lazy]: /.*;/\nfew[max_tokens=2]: ("x" | "y")+\n' + NEWLINE
    )
    assert accepts(grammar, "a\n  [1, 2]\n  -b c;\n  =xy\n  zz.z\n")
    for wrong in ("a\n  []\n   []\n", "a\n -b;;\n", "a\n =xyx\n", "a\n zz\n  zz\n"):
        assert not accepts(grammar, wrong)


def test_a_nested_grammar_has_its_own_blocks():
    outer = f'start: "a" _NEWLINE _INDENT ("<" %lark {{\n{TREE}}} ">" _NEWLINE)+ _DEDENT\n'
    grammar = gm.lark(outer + NEWLINE)
    assert grammar.accepts(f"a\n  <{GOOD}>\n  <b\n>\n")
    assert not grammar.accepts(f"a\n  <{GOOD}>\n<b\n>\n")
    assert not grammar.accepts(f"a\n  <{BAD}>\n")


def test_it_leaves_the_names_of_a_scoped_grammar_around_it():
    rules = gm.scope.rules(
        'root ::= name "<" tree ">" again',
        name=gm.scope.update(gm.regex("[xy]"), lambda _, text: text),
        tree=gm.lark(TREE),
        again=gm.scope.slot(lambda name: name),
    )
    assert rules["root"].accepts(f"x<{GOOD}>x") and not rules["root"].accepts(f"x<{GOOD}>y")


@pytest.mark.parametrize(
    ("rules", "warning"),
    [
        ('start: "a" | "{" _NEWLINE "}"', "_NEWLINE never matches there"),
        ('start: "a" [_INDENT "b" _DEDENT]', "_INDENT never matches"),
    ],
)
def test_what_never_matches_is_named(rules, warning):
    (found,) = gm.lark(f"{rules}\n{NEWLINE}").warnings
    assert warning in found


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("start: OTHER\n%declare OTHER", (1, 8), "'OTHER' is only declared"),
        ("start: _INDENT\n%declare _INDENT", (1, 8), "only declared"),
        ("%declare start", (1, 10), "only declared"),
        ('start: "a"\n%declare', (2, 9), "a name"),
        ('start: "a"' + DECLARE, (2, 10), "needs a terminal for the end of a line"),
        ('start: "a"\n_NL: /\\n+/' + DECLARE, (2, 1), "_NL must end in a line feed and any"),
        ('start: "a"\n_NL: /\\n {0,8}/' + DECLARE, (2, 1), "any number of spaces"),
        ("start: A\nA: _INDENT\n" + NEWLINE, (4, 10), "part of a terminal"),
        ("start: (_NEWLINE | _INDENT | _DEDENT)*\n" + NEWLINE, (1, 1), "_DEDENT must pair up"),
        ('start: a\na: "1" ")"?\n' + NEWLINE, (2, 1), "brackets must pair up, and in 'a'"),
        ('start: ")" "("\n' + NEWLINE, (1, 1), "brackets must pair up"),
        ('start: "(" a ")"\na: ")" a? "("\n' + NEWLINE, (2, 1), "brackets must pair up"),
        ('start: "{" _NEWLINE "}"\n' + NEWLINE, (1, 1), "ignored inside brackets"),
        ("start: a | /.+/\na[lazy]: /.*;/\n" + NEWLINE, (2, 1), "a lazy rule cannot begin"),
        ("start: _NEWLINE /(?<! )a/\n" + NEWLINE, (1, 17), "lookbehind"),
        ('start: _NEWLINE a\na[max_tokens=3]: "a" "b"+\n' + NEWLINE, (2, 1), "max_tokens"),
        ('start: a\na[max_tokens=3]: "a" _NEWLINE "b"\n' + NEWLINE, (2, 1), "max_tokens"),
    ],
)
def test_errors_name_the_place(text, place, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.lark(text)
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize("budget", [100, 250, 400, 700, 1200])
def test_a_token_budget_leaves_room_for_the_margins_that_are_due(budget):
    block = '("b" _NEWLINE | "c" _NEWLINE ("d" _NEWLINE)~8)+'
    grammar = gm.lark(f'start: "a" _NEWLINE _INDENT {block} _DEDENT\n' + NEWLINE.replace(r"\t", ""))
    wanted, out = b"a\n" + b" " * 100 + b"c", []
    matcher = ENGINE.matcher(grammar, max_tokens=budget)
    while not matcher.is_finished:
        options = allowed(matcher)
        out.append(next((b for b in wanted[len(out) :][:1] if b in options), options[-1]))
        assert matcher.accept(out[-1])
    assert len(out) <= budget and accepts(grammar, bytes(out[:-1]))


def test_the_depth_of_blocks_is_limited():
    lines = [" " * depth + "a\n" for depth in range(102)]
    assert gm.lark(TREE).accepts("".join(lines[:101]))
    with pytest.raises(gm.LimitError, match="100 nested blocks"):
        gm.lark(TREE).accepts("".join(lines))


def test_the_width_of_a_margin_is_limited():
    with pytest.raises(gm.LimitError, match="indented by more than"):
        gm.lark(TREE).accepts("a\n" + "\t" * 600 + "b\nc\n")


def test_a_server_takes_it():
    compiler = Compiler(BYTES, Settings())
    content = {"type": "grammar", "syntax": "lark", "grammar": TREE}
    tag = {"type": "tag", "begin": "<t>", "content": content, "end": "</t>"}
    request = json.dumps({"type": "structural_tag", "format": {"type": "plus", "content": tag}})
    for text, is_valid in (GOOD, True), (BAD, False):
        assert compiler.cursor("grammar", TREE).accept([*text.encode(), STOP]) == is_valid
        tagged = f"<t>{GOOD}</t><t>{text}</t>".encode()
        assert compiler.cursor("structural_tag", request).accept([*tagged, STOP]) == is_valid


def test_what_cannot_carry_it_says_so(tmp_path):
    with pytest.raises(gm.UsageError, match="Lark grammar with indentation"):
        gm.Engine(BYTES).save(gm.lark(TREE), tmp_path / "tree.gramask")
    with pytest.raises(gm.UsageError, match="Lark grammar with indentation"):
        pickle.dumps(gm.lark(TREE))
    form = {"type": "grammar", "syntax": "lark", "definition": TREE}
    with pytest.raises(gm.GrammarError, match=r"format/definition.*indentation"):
        gm.tools([{"type": "custom", "name": "f", "format": form}], "hermes")
