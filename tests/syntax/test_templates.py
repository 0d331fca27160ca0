import os
import pickle
import random
import runpy
from pathlib import Path

import pytest
from support import BYTES, accepts, allowed, sample

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
EXAMPLES = Path(__file__).parents[2] / "examples"
CITE = gm.Template('root ::= (text "[" source "]"){1,most}\ntext ::= [a-z ]+')


def accepted(grammar, *texts):
    return [text for text in texts if accepts(grammar, text)]


def test_each_kind_of_argument():
    assert CITE.parameters == ("source", "most")
    texts = "a[x]", "a[y]b[x]", "a[7]", "a[x]b[x]c[x]"
    assert accepted(CITE.bind(source="x", most=3), *texts) == ["a[x]", "a[x]b[x]c[x]"]
    assert accepted(CITE.bind(source=["x", "y"], most=2), *texts) == ["a[x]", "a[y]b[x]"]
    assert accepted(CITE.bind(source=gm.regex("[0-9]"), most=1), *texts) == ["a[7]"]
    mixed = CITE.bind(source=iter(["x", gm.regex("[0-9]")]), most=1)
    assert accepted(mixed, *texts) == ["a[x]", "a[7]"]
    assert CITE.bind(source={"y", "x"}, most=2) == CITE.bind(source=("x", "y", "x"), most=2)


@pytest.mark.parametrize("text", ['" | "a', "[a-z]+", "root", "\\n", "{most}", "é\0\n", "Token(1)"])
def test_arguments_are_literal(text):
    grammar = gm.Template("root ::= self").bind(self=[text])
    assert accepted(grammar, text, "a", "\n") == [text]


@pytest.mark.parametrize(
    ("counts", "lengths"),
    [
        ("{n}", [2]),
        ("{n,}", [2, 3, 4]),
        ("{,n}", [0, 1, 2]),
        ("{1,n}", [1, 2]),
        ("{ n , 3 }", [2, 3]),
    ],
)
def test_counts(counts, lengths):
    grammar = gm.Template(f'root ::= "a"{counts}').bind(n=2)
    assert [n for n in range(5) if accepts(grammar, "a" * n)] == lengths


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"most": 1}, "'source' is missing"),
        ({"sources": "a", "most": 1}, r"'sources' is unknown \(did you mean 'source'"),
        ({"source": "a", "most": 1, "text": "b"}, "'text' is unknown"),
        ({"source": [], "most": 1}, "'source' is empty"),
        ({"source": "", "most": 1}, "'source' is an empty string"),
        ({"source": ["a", ""], "most": 1}, "'source' holds an empty string"),
        ({"source": ["a", 3], "most": 1}, "'source' takes .* not int 3"),
        ({"source": None, "most": 1}, "'source' takes .* not NoneType"),
        ({"source": b"a", "most": 1}, "'source' takes .* not bytes"),
        ({"source": ["\ud800"], "most": 1}, "'source'.* surrogate"),
        *(({"source": "a", "most": n}, "'most' is a count") for n in (-1, "2", True, 1.5, 2**31)),
        ({"source": "a", "most": 0}, "'most', the minimum 1 is above the maximum 0"),
    ],
)
def test_a_bad_argument_is_named(arguments, message):
    with pytest.raises(gm.GrammarError, match=message):
        CITE.bind(**arguments)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("root ::= n{n}", "both for a count and for text"),
        ('root ::= "a"{root}', "both for a count and for a rule"),
        ('root ::= "a"{n', "expected counts"),
        ('root ::= "a"{,}', "expected counts"),
        ("start ::= x", "no rule 'root'"),
        ("root ::= x root", "'root' matches no text, whatever the arguments"),
        ("root[lazy] ::= x root?", "recursive"),
    ],
)
def test_a_bad_template_is_refused_with_its_place(text, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.Template(text)
    assert caught.value.line == 1


def test_named_counts_are_for_templates_only():
    with pytest.raises(gm.GrammarError, match="expected counts"):
        gm.ebnf('root ::= "a"{n}')


def test_options_macros_and_warnings():
    short = gm.Template("\ufeffroot[max_chars=3] ::= part+\r\npart ::= word").bind(word=["a", "bb"])
    assert accepted(short, "abb", "bbbb") == ["abb"]
    tagged = gm.Template('root ::= TagDispatch(("@", name))').bind(name=["ann"])
    assert accepted(tagged, "hi @ann!", "hi @bob") == ["hi @ann!"]
    warned = gm.json_schema({"type": "string", "format": "colour"})
    assert CITE.bind(source=warned, most=1).warnings == warned.warnings != ()
    assert pickle.loads(pickle.dumps(CITE)) == CITE


def test_binding_lowers_and_walks_nothing_static_again():
    chain = "".join(f'r{i} ::= "(" r{i} ")" | [a-z] r{i + 1}?\n' for i in range(200))
    template = gm.Template(f'root ::= r0 "=" value\n{chain}r200 ::= "."')
    engine, misses = gm.Engine(BYTES), []
    for value in "12":
        nodes = _core.live_node_count()
        grammar, before = template.bind(value=value), engine.stats().misses
        assert _core.live_node_count() - nodes < 12
        matcher = engine.matcher(grammar)
        for token in b"(abcdefghijklmnopqrstuvwxyz)=":
            assert token in allowed(matcher) and matcher.accept(token)
        misses.append(engine.stats().misses - before)
    steps = len("(abcdefghijklmnopqrstuvwxyz)=")
    assert misses[1] < 2 * steps < misses[0]


def random_body(rng, depth=2):
    if not depth or rng.random() < 0.2:
        return rng.choice(['"a"', "[ab]", '""', "x", "y", "root", "one", "two", "two"])
    a, b = random_body(rng, depth - 1), random_body(rng, depth - 1)
    return rng.choice([f"({a} {b})", f"({a} | {b})", f'({a} | "c")', f"{a}?", f"{a}{{1,COUNT}}"])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_binding_is_the_filled_in_grammar(seed):
    rng = random.Random(seed)
    text = "".join(f"{name} ::= {random_body(rng)}\n" for name in ("root", "one", "two"))
    try:
        filled = gm.ebnf(text.replace("COUNT", "2") + 'x ::= "a" | "bc"\ny ::= "b"*')
    except gm.GrammarError:
        filled = None
    arguments = {"x": ["a", "bc"], "y": gm.regex("b*"), "COUNT": 2}
    try:
        template = gm.Template(text)
        bound = template.bind(**{name: arguments[name] for name in template.parameters})
    except gm.GrammarError:
        assert filled is None, text
        return
    for source, other in ((bound, filled), (filled, bound)):
        outputs = [sample(source, rng, 12) for _ in range(5)]
        assert all(accepts(other, output) for output in outputs if output is not None), text


def test_the_examples_allow_only_what_they_were_given():
    outline = runpy.run_path(EXAMPLES / "outline.py")["outline"](["Tea & <milk>"], points=1)
    page = "<h1>T</h1>\n<h2>Tea &amp; &lt;milk&gt;</h2>\n<ul>\n<li>p</li>\n</ul>\n"
    assert accepted(outline, page, page.replace("Tea", "Rum")) == [page]
    answer = runpy.run_path(EXAMPLES / "citations.py")["answer"]({"d1": "", "d12": ""})
    assert accepted(answer, "It is so [d12].", "It is so [d2].", "It is so.") == ["It is so [d12]."]
