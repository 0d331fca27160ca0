import itertools
import random

import pytest
from support import accepts, is_viable

import gramask as gm
from gramask import _core
from gramask.syntax.ebnf import lower, parse

DISPATCH = 'root ::= TagDispatch(("<a>", a), ("<b>", b){})\na ::= [0-9]\nb ::= "(" b? ")"'


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ('root ::= | "a" | "b" ( ) |', ["", "a", "b"], ["ab"]),
        ('root ::= "a"\n  | "b" # note\n  "c"\nother ::=', ["a", "bc"], ["b"]),
        ('\ufeffroot ::= a # note\r\na ::= "#"\r\n', ["#"], ["#\r"]),
        (r'root ::= "\x41B\u00e9\U0001F600\ud83d\ude00\e\/\"\\"', ['ABé😀😀\x1b/"\\'], []),
        (r"root ::= [+\-*] [^\]a-c] [a-] [^]", ["-d-\n"], [",d-\n", "-]-\n", "-b-\n"]),
        ('root ::= "a"{2} "b"{ 1 , 2 } "c"{1,} "d"{0, -1}', ["aabc", "aabbccd"], ["aabbbc", "aab"]),
        (r"root ::= [\w-]+ [^\d\s] [a-\d]", ["a_-1é-", "a!1"], ["éaa", "a1a", "a a", "aab"]),
        ('root[max_chars=2] ::= TagDispatch(excludes=("b",))', ["aa"], ["aaa", "b"]),
        ('root[max_chars=2] ::= Substring("a", "b", "c")', ["bc"], ["abc"]),
        ('root ::= "ab"{2}+', ["abababab"], ["ababab"]),
        ('root ::= a.a . a.b\na ::= "a"\na.b ::= "!"', ["a\na😀!"], ["aa!"]),
        ('root ::= 1st-x[0-9]\n1st-x ::= "a"', ["a1"], ["a"]),
        ('root ::= "a\nb"', ["a\nb"], ["ab"]),
        ('root ::= sum\nsum ::= "x" | pair\npair ::= sum "+" sum', ["x+x+x"], ["x+"]),
        ('root ::= a [bc]\na ::= "a" (="b" root)', ["ab", "ac"], ["a"]),
        ('root ::= Token ("b")\nToken ::= "a"', ["ab"], []),
        (r'root ::= Regex("\\d.") Regex("a.", flags="i")', ["1\nAb"], ["1\nA\n"]),
        ('root ::= Regex(".+", json_string=true)', ["a b"], ['a"', "\n"]),
        ('root ::= a "!"\na[lazy, capture="x"] ::= b* "."\nb ::= [^]', ["x.!"], ["x..!"]),
        ("root[max_chars=2] ::= [^]*", ["é😀"], ["abc"]),
        (DISPATCH.format(""), ["", "x<a>1y<b>(())<", "<<a>1"], ["<a>x", "<b>(()"]),
        (DISPATCH.format(", loop_after_dispatch=false"), ["x", "x<a>1"], ["<a>1y"]),
        (DISPATCH.format(', excludes=("no",)'), ["n<a>1o"], ["a no"]),
        (DISPATCH.format(', stop_eos=false, stop_str=("END",)'), ["<a>1END"], ["x", "ENDx"]),
    ],
)
def test_syntax(text, good, bad):
    grammar = gm.ebnf(text)
    assert [sample for sample in good + bad if accepts(grammar, sample)] == good


@pytest.mark.parametrize(
    ("body", "good", "bad"),
    [
        ("<think> !</think>* </think>", [[3, 0, 2, 4]], [[0, 4], [3, 4, 4]]),
        ("<[3]> !<[0]>", [[3, 1]], [[3, 0]]),
        ('"<think>"', [[2]], [[3]]),
        ("<[0, 2-3]> !<[1-3]>", [[0, 0], [3, 4]], [[1, 0], [0, 2]]),
        ('a "b"\na[max_tokens=2] ::= r\nr ::= "a" r | "a"', [[0, 0, 1]], [[0, 0, 0, 1]]),
        ("a\na[max_tokens=2] ::= (<think> a* </think>)+", [[3, 3, 4, 4]], [[3, 4, 3, 4]]),
        ("Token(0, 3) ExcludeToken(1, 4)", [[0, 3], [3, 2]], [[1, 0], [0, 4]]),
        ('TokenTagDispatch((3, b), excludes=(4,))\nb ::= "b"', [[0, 3, 1, 0]], [[3, 0], [4]]),
        ('a "b"\na[max_tokens=2] ::= "a"*', [[0, 0, 1]], [[0, 0, 0, 1]]),
    ],
)
def test_tokens(body, good, bad):
    tokens = [b"a", b"b", b"<think>", b"<think>", b"</think>", b"<end>"]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[5], special_ids=[3, 4, 5]))
    grammar = gm.ebnf(f"root ::= {body}")
    assert [
        ids for ids in good + bad if all(map(engine.matcher(grammar).accept, [*ids, 5]))
    ] == good


def test_substring_is_every_run_of_chunks():
    rng = random.Random(1)
    texts = ["".join(p) for n in range(6) for p in itertools.product("ab", repeat=n)]
    for _ in range(20):
        chunks = rng.choices(["a", "b", "ab", ""], k=rng.randrange(9))
        grammar = gm.ebnf(f"root ::= Substring({', '.join(map(repr, chunks))})".replace("'", '"'))
        runs = {"".join(chunks[i:j]) for i in range(10) for j in range(10)}
        assert {text for text in texts if accepts(grammar, text)} == runs & set(texts), chunks


def test_reads_what_xgrammar_prints():
    xgrammar = pytest.importorskip("xgrammar")
    schema = {
        "type": "object",
        "properties": {"a": {"type": "array", "items": {"type": "integer"}, "maxItems": 2}},
        "required": ["a"],
    }
    grammar = gm.ebnf(str(xgrammar.Grammar.from_json_schema(schema)))
    assert accepts(grammar, '{"a": [1, 2]}')
    assert not accepts(grammar, '{"a": [1, 2, 3]}')


def test_a_run_of_optional_parts_is_a_count():
    written_out = gm.ebnf('root ::= "x" "x" d? d? d? "-"? d?\nd ::= [0-9]')
    assert written_out.node == gm.ebnf('root ::= "xx" d{0,3} "-"? d?\nd ::= [0-9]').node


def test_another_root():
    assert accepts(gm.ebnf('root ::= "a" b\nb ::= "b"', root="b"), "b")


def test_one_parse_serves_many_arguments():
    rules = parse('root ::= "hi " who')
    assert [name.text for name in rules.undefined()] == ["who"]
    for who in ("Ann", "Bo"):
        assert accepts(lower(rules, "root", {"who": _core.literal(who)}), f"hi {who}")


def test_a_needless_endless_rule_is_masked_and_reported():
    grammar = gm.ebnf('root ::= "a" | "b" loop\nloop ::= "c" loop')
    assert not is_viable(grammar, "b")
    assert grammar.warnings == ("rule 'loop' matches no text, so it is left out",)


def test_a_long_chain_of_rules():
    text = "".join(f'r{i} ::= "a" r{i + 1}\n' for i in range(3000)) + 'r3000 ::= "b"'
    assert accepts(gm.ebnf(text, root="r0"), "a" * 3000 + "b")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ('root ::= "a" valeu\nvalue ::= "b"', (1, 14), "did you mean 'value'"),
        ('root ::= "a"\nroot ::= "b"', (2, 1), "already defined on line 1"),
        ('root ::= "a" b\nb ::= "(" b ")"', (2, 1), "'b' never ends"),
        ('root ::= "a" b\nb ::= []', (2, 1), "'b' matches no text"),
        ('start ::= "a"', (1, 1), "no rule 'root'"),
        ("", (1, 1), "no rule 'root'"),
        ('root = "a"', (1, 1), "expected name ::="),
        ('root ::= "a\nb ::= "b"', (1, 10), "never closed"),
        ("root ::= [a", (1, 10), "never closed"),
        ('root ::= ("a"\nb ::= "b"', (1, 10), "never closed"),
        ('root ::= "a")', (1, 13), "closes no group"),
        ("root ::= 'a'", (1, 10), "double quotes"),
        (r'root ::= "a\d"', (1, 12), r"no \\d"),
        ("root ::= <[3-1]>", (1, 10), "token ids"),
        (
            'root ::= "x" a\nc[max_tokens=1] ::= "c"\na[max_tokens=2] ::= b\nb ::= a c | c',
            (3, 1),
            "left-rec",
        ),
        (r'root ::= "a\q"', (1, 12), "unknown escape"),
        (r'root ::= "\ud800"', (1, 10), "surrogate"),
        ("root ::= [z-a]", (1, 11), "backwards"),
        ('root ::= "a"{3,2}', (1, 13), "above the maximum"),
        ('root ::= "a"{x}', (1, 13), "expected counts"),
        ("root ::= <[99999999999]>", (1, 10), "token id"),
        ('root ::= Token("a")', (1, 10), "must be a token id"),
        ('root ::= Regex("(a")', (1, 10), "Regex: this group is never closed"),
        ("root ::= TagDispatch(loop=true)", (1, 10), "unknown argument 'loop'"),
        ('root ::= TagDispatch(("", root))', (1, 10), "cannot be empty"),
        ('root[temperature=0.5] ::= "a"', (1, 6), "temperature=0.5 is not supported"),
        ('root[lazy] ::= a\na ::= "a" a?', (2, 11), "recursive"),
        pytest.param("root ::= " + "(" * 5000, (1, 110), "nested", id="deep"),
        pytest.param("root ::= Token" + "(" * 5000, (1, 115), "nested", id="deep tuple"),
    ],
)
def test_errors_name_the_place(text, place, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.ebnf(text)
    assert (caught.value.line, caught.value.column) == place


def test_the_caret_stands_under_the_fault():
    with pytest.raises(gm.GrammarError) as caught:
        gm.ebnf('# greeting\r\nroot ::= "hi" who\r\n')
    assert str(caught.value).splitlines()[1:] == ['    root ::= "hi" who', " " * 18 + "^"]


def test_stacked_quantifiers_do_not_exhaust_the_stack():
    with pytest.raises(gm.GrammarError, match="nested"):
        gm.ebnf('root ::= "a"' + "?" * 5000)


def test_random_text_compiles_or_is_refused():
    rng = random.Random(4)
    pieces = [*'"[]()|*{},=.<>!\\\n 1', "root", "a ::=", '"x"', "Regex(", "TagDispatch(", "(="]
    refused = 0
    for _ in range(3000):
        try:
            gm.ebnf("root ::= " + "".join(rng.choices(pieces, k=rng.randint(1, 6))))
        except gm.GrammarError:
            refused += 1
    assert 0 < refused < 3000
