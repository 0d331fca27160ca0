"""With distinct keys or items, a token budget is never overrun, and changes nothing while ample."""

import json
import os
import random

import jsonschema
import pytest
from support import BYTES, STOP, accepts, allowed, least_budget

import gramask as gm
from gramask.scope import Language, parts

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "1"))
STRING, INTEGER, BOOLEAN = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
JOINED = rb"""
    "a "b a" b" "a" "b" "" "," ", ," ["  "] "a"," a"," ","a ": ":" {" "} ":0 :0, ,0 0, 1, ,1 0,1
    10 11 00 -1 0] [0 [] ],[ ]] [[ {} },{ }] aa ab aaaa long true false null .0 e0 \u00 =a >a </
""".split()
ENGINES = {
    "bytes": gm.Engine(BYTES),
    "joined": gm.Engine(gm.Vocabulary([*BYTES.tokens, *JOINED], eos_ids=[STOP])),
}


def unique(items, **keywords):
    return {"type": "array", "items": items, "uniqueItems": True, **keywords}


def closed(required, **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def matching(pattern):
    return {"type": "string", "pattern": pattern}


def mapping(values, **keywords):
    return {"type": "object", "additionalProperties": values, **keywords}


LONG_AND_SHORT = {"enum": ["a", "b", "aa", "long" * 3, "long" * 4, 1, 10]}
SCHEMAS = {
    "strings": unique(STRING),
    "enough strings": unique(STRING, minItems=4),
    "integers": unique(INTEGER),
    "enough integers": unique(INTEGER, minItems=12),
    "numbers": unique({"type": "number"}, minItems=3),
    "a small range": unique(INTEGER | {"minimum": 7, "maximum": 12}),
    "a whole range": unique(INTEGER | {"minimum": 7, "maximum": 12}, minItems=6),
    "an enum": unique(LONG_AND_SHORT),
    "most of an enum": unique(LONG_AND_SHORT, minItems=6),
    "a pattern": unique(matching("^[ab]+$"), minItems=3),
    "a pattern with a gap": unique(matching("^[ab](long){0,1}(long){0,1}$")),
    "any values": unique(True, minItems=2),
    "objects": unique(closed("a", a=BOOLEAN, long=INTEGER), minItems=2),
    "open objects": unique(mapping(BOOLEAN)),
    "pairs": unique({"type": "array", "items": {"enum": [0, 1]}, "minItems": 2}, minItems=2),
    "sets of sets": unique(unique(matching("^[ab]+$")), minItems=3),
    "sets of sets of objects": unique(unique(closed("", b={"type": "number"}), minItems=3)),
    "sets of sets of letters": unique(unique(STRING | {"maxLength": 1}, minItems=4), minItems=2),
    "sets in an array": {"type": "array", "items": unique(STRING, minItems=2), "minItems": 2},
    "a tuple": unique(False, prefixItems=[STRING, LONG_AND_SHORT, {"const": "a"}], minItems=3),
    "contains": unique(STRING, contains={"const": "a"}, minItems=2),
    "keys": {"type": "object"},
    "enough keys": mapping(INTEGER, minProperties=3),
    "keys of a pattern": mapping(INTEGER, propertyNames=matching("^(a|b|(long)+)$")),
    "a set before a key": closed("ab", a=unique(matching("^a*$"), minItems=2), b=STRING),
    "recursion": {"$ref": "#/$defs/set", "$defs": {"set": unique({"$ref": "#/$defs/set"})}},
}


def choose(rng, options, tokens, text):
    """Mostly a token that writes earlier text again, or that goes on to another short value."""
    onward = [token for token in options if token != STOP] or options
    if rng.random() < 0.1:
        return rng.choice(onward)
    for length in (3, 2, 1):
        again = [token for token in onward if text[-length:] + tokens[token] in text]
        if again and rng.random() < 0.4:
            return rng.choice(again)
    short = [token for token in onward if not tokens[token].strip(b'ab01",:<>=')]
    return rng.choice(short or [t for t in onward if not tokens[t].isspace()] or onward)


def walk(engine, grammar, budget, rng):
    """Gives a random output that ended within the budget."""
    tokens, text = engine.vocabulary.tokens, b""
    tight, ample, free = (engine.matcher(grammar, max_tokens=n) for n in (budget, 10**5, None))
    for _ in range(budget):
        mask, whole = allowed(tight, len(tokens)), allowed(free, len(tokens))
        assert mask and set(mask) <= set(whole), (budget, text)
        assert allowed(ample, len(tokens)) == whole, text
        assert not any(map(tight.accept, set(whole) - set(mask))), (budget, text)
        token = choose(rng, mask, tokens, text)
        assert all(matcher.accept(token) for matcher in (tight, ample, free)), (budget, text)
        if token == STOP:
            assert not ample.was_cut_short
            return text.decode()
        text += tokens[token]
    pytest.fail(f"{text!r} has not ended in {budget} tokens")


def outputs(vocabulary, grammar, seed):
    engine, rng = ENGINES[vocabulary], random.Random(seed)
    least = least_budget(engine, grammar)
    return [walk(engine, grammar, least + extra, rng) for extra in (0, rng.randint(1, 30))]


def without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("vocabulary", ENGINES)
@pytest.mark.parametrize("name", SCHEMAS)
def test_json_ends_in_time(name, vocabulary, seed):
    validator = jsonschema.Draft202012Validator(SCHEMAS[name])
    for text in outputs(vocabulary, gm.json_schema(SCHEMAS[name]), seed):
        validator.validate(json.loads(text, object_pairs_hook=without_repeats))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("vocabulary", ENGINES)
def test_xml_keys_end_in_time(vocabulary, seed):
    content = {"type": "json_schema", "json_schema": SCHEMAS["enough keys"], "style": "qwen_xml"}
    grammar = gm.structural_tag({"type": "structural_tag", "format": content})
    assert all(accepts(grammar, text) for text in outputs(vocabulary, grammar, seed))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("vocabulary", ENGINES)
def test_a_set_in_a_language_ends_in_time(vocabulary, seed):
    data = gm.json_schema(SCHEMAS["a pattern"])
    line = parts.sequence(parts.fresh("name"), "=", data, ";")
    grammar = Language({"root": parts.repeat(line, 1)}).grammar()
    assert all(accepts(grammar, text) for text in outputs(vocabulary, grammar, seed))


def fits(pattern, budget, *pieces):
    """Whether a set of such strings may begin so. A piece that is bytes is one token."""
    joined = [piece for piece in pieces if isinstance(piece, bytes)]
    engine = gm.Engine(gm.Vocabulary([*BYTES.tokens, *joined], eos_ids=[STOP]))
    matcher = engine.matcher(gm.json_schema(unique(matching(pattern))), max_tokens=budget)
    for piece in pieces:
        for token in [STOP + 1 + joined.index(piece)] if piece in joined else piece.encode():
            is_allowed = token in allowed(matcher, engine.vocabulary.size)
            assert matcher.accept(token) == is_allowed
            if not is_allowed:
                return False
    return True


def test_an_escape_that_was_begun_can_be_ended():
    assert fits("^[ab]+$", 17, '["b","\\u0061"]')


def test_a_long_way_to_a_new_value_is_measured_in_bytes():
    assert fits("^a(日{60})?$", 400, '["a","a')
    assert not fits("^a(日{60})?$", 150, '["a","a')


def test_one_token_may_end_the_first_value_and_begin_the_second():
    assert fits("^(a|b{60})$", 200, '["a', b'","')
    assert not fits("^(a|b{60})$", 50, '["a', b'","')


def test_the_order_in_which_parts_were_cached_changes_no_mask():
    number = {"type": "number"}
    one = number | {"minimum": 1, "maximum": 1}
    grammar = gm.json_schema(unique(unique(number, minItems=3, contains=one), minItems=1))

    def masks(*earlier):
        engine = gm.Engine(ENGINES["joined"].vocabulary)
        for items in earlier:
            assert all(map(engine.matcher(gm.json_schema(unique(items))).accept, b"[1"))
        matchers = [engine.matcher(grammar, max_tokens=budget) for budget in range(8, 14)]
        size = engine.vocabulary.size
        return [(allowed(each, size), each.accept(byte)) for each in matchers for byte in b"[[1,"]

    assert masks(number) == masks({"anyOf": [one, number | {"minimum": 7}]}) == masks()
