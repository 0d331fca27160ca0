"""Small cases, as texts that a schema's grammar must accept and must reject."""

import json

import pytest
from support import accepts

import gramask as gm

INTEGER, STRING, BOOLEAN = ({"type": name} for name in ("integer", "string", "boolean"))
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
DRAFT_2019 = "https://json-schema.org/draft/2019-09/schema"

CASES = {
    "declared keys come once, among extra ones": (
        {"properties": {"a": INTEGER, "b": INTEGER}},
        ['{"a":1,"b":2,"z":[]}', '{"b":2}', '{"b":2,"z":0,"a":1}', "{ }", "7"],
        ['{"a":1,"a":1}', '{"a":1,}', " {}", "{} "],
    ),
    "a declared key does not return however it is escaped": (
        {"properties": {"a/é": INTEGER}},
        ['{"a/é":1}', r'{"a/\u00E9":1}', r'{"\u0062":"x"}'],
        [r'{"\u0061/é":"x"}', r'{"a\/\u00e9":"x"}'],
    ),
    "merged properties keep the order of first appearance": (
        {
            "allOf": [{"properties": {"b": INTEGER}}],
            "properties": {"a": INTEGER, "b": {"minimum": 1}},
            "anyOf": [{"properties": {"c": INTEGER}}],
            "required": ["a", "b", "c"],
        },
        ['{"b":1,"a":1,"c":1}'],
        ['{"a":1,"b":1,"c":1}', '{"b":1,"c":1,"a":1}', '{"b":0,"a":1,"c":1}'],
    ),
    "a required key that is not declared comes before the extra ones": (
        {"properties": {"a": INTEGER}, "required": ["r"], "additionalProperties": STRING},
        ['{"a":1,"r":"","x":""}', '{"r":"","x":"","a":1}'],
        ['{"a":1}', '{"x":"","r":""}', '{"r":1}'],
    ),
    "lengths count code points": (
        {"type": "string", "minLength": 2, "maxLength": 2},
        ['"😀é"', r'"\ud83d\ude00\n"'],
        ['"😀"', r'"\ud83d\ude00"', r'"\ud83da"', '"a\n"'],
    ),
    "pattern, format and length hold together": (
        {"format": "ipv4", "pattern": "^10", "maxLength": 8},
        ['"10.0.0.1"'],
        ['"11.0.0.1"', '"10.0.0.10"', '"10"'],
    ),
    "constants compare by value": (
        {"enum": [{"a": [1], "b": None}, 'q"', False]},
        ['{"b": null, "a": [1.0]}', r'"q\""', "false"],
        ['{"a":[true],"b":null}', "0", '{"a":[1]}'],
    ),
    "oneOf excludes the overlap": (
        {"type": "object", "oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        ['{"a":1}', '{"b":1,"c":1}'],
        ["{}", '{"a":1,"b":1}'],
    ),
    "oneOf over arrays that share the empty one": (
        {"oneOf": [{"items": STRING}, {"items": INTEGER}]},
        ['["a"]', "[1,2]"],
        ["[]", '[1,"a"]', "1"],
    ),
    "a later repeat cannot undo a negation": (
        {"type": "object", "not": {"additionalProperties": INTEGER}},
        ['{"a":"x"}'],
        ["{}", '{"a":1}', '{"a":"x","a":1}'],
    ),
    "if, then and else": (
        {
            "properties": {"kind": STRING, "size": {}},
            "if": {"properties": {"kind": {"const": "n"}}, "required": ["kind"]},
            "then": {"properties": {"size": INTEGER}},
            "else": {"properties": {"size": STRING}},
        },
        ['{"kind":"n","size":1}', '{"kind":"s","size":"L"}', '{"size":"L"}'],
        ['{"kind":"n","size":"L"}', '{"size":1}'],
    ),
    "dependencies": (
        {"dependentRequired": {"a": ["b"]}, "dependentSchemas": {"b": {"maxProperties": 2}}},
        ['{"b":1,"a":1}', '{"x":1,"y":1,"z":1}'],
        ['{"a":1}', '{"a":1,"b":1,"c":1}'],
    ),
    "overlapping patternProperties": (
        {
            "patternProperties": {"^a": INTEGER, "z$": {"minimum": 5}},
            "propertyNames": {"maxLength": 2},
            "additionalProperties": False,
        },
        ['{"az":5,"a":1,"z":"x"}'],
        ['{"az":1}', '{"az":5.5}', '{"b":1}', '{"aaa":1}'],
    ),
    "a repeated key does not count toward minProperties": (
        {"minProperties": 2},
        ['{"k1":1,"k2":1}'],
        ['{"k1":1,"k1":1,"k2":1}', '{"k":1}', '{"k":1,"k":2}', r'{"k":1,"\u006b":2}'],
    ),
    "unevaluatedProperties sees the branches that passed": (
        {
            "anyOf": [{"properties": {"a": INTEGER}}, {"properties": {"b": INTEGER}}],
            "unevaluatedProperties": False,
        },
        ['{"a":1,"b":1}', '{"b":1}'],
        ['{"a":1,"b":"x"}', '{"c":1}'],
    ),
    "unevaluatedItems": (
        {"prefixItems": [INTEGER], "contains": STRING, "unevaluatedItems": BOOLEAN},
        ['[1,"a",true]'],
        ['[1,"a",2]', "[1,true]"],
    ),
    "the older spelling of tuples": (
        {"$schema": DRAFT_7, "items": [INTEGER, STRING], "additionalItems": BOOLEAN},
        ["[]", "[1]", '[1,"a",true,false]'],
        ['["a"]', '[1,"a",1]'],
    ),
    "contains with bounds": (
        {"contains": STRING, "minContains": 2, "maxContains": 3, "maxItems": 4},
        ['["a",1,"b"]', '["a","a","a",1]'],
        ['["a",1]', '["a","a","a","a"]', '["a","a",1,1,1]'],
    ),
    "uniqueItems over listed values": (
        {"items": {"enum": [1, 1.0, True, [1], {"a": 1}]}, "uniqueItems": True},
        ['[true,1,{"a":1},[1]]'],
        ["[1,1.0]", "[[1],[1.0]]"],
    ),
    "uniqueItems in a tuple": (
        {"prefixItems": [BOOLEAN, BOOLEAN], "items": False, "uniqueItems": True},
        ["[true,false]"],
        ["[true,true]"],
    ),
    "nullable": ({"type": "integer", "nullable": True}, ["null", "1"], ['""']),
    "draft 7 ignores what stands beside $ref": (
        {
            "$schema": DRAFT_7,
            "definitions": {"i": INTEGER},
            "$ref": "#/definitions/i",
            "maximum": 1,
        },
        ["2"],
        ['""'],
    ),
    "ids, anchors and escaped pointers": (
        {
            "$id": "https://example.com/a/root",
            "prefixItems": [{"$ref": "b/inner#deep"}, {"$ref": "#/$defs/x~1y%25"}],
            "$defs": {
                "x/y%": STRING,
                "inner": {"$id": "b/inner", "$defs": {"d": {"$anchor": "deep", **INTEGER}}},
            },
        },
        ['[1,"a"]'],
        ['["a"]', "[1,1]"],
    ),
    "a dynamic reference takes the outermost anchor": (
        {
            "$ref": "list",
            "$defs": {
                "item": {"$dynamicAnchor": "item", **INTEGER},
                "list": {
                    "$id": "list",
                    "items": {"$dynamicRef": "#item"},
                    "$defs": {"any": {"$dynamicAnchor": "item"}},
                },
            },
        },
        ["[1]"],
        ['["a"]'],
    ),
    "a recursive reference does too": (
        {
            "$schema": DRAFT_2019,
            "$recursiveAnchor": True,
            "$ref": "tree",
            "maxItems": 1,
            "$defs": {
                "tree": {"$id": "tree", "$recursiveAnchor": True, "items": {"$recursiveRef": "#"}}
            },
        },
        ["[[[]]]"],
        ["[[1,2]]"],
    ),
    "recursion through negation": (
        {"type": "array", "items": {"not": {"$ref": "#"}}},
        ["[]", "[1]", "[[[]]]"],
        ["[[]]", "[[1]]"],
    ),
    "what cannot be satisfied is not offered": (
        {"properties": {"a": {"type": "integer", "minimum": 0.2, "maximum": 0.8}, "b": False}},
        ["{}"],
        ['{"a":0.5}', '{"b":1}'],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    schema, good, bad = CASES[name]
    grammar = gm.json_schema(schema)
    assert [text for text in good if not accepts(grammar, text)] == []
    assert [text for text in bad if accepts(grammar, text)] == []


def test_a_hundred_properties_in_any_order():
    names = [f"p{i}" for i in range(100)]
    schema = {"properties": dict.fromkeys(names, INTEGER), "required": names[::2]}
    grammar = gm.json_schema(schema, any_order=True)
    text = json.dumps(dict.fromkeys(reversed(names), 1))
    assert accepts(grammar, text)
    assert not accepts(grammar, text.replace('"p50": 1, ', ""))
    assert not accepts(grammar, text.replace('"p51"', '"p53"'))


def test_a_base_may_require_what_tells_many_branches_apart():
    branches = [
        {"properties": {"kind": {"const": i}, **{f"{c}{i}": INTEGER for c in "abcdef"}}}
        for i in range(50)
    ]
    grammar = gm.json_schema({"allOf": [{"required": ["kind"]}, {"oneOf": branches}]})
    assert accepts(grammar, '{"kind": 7, "a7": 1, "a8": "x"}')
    assert not accepts(grammar, '{"kind": 7, "a7": "x"}')


def test_one_of_thousands_of_constants():
    branches = [{"const": value} for i in range(3000) for value in (i, str(i))]
    grammar = gm.json_schema({"oneOf": [*branches, {"const": 7.0}, {"enum": ["8", None]}]})
    texts = ["6", "7", '"7"', '"8"', "null", "3000"]
    assert [text for text in texts if accepts(grammar, text)] == ["6", '"7"', "null"]


def test_one_of_with_a_shared_tag():
    def tagged(kinds):
        return {"type": "object", "properties": {"kind": kinds}, "required": ["kind"]}

    kinds = [{"enum": ["a", "b"]}, {"enum": ["b", "c", 1]}, {"type": "integer"}]
    grammar = gm.json_schema({"oneOf": [tagged(each) for each in kinds]})
    values = ["a", "b", "c", 1, 2]
    assert [v for v in values if accepts(grammar, json.dumps({"kind": v}))] == ["a", "c", 2]


def test_one_untagged_branch_among_many_tagged_ones():
    def tagged(i):
        properties = {"kind": {"const": f"k{i}"}, f"a{i}": INTEGER, f"b{i}": INTEGER}
        return {"properties": properties, "required": ["kind"]}

    untagged = {"properties": {"kind": STRING}, "required": ["kind"]}
    grammar = gm.json_schema({"oneOf": [untagged, *map(tagged, range(20))]})
    assert accepts(grammar, '{"kind": "other", "a3": 1}')
    assert accepts(grammar, '{"kind": "k3", "a3": "x"}')
    assert not accepts(grammar, '{"kind": "k3", "a3": 1}')


def test_a_long_chain_of_references():
    links = {f"d{i}": {"type": "array", "items": {"$ref": f"#/$defs/d{i + 1}"}} for i in range(999)}
    grammar = gm.json_schema({"$defs": links | {"d999": INTEGER}, "$ref": "#/$defs/d0"})
    assert accepts(grammar, "[" * 40 + "]" * 40)
    assert not accepts(grammar, "[" * 40 + "1" + "]" * 40)


def test_names_and_annotations_do_not_change_the_node():
    def linked(name):
        link = {"$ref": f"#/$defs/{name}"}
        return {"$defs": {name: {"title": name, "properties": {"next": link}}}, **link}

    assert gm.json_schema(linked("a")).node == gm.json_schema(linked("b")).node
