import itertools
import random
import re

import pytest
from support import accepts, is_viable

import gramask as gm
from gramask import _core
from gramask.syntax.regex import full_match, search

ATOMS = ["a", "b", "ab", " ", ".", r"\n", r"\w", r"\W", r"\s", "[ab]", "[^a]", "A", "é", "(?:)"]
ASSERTIONS = ["^", r"\A", r"\Z", "(?m:^)", "(?m:$)", r"\b", r"\B", "(?<=a)", r"(?<!\w)", "(?<!ab)"]
QUANTIFIERS = ["*", "+", "?", "*?", "{2}", "{0,2}", "{2,}", "{,1}", "{1,3}?"]
TEXTS = ["".join(p) for n in range(4) for p in itertools.product("abA \né", repeat=n)]


def random_pattern(rng, depth, assertions):
    roll = rng.random()
    if depth == 0 or roll < 0.1:
        return rng.choice(ASSERTIONS if assertions and rng.random() < 0.35 else ATOMS)
    parts = [random_pattern(rng, depth - 1, assertions) for _ in range(rng.randint(1, 3))]
    if roll < 0.45:
        return "".join(parts)
    if roll < 0.6:
        return f"({'|'.join(parts)})"
    if roll < 0.85:
        return f"(?:{parts[0]}){rng.choice(QUANTIFIERS)}"
    return f"({rng.choice(['?s:', '?i:', *['?=', '?!'] * 2 * assertions])}{parts[0]})"


@pytest.mark.parametrize("assertions", [False, True])
def test_random_patterns_agree_with_re(assertions):
    rng = random.Random(2)
    for _ in range(300):
        pattern = random_pattern(rng, 3, assertions)
        expected = re.compile(pattern, re.ASCII)
        whole, anywhere = full_match(pattern), search(pattern)
        longer = ["".join(rng.choices("aab \n", k=rng.randint(4, 7))) for _ in range(40)]
        for text in TEXTS + longer:
            if not text and r"\B" in pattern:  # Python before 3.14 differs from ECMA-262 here
                continue
            assert whole.matches(text) == bool(expected.fullmatch(text)), (pattern, text)
            assert anywhere.matches(text) == bool(expected.search(text)), (pattern, text)


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("(un|re|)do(es|)", ["do", "undoes"], ["un"]),
        (r"\d\w", ["1_"], ["٣a", "1é"]),
        (r"(?u)\d\w", ["٣é"], ["a1"]),
        (r"\s", ["\xa0", "\ufeff"], ["\x1c"]),
        (".", ["😀", "\x85"], ["\n", "\r", "\u2028"]),
        ("(?s).", ["\n"], [""]),
        ("a$\n?", ["a"], ["a\n"]),
        ("(?m)a$\r^b", ["a\rb"], ["ab"]),
        ("a{b}]{,}", ["a{b}]{,}"], ["ab"]),
        (r"[\w-.]+", ["a-."], [","]),
        (r"[+-\d]", ["+", "-", "5"], [","]),
        (r"[a\-c][--/]", ["-."], ["b."]),
        (r"\-\_\e\/", ["-_e/"], []),
        ("[]a][^]a]", ["]b"], ["a]"]),
        ("[^]|a[]", ["\n", "a"], ["", "a]"]),
        ("[[:upper:][:digit:]]", ["A", "1"], ["a", ":"]),
        (r"[\b]\cJ\0\101\x41\u0041\u{41}\U00000041", ["\b\n\0AAAAA"], []),
        (r"\N{DEGREE SIGN}", ["°"], []),
        (r"\uD83D\uDE00[\uD83D\uDE00-\uD83D\uDE02]", ["😀😁"], ["😀😃"]),
        (r"a|\uD800", ["a"], [""]),
        (r"\p{Lu}\pL\P{L}", ["Éß1"], ["éß1", "Éßa"]),
        (r"\p{Script=Greek}[\p{Han}\d]", ["λ中", "λ1"], ["a中"]),
        ("(?i)größe[σ]k", ["GRÖẞEς\u212a", "größeΣK"], ["grösseσk"]),
        ("(?i)[^a]", ["b"], ["A"]),
        ("(?ai)k", ["K"], ["\u212a"]),
        ("a(?i:b(?-i:c))d", ["aBcd"], ["aBCd", "aBcD"]),
        ("(?x) ab + # twice\n [ ]\\ c", ["abb  c"], ["abab  c"]),
        ("ab(?#note)+", ["abb"], ["abab"]),
        ("(?P<x>a)(?<y>b)+?", ["abb"], ["a"]),
        (r"(?=.*\d)(?!.*  ).{3,}", ["a 1"], ["abc", "1  a", "1a"]),
        (r"(?:(?!--).)+", ["a-b-"], ["a--b"]),
        (r"[a-z.]+(?<!\.lock|\.git)", ["a.loc", "git"], ["a.lock", ".git"]),
        (r".*(?<=^|,)x", ["x", "a,x"], ["ax"]),
        (r"(\b[a-z]+\b ?){2,3}", ["ab cd"], ["abcd", "a b c d"]),
        (r"\w{2,5000}\b.", ["ab-"], ["abc", "a-"]),
        ("a{2,99999999999999999999}", ["aaa"], ["a"]),
    ],
)
def test_syntax(pattern, good, bad):
    node = full_match(pattern)
    assert [text for text in good + bad if node.matches(text)] == good


def test_outer_anchors_leave_plain_nodes():
    digits = _core.repeat(_core.chars([(48, 57)]), 1, 100_000)
    assert search(r"^\d{1,100000}$") == search(r"(^\d{1,100000}$)") == digits
    assert search(r"^\d{1,100000}") == _core.sequence([digits, _core.ANY_TEXT])
    assert search("^a$|^bc$") == _core.choice(["a", "bc"])


def test_flags_can_be_passed():
    assert full_match("a.", "is").matches("A\n")
    with pytest.raises(gm.GrammarError, match="unknown flag 'g'"):
        full_match("a", "ig")


def test_masks_leave_no_dead_end():
    grammar = gm.regex(r"(?=.*\d)[a-z\d]{3}")
    assert accepts(grammar, "ab1")
    assert not is_viable(grammar, "abc")


def test_a_lookahead_ends_with_its_own_pattern():
    assert accepts(gm.regex("a(?!b)") + "b", "ab")


def test_a_pattern_may_match_nothing():
    assert search("a^b").is_nothing
    with pytest.raises(gm.GrammarError, match="no text matches"):
        gm.regex("a$b")


@pytest.mark.parametrize(
    ("pattern", "column", "message"),
    [
        (r"(a)\1", 4, "back-references"),
        (r"(?<x>a)\k<x>", 8, "back-references"),
        ("(?P<x>a)(?P=x)", 9, "back-references"),
        ("a(?>b)", 2, "atomic"),
        ("a++", 2, "possessive"),
        ("(a)(?(1)b)", 4, "conditional"),
        ("a(?R)", 2, "recursive"),
        ("a(?<=b+)", 2, "bounded length"),
        (r"\Qa", 1, "not supported"),
        ("a(b", 2, "never closed"),
        ("a[b", 2, "never closed"),
        ("ab)", 3, "closes no group"),
        ("a|*", 3, "nothing to repeat"),
        ("a**", 3, "repeated directly"),
        ("a{3,2}", 2, "above the maximum"),
        ("a{99999999999}", 2, "lower the count"),
        ("[a-cz-x]", 5, "backwards"),
        (r"[a\p{Klingon}]", 3, "unknown Unicode property"),
        (r"\u12", 1, "four hex digits"),
        (r"\u{110000}", 1, "last code point"),
        ("a\\", 2, "backslash"),
        ("(?z)a", 1, "unknown flag"),
        (r"(\ba){1000}", 1, "lower the count"),
        pytest.param("(" * 5000 + ")" * 5000, 101, "nested", id="deep"),
    ],
)
def test_errors_name_the_place(pattern, column, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.regex(pattern)
    assert (caught.value.line, caught.value.column) == (1, column)


def test_the_deepest_nesting_works():
    assert full_match("(a|b" * 100 + ")?" * 100).matches("bbba")


def test_random_text_compiles_or_is_refused():
    rng = random.Random(3)
    refused = 0
    for _ in range(3000):
        try:
            search("".join(rng.choices("ab()[]{}\\|^$*+?.-,:=!<>#0178pPuxNkBi \ud800", k=6)))
        except gm.GrammarError:
            refused += 1
    assert 0 < refused < 3000


def test_only_strings_are_patterns():
    with pytest.raises(gm.GrammarError, match="must be a string, not Pattern"):
        gm.regex(re.compile("a"))


@pytest.mark.parametrize(
    ("pattern", "members"),
    [
        ("[a-d&&[^b]]", "acd"),
        ("[a-d--b-c]", "ad"),
        ("[^[a-c]~~[b-d]]", "bcB&-+1"),
        ("[a-d&&b-d--c]", "bd"),
        (r"[\w--[a-d--[b]]]", "bB1"),
        ("(?i)[a-c--B]", "ac"),
        ("[a&&b]", "ab&"),
        ("[+--]", "-+"),
        (r"[a\&&\d]", "a&1"),
    ],
)
def test_operations_on_classes(pattern, members):
    assert "".join(filter(gm.regex(pattern).accepts, "abcdB&-+1")) == members


def test_a_schema_has_no_operations_on_classes():
    assert gm.json_schema({"type": "string", "pattern": "^[a-c&&b]$"}).accepts('"&"')
