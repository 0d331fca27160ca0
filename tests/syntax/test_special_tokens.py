"""Where `special_tokens=` lets a special token stand."""

from itertools import product

import pytest

import gramask as gm

STOP, CALL, OTHER = 256, 257, 258
TOKENS = [*(bytes([byte]) for byte in range(256)), b"</s>", b"<call>", b"<other>"]
ENGINE = gm.Engine(gm.Vocabulary(TOKENS, eos_ids=[STOP], special_ids=[CALL, OTHER]))

TOOLS = 'start: (f | g)* T\nf[lazy]: T "<call>f"\ng[lazy]: T "<call>g"\nT: /.*/'


def takes(grammar, ids):
    return all(map(ENGINE.matcher(grammar).accept, [*ids, STOP]))


@pytest.mark.parametrize(
    ("read", "source", "text", "as_token"),
    [
        (gm.lark, 'start: ("<call>x" | "no")+', "no<call>x", True),
        (gm.lark, 'start: "a" "<call>"\n%ignore /[ ]+/', "a <call> ", True),
        (gm.lark, 'start: A\nA: "<call>" /a*?/ "x"', "<call>ax", True),
        (gm.lark, 'start: T | head "<call>"\nhead[lazy]: T "a"\nT: /[ax]*/', "xa<call>", True),
        (gm.lark, 'start: "<call>" %json {"type": "object"}', '<call>{"a":1}', True),
        (gm.lark, 'start: "<call>" | /.+/', "a<call>", False),
        (gm.lark, 'start: A\nA: "<call>" & /.+/', "<call>", True),
        (gm.lark, 'start: %json {"const": "<call>"}', '"<call>"', False),
        (gm.ebnf, 'root ::= "(" root ")" | "<call>" | "no"', "(<call>)", True),
        (gm.ebnf, 'root ::= Substring("a", "<call>", "x")', "<call>x", True),
        (gm.ebnf, 'root ::= Regex("^<call>a*$")', "<call>a", True),
        (gm.ebnf, 'root ::= Regex("(?!b)<call>")', "<call>", True),
        (gm.ebnf, 'root ::= a | "x" b\na ::= "<call>"\nb[max_chars=9] ::= a', "<call>", True),
        (gm.ebnf, 'root ::= a | "x" b\na ::= "<call>"\nb[max_chars=9] ::= a', "x<call>", True),
        (gm.ebnf, 'root ::= a "!"\na[lazy] ::= .* "<call>"', "x<call>!", True),
        (gm.lark, 'start: A\nA: /.+/ & ~"<call>"', "a<call>", False),
        (gm.lark, 'start: a "!"\na[lazy]: /.*/ "!"\nb: "<call>"', "<call>!!", False),
        (gm.lark, 'start: a\na[suffix="<call>", max_tokens=2]: /.*/', "xy<call>", True),
        (gm.lark, 'start: a\na[suffix="<call>", max_chars=9]: /.*/', "xy<call>", True),
        (gm.lark, TOOLS, "Hi<call>fg!", True),
        (gm.lark, TOOLS + "\n%ignore / +/", " Hi<call>g", True),
        (gm.lark, TOOLS, "Hi<call>", False),
    ],
)
def test_a_special_token_spells_literals_only(read, source, text, as_token):
    before, _, after = text.encode().partition(b"<call>")
    ids = [*before, CALL, *after]
    grammar = read(source, special_tokens=["<call>"])
    assert grammar.accepts(text)
    assert takes(grammar, ids) is as_token
    assert not takes(read(source), ids)


LAZY = [
    'start: head "a"\nhead[lazy]: /.*/ "<call>"',
    'start: head "a"\nhead[suffix="<call>"]: /.*/\n%ignore " "',
    'start: head "a"\nhead[lazy]: "<call>" /.*/ "<call>"',
    'start: "a" head\nhead[suffix="<call>"]: /a*/\n%ignore / +/',
    'start: "a" head\nhead[suffix="<call>"]: /a*/\n%ignore /( <)+/',
    'start: "a" head\nhead[suffix="<call>"]: ""\n%ignore /[ ]+/',
    'start: head "a"\nhead[stop=/<call>|aa/]: /.*/',
    'start: TEXT | head "a"\nhead[lazy]: TEXT "<call>"\nTEXT: /.*/',
]


@pytest.mark.parametrize("source", LAZY)
def test_a_special_token_spells_the_literal_of_a_lazy_rule(source):
    marked, plain = gm.lark(source, special_tokens=["<call>"]), gm.lark(source)
    spelled = 0
    for pieces in product(["<call>", "a", "<", " ", ""], repeat=4):
        text = "".join(pieces)
        ids = [i for piece in pieces for i in ([CALL] if piece == "<call>" else piece.encode())]
        assert takes(marked, text.encode()) == takes(plain, text.encode()), text
        assert takes(marked, ids) == takes(plain, text.encode()), text
        spelled += CALL in ids and takes(marked, ids)
    assert spelled
    assert not ENGINE.matcher(marked).accept(OTHER)


def test_a_suffix_that_overlaps_itself_still_ends_at_its_first_match():
    grammar = gm.lark('start: a\na[suffix="a<call>a"]: /.*/', special_tokens=["<call>"])
    assert takes(grammar, [*b"aa", CALL, *b"a"])
    assert not grammar.accepts("a<call>a<call>a")


def test_lazy_rules_for_many_tools_stay_within_the_limits():
    tools = "".join(f'h{i}[lazy]: T "<call>f{i}("\n' for i in range(200))
    start = " | ".join(f"h{i}" for i in range(200))
    source = f"start: ({start})* T\nT: /.*/\n{tools}%ignore / +/"
    assert takes(gm.lark(source, special_tokens=["<call>"]), [*b"a", CALL, *b"f7("])


def test_a_rule_that_is_too_large_to_cut_admits_them_all(monkeypatch):
    monkeypatch.setattr("gramask.syntax.regex.dfa._MAX_STATES", 20)
    grammar = gm.lark("start: a\na[lazy]: /.{0,50}<call>a?/", special_tokens=["<call>"])
    assert takes(grammar, [OTHER, CALL])
    assert not takes(grammar, [CALL, CALL])


@pytest.mark.parametrize("wrong", ["<call>", [CALL], None])
def test_special_tokens_are_a_list_of_texts(wrong):
    with pytest.raises(gm.GrammarError, match="a list of strings"):
        gm.ebnf('root ::= "a"', special_tokens=wrong)
