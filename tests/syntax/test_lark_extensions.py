"""What llguidance and XGrammar add to Lark."""

import itertools
import pickle
import random

import pytest
from support import ENGINE, accepts, allowed

import gramask as gm

ONCE = '%llguidance {"ignore_once": true}\n%ignore / {1,2}/\n'
TEXT = "\nTEXT: /(.|\\n)*/"
PERMUTATION = """start: p::0x0
p::_ : "" %if is_ones([0:2])
     | "x" p::set_bit(0) %if bit_clear(0)
     | "y" p::set_bit(1) %if bit_clear(1)"""

# Each byte is one token here.
CASES = [
    ("start: 'a\"\\'' 'b'i 'c'..'d'", ["a\"'Bd"], ["a\"'Be"]),
    ('start[capture]: a "b"\na[capture="x"]: "a" a?\n%ignore " "', ["a a b"], ["b"]),
    ('start: a "1"\na[lazy, suffix="!", stop_capture="x"]: /.*/', ["x!1"], ["!!1"]),
    ('start: "<" ~/.*b.*/ ">"', ["<a>"], ["<b>"]),
    (r"start: /[a-z&&[^x]][\w--\d][a-c~~b-d]/", ["aéa", "z_d"], ["xaa", "a1a", "aab"]),
    ('start: Q "!"\nQ: %regex {"substring_words": "to be, or"}', ["be, !", "!"], ["e!", "tobe!"]),
    ('start: %regex {"substring_words": "कि ख"}', ["कि"], ["क"]),
    ('start: Q\nQ: %regex {"substring_chars": "aéb"} & /../', ["aé", "éb"], ["ab", "a"]),
    ('start: a %lark {\n start: a a\n a: "y"\n %ignore " "\n} a\na: "x"', ["xy y x"], ["x yyx"]),
    ('start: "a" %lark { start: "b" "c" }\n%ignore /\\s+/', ["a bc "], ["ab c"]),
    ('start: "a" %lark { start: "b" }\n%ignore /#.*/\n%ignore "\\n"', ["a#\nb"], ["a#b"]),
    ('start: "a" %lark { start: "\\n" }\n%ignore /#.*/', ["a#x\n"], ["a#x"]),
    ('start: h %lark { start: "1"+ } | TEXT\nh[lazy]: TEXT "<"' + TEXT, ["a<11", "a"], ["a<b"]),
    (ONCE + 'start: "a"? "b"', ["a  b", "b "], ["a   b", " ab", " b"]),
    (ONCE + '%grammar_options {"allow_initial_skip": true}\nstart: "a"', ["  a"], ["   a"]),
    ('%llguidance {"no_forcing": true}\nstart: /a*/ "b"*\n%ignore " "', ["", "a  b"], [" b", " "]),
    (PERMUTATION, ["xy", "yx"], ["x", "xx", "xyx"]),
    (PERMUTATION + '\n%llguidance {}\n%ignore " "', ["y x"], [" xy", "x x"]),
    (
        'start: a::2\na::_: "a" a::decr(_) %if gt(_, 0) | b::_\nb::_: "b" %if eq(_, 0)',
        ["aab"],
        ["ab"],
    ),
    (
        'start: a::0\na::_: "a" a::incr([1:2]) | "b" %if and(bit_set(1), not(ge(_, 3)))',
        ["aaab"],
        ["b"],
    ),
    ('start: a::7\na::_: "a" a::clear_bit(0) | "b" %if bit_count_le(_, 2)', ["ab"], ["b"]),
    ('start: a::0\na::_: ("a" a::bit_or(6) | "b" a::bit_and(3))? %if or(true, true())', ["ab"], []),
    ('start: a "!"\na[max_chars=2]: b+\nb: "é" | "x"', ["éx!"], ["xxx!"]),
    ('start: a "!"\na[max_chars=2, suffix=">"]: /\\w*/', ["a>!", "ab!"], ["a!", "ab>!"]),
    ('start: "<" a ">"\na[max_tokens=2]: /a*/\n%ignore " "', ["<  aa >", "<>"], ["<aaa>"]),
    ('start: (a ";")+\na[max_tokens=2]: "a"+ "b"?', ["aa;ab;"], ["aab;"]),
    (
        'start: "[" r "]" (h "1")* TEXT\nr[max_tokens=2]: TEXT\nh[lazy]: TEXT "<"' + TEXT,
        ["[]", "[ab]c<1"],
        ["[abc]", "[a]<2"],
    ),
    ('start: a "!"\na[max_tokens=0]: "a"+', ["!"], ["a!"]),
    ('start[max_tokens=3]: ("(" start? ")")+', ["()()", "((()))"], ["()()()"]),
    ('start[max_tokens=3]: "a"*\n%llguidance {}\n%ignore " "', ["", "a a"], ["aaaa", " a"]),
    ('start: a "!"\na[max_tokens=2]: %json {"type": "integer"}', ["12!"], ["123!"]),
    ('start: a\na[max_tokens=2]: %lark { start: "a"+ }', ["aa"], ["aaa"]),
    ('start: a "!"\na[max_tokens=2, stop=""]: /a*/', ["aa!"], ["aaa!"]),
    (
        'start: (h n ";")* TEXT\nh[lazy]: TEXT "<"\nn[max_tokens=2]: /1+/ "2"?' + TEXT,
        ["<12;"],
        ["<112;"],
    ),
]


@pytest.mark.parametrize(("text", "good", "bad"), CASES)
def test_syntax(text, good, bad, tmp_path):
    grammar = gm.lark(text)
    assert not grammar.warnings
    ENGINE.save(grammar, tmp_path / "saved.gramask")
    for copy in (grammar, ENGINE.load(tmp_path / "saved.gramask")):
        assert [sample for sample in good + bad if accepts(copy, sample)] == good


@pytest.mark.parametrize(
    ("rules", "good", "bad"),
    [
        ('a "!"\na[max_tokens=2, suffix="</>"]: TEXT', ["ab</>!", "a</>!"], ["abc</>!", "ab!"]),
        ('a ";;"\na[max_tokens=2, stop=";;"]: TEXT', ["ab;;", "a;;"], ["abc;;", "a;b;;"]),
        ('a\na[max_tokens=2, lazy]: TEXT "!"', ["ab!"], ["abc!"]),
        ("a\na[max_tokens=1, suffix=/!|\\?\\?/]: /(ab)*/", ["ab!", "ab??"], ["abab!"]),
        ('a "1" | "<" "2"\na[max_tokens=2, suffix="!"]: TEXT', ["ab!1", "<2"], ["abc!1"]),
    ],
)
def test_a_spent_budget_asks_for_the_ending(rules, good, bad):
    grammar = pickle.loads(pickle.dumps(gm.lark(f"start: {rules}{TEXT}")))
    assert [sample for sample in good + bad if accepts(grammar, sample)] == good
    assert "must still write its ending" in grammar.warnings[0]


def test_an_output_with_an_ending_fits_the_matchers_own_budget():
    grammar = gm.lark(f'start: (a "!")~2\na[max_tokens=2, suffix="</>"]: TEXT{TEXT}')
    tokens = [b"<stop>", b"a", b"<", b"/", b">", b"!", b"a<", b"/>!", b">!a", b"</"]
    engine, rng = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0])), random.Random(0)
    for budget in list(range(5, 14)) * 20:
        matcher, output = engine.matcher(grammar, max_tokens=budget), []
        while not matcher.is_finished:
            output.append(rng.choice(allowed(matcher, len(tokens))))
            assert matcher.accept(output[-1])
        assert len(output) <= budget
        assert grammar.accepts(b"".join(tokens[token] for token in output[:-1]).decode())


def test_special_tokens_spell_literals_under_a_budget_and_in_a_nested_grammar():
    text = 'start: a %lark { start: "<x>" }\na[max_tokens=2]: /(<x>)+/'
    engine = gm.Engine(gm.Vocabulary([b"<stop>", b"<x>"], eos_ids=[0], special_ids=[1]))
    matcher = engine.matcher(gm.lark(text, special_tokens=["<x>"]))
    assert matcher.validate([1, 1, 1, 0]) == 4
    assert matcher.validate([1, 1, 1, 1]) == 3


def test_substrings_are_every_run_of_chunks():
    rng = random.Random(2)
    texts = ["".join(p) for n in range(7) for p in itertools.product("ab", repeat=n)]
    for _ in range(20):
        chunks = rng.choices(["a", "b", "ab", "aab", "ba", ""], k=rng.randrange(9))
        grammar = gm.lark(f'start: %regex {{"substring_chunks": {chunks}}}'.replace("'", '"'))
        runs = {"".join(chunks[i:j]) for i in range(10) for j in range(10)}
        assert set(filter(grammar.accepts, texts)) == runs & set(texts), chunks


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('start[temperature=0.5]: "a"', (1, 7), "temperature is not supported"),
        ('start[max_tokens=-1]: "a"', (1, 18), "whole number"),
        ('start[max_tokens=1, max_tokens=2]: "a"', (1, 1), "each option once"),
        ('start: A\nA[max_tokens=1]: "a"', (2, 1), "a terminal cannot"),
        ('start[max_chars=5]: "(" a\na: "(" a | "x"', (2, 8), "recursive"),
        ('start[max_chars=5]: "a"+\n%ignore " "', (1, 1), "ignored text"),
        ("start[max_chars=5]: %json {}", (1, 21), "max_chars"),
        ('start: a (/(?<=a)x/ | "y")\na[max_tokens=2]: /[ab]+/', (2, 1), "where it ends"),
        ('%llguidance {"allow_invalid_utf8": true}', (1, 1), "allow_invalid_utf8 is not"),
        ('%grammar_options {"other": true}', (1, 1), "unknown option 'other'"),
        ('%llguidance {"ignore_once": 1}', (1, 1), "true or false"),
        ('start: %regex {"substring_chunks": "a"}', (1, 8), "list of strings"),
        ("start: %regex {}", (1, 8), "exactly one"),
        ('start: %lark { start: a }\na: "a"', (1, 23), "'a' is not defined"),
        ('start: %lark { a: "a" }', (1, 8), "no rule 'start'"),
        ('start: %lark { start: "a"\n', (1, 14), "never closed"),
        ('start: A\nA: %lark { start: "a" }', (2, 4), "in a terminal"),
        ('start: a\na::_: "a"', (1, 8), "needs a value"),
        ('start: a::0\na: "a"', (1, 8), "takes no parameter"),
        ('start: "a" %if true', (1, 12), "needs a parameter"),
        ('start: a::0\na::_: "a" %if bit_set(64)', (2, 23), "from 0 to 63"),
        ('start: a::0\na::_: "a" %if is_ones([2:2])', (2, 23), "holds no bit"),
        ('start: a::0\na::_: "a" %if odd(_)', (2, 15), "expected a condition"),
        ('start: a::0\na::_: "a" %if bit_set(0)', (2, 1), "matches no text"),
        ("start: 'a", (1, 8), "never closed"),
        ("start: /[a-z&&[z-a]]/", (1, 16), "backwards"),
    ],
)
def test_errors_name_the_place(text, place, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.lark(text)
    assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize(
    "text",
    [
        'start: a::0\na::_: "a" a::incr(_) | ""',
        'start: a::0\na::_: "a" %if ' + "not(" * 5000,
        "start: " + "%lark { start: " * 5000,
        "start: " + '%lark { start: "a" } ' * 2000,
        'start: %regex {"substring_chars": "' + "ab" * 100_000 + '"}',
        "start: /" + "[[a]" * 20_000 + "&&/",
    ],
    ids=["parameter", "condition", "nesting", "grammars", "substring", "classes"],
)
def test_costly_grammars_pass_a_counted_limit(text):
    with gm.Limits(grammar_size=200_000), pytest.raises(gm.LimitError):
        gm.lark(text)
