"""The items of a set and the keys of a dict differ once Pydantic has read them."""

import dataclasses
import enum
import ipaddress as ip
import itertools
import json
import pathlib
import random
import typing
import uuid
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import pydantic as p
import pytest
from support import accepts, sample

import gramask as gm
from gramask.tools import FORMATS

ID = "aaaaaaaa-0000-4000-8000-000000000000"
NOON = "2030-01-02T12:00:00"


class Level(enum.IntEnum):
    LOW = 1


class Tag(p.BaseModel, frozen=True):
    id: uuid.UUID
    level: Level = Level.LOW
    note: list[int] | None = None


@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    is_shown: bool = True


class Span(typing.NamedTuple):
    start: datetime
    days: int = 1


class Mutable(p.BaseModel):
    x: int


class HoldsList(p.BaseModel, frozen=True):
    x: list[int]


class Open(p.BaseModel, frozen=True, extra="allow"):
    x: int


class Chain(p.BaseModel, frozen=True):
    next: "Chain | None"


# A type, the spelling of a value that is offered, and others of the same value.
STRINGS = [
    (uuid.UUID, ID, ID.upper()),
    (p.AwareDatetime, NOON + "Z", NOON + "+00:00", NOON + "z", "2030-01-02T13:00:00+01:00"),
    (datetime, NOON + ".5", NOON + ".50", NOON + ".5000001", NOON.lower() + ".5"),
    (p.FutureDatetime, "2999-01-01T00:00:00Z", "2999-01-01T00:00:00-00:00"),
    (time, "12:00:00Z", "12:00:00.0Z", "13:00:00+01:00"),
    (
        Annotated[time, p.Field(ge=time(9, tzinfo=timezone.utc))],
        "12:00:00Z",
        "12:00:00+00:00",
    ),
    (timedelta, "P7D", "P1W", "PT168H", "P07D", "P7DT0S"),
    (timedelta, "PT1H0M5S", "PT60M5S", "PT3605S"),
    (Annotated[timedelta, p.Field(le=timedelta(days=2))], "P2D", "PT48H", "PT2880M"),
    (Annotated[timedelta, p.Field(le=timedelta(days=2))], "PT90M", "PT5400S"),
    (complex, "1.5", "1.50", "1.5+0j"),
    (Fraction, "1/3", "2/6"),
    (p.HttpUrl, "http://a.bc/", "http://a.bc", "http://a.bc:80/", "http://a.bc/x/%2e."),
    (p.AnyUrl, "https://a.bc:80/.x?%27", "https://a.bc:080/.x?%27", "https://a.bc:80/./.x?'"),
    (p.RedisDsn, "redis://a:6379/0", "redis://a/0", "redis://a:6379", "redis://a:6379/"),
    (p.PostgresDsn, "postgres://a/b", "postgres://a/./b"),
    (ip.IPv6Address, "a::1", "A::1", "a:0::1", "a::01", "a::0.0.0.1"),
    (ip.IPv6Network, "a::/32", "a:0::/32"),
    (p.IPvAnyAddress, "::1", "0::1"),
    (p.IPvAnyInterface, "10.0.0.1/32", "10.0.0.1"),
    (ip.IPv4Interface, "10.0.0.1/32", "10.0.0.1"),
    (pathlib.Path, "a/.b", "a//.b", "./a/.b", "a/.b/"),
    (p.constr(to_lower=True, strip_whitespace=True), "é b", "É b", " é b"),
    (p.constr(to_upper=True, pattern="^[A-Za-z]+$"), "AB", "ab"),
]
OTHERS = [
    (float, 2**53, 2**53 + 1),
    (uuid.UUID | str, ID, ID.upper(), ID.replace("-", ""), f"urn:uuid:{ID}"),
    (str | uuid.UUID, ID, ID.upper()),
    (datetime | str, NOON + "Z", NOON + "+00:00", "2030-01-02 12:00Z", "1893585600"),
    (date | str, "1970-01-02", "86400"),
    (time | str, "12:00:00", "12:00"),
    (timedelta | str, "P1D", "1 day", "PT24H", "24:00:00"),
    (Decimal | str, 1.5, "1.5", " 15e-1"),
    (Fraction, 0.5, "1/2"),
    (p.ByteSize, 1000, "1kB"),
    (tuple[uuid.UUID, bool], [ID, True], [ID.upper(), True]),
    (Tag, {"id": ID, "level": 1, "note": None}, {"id": ID, "note": None}),
    (Point, {"x": 1, "is_shown": True}, {"x": 1}),
    (Span, [NOON + "Z", 1], [NOON + "Z"], [NOON + "+00:00", 1]),
    (Annotated[uuid.UUID, p.Field(description="An id")] | None, ID, ID.upper()),
]


def walks(grammar):
    rng = random.Random(0)
    found = {sample(grammar, rng, max_bytes=600) for _ in range(8)} - {None}
    assert found
    return found


@pytest.mark.parametrize("case", STRINGS + OTHERS, ids=lambda case: str(case[1]))
def test_an_item_has_one_spelling(case):
    kind, good, *others = case
    grammar = gm.json_schema(Annotated[set[kind], p.Field(min_length=2)], max_whitespace=0)
    assert [warning for warning in grammar.warnings if "future" not in warning] == []
    assert all(len(grammar.parse(text)) == len(json.loads(text)) for text in walks(grammar))
    grammar = gm.json_schema(set[kind])
    assert [warning for warning in grammar.warnings if "future" not in warning] == []
    assert accepts(grammar, json.dumps([good]))
    assert not accepts(grammar, json.dumps([good, good]))
    for other in others:
        assert len(grammar.parse(json.dumps([good, other]))) == 1
        assert not accepts(grammar, json.dumps([other]))


@pytest.mark.parametrize("case", STRINGS, ids=lambda case: str(case[1]))
def test_a_key_has_one_spelling(case):
    kind, good, *others = case
    grammar = gm.json_schema(dict[kind, None])
    assert accepts(grammar, json.dumps({good: None}))
    assert not any(accepts(grammar, json.dumps({other: None})) for other in others)


@pytest.mark.parametrize(
    "kind", [p.HttpUrl, p.AnyUrl, p.RedisDsn, ip.IPv6Address, ip.IPv6Network, pathlib.Path]
)
def test_the_spelling_is_the_one_that_the_type_prints(kind):
    grammar = gm.json_schema(Annotated[set[kind], p.Field(min_length=1, max_length=1)])
    for text in walks(grammar):
        assert [*map(str, grammar.parse(text))] == json.loads(text)


def test_a_type_is_narrowed_only_within_the_set():
    grammar = gm.json_schema(tuple[Tag, frozenset[Tag], Tag])
    loose = {"id": ID.upper(), "note": [1]}
    assert accepts(grammar, json.dumps([loose, [], loose]))
    assert not accepts(grammar, json.dumps([loose, [{"id": ID, "level": 1, "note": [1]}], loose]))


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        (Any, "%s"),
        (typing.Hashable, "%s"),
        (int | bool, "%s"),
        (Level | Literal[0] | bool, "%s"),
        (Literal[0, 1, True, False], "%s"),
        (tuple[bool, float | bool], "[true, %s]"),
        (Open, '{"x": 1, "z": %s}'),
    ],
)
def test_a_boolean_repeats_only_its_equal_number(kind, layout):
    grammar = gm.json_schema(set[kind])
    assert not grammar.warnings
    for first, second in itertools.product(["true", "1", "false", "0"], repeat=2):
        text = f"[{layout % first}, {layout % second}]"
        assert accepts(grammar, text) == (json.loads(first) != json.loads(second)), text
    assert "True" in repr(grammar.parse(f"[{layout % 'true'}]"))
    counted = gm.json_schema(p.conset(kind, min_length=2), max_whitespace=0)
    assert all(len(counted.parse(text)) == len(json.loads(text)) for text in walks(counted))


def test_a_boolean_key_repeats_only_its_equal_number():
    grammar = gm.json_schema(dict[int | bool, None])
    assert accepts(grammar, '{"true": null, "0": null, "2": null}')
    assert accepts(grammar, '{"1": null, "false": null}')
    assert not accepts(grammar, '{"1": null, "true": null}')


def test_other_strings_and_large_floats_stay():
    assert accepts(gm.json_schema(set[uuid.UUID | datetime | str]), '["A", "a", "2030 or so"]')
    assert accepts(gm.json_schema(set[str | datetime]), '["12"]')
    assert accepts(gm.json_schema(p.conset(float, min_length=2)), "[6.02e23, 1]")


def test_a_key_that_reading_drops_does_not_tell_items_apart():
    grammar = gm.json_schema(set[Point], extra_keys=True)
    assert accepts(grammar, '[{"x": 1, "is_shown": true}]')
    assert not accepts(grammar, '[{"x": 1, "is_shown": true, "z": 1}]')


def test_a_boolean_stays_where_no_number_equals_it():
    assert accepts(gm.json_schema(set[p.PositiveInt | bool]), "[false, 1]")
    assert accepts(gm.json_schema(set[str | bool]), "[false, true]")


def test_integers_that_round_to_one_float_are_not_counted_as_two():
    pair = [2**53, 2**53 + 1]
    assert not accepts(gm.json_schema(p.conset(float, min_length=2)), json.dumps(pair))
    assert not accepts(gm.json_schema(dict[float, int]), json.dumps(dict.fromkeys(pair, 1)))


@pytest.mark.parametrize(
    "kind", [list[int], dict[str, int], tuple[int, set[int]], Mutable, HoldsList]
)
def test_an_item_that_cannot_be_hashed_is_never_offered(kind):
    with pytest.raises(gm.GrammarError, match="its items cannot be hashed"):
        gm.json_schema(set[kind])
    grammar = gm.json_schema(set[kind | int], max_whitespace=0)
    assert all(type(item) is int for text in walks(grammar) for item in grammar.parse(text))


def test_a_tool_with_items_that_cannot_be_hashed_is_refused():
    def group(rows: set[list[int]]):
        """A tool."""

    with pytest.raises(gm.GrammarError, match=r"'group'.*rows.*cannot be hashed"):
        gm.tools([group])


def test_a_validator_may_make_an_item_hashable():
    grammar = gm.json_schema(set[Annotated[list[int], p.AfterValidator(tuple)]])
    assert accepts(grammar, "[[1]]")
    assert grammar.parse("[[1]]") == {(1,)}


@pytest.mark.parametrize(
    ("kind", "reason", "text"),
    [(frozenset[Level], "any order", "[[1], []]"), (Chain, "recursive", '[{"next": null}]')],
)
def test_an_equality_that_no_spelling_settles_is_listed(kind, reason, text):
    grammar = gm.json_schema(set[kind])
    assert reason in grammar.warnings[0]
    assert accepts(grammar, text)


def test_decimals_are_compared_by_value():
    grammar = gm.json_schema(set[Decimal])
    assert accepts(grammar, "[1.0, 1.01]")
    assert accepts(grammar, "[99999999999999.99, 99999999999999.98, 0.1, 0.10000000000000000001]")
    spellings = ["0 -0 0.00", "100 100.0 1e2 1.00E+02", "-0.015 -0.0150 -1.5e-2", "0.1 1e-1"]
    values = [text for line in spellings for text in line.split()]
    for first, second in itertools.product(values, repeat=2):
        assert accepts(grammar, f"[{first}, {second}]") == (Decimal(first) != Decimal(second))
    many = ", ".join(f"99999999999999.{n:03}" for n in range(200))
    assert accepts(grammar, f"[{many}]")
    assert not accepts(grammar, f"[{many}, 99999999999999.01]")


def label(names: set[str], ids: frozenset[uuid.UUID], levels: set[Level]):
    """A tool."""


@pytest.mark.parametrize("model", {form.style: name for name, form in FORMATS.items()}.values())
def test_a_set_is_a_tool_parameter_in_every_style(model):
    grammar = gm.tools([label], model, tool_choice="required", reasoning=False)
    assert grammar.warnings == ()


@pytest.mark.parametrize(
    ("model", "call"),
    [
        ("hermes", '{"name": "label", "arguments": {"names": %s, "ids": [], "levels": [1]}}'),
        (
            "qwen_3_coder",
            "<function=label>\n<parameter=names>%s</parameter><parameter=ids>[]</parameter>"
            "<parameter=levels>[1]</parameter>\n</function>",
        ),
    ],
)
def test_a_tool_is_given_no_repeats(model, call):
    grammar, reply = gm.tools([label], model), f"<tool_call>\n{call}\n</tool_call>"
    assert not accepts(grammar, reply % '["a", "a"]')
    assert accepts(grammar, reply % '["a", "b"]')
    assert grammar.parse(reply % '["a", "b"]').calls[0].arguments["names"] == ["a", "b"]
