"""`uniqueItems` over open-ended items, and extra keys that never repeat."""

import json
import os
import random

import jsonschema
import pytest
from support import BYTES, ENGINE, STOP, accepts, allowed, is_viable

import gramask as gm
from gramask.schema.lower.text_counts import ENDLESS, texts_of
from gramask.syntax.regex import full_match, search

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
STRING, BOOLEAN, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}


def unique(items=True, **keywords):
    return {"type": "array", "items": items, "uniqueItems": True, **keywords}


def closed(required=(), **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


TREE = {
    "$ref": "#/$defs/tree",
    "$defs": {"tree": unique(closed("a", a=STRING, b={"$ref": "#/$defs/tree"}))},
}

# A schema, texts that it accepts, and prefixes whose last byte it must refuse.
CASES = {
    "strings": (
        unique(STRING),
        ['["a", "ab", "", "A"]', r'["\\", "\"", "]", "[", "\\\""]'],
        ['["a","a"', r'["é", "\u00e9"', r'["\"[", "b", "\"["', r'["\ud83d\ude00","😀"'],
    ),
    "numbers": (
        unique(NUMBER),
        ["[1, 10, 1.5, -1, 1e2, 0.1, 0.10000000000000002]", f"[{2**60}, {2**60 + 1}]"],
        [
            *("[1,1.0]", "[1.0,1]", "[100,1E+02", "[0,-0.0]", "[0.5,5.0e-1]"),
            *("[0.1,0.10000000000000001]", "[1,0.99999999999999999]", "[1e-300,1e-300"),
        ],
    ),
    "any values": (
        unique(),
        ['[1, true, "1", [1], [true], {"a": 1}, {"a": true}, {"a": 1, "b": 1}, {}, [], null]'],
        [
            *("[null,n", "[[],[]", "[{},{ }", "[[1,[2]],[1.0,[2]]"),
            '[{"a":1,"b":{"c":"}"}},{"b":{"c":"}"},"a":1}',
        ],
    ),
    "an item that can only end as a repeat": (
        unique(closed("ab", a=STRING, b=BOOLEAN)),
        ['[{"a":"x","b":true},{"a":"x","b":false},{"a":"xy","b":true}]'],
        [
            '[{"a":"x","b":true},{"a":"x","b":t',
            '[{"a":"x","b":true},{"a":"x","b":false},{"a":"x"',
        ],
    ),
    "an optional property that is used up": (
        unique(closed("a", a=STRING, b={"const": 1})),
        ['[{"a":"","b":1},{"a":""}]'],
        ['[{"a":"","b":1},{"a":"",', '[{"a":""},{"a":""}'],
    ),
    "pairs": (
        unique({"type": "array", "items": NUMBER, "minItems": 2, "maxItems": 2}),
        ["[[1,2],[2,1],[1,3]]"],
        ["[[1,2],[1,2.0]"],
    ),
    "a pattern with few texts": (
        unique({"type": "string", "pattern": "^[ab]$"}, minItems=2),
        ['["b","a"]'],
        ['["a","a', '["a","b",', '["a"]'],
    ),
    "a value that a later item needs": (
        unique(False, prefixItems=[STRING, {"enum": ["a", "b"]}, {"const": "a"}], minItems=3),
        ['["c","b","a"]'],
        ['["a"', '["b"', '["c","a'],
    ),
    "a later item that is used up": (
        unique({"const": "a"}, prefixItems=[STRING]),
        ['["a"]', '["b","a"]'],
        ['["a",', '["b","a",'],
    ),
    "contains": (
        unique(STRING, contains={"const": "x"}),
        ['["a","x","b"]'],
        ['["a"]', '["x","x"'],
    ),
    "recursion": (
        TREE,
        ['[{"a":"","b":[{"a":""}]},{"a":""},{"a":"","b":[]}]'],
        ['[{"a":"","b":[{"a":""}]},{"a":"","b":[{"a":""}]', '[{"a":"","b":[{"a":""},{"a":""}'],
    ),
    "keys": (
        {"type": "object"},
        ['{"a":{"a":1,"b":"\\"c\\":"},"b":["c"],"c":1,"":1}'],
        ['{"a":1,"a"', r'{"a":{},"b":1,"\u0061"', '{"":[{"x":1,"x"'],
    ),
    "keys of a pattern with few texts": (
        {"type": "object", "propertyNames": {"pattern": "^[ab]$"}},
        ['{"b":1,"a":1}'],
        ['{"a":1,"a', '{"a":1,"b":1,'],
    ),
    "minProperties": (
        {"type": "object", "properties": {"p": True}, "minProperties": 3},
        ['{"p":1,"a1":1,"b1":1}', '{"a1":1,"b1":1,"c1":1}'],
        ['{"p":1,"a":1}', '{"a":1,"b":1}'],
    ),
    "both bounds on the number of keys": (
        {"type": "object", "properties": {"p": True}, "minProperties": 2, "maxProperties": 3},
        ['{"p":1,"a":1}', '{"p":1,"a":1,"b":1}', '{"a":1,"b":1,"c":1}'],
        ['{"a":1}', '{"p":1,"a":1,"b":1,', '{"a":1,"b":1,"c":1,'],
    ),
    "some key breaks a schema": (
        {"type": "object", "not": {"additionalProperties": STRING}},
        ['{"a":"x","b":1,"c":"y"}'],
        ['{"a":"x"}', '{"a":1,"a"'],
    ),
}


@pytest.mark.parametrize("any_order", [False, None, True])
@pytest.mark.parametrize("name", CASES)
def test_case(name, any_order):
    schema, good, bad = CASES[name]
    grammar = gm.json_schema(schema, any_order=any_order)
    assert grammar.warnings == ()
    assert [text for text in good if not accepts(grammar, text)] == []
    assert [text for text in bad if is_viable(grammar, text)] == []
    if any_order is False:
        assert [text for text in bad if not is_viable(grammar, text.encode()[:-1])] == []


@pytest.mark.parametrize("name", CASES)
def test_a_token_budget_closes(name):
    schema, rng = CASES[name][0], random.Random(0)
    matcher, out = ENGINE.matcher(gm.json_schema(schema), max_tokens=45), []
    while not matcher.is_finished:
        options = allowed(matcher)
        out.append(rng.choice([t for t in options if chr(t) in '",:ab1{['] or options))
        assert matcher.accept(out[-1])
    assert len(out) <= 45
    jsonschema.validate(json.loads(bytes(out[:-1])), schema)


def test_keys_and_items_run_out_without_a_dead_end():
    keys = [a + b for a in "abcdefghi" for b in "abcdefghi"]
    grammar = gm.json_schema({"type": "object", "propertyNames": {"pattern": "^[a-i]{2}$"}})
    text = json.dumps(dict.fromkeys(keys, 0))
    assert accepts(grammar, text)
    assert not is_viable(grammar, text[:-1] + ",")
    with pytest.raises(gm.GrammarError, match="nothing satisfies"):
        gm.json_schema(unique({"type": "string", "pattern": "^[ab]$"}, minItems=3))


def test_tokens_that_run_into_the_next_string_are_judged_exactly():
    more = [b'","#', b'","#"', b'","+', b'","\\', b'","\n', b'",""', b'","a', b'","a"']
    vocabulary = gm.Vocabulary([*BYTES.tokens, *more], eos_ids=[STOP])
    engine = gm.Engine(vocabulary)
    for schema, text in [
        ({"type": "object"}, b'{"#":1,"a":"x'),
        ({"propertyNames": {"pattern": "^[a#]$|^a+$"}}, b'{"#":1,"a":"x'),
        (unique(STRING), b'["#","a'),
        (unique({"type": "string", "maxLength": 1}), b'["#","a'),
    ]:
        grammar = gm.json_schema(schema)
        matcher = engine.matcher(grammar)
        assert all(map(matcher.accept, text))
        found = [vocabulary.tokens[t] for t in allowed(matcher, vocabulary.size) if t > STOP]
        assert found == [token for token in more if is_viable(grammar, text + token)]
        assert b'","#"' not in found
        assert (b'","#' in found) == (schema in ({"type": "object"}, unique(STRING)))


def test_text_before_the_json_is_not_read():
    grammar = '{"a": ["x", "' + gm.json_schema({"additionalProperties": unique(STRING)})
    assert accepts(grammar, '{"a": ["x", "{"b":["y","x"],"a":[]}')
    tool = {"name": "f", "parameters": closed("v", v=unique(STRING))}
    tag = {"type": "json_schema", "style": "qwen_xml", "json_schema": tool["parameters"]}
    xml = gm.structural_tag({"type": "structural_tag", "format": tag})
    assert accepts(xml, '<parameter=v>["a", "b"]</parameter>')
    assert not is_viable(xml, '<parameter=v>["a", "a"')


def test_indentation_commits_to_no_barred_bracket():
    grammar = gm.json_schema(unique({"type": "object"}), indent=1)
    text = json.dumps([{"a": 1}, {"a": 1, "b": 2}], indent=1)
    assert accepts(grammar, text)
    assert not is_viable(grammar, text[: text.rindex(",")] + "\n")


def test_unique_keys_can_be_switched_off():
    grammar = gm.json_schema({"type": "object"}, unique_keys=False)
    assert accepts(grammar, '{"a":1,"a":2}')
    classes = gm.Engine(BYTES).token_classes
    letters = list(b"xy")
    assert len(set(classes(grammar).class_of[letters])) == 1
    assert len(set(classes(gm.json_schema({"type": "object"})).class_of[letters])) == 2


@pytest.mark.parametrize(
    ("node", "texts"),
    [
        (full_match("a|ab?|é"), ("a", "ab", "é")),
        (full_match("(a?){3}"), ("", "a", "aa", "aaa")),
        (full_match("[0-9]{4}"), 10_000),
        (search("^(?!b)[a-z]+$"), ENDLESS),
    ],
)
def test_texts_are_counted(node, texts):
    assert texts_of(node) == texts


SCALARS = [
    (BOOLEAN, [True, False]),
    ({"const": 1}, [1, 1.0]),
    ({"type": ["null", "string"]}, [None, "a"]),
    (STRING, ["a", "b"]),
    (NUMBER, [1, 1.0, 2]),
    ({"type": "string", "pattern": "^[ab]$"}, ["a", "b"]),
    ({"type": "object"}, [{}, {"a": 1}]),
]


def random_item(rng, depth):
    """A schema, and a function that draws from a few of its values, so that repeats are common."""
    kind = rng.randrange(5) if depth else 0
    if kind == 0:
        schema, values = rng.choice(SCALARS)
        return schema, lambda: rng.choice(values)
    parts = [random_item(rng, rng.randrange(depth)) for _ in range(rng.randint(1, 3))]
    schemas, draws = zip(*parts, strict=True)
    if kind == 1:
        return {"anyOf": list(schemas)}, lambda: rng.choice(draws)()
    if kind == 2:
        least, most = sorted(rng.choices(range(4), k=2))
        schema = {"type": "array", "items": schemas[-1], "minItems": least}
        schema |= {"maxItems": most} if rng.random() < 0.8 else {}
        schema |= {"prefixItems": list(schemas[:-1])} if schemas[1:] else {}
        return schema, lambda: [
            draws[min(at, len(draws) - 1)]() for at in range(rng.randint(least, most))
        ]
    required = [name for name in "abc"[: len(parts)] if rng.random() < 0.5]
    return closed(required, **dict(zip("abc", schemas, strict=False))), lambda: {
        name: draw()
        for name, draw in zip("abc", draws, strict=False)
        if name in required or rng.random() < 0.5
    }


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_items_against_the_validator(seed):
    """Follows texts full of repeats as far as allowed; from there the grammar must still end."""
    rng = random.Random(seed)
    parts = [random_item(rng, rng.randrange(3)) for _ in range(rng.choice([1, 1, 1, 3]))]
    schema = unique(parts[-1][0], minItems=rng.randrange(4))
    schema |= {"prefixItems": [part[0] for part in parts[:-1]]} if parts[1:] else {}
    judge = jsonschema.Draft202012Validator(schema)
    values = [
        [parts[min(at, len(parts) - 1)][1]() for at in range(rng.randrange(7))] for _ in range(12)
    ]
    any_order = rng.choice([False, None, True])
    try:
        grammar = gm.json_schema(schema, any_order=any_order, separators=(",", ":"))
    except gm.GrammarError as error:
        assert "nothing satisfies" in error.reason, schema
        assert not any(map(is_valid, [judge] * len(values), values)), schema
        return
    for value in values:
        text = json.dumps(value, separators=(",", ":")).encode()
        matcher = ENGINE.matcher(grammar)
        followed = matcher.validate([*text, STOP])
        if any_order or followed > len(text) or "anyOf" not in str(schema):
            assert (followed > len(text)) == is_valid(judge, value), (schema, text)
        if followed < len(text) and (whole := finish(grammar, text[:followed], rng)):
            assert is_valid(judge, json.loads(whole)), (schema, whole)


def is_valid(judge, value):
    """The validator's own test sorts the items, and so misses repeats around `true` and 1."""
    pairs = ((a, b) for at, a in enumerate(value) for b in value[:at])
    differ = (not jsonschema.Draft202012Validator({"const": a}).is_valid(b) for a, b in pairs)
    return judge.is_valid(value) and all(differ)


def finish(grammar, prefix, rng):
    """A text that begins with `prefix`, or None if it did not end soon. Fails on a dead end."""
    matcher, out = ENGINE.matcher(grammar), bytearray(prefix)
    assert all(map(matcher.accept, prefix))
    for _ in range(60):
        options = allowed(matcher)
        assert options, f"dead end after {bytes(out)!r}"
        if STOP in options:
            return out
        liked = b'"]}' if rng.random() < 0.6 else b',ab1"[{tfn'
        out.append(rng.choice([b for b in options if b in liked] or options))
        assert matcher.accept(out[-1])
    return None


@pytest.mark.parametrize("any_order", [False, None, True])
def test_an_object_goes_on_only_while_a_property_can_set_it_apart(any_order):
    properties = {"flag": {"const": 1}, "note": {"type": "string"}, "mark": {"const": 2}}
    item = {"type": "object", "properties": properties, "additionalProperties": False}
    grammar = gm.json_schema({"items": item, "uniqueItems": True}, any_order=any_order)
    assert is_viable(grammar, '[{"flag":1,"mark":2},{"flag":1,')
    taken = '{"flag":1,"note":"x","mark":2}'
    assert not is_viable(grammar, f'[{taken},{{"flag":1,"note":"x",')


@pytest.mark.parametrize(
    ("item", "first", "second"),
    [
        (
            {"type": "array", "items": {"enum": [1, 2]}, "maxItems": 2, "uniqueItems": True},
            "[1,2]",
            "[2,1]",
        ),
        (
            {"type": "array", "items": {"enum": [1, 2]}, "maxItems": 2, "contains": {"const": 2}},
            "[1,2]",
            "[2]",
        ),
        (
            {"type": "object", "properties": {"a": {"const": 1}, "b": {"const": 1}}}
            | {"additionalProperties": False, "maxProperties": 1},
            '{"a":1}',
            '{"b":1}',
        ),
    ],
)
def test_items_that_count_their_own_parts_are_listed(item, first, second):
    grammar = gm.json_schema({"type": "array", "items": item, "uniqueItems": True})
    assert not grammar.node.is_scoped
    assert accepts(grammar, f"[{first},{second}]")
    assert not accepts(grammar, f"[{first},{first}]")
