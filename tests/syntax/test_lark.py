import itertools
import random
import re

import lark
import pytest
from support import accepts, is_viable

import gramask as gm
from gramask.syntax.lark.library import MODULES

TERMINALS = ['"a"', '"b"', '"ab"', '"A"i', "/a+/", "/[ab]b?/", '"a".."b"', '"/"', '" "', "/[ a]b/"]
IGNORED = ['" "', "/ +/", r"/\/[^ ]*/", r"/\/a*\//", "/ b?/", r"/( |\/a* )+/"]


def texts(alphabet, longest):
    return ["".join(p) for n in range(longest + 1) for p in itertools.product(alphabet, repeat=n)]


def earley(text):
    parser = lark.Lark(text, parser="earley", lexer="dynamic_complete", ambiguity="forest")

    def parses(sample):
        try:
            parser.parse(sample)
        except lark.UnexpectedInput:
            return False
        return True

    return parses


def random_body(rng, depth):
    if depth == 0:
        return rng.choice([*TERMINALS, "top", "other", "other", "WORD"])
    left, right = random_body(rng, depth - 1), random_body(rng, rng.randrange(depth))
    shapes = ["{} {}", "{} {}", "({} | {})", "({})* {}", "{} ({})+", "({})? {}", "({})~1..2 {}"]
    return rng.choice(shapes).format(left, right)


@pytest.mark.parametrize("seed", range(60))
def test_random_grammars_agree_with_lark(seed):
    rng = random.Random(seed)
    text = (
        f"start: top\ntop: {random_body(rng, 2)} | {rng.choice(TERMINALS)}\n"
        f"other: {random_body(rng, 1)} | {rng.choice(TERMINALS)}\n"
        'WORD: "b" "a"*\n' + "".join(f"%ignore {i}\n" for i in rng.sample(IGNORED, seed % 3))
    )
    expected, grammar = earley(text), gm.lark(text)
    longer = ["".join(rng.choices("aab /", k=rng.randint(4, 7))) for _ in range(80)]
    for sample in texts("ab /", 3) + longer:
        if accepts(grammar, sample) != expected(sample):
            assert accepts(grammar, sample) and "in a row" in str(grammar.warnings), (text, sample)


@pytest.mark.parametrize("name", sorted(name for name in MODULES["common"] if "INNER" not in name))
def test_common_terminals_agree_with_lark(name):
    text = f"start: {name}\n%import common.{name}"
    pattern = re.compile(lark.Lark(text).terminals[0].pattern.to_regexp())
    grammar = gm.lark(text)
    rng = random.Random(0)
    alphabets = ["1.e-+", '"\\a\n', "/*a\n", "#-\n\r \t", "aFG_1é"]
    samples = ["".join(rng.choices(a, k=rng.randint(1, 6))) for a in alphabets for _ in range(150)]
    for sample in [*samples, "/*/*/", "/**/*/", '"\\""', '"a""']:
        match = pattern.match(sample)
        assert accepts(grammar, sample) == bool(match and match.end() == len(sample)), sample


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ('?start.2: _a -> x\n  // note\n  | B\n!_a: "a"\nB.-1: "b"', ["a", "b"], ["ab"]),
        ('\ufeffstart: a # note\r\na: "//#" \\\r\n "\\"\\n\\d"\r\n', ['//#"\n\\d'], []),
        (r'start: "<\/p>\b" "\\/"', ["</p>\b\\/"], ["<\\/p>\b\\/"]),
        ('start: "a"~2 "b"~1..2 "c"{2,} my-d{,1}\nmy-d: "d"', ["aabcc", "aabbccd"], ["aabc"]),
        ('start: ("a"\n  "b") ["c" | "d"]', ["ab", "abd"], ["a", "abcd"]),
        (r'start: "ärger"i /\w./s /a b/x', ["ÄRGERé\nab"], ["argeré\nab"]),
        (r"start: /[&&[][+--][a\&&\d]/", ["[,&", "&-1"], ["a,&"]),
        ('start: NUM "em"\nNUM: /[0-9]+(e[0-9]+)?/', ["3em", "3e2em"], ["3e"]),
        (
            'start: list{pair{"a", B}, ","}\nlist{x, s}: x (s x)*\npair{l, r}: l r\nB: "b"',
            ["ab,ab"],
            ["a,b"],
        ),
        ('start: apply{twice, "a"}\napply{f, x}: f{x}\ntwice{x}: x x', ["aa"], ["a"]),
        ('start: nest{"a"}\nnest{x}: x | "(" nest{x} ")"', ["((a))"], ["(a"]),
        ("start: N WORD\n%import common.INT -> N\n%import common (WORD, WS)", ["1a"], ["1 a"]),
        ('start: A b\nA: "a"\nb: "b"\n%extend A: "x"\n%override b: "y"', ["ay", "xy"], ["ab"]),
        ('start: S+\nS: "<" /.*?/ ">"', ["<a><b>"], ["<a>b>"]),
        (r'start: /".*?"[a-z]*|#.*/', ['"a"bc', "#abc"], ['"a"b"']),
        ('start: S\nS: "\'" /.*?/ /(?<!\\\\)/ "\'"', [r"'a\'b'"], ["'a'b'"]),
        ('start: head "1"\nhead[lazy]: /.*/ "<f"', ["a<<f1"], ["<f<f1"]),
        ('start: a "1"\na[suffix=END]: /.*/\nEND: /!!?/', ["x!1"], ["x!!1", "x1"]),
        ('start: a "1"\na[stop="!"]: /.*/', ["x!1"], ["x1"]),
        ('start: a "!1"\na[stop="!"]: /.*/', ["x!1"], ["x!!1"]),
        ('start: a E\nE: "!"\na[stop="!"]: /.*/', ["x!"], ["x!!"]),
        ('start: a ("!" /1/ | "!2")\na[stop="!"]: /.*/', ["x!1", "x!2"], ["x!!1", "x!!2"]),
        ('start: a\na[stop=""]: /.*/', ["", "xy"], ["\n"]),
        ('start: ID\nID: /[a-z]+/ & ~("if" | "do") | "?"', ["iff", "?"], ["if", "1"]),
        ('%llguidance {}\nstart: "=" %json {"enum": [1,\n "//"]} ";"', ["=1;", '="//";'], ["=2;"]),
        ('start: "=" %json {"const": [1]}\n%ignore /#.*/\n%ignore "\\n"', ["=#\n[1]"], ["=#[1]"]),
    ],
)
def test_syntax(text, good, bad):
    grammar = gm.lark(text)
    assert [sample for sample in good + bad if accepts(grammar, sample)] == good
    assert not grammar.warnings


@pytest.mark.parametrize(
    ("body", "good", "bad"),
    [
        ('"a" "b"\n%ignore /#.*/\n%ignore /\\s+/', [" a#x\nb #", "#\nab"], ["a#b", "a# b", "#ab"]),
        ('"a" "b"\n%ignore /#.*?#/', ["a#x#b"], ["a#x#x#b"]),
        ('"a" "\\n" "b"\n%ignore /#.*/', ["a#x\nb"], ["a#xb"]),
        ('"a" " " "b"\n%ignore / +/', ["a b", "a   b"], ["ab"]),
        ('"a" "b"\n%ignore / {1,2}/', ["a     b"], []),
        ('"a" /x*/ "b"\n%ignore /#.*/\n%ignore "\\n"', ["a#\nb", "a\nx\nb"], ["a#b", "ax\nxb"]),
        ('"a" /b.?/\n%ignore /-(bc)?/', ["a-b", "a-bd", "a-bcb"], ["a-bc"]),
    ],
)
def test_ignored_terminals_take_the_longest_match(body, good, bad):
    grammar = gm.lark(f"start: {body}")
    assert [sample for sample in good + bad if accepts(grammar, sample)] == good


def test_a_comment_that_could_never_end_is_masked():
    grammar = gm.lark('start: "a" "b"\n%ignore /#.*/')
    assert accepts(grammar, "ab#x")
    assert not is_viable(grammar, "a#")


@pytest.mark.parametrize(
    ("body", "good", "bad"),
    [
        ("<think> /a*/ </think>", [[2, 0, 0, 3], [1, 2, 1, 3]], [[0, 3]]),
        ("<[0,2-3]> <[^0-2]> <[*]>", [[2, 3, 0]], [[2, 0, 0]]),
    ],
)
def test_special_tokens(body, good, bad):
    tokens = [b"a", b" ", b"<think>", b"</think>", b"<end>"]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[4], special_ids=[2, 3, 4]))
    grammar = gm.lark(f'start: {body}\n%ignore " "')
    assert [
        ids for ids in good + bad if all(map(engine.matcher(grammar).accept, [*ids, 4]))
    ] == good


def test_an_extension_over_two_terminals_is_reported():
    grammar = gm.lark('start: "b" "c"\n%ignore /-(bc)?/')
    assert accepts(grammar, "-bc")
    assert "could extend an ignored match" in grammar.warnings[0]


def test_the_deepest_nesting_works():
    body = '("a" | "b" ' * 100 + ")?" * 100
    assert accepts(gm.lark(f"start: {body}"), "bba")
    assert accepts(gm.lark(f"start: T\nT: {body}"), "bba")


def test_another_start():
    assert accepts(gm.lark('a: "a"', start="a"), "a")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('start: valeu\nvalue: "a"', (1, 8), "did you mean 'value'"),
        ("start: INT", (1, 8), "%import common.INT"),
        ('start: "a"\nstart: "b"', (2, 1), "already defined on line 1"),
        ('start: a\na: "a" a', (2, 1), "'a' never ends"),
        ('begin: "a"', (1, 1), "no rule 'start'"),
        ('start: A\nA: "a" A?', (2, 8), "recursive"),
        ("start: A\nA: start", (2, 4), "is a rule"),
        ("start: A\nA: <think>", (2, 4), "special token"),
        ('start: "a" & "b"', (1, 12), "combines terminals"),
        ('start: t{"a"}\nt{x, y}: x', (1, 8), "takes 2 arguments, not 1"),
        ('start: t{"a"}\nt{x}: x | t{t{x}}', (2, 11), "keeps growing"),
        ('start: "a\n', (1, 8), "never closed"),
        ('start: ("a"\nb: "b"', (1, 8), "never closed"),
        ("start: /a(b/", (1, 10), "never closed"),
        (r"start: /(a)\1/", (1, 12), "back-references"),
        ('start: "b".."a"', (1, 8), "range"),
        ('start: %json {"type": }', (1, 23), "needs JSON"),
        ('start: %json {"type": "text"}', (1, 8), "%json: at #"),
        ("start: <[5-2]>", (1, 8), "token ids"),
        ("start: @other", (1, 8), "other grammars"),
        ("start: A\n%declare A", (1, 8), "only declared"),
        ("%import python.NAME", (1, 9), "only common and unicode"),
        ('start: "a"\n%ignore /#(?!x).*/', (2, 1), "looks outside"),
        ('start: "a"\n%ignore /#.{0,3000}/', (2, 1), "longest match"),
        pytest.param("start: " + "(" * 5000, (1, 108), "nested", id="deep"),
    ],
)
def test_errors_name_the_place(text, place, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.lark(text)
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize(
    "text",
    [
        "start: %json " + '{"not": ' * 5000,
        "start: A\nA: " + "~" * 5000 + '"a"',
        "start: A0\n" + "".join(f"A{i}: A{i + 1} A{i + 1}\n" for i in range(60)) + 'A60: "a"',
    ],
    ids=["json", "not", "doubling"],
)
def test_oversized_grammars_are_refused(text):
    with pytest.raises(gm.GrammarError):
        gm.lark(text)


def test_what_a_schema_leaves_unenforced_is_reported():
    schema = '{"type": "string", "format": "colour"}'
    (unknown_format,) = gm.lark(f"start: value\nvalue: %json {schema}").warnings
    assert unknown_format.startswith("line 2: %json: at #/format")


def test_random_text_compiles_or_is_refused():
    rng = random.Random(5)
    pieces = [
        *'"/[]()|*{},=.<>&~:\\\n 1',
        "start",
        "\nA:",
        "A",
        '"x"',
        "\n%ignore",
        "%json",
        "lazy",
    ]
    refused = 0
    for _ in range(3000):
        try:
            gm.lark("start: " + "".join(rng.choices(pieces, k=rng.randint(1, 6))))
        except gm.GrammarError:
            refused += 1
    assert 0 < refused < 3000


def test_a_lone_carriage_return_ends_lines_in_a_file_and_stays_in_a_literal():
    assert gm.lark('// note\rstart: a\ra: "x"\r') == gm.lark('start: a\na: "x"')
    assert accepts(gm.lark('start: "a\rb"'), "a\rb")


def test_json_takes_the_options_of_a_schema():
    text = 'start: %json {"properties": {"a": {"type": "integer"}, "b": {}}, "required":["a","b"]}'
    samples = ['{"a":1,"b":2}', '{"a":1.0,"b":2}', '{"a":1,"b":2,"c":3}', '{"b":2,"a":1}']
    for options, expected in [
        ({}, [True, True, True, False]),
        ({"for_generation": True}, [True, False, False, False]),
        (
            {"for_generation": True, "any_order": True, "extra_keys": True},
            [True, False, True, True],
        ),
    ]:
        assert list(map(gm.lark(text, **options).accepts, samples)) == expected
