"""Special tokens in the free text, regexes and embedded grammars of a structural tag."""

import json
import pickle
import random

import numpy as np
import pytest
import xgrammar
from support import allowed

import gramask as gm
from gramask.integrations.serving.compiler import Compiler
from gramask.integrations.serving.settings import Settings

SPECIALS = [
    *("<eos>", "<|open|>", "<|close|>", "<|sep|>", "<|python_tag|>", "[THINK]", "[TOOL_CALLS]"),
    *("<|channel|>", "<|message|>", "<|constrain|>", "<|12345678|>"),
]
EOS, OPEN, CLOSE, SEP = range(4)
TOKENS = [text.encode() for text in (*SPECIALS, *map(chr, range(32, 127)), "\n", "<|", "|>a", "ab")]
VOCABULARY = gm.Vocabulary(TOKENS, eos_ids=[EOS], special_ids=range(len(SPECIALS)))
ENGINE = gm.Engine(VOCABULARY)
THEIRS = xgrammar.GrammarCompiler(
    xgrammar.TokenizerInfo(TOKENS, stop_token_ids=[EOS]), max_threads=1
)
TEXT = {"type": "any_text"}


def regex(pattern):
    return {"type": "regex", "pattern": pattern}


def const(value):
    return {"type": "const_string", "value": value}


def tag(begin, content, end):
    return {"type": "tag", "begin": begin, "content": content, "end": end}


def sequence(*elements):
    return {"type": "sequence", "elements": list(elements)}


def triggered(triggers, *tags, **options):
    return {"type": "triggered_tags", "triggers": triggers, "tags": list(tags), **options}


def ids_of(text):
    """Special tokens wherever their text stands, and single characters between them."""
    ids = []
    while text:
        piece = next((special for special in SPECIALS if text.startswith(special)), text[0])
        ids.append(TOKENS.index(piece.encode()))
        text = text.removeprefix(piece)
    return ids


def mask_of(matcher):
    return allowed(matcher, len(TOKENS))


def takes(grammar, text, **options):
    return all(map(ENGINE.matcher(grammar, **options).accept, ids_of(text)))


# Each has the shape of a tag that a server builds, and a reply that holds special tokens.
CASES = {
    "another channel than the trigger's": (
        triggered(["<|open|>tools"], tag("<|open|>tools<|sep|>", regex("[ab]+"), "<|close|>")),
        "<|open|>response<|sep|>a<|close|><|open|>tools<|sep|>ab<|close|>",
    ),
    "a regex that ends in a token": (
        tag("<|open|>", sequence(regex(r'[^"]+"<\|sep\|>'), TEXT), "<|close|>"),
        '<|open|>key"<|sep|>a<|sep|><|close|>',
    ),
    "a header as free text": (
        tag("<|channel|>", {**TEXT, "excludes": ["<|open|>"]}, "{}"),
        "<|channel|>to=f <|constrain|>json<|message|>{}",
    ),
    "a token before the trigger": (
        triggered(['{"name": '], tag('{"name": "f"', const(""), "}"), excludes=["[THINK]"]),
        '<|python_tag|>{"name": "f"}',
    ),
    "many triggers": (
        triggered(
            [*"vwxy", "[TOOL_CALLS]"], *(tag(t, TEXT, ";") for t in [*"vwxy", "[TOOL_CALLS]"])
        ),
        "[THINK]a[TOOL_CALLS]<|sep|>;",
    ),
    "a trigger inside a token": (
        {"type": "dispatch", "rules": [["open", regex(r"\|>a")], ["sep", const("!")]]},
        "<|close|><|open|>a",
    ),
    "counted characters": (
        sequence(regex(r"[^;]{1,40}"), const(";"), regex(r"<\|[0-9]{1,7}\|>|<\|sep\|>")),
        "<|python_tag|><|python_tag|><|sep|>;<|sep|>",
    ),
    "EBNF": (
        {"type": "grammar", "grammar": 'root ::= "<|open|>" root "<|close|>" | "a" [^!]* "!"'},
        "<|open|><|open|>a<|sep|>!<|close|><|close|>",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_servers_masks_are_those_of_xgrammar(case):
    form, reply = CASES[case]
    source = json.dumps({"type": "structural_tag", "format": form})
    cursor = Compiler(VOCABULARY, Settings()).cursor("structural_tag", source)
    assert cursor.accept([*ids_of(reply), EOS])

    ours = ENGINE.matcher(gm.structural_tag(source))
    theirs, rng = xgrammar.GrammarMatcher(THEIRS.compile_structural_tag(source)), random.Random(0)
    mask = xgrammar.allocate_token_bitmask(1, len(TOKENS))

    def agreed():
        theirs.fill_next_token_bitmask(mask)
        bits = np.unpackbits(mask.numpy().view(np.uint8), bitorder="little")[: len(TOKENS)]
        assert mask_of(ours) == np.flatnonzero(bits).tolist()
        return [token for token in mask_of(ours) if token != EOS]

    for token in ids_of(reply):
        if others := [other for other in agreed() if other < len(SPECIALS)]:
            other = rng.choice(others)
            assert ours.accept(other) and theirs.accept_token(other)
            agreed()
            ours.rollback(), theirs.rollback()
        assert ours.accept(token) and theirs.accept_token(token)
    agreed()


@pytest.mark.parametrize("case", CASES)
def test_classes_and_saved_grammars_keep_the_masks(case, tmp_path):
    form, reply = CASES[case]
    grammar, classed = gm.structural_tag(form), gm.Engine(VOCABULARY)
    classed.token_classes(grammar)
    classed.save(grammar, tmp_path / "tag.gramask")
    loaded = classed.load(tmp_path / "tag.gramask")
    assert loaded == grammar == pickle.loads(pickle.dumps(grammar))
    plain = gm.Engine(VOCABULARY, disable=["clamp"]).matcher(grammar)
    matcher = classed.matcher(loaded)
    for token in [*ids_of(reply), EOS]:
        assert mask_of(matcher) == mask_of(plain)
        assert matcher.accept(token) and plain.accept(token)


@pytest.mark.parametrize("case", CASES)
def test_a_budget_holds_whichever_special_tokens_are_chosen(case):
    grammar, rng = gm.structural_tag(CASES[case][0]), random.Random(0)
    unbounded = gm.Engine(VOCABULARY, disable=["ample"])
    for _ in range(5):
        matchers = [engine.matcher(grammar, max_tokens=30) for engine in (ENGINE, unbounded)]
        for _ in range(30):
            options = mask_of(matchers[0])
            assert options == mask_of(matchers[1])
            specials = [token for token in options if EOS < token < len(SPECIALS)]
            token = rng.choice(specials or options[1:] or options)
            assert all(matcher.accept(token) for matcher in matchers)
            if token == EOS:
                break
        assert matchers[0].is_finished


def test_limits_count_a_special_token_once_and_its_characters_each():
    by_tokens = gm.structural_tag(tag("", {**TEXT, "max_tokens": 2}, ";"))
    assert takes(by_tokens, "<|open|><|sep|>;<eos>")
    assert not takes(by_tokens, "<|open|><|sep|><|sep|>")
    by_chars = gm.structural_tag(tag("", {**TEXT, "max_chars": 15}, ";"))
    assert takes(by_chars, "<|open|><|sep|>;<eos>")
    assert not takes(by_chars, "<|open|><|open|>")


@pytest.mark.parametrize("form", [regex(".+"), regex("<eos>|<.sep.>"), tag("", TEXT, ">")])
def test_a_stop_token_is_never_text(form):
    grammar = gm.structural_tag(form)
    assert SEP in mask_of(ENGINE.matcher(grammar))
    assert EOS not in mask_of(ENGINE.matcher(grammar))
    matcher = ENGINE.matcher(grammar, stop_ids=[SEP])
    assert not {EOS, SEP} & set(mask_of(matcher))
    assert not matcher.accept(EOS) and not matcher.accept(SEP)


def test_forced_tokens_leave_a_special_token_to_the_model():
    matcher = ENGINE.matcher(gm.structural_tag(regex(r"ab<\|sep\|>c")))
    assert matcher.forced_bytes() == b"ab<|sep|>c"
    assert VOCABULARY.decode(matcher.forced_tokens()) == b"ab"


@pytest.mark.parametrize(
    ("form", "before"),
    [
        ({"type": "json_schema", "json_schema": {"type": "string"}}, '"'),
        ({"type": "grammar", "syntax": "lark", "grammar": 'start: %json {"type": "string"}'}, '"'),
        (
            {
                "type": "qwen_xml_parameter",
                "json_schema": {"properties": {"a": {"type": "string"}}},
            },
            "<parameter=a>",
        ),
    ],
)
def test_the_strings_of_a_schema_hold_no_special_token(form, before):
    grammar = gm.structural_tag(tag("<|open|>", form, "<|close|>"))
    assert takes(grammar, f"<|open|>{before}a")
    assert not takes(grammar, f"<|open|>{before}a<|sep|>")


def test_a_special_token_ends_a_lazy_rule_of_an_embedded_grammar():
    source = 'start: head "a"\nhead[lazy]: /.*/ "<|sep|>"'
    grammar = gm.structural_tag({"type": "grammar", "syntax": "lark", "grammar": source})
    assert takes(grammar, "b<|open|><|sep|>a<eos>")
    assert not takes(grammar, "b<|sep|><|sep|>")


def test_only_a_tag_admits_them():
    assert not takes(gm.regex(".*"), "<|sep|>")
    assert not takes(gm.ebnf('root ::= TagDispatch(("<a>", a))\na ::= "a"'), "<|sep|>")
    assert not takes(gm.tools([{"name": "f"}]), "<|sep|>")
