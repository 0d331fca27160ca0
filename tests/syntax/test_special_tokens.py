"""Where `special_tokens=` lets a special token stand."""

import pytest

import gramask as gm

STOP, CALL = 256, 257
TOKENS = [*(bytes([byte]) for byte in range(256)), b"</s>", b"<call>"]
ENGINE = gm.Engine(gm.Vocabulary(TOKENS, eos_ids=[STOP], special_ids=[CALL]))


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
        (gm.lark, 'start: A\nA: "<call>" & /.+/', "<call>", False),
        (gm.lark, 'start: %json {"const": "<call>"}', '"<call>"', False),
        (gm.ebnf, 'root ::= "(" root ")" | "<call>" | "no"', "(<call>)", True),
        (gm.ebnf, 'root ::= Substring("a", "<call>", "x")', "<call>x", True),
        (gm.ebnf, 'root ::= Regex("^<call>a*$")', "<call>a", True),
        (gm.ebnf, 'root ::= Regex("(?!b)<call>")', "<call>", False),
        (gm.ebnf, 'root ::= a | "x" b\na ::= "<call>"\nb[max_chars=9] ::= a', "<call>", True),
        (gm.ebnf, 'root ::= a | "x" b\na ::= "<call>"\nb[max_chars=9] ::= a', "x<call>", False),
    ],
)
def test_a_special_token_spells_literals_only(read, source, text, as_token):
    before, _, after = text.encode().partition(b"<call>")
    ids = [*before, CALL, *after]
    grammar = read(source, special_tokens=["<call>"])
    assert grammar.accepts(text)
    assert takes(grammar, ids) is as_token
    assert not takes(read(source), ids)


@pytest.mark.parametrize("wrong", ["<call>", [CALL], None])
def test_special_tokens_are_a_list_of_texts(wrong):
    with pytest.raises(gm.GrammarError, match="a list of strings"):
        gm.ebnf('root ::= "a"', special_tokens=wrong)
