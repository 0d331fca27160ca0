"""`uniqueItems` over open-ended items, and extra keys that never repeat."""

import json
import os
import random

import jsonschema
import pytest
from support import BYTES, ENGINE, STOP, accepts, allowed, is_viable

import gramask as gm
from gramask.schema.lower.text_counts import ENDLESS, texts_of
from gramask.scope import Language, parts
from gramask.syntax.regex import full_match, search

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
STRING, BOOLEAN, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "number"}
MINIMAX_NAMESPACE = "]<]minimax[>["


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
    "two values that must be contained": (
        unique(NUMBER, allOf=[{"contains": {"const": n}} for n in (1, 2)], maxItems=3),
        ["[3,2,1]", "[1,2]"],
        ["[3,4", "[1,1,", "[1,3]"],
    ),
    "a contained value among few": (
        unique({"type": "string", "pattern": "^[abc]$"}, contains={"const": "a"}, minItems=3),
        ['["c","a","b"]'],
        ['["a","a', '["a","b"]'],
    ),
    "extension keys": (
        unique(closed("a", a=BOOLEAN) | {"patternProperties": {"^x-": True}}, minItems=3),
        ['[{"a":true},{"a":true,"x-1":1},{"a":true,"x-1":2}]'],
        ['[{"a":true,"x-1":1,"x-2":2},{"a":true,"x-2":2,"x-1":1}', '[{"a":true,"x-":1,"x-"'],
    ),
    "a bound on the keys of an item": (
        unique({"type": "object", "additionalProperties": BOOLEAN, "maxProperties": 1}),
        ['[{"a":true},{"a":false},{}]'],
        ['[{"a":true},{"a":t', '[{"a":true},{"a":false},{"a"'],
    ),
    "sets of sets": (
        unique(unique({"type": "string", "pattern": "^[ab]$"})),
        ['[["a"],["a","b"],["b","a"],[]]'],
        ['[["a"],["a","b"],["a', '[["b","b'],
    ),
    "a large enum of numbers": (
        unique({"enum": [n / 2 for n in range(1500)]}),
        ["[1.5,15,700]"],
        ["[1.5,1.5", "[700,700.0"],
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


def test_text_before_the_json_is_no_part_of_it():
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
def test_items_may_count_their_own_parts(item, first, second):
    grammar = gm.json_schema({"type": "array", "items": item, "uniqueItems": True})
    assert accepts(grammar, f"[{first},{second}]")
    assert not accepts(grammar, f"[{first},{first}]")


WIDE = {f"k{at}": 1 for at in range(14)}
ROWS = [WIDE | {"id": at} for at in range(40)]
FIXED = {name: {"const": value} for name, value in WIDE.items()}


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        (unique({"enum": [*ROWS, dict(reversed(ROWS[0].items()))]}), ROWS),
        (unique({"enum": [[ROWS[0]], {"in": ROWS[0]}, 1]}), [[ROWS[0]], {"in": ROWS[0]}, 1]),
        (unique({"enum": ROWS[:3]}, contains={"const": ROWS[1]}), ROWS[:3]),
        (unique(closed([*WIDE, "id"], **FIXED, id={"enum": [0, 1]})), ROWS[:2]),
    ],
)
def test_wide_constant_objects_are_used_up_within_the_limit_on_work(schema, values):
    grammar = gm.json_schema(schema, any_order=True)
    assert accepts(grammar, json.dumps(values))
    assert not accepts(grammar, json.dumps([*values[:2], values[0]], sort_keys=True))
    assert not is_viable(grammar, json.dumps(values)[:-1] + ",")


def test_only_a_few_constants_are_listed():
    assert not gm.json_schema(unique({"enum": list("abc")})).node.has_distinct
    assert not gm.json_schema(closed(a=STRING)).node.has_distinct
    assert gm.json_schema(unique({"enum": list(map(str, range(1024)))})).node.has_distinct


@pytest.mark.parametrize(
    ("item", "values"),
    [
        (closed("a", a=BOOLEAN, b={"const": 1}), 4),
        (closed(a=BOOLEAN, b=BOOLEAN) | {"maxProperties": 1}, 5),
        (unique({"enum": [1, 2]}), 5),
        ({"type": "integer", "minimum": 1, "maximum": 100}, 100),
    ],
)
def test_min_items_needs_so_many_values(item, values):
    assert gm.json_schema(unique(item, minItems=values)).warnings == ()
    with pytest.raises(gm.GrammarError, match="nothing satisfies"):
        gm.json_schema(unique(item, minItems=values + 1))


def test_items_that_compete_in_too_many_ways_are_refused():
    letters = {"type": "string", "pattern": "^[a-l]$"}
    with pytest.raises(gm.GrammarError, match="compete for a few values"):
        gm.json_schema(unique(letters, prefixItems=[STRING], minItems=13))


def test_keys_within_unique_items_never_repeat():
    grammar = gm.json_schema({"additionalProperties": unique()}, unique_keys=False)
    assert accepts(grammar, '{"a":[],"a":[]}')
    assert not is_viable(grammar, '{"a":[{"k":1},{"k":1,"k"')


def test_a_set_of_frozen_sets():
    grammar = gm.json_schema(set[frozenset[int]])
    assert grammar.parse("[[1],[1,2]]") == {frozenset([1]), frozenset([1, 2])}
    assert not any(accepts(grammar, text) for text in ("[[1],[1]]", "[[1,1]]"))


def styled(style, schema):
    tag = {"type": "json_schema", "style": style, "json_schema": schema}
    return gm.structural_tag({"type": "structural_tag", "format": tag})


@pytest.mark.parametrize(
    ("style", "whole", "member"),
    [
        ("gemma", "{%s,%s}", "%s :1"),
        ("qwen_xml", "%s%s", "<parameter=%s>1</parameter>"),
        ("glm_xml", "%s%s", "<arg_key>%s</arg_key><arg_value>1</arg_value>"),
        ("minimax_xml", "%s%s", '<parameter name="%s">1</parameter>'),
        ("cohere_xml", "%s%s", '<cofl:value name="%s" type="json">1</cofl:value>'),
        ("qwen_xml", "<parameter=v>{%s,%s}</parameter>", '"%s":1'),
    ],
)
def test_keys_never_repeat_in_any_style(style, whole, member):
    schema = {"type": "object", "additionalProperties": NUMBER}
    grammar = styled(style, closed("v", v=schema) if "=v" in whole else schema)
    for first, second in [("a", "ab"), ("ab", "a"), ("1", "1.0"), ("a", "a"), ("é", "é")]:
        assert accepts(grammar, whole % (member % first, member % second)) == (first != second)


def test_sets_of_numbers_are_used_up_without_trying_each_spelling():
    inner = unique({"enum": [2, {"a": 1}]}, prefixItems=[{"const": 1}], minItems=1)
    grammar = gm.json_schema(unique(inner))
    matcher = ENGINE.matcher(grammar, max_tokens=1000)
    assert all(map(matcher.accept, b'[[1],[1,2],[1,{"a":1}],[1,2,{"a":1}],[1,{"a":1},2]'))
    assert bytes(allowed(matcher)).strip() == b"]"


@pytest.mark.parametrize(
    ("items", "contains", "counted", "uncounted"),
    [
        (STRING, {"const": "a"}, '["b", "a"]', '["\\u0061"'),
        (STRING, {"enum": ["a"] + [f"v{i}" for i in range(20)]}, '["b", "v1"]', '["\\u0061"'),
        (NUMBER, {"const": 1}, "[2, 1]", "[0.1e1,"),
    ],
)
def test_no_other_spelling_uses_up_a_contained_value(items, contains, counted, uncounted):
    grammar = gm.json_schema(unique(items, contains=contains))
    assert accepts(grammar, counted) and not is_viable(grammar, uncounted)


def test_a_budget_that_is_too_small_for_scarce_values_is_a_usage_error():
    items = [{"enum": [1, [], {"a": 1}]}, NUMBER | {"minimum": 1, "maximum": 1}, NUMBER]
    grammar = gm.json_schema(unique(False, prefixItems=items, minItems=3))
    engine = gm.Engine(gm.Vocabulary([*BYTES.tokens, b"x" * 20], eos_ids=[STOP]))
    with pytest.raises(gm.UsageError, match="max_tokens"):
        engine.matcher(grammar, max_tokens=3)
    assert engine.matcher(grammar, max_tokens=9).validate([*b"[[],1,0]", STOP]) == 9


def element(name):
    return f"{MINIMAX_NAMESPACE}<{name}>%s{MINIMAX_NAMESPACE}</{name}>"


COHERE = '<cofl:value%s type="%s">%%s</cofl:value>'
# An array, its separator, a string item and any other item.
RAW_ARRAYS = {
    "gemma": ("{v:[%s]}", " , ", '<|"|>%s<|"|>', "%s"),
    "cohere_xml": (COHERE % (' name="v"', "list"), "", COHERE % ("", "raw"), COHERE % ("", "json")),
    "minimax_m3_xml": (element("v"), "\n", element("item"), element("item")),
}


@pytest.mark.parametrize("style", RAW_ARRAYS)
def test_sets_of_scalars_in_styles_with_raw_strings(style):
    array, separator, string, other = RAW_ARRAYS[style]

    def takes(types, *items):
        grammar = styled(style, closed("v", v=unique({"type": types})))
        assert grammar.warnings == ()
        return accepts(grammar, array % separator.join(items))

    texts = ["a", "a ", " a", "", "a,", '"a', "1", "1.0"]
    assert takes("string", *(string % text for text in texts))
    assert not any(takes("string", string % text, string % text) for text in texts)
    scalars = ["number", "boolean", "null"]
    assert takes(scalars, *(other % text for text in ("1", "10", "true", "null")))
    assert not takes(scalars, other % "1", other % "1.0")
    assert not takes(scalars, other % "null", other % "null")
    assert takes(["string", "null"], string % "null", other % "null") == (string != other)
    with pytest.raises(gm.GrammarError, match="in this style"):
        styled(style, closed("v", v=unique({"type": "array", "items": STRING})))


def test_special_tokens_may_spell_the_markers_of_a_distinct_part():
    vocabulary = gm.Vocabulary([*BYTES.tokens, b'<|"|>'], eos_ids=[STOP], special_ids=[STOP + 1])
    matcher = gm.Engine(vocabulary).matcher(styled("gemma", closed("v", v=unique(STRING))))
    quote = STOP + 1
    assert all(map(matcher.accept, [*b"{v:[", quote, *b"a", quote, *b",", quote, *b"a"]))
    assert quote not in allowed(matcher, vocabulary.size)
    assert matcher.accept(ord("b"))
    assert quote in allowed(matcher, vocabulary.size)


def test_an_open_object_in_a_language():
    data = gm.json_schema({"type": "object"})
    line = parts.sequence(parts.fresh("name"), "=", data, ";")
    grammar = Language({"root": parts.repeat(line, 1)}).grammar()
    assert accepts(grammar, 'x={"a":1,"b":{"a":1}};y={"a":1};')
    assert not is_viable(grammar, 'x={"a":1,"a"')
    assert not is_viable(grammar, "x={};x=")


def test_an_open_object_beside_special_tokens():
    vocabulary = gm.Vocabulary([*BYTES.tokens, b"<go>"], eos_ids=[STOP], special_ids=[STOP + 1])
    grammar = gm.lark('start: <go> data <go>\ndata: %json {"type": "object"}')
    matcher, go = gm.Engine(vocabulary).matcher(grammar), STOP + 1
    good, bad = [go, *b'{"a":1,"b":1}', go, STOP], [go, *b'{"a":1,"a"']
    assert matcher.validate(good) == len(good)
    assert matcher.validate(bad) == len(bad) - 1
