import json
import random

import pytest
from support import ENGINE

import gramask as gm
from benchmarks.limits.cases import STRING, array_of

_AWKWARD = ['"', "\\", '\\"', ",", "[", "}", '":', " ", "é", "a" * 150]


def _texts(count, seed):
    rng = random.Random(seed)
    return [f"{''.join(rng.choices(_AWKWARD, k=rng.randrange(3)))}{i}" for i in range(count)]


def _takes(matcher, text):
    return matcher.validate(text.encode()) == len(text.encode())


def _write(matcher, text):
    assert all(map(matcher.accept, text.encode()))


@pytest.mark.parametrize(
    ("item", "values"),
    [
        (STRING, _texts(120, 0)),
        ({"type": "number"}, [i * (-7.25) ** (i % 5) for i in range(120)]),
        (
            True,
            [
                x
                for text in _texts(40, 1)
                for x in (text, [text, {text: 1}], int.from_bytes(text.encode()[-3:], "big"))
            ],
        ),
    ],
)
def test_no_item_of_a_long_array_repeats(item, values):
    rng = random.Random(0)
    matcher = ENGINE.matcher(gm.json_schema({**array_of(item), "uniqueItems": True}))
    for at, value in enumerate(values):
        _write(matcher, f"{', ' if at else '['}{json.dumps(value)}")
        assert not _takes(matcher, f",{json.dumps(rng.choice(values[: at + 1]))}]")
    assert not any(_takes(matcher, f",{json.dumps(value)}]") for value in values)


@pytest.mark.parametrize("any_order", [False, True])
def test_no_key_of_a_long_object_repeats(any_order):
    keys = ["a", *_texts(100, 2)]
    matcher = ENGINE.matcher(gm.json_schema({"properties": {"a": {}}}, any_order=any_order))
    for at, (key, later) in enumerate(zip(keys, [*keys[1:], "z"], strict=True)):
        value = json.dumps({later: [later, {key: 1}]})
        _write(matcher, f"{',' if at else '{'}{json.dumps(key)}{' ' * (at % 90)}:{value}")
    assert not any(_takes(matcher, f",{json.dumps(key)}:") for key in keys)
    assert _takes(matcher, ',"z":1}')


def test_outputs_that_end_alike_are_not_confused():
    grammar, long = gm.json_schema({"uniqueItems": True}), "x" * 100
    for first, other in ("ab", "ba"):
        matcher = ENGINE.matcher(grammar)
        _write(matcher, f'["{first}","{long}",')
        assert not _takes(matcher, f'"{first}"')
        assert _takes(matcher, f'"{other}"]')


def test_many_declarations_are_offered_by_sort_and_scope():
    language = gm.scope.language(r"""
        %gramask 1
        %names /[a-z][a-z0-9]*/
        root ::= line*
        line ::= "V " @declare(var) ";" | "F " @declare(fun) ";" | "v " @ref(var) ";" | block
        block ::= @scope("{" line* "}")
    """)
    matcher = ENGINE.matcher(language.grammar({"s0": "var", "s1": "var"}))

    def offered():
        names = ["s0", "s1", *(f"n{i}" for i in range(100))]
        return {name for name in names if _takes(matcher, f"v {name};")}

    _write(matcher, "".join(f"V n{i};v n{i};" for i in range(70)))
    outer = {"s0", "s1", *(f"n{i}" for i in range(70))}
    assert offered() == outer
    _write(matcher, "{F n3;v n4;F s0;V n5;" + "".join(f"V n{i};v n0;" for i in range(70, 90)))
    assert offered() == outer - {"n3", "s0"} | {f"n{i}" for i in range(70, 90)}
    _write(matcher, "}V n99;")
    assert offered() == outer | {"n99"}
