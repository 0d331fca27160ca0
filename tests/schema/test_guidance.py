"""`x-guidance`."""

import json
import random

import pytest
from support import accepts, is_viable, sample

import gramask as gm

NO_HEX = {"json_allowed_escapes": 'nrbtf\\"'}


@pytest.mark.parametrize(
    ("options", "good", "bad"),
    [
        ({"whitespace_flexible": False}, ['{"a":[1,2]}'], ['{"a": 1}', "[1, 2]", "[ ]"]),
        ({"whitespace_flexible": True, "lenient": None}, ['{ "a" : [1 , 2] }'], [" 1"]),
        ({"whitespace_pattern": r"\s{1,2}"}, ["[1,2]", "[  1 ,\n 2]"], ["[   1]", "[\f1]"]),
        (
            {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ?"},
            ['{"a": 1, "b":2}'],
            ['{"a": 1,"b": 2}', '{"a":  1}'],
        ),
        (NO_HEX, [r'{"é\n": "\"\\", "\t": 1}'], [r'"\u00e9"', r'"\/"', r'{"a": 1, "\u0062": 1}']),
        ({"json_allowed_escapes": "u"}, [r'"\u0022"'], [r'"\""', r'"\n"']),
    ],
)
def test_layout_and_escapes(options, good, bad):
    grammar = gm.json_schema({"uniqueItems": True, "x-guidance": options})
    assert [text for text in good if not accepts(grammar, text)] == []
    assert [text for text in bad if accepts(grammar, text)] == []
    rng = random.Random(0)
    for text in filter(None, (sample(grammar, rng) for _ in range(20))):
        json.loads(text)


def test_an_escape_is_begun_only_where_it_can_be_finished():
    grammar = gm.json_schema({"pattern": "^(é|\x01|a\n)$", "type": "string", "x-guidance": NO_HEX})
    assert not is_viable(grammar, '"\\')
    assert accepts(grammar, r'"a\n"')
    assert not is_viable(grammar, b'"a\\\xff')


def test_a_layout_that_the_caller_fixes_stays():
    schema = {"type": "array", "x-guidance": {"whitespace_flexible": False}}
    assert accepts(gm.json_schema(schema, separators=(", ", ": ")), "[1, 2]")


def test_loosening():
    overlapping = {"oneOf": [{"type": "integer"}, {"type": "number"}]}
    assert accepts(gm.json_schema({**overlapping, "x-guidance": {"coerce_one_of": True}}), "1")
    assert gm.json_schema({"pattern": r"(a)\1", "x-guidance": {"lenient": True}}).warnings


@pytest.mark.parametrize(
    "options",
    [
        {"whitespace": False},
        {"whitespace_flexible": "no"},
        {"whitespace_pattern": "x"},
        {"item_separator": ";"},
        {"key_separator": "("},
        {"json_allowed_escapes": "nxu"},
        {"style": "qwen_xml"},
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options):
    with pytest.raises(gm.GrammarError) as caught:
        gm.json_schema({"type": "array", "x-guidance": options})
    assert caught.value.pointer == "/x-guidance/" + next(iter(options))
