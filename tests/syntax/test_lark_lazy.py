"""A lazy rule that reaches its trigger commits."""

import itertools
import os
import random
import re

import pytest
import regex
from support import accepts, is_viable, sample

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
ANY = "\nANY: /(.|\\n)*/"
LEADS = [
    'call: lead /[0-9]+/ "</do>"\nlead[lazy]: ANY "<do>"',
    'call: lead /[0-9]+/ "</do>"\nlead[suffix="<do>"]: ANY',
    'call: lead "<do>" /[0-9]+/ "</do>"\nlead[stop="<do>"]: ANY',
    'call: lead %json {"type": "integer"} "</do>"\nlead[suffix=/<do>/]: ANY',
]


@pytest.mark.parametrize("lead", LEADS)
@pytest.mark.parametrize(
    "start",
    [
        "call* rest\nrest: ANY",
        "call~0..20 ANY",
        "(call | ANY)*",
        "ANY (call ANY)*",
        '(call | ANY)*\n%ignore " "',
        "(call | /./s)*",
        "call start | ANY",
        "calls ANY\ncalls: calls call |",
        'call* ANY\n%ignore " "',
    ],
)
def test_the_tool_call_idiom(start, lead):
    grammar = gm.lark(f"start: {start}\n{lead}{ANY}")
    good = ["", "no call <do", "hi <do>12</do> bye", "<<do>1</do><do>2</do>"]
    bad = ["hi <do>oops</do>", "<do>1", "<do>", "<do>1</do> <do>x"]
    assert [each for each in good + bad if accepts(grammar, each)] == good
    assert not is_viable(grammar, "a<do>x")


@pytest.mark.parametrize(
    ("start", "good", "bad"),
    [
        ('a "1" | b "2"', ["<a>1", "x<b>2"], ["<a><b>2"]),
        ('a "1" | c "2"\nc[lazy]: ANY "a>"', ["<a>1", "<a>2"], []),
        ('a "1" | "<" "a>2" | "<" "a"', ["<a>1", "<a"], ["<a>2"]),
        ('"x" a "1" | "y" ANY', ["y<a>b"], ["x<a>b"]),
        ('/[xy]/ a "1" | /[xz]/ ANY', ["z<a>b", "xb"], ["x<a>b"]),
        ('x "=" a "1" | y "=" ANY\nx: "k"\ny: "k"', ["k=b"], ["k=<a>b"]),
        ('a "1" | ANY? b? ANY', ["<a>1"], ["<a>2"]),
        ('a ANY | ANY b "2"', ["<a><b>x"], []),
        ('a "1" | "x" a "2"', ["x<a>1"], ["x<a>2"]),
        ('a "1" ANY', ["<a>1<a>2"], []),
        ('"(" start ")" | "[" (a "1" | /[a-z<>]*/) "]"', ["(([<a>1]))"], ["(([<a>]))"]),
        ('x z "!" | x "!"\nx: "(" x* ")"\nz[lazy]: /.*\\)/', ["((()))!", "(())x)!"], ["(()))"]),
        ('a "1" | c "2"\nc[lazy]: ANY "<a>b"', ["<a>1"], ["<a>b2"]),
        ('a "1" | c "2"\nc[lazy]: ANY "x<a>y"', ["x<a>1"], ["x<a>y2"]),
        ('a "1" | c "2"\nc[lazy]: ANY "a>yz"', ["a>yz2", "<a>1"], ["<a>yz2"]),
        ('c "1" | ANY\nc[lazy]: ANY "aba"', ["aba1"], ["ababa1"]),
        ('A "1" | ANY\nA[lazy]: ANY "!"', ["!1"], ["!2"]),
    ],
)
def test_which_parses_a_trigger_ends(start, good, bad):
    grammar = gm.lark(f'start: {start}\na[lazy]: ANY "<a>"\nb[lazy]: ANY "<b>"{ANY}')
    assert [each for each in good + bad if accepts(grammar, each)] == good


@pytest.mark.parametrize("start", ["call* ANY", "(call | ANY)*", '(call "\\n"?)* ANY'])
def test_many_triggers(start):
    calls = " | ".join(f'h{i} "{i}"' for i in range(500))
    leads = "".join(f'\nh{i}[lazy]: ANY "<f={i}>"' for i in range(500))
    grammar = gm.lark(f"start: {start}\ncall: {calls}{leads}{ANY}")
    assert accepts(grammar, "a<f=7>7b<f=39>39<f=500>")
    assert not accepts(grammar, "a<f=7>8") and not accepts(grammar, "<f=7>x<f=8>8")


def test_text_before_a_special_token_holds_no_trigger():
    tokens = [b"a", b"!", b"1", b"<tool>", b"<end>"]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[4], special_ids=[3, 4]))
    grammar = gm.lark(f'start: (x "1" | ANY <tool> "a")* ANY\nx[lazy]: ANY "a!"{ANY}')
    good, bad = [[0, 3, 0, 1], [0, 1, 2, 3, 0]], [[0, 1, 3, 0]]
    assert [i for i in good + bad if all(map(engine.matcher(grammar).accept, [*i, 4]))] == good


TERMINALS = {"A": "a", "B": "b", "C": "[abc]", "D": "[abc]+", "E": "[bc]+"}
LAZY = {"x": "[abc]*?ab", "y": "[ac]*?c"}


def body(rng, depth):
    """A regex in which each letter is a terminal."""
    if depth == 0:
        return rng.choice([*TERMINALS, *LAZY, *LAZY, "F", "F"])
    left, right = body(rng, depth - 1), body(rng, rng.randrange(depth))
    return rng.choice(["{} {}", "({} | {})", "({})* {}", "({})? {}"]).format(left, right)


def has_parse(text, shape):
    """Tries every split into terminals, and asks of each point which lazy rules could begin."""
    language = regex.compile(shape.replace(" ", "").replace("F", "D?"))

    def go(at, own, others, trigger):
        if at == len(text):
            return bool(language.fullmatch(own))
        ends = {n: m.end() for n in LAZY if (m := re.compile(LAZY[n]).match(text, at))}
        expected = {n for n in ends for o in others if language.fullmatch(o + n, partial=True)}
        last = trigger - 1  # a lazy rule that began earlier wins a tie
        trigger = min([trigger, *(ends[name] for name in expected)])
        for end in range(at + 1, min(trigger, last) + 1):
            names = [name for name in ends if ends[name] == end and name in expected]
            names = names or [n for n in TERMINALS if re.fullmatch(TERMINALS[n], text[at:end])]
            longer = (other + name for other in others for name in names)
            viable = {each for each in longer if language.fullmatch(each, partial=True)}
            for name in names:
                may_end = own + name in viable and (name in LAZY or end < trigger)
                left = len(text) + 1 if name in LAZY else trigger
                if may_end and go(end, own + name, viable, left):
                    return True
        return False

    return go(0, "", {""}, len(text) + 1)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_grammars_agree_with_a_search(seed):
    rng = random.Random(seed)
    shape = f"{body(rng, 2)} | {body(rng, 2)}"
    lines = [f"{name}: /{each}/" for name, each in TERMINALS.items()]
    lines += [f"{name}[lazy]: /{each.replace('?', '')}/" for name, each in LAZY.items()]
    samples = ["".join(p) for n in range(6) for p in itertools.product("abc", repeat=n)]
    expected = [each for each in samples if has_parse(each, shape)]
    grammar = gm.lark("\n".join([f'start: {shape} | "!"', "F: /[abc]*/", *lines]))
    assert [each for each in samples if accepts(grammar, each)] == expected, shape
    sample(grammar, rng, 20)
