"""Lazy quantifiers and lookarounds in Lark terminals, with Python's `re` as the judge."""

import itertools
import os
import random
import re
from importlib.resources import files

import lark
import pytest
from support import accepts, is_viable, sample

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
LOOKS = ["(?=a)", "(?!a)", "(?![ab])", "(?<=a)", "(?<!b)", "(?<! )", r"\b", r"\B", "^", r"\Z"]
FAR = ["(?!ab)", "(?<!ab)", r"(?=a\b)"]
QUANTIFIERS = ["*", "+", "?", "{1,2}", "*?", "+?", "??", "{0,2}?"]


def texts(alphabet, longest):
    return ["".join(p) for n in range(longest + 1) for p in itertools.product(alphabet, repeat=n)]


def pattern(rng, depth, atoms, quantifiers):
    if depth == 0:
        return rng.choice(atoms)
    left, right = (pattern(rng, d, atoms, quantifiers) for d in (depth - 1, rng.randrange(depth)))
    repeated = f"(?:{left}){rng.choice(quantifiers)}"
    return rng.choice([left + right, f"(?:{left}|{right})", repeated, repeated + right])


@pytest.mark.parametrize("seed", range(SEEDS * 2))
def test_a_lazy_terminal_matches_what_python_takes_whole(seed):
    rng = random.Random(seed)
    atoms = ["a", "b", "ab", ".", "[ab]", "(?:)", *rng.sample(LOOKS + FAR, seed % 3)]
    text = ""
    while not re.search(r"[*+?}]\?", text):
        text = pattern(rng, 3, atoms, QUANTIFIERS) + rng.choice(["", "b", " ", " a*"])
    try:
        grammar = gm.lark(f'start: /{text}/ | "!"')
    except gm.LimitError:
        pytest.skip("counted groups with lookbehinds can pass the limits")
    for each in texts("ab ", 5)[1:]:
        match = re.match(text, each)
        assert accepts(grammar, each) == bool(match and match.end() == len(each)), (text, each)


@pytest.mark.parametrize("seed", range(SEEDS * 2))
def test_lookarounds_see_the_neighbouring_terminals(seed):
    rng = random.Random(seed)
    looks = ["", "", "", *rng.sample(LOOKS + FAR * (seed % 4 == 0), 3)]
    looks = [{"^": "(?m:^)", r"\Z": "(?m:$)"}.get(look, look) for look in looks]
    a, b, c = (
        rng.choice(looks) + pattern(rng, 1, ["a", "b", "[ab-]"], ["+"]) + rng.choice(looks)
        for _ in range(3)
    )
    ignored, gap = rng.choice([("", ""), ('%ignore " "', " *"), ("%ignore / +/", "(?: +(?! ))?")])
    rules, shape = rng.choice(
        [
            ("(A | B)* C", "(?:A|B)*C"),
            ("x C?\nx: x A | B", "BA*C?"),
            ("x\nx: A x B | C", "C|ACB|AACBB"),
            ("(A B?)~1..3 C*", "(?:AB?){1,3}C*"),
        ]
    )
    parts = {"A": a, "B": b, "C": c}
    whole = re.sub("[ABC]", lambda name: f"(?:{gap}{parts[name[0]]})", shape)
    expected = re.compile(f"(?:{whole}){gap}")
    text = f"start: {rules}\nA: /{a}/\nB: /{b}/\nC: /{c}/\n{ignored}"
    samples = texts("ab- ", 4) + ["".join(rng.choices("aab- ", k=6)) for _ in range(100)]
    try:
        grammar = gm.lark(text)
    except gm.GrammarError as error:
        if "more than one character" in str(error):
            assert any(far in text for far in FAR)
        else:
            assert not any(map(expected.fullmatch, samples)), text
        return
    for each in samples:
        assert accepts(grammar, each) == bool(expected.fullmatch(each)), (text, each)
    sample(grammar, rng, 20)


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        (r'start: /"(\\"|.)*?"/', [r'"a\"b"', '""'], ['"a"b"']),
        ('start: S\nS: /".*?"/ | /""".*?"""/', ['"a"', '"""a"b"""'], ['"a"b"']),
        ('start: S\nS: OP /.*?;/\nOP: "<" | "<;"', ["<;a;", "<a;"], ["<a;b;"]),
        ("start: /<.{0,5000}?>[a-z]{0,5000}/", ["<a>b"], ["<a>b>"]),
        ('start: "a"+\n%ignore /<.*?>!*/', ["a<a>!!a"], ["a<a>>a"]),
        ('start: /.*?(?=;)/ ";" /.*/', ["a;b;"], ["a"]),
        ('start: x ";!"\nx[lazy]: /.+(?=;)/', ["ab;!"], ["a;b;!"]),
        ('start: /if\\b/ /\\w+/\n%ignore " "', ["if é"], ["ifx", "ifé"]),
        (
            'start: /a(?!-)/ /b./\n%ignore /-(bc)?/\n%ignore " "',
            ["a -bd", "abd"],
            ["a-bd", "a -bc"],
        ),
        ("start: (/^#.*$/m | /[a\\n]/)+", ["#x\na\n#"], ["a#", "#x\nx"]),
        ('start: NAME "=" NAME\nNAME: /(?!if\\b)[a-z]+/', ["i=iff"], ["if=a", "a=if"]),
        ('start: /a\\b/ %json {"type": "array"} /(?<=])b/', ["a[]b"], ["a[]"]),
    ],
)
def test_examples(text, good, bad):
    grammar = gm.lark(text)
    assert [each for each in good + bad if accepts(grammar, each)] == good
    assert not grammar.warnings


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ('start: "n=" N | "none"\nN: /^[0-9]+$/', ["n=12", "none"], ["n="]),
        ('start: W ("," W)*\nW: /^[a-z]+$/', ["a", "a,b"], ["a,"]),
        (r"start: /\Aa\Z/ /^b\z/", ["ab"], ["a"]),
        ('start: "<" /^a$|^b|(^c$)?/ ">"', ["<a>", "<b>", "<c>", "<>"], ["<ab>"]),
        ('start: X "!"\nX: W "-" W\nW: /^[a-z]+$/', ["a-b!"], ["a!"]),
        ('start: "<" /^.*?$/ ">"', ["<ab>", "<>"], ["<\n>"]),
        ('start: /.*?(;|$)/ "!"', ["ab!", "a;!"], ["a;b!"]),
        (r"start: /^(?=.*\d)(?!a1$)\w+$/ /-\d/", ["b1-1"], ["ab-1", "a1-1"]),
        ('start: "a"+\n%ignore /#.*(\\n|$)/', ["a#x\na", "a#x"], ["#a"]),
        ('start: t "!"?\nt[stop=/\\n|$/]: /[a-z]*/', ["ab", "ab\n!"], ["ab!"]),
        ("start: /a$/m /[b\\n]/", ["a\n"], ["ab"]),
    ],
)
def test_outer_anchors_are_the_terminals_own_edges(text, good, bad):
    grammar = gm.lark(text)
    assert [each for each in good + bad if accepts(grammar, each)] == good


def test_what_could_only_break_a_lookahead_is_masked():
    assert not is_viable(gm.lark('start: /a(?!b)/ "b" | "c"'), "a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start: A /[a-z]+/\nA: /a(?!bc)/", "more than one character"),
        ("start: /[a-z]+/ A\nA: /(?<!ab)c/", "more than one character"),
        ("start: A %json {}\nA: /a\\b/\n", "some of its texts"),
        ("start: A\nA: /a\\b/ & /./", "looks outside"),
        ('start: "a" /^b/m', "matches no text"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(gm.GrammarError, match=message):
        gm.lark(text)


def test_larks_own_grammar_reads_larks_grammars():
    folder = files(lark) / "grammars"
    grammar = gm.lark((folder / "lark.lark").read_text())
    for name in ("lark", "common", "python", "unicode"):
        assert accepts(grammar, (folder / f"{name}.lark").read_text()), name
    assert not accepts(grammar, "a: /b\n")
