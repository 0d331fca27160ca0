"""Whatever a Python type's grammar admits, Pydantic validates; the usual values are admitted."""

import collections
import dataclasses
import enum
import ipaddress as ip
import json
import os
import pathlib
import random
import re
import typing
import uuid
import zoneinfo
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import pydantic as p
import pytest
from support import accepts, sample

import gramask as gm
from gramask.schema.formats.ranges import integers

WALKS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50")) // 4 + 1
EAST = timezone(timedelta(hours=5, minutes=30))


def bounded(kind, **bounds):
    return Annotated[kind, p.Field(**bounds)]


def keyed(key):
    return bounded(dict[key, bool], min_length=1)


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 20


class Pair(typing.NamedTuple):
    x: int
    y: date


class Trimmed(p.BaseModel, str_strip_whitespace=True, val_json_bytes="hex"):
    name: str = p.Field(min_length=2, max_length=3, alias="Name")
    data: bytes


# A type, a value that it must admit, and values that it must not.
CASES = [
    (bounded(int, gt=-5, le=1000, multiple_of=7), 14, 15),
    (bounded(float, gt=0, lt=1), 0.5, 1),
    (bounded(float, multiple_of=0.1), 0.3),
    (bounded(int | float, gt=3), 3.5, 3),
    (p.StrictFloat, 1.5),
    (Decimal, 1.25, "abc"),
    (p.condecimal(max_digits=5, decimal_places=2, ge=1), 999.99, 1000, 1.001),
    (p.condecimal(max_digits=5), 12345, 123456, 1234.56),
    (p.condecimal(max_digits=5), 0.12345, 1.23456),
    (p.condecimal(max_digits=38, decimal_places=18), 1234.5, 1e-19),
    (p.condecimal(ge=Decimal("99999999999999.99")), 10**14 + 1, 99999999999999.98),
    (keyed(p.condecimal(max_digits=3)), {"999": True}, {"1000": True}),
    (p.condecimal(multiple_of=Decimal("0.05")), 1.15),
    (Fraction, "-3/4", "1/0"),
    (bounded(Fraction, ge=Fraction(1, 3), le=Fraction(1, 2)), 0.5, 0.3333333333333333, "1/9"),
    (complex, "1.5-2j", "abc"),
    (p.ByteSize, "1.5 GiB", "1 parsec"),
    (date, "2024-02-29", "0000-01-01", "2023-02-29"),
    (bounded(date, gt=date(2020, 2, 28), lt=date(2021, 1, 1)), "2020-02-29", "2020-02-28"),
    (p.PastDate, "1999-12-31", "9999-01-01"),
    (p.FutureDate, "9999-01-01", "1999-12-31"),
    (datetime, "2024-01-01T10:00:00+02:00", "2024-01-01T23:59:60Z"),
    (datetime, "2024-03-05T10:30:00", "2024-03-05"),
    (p.AwareDatetime, "2024-01-01T10:00:00Z", "2024-01-01T10:00:00"),
    (p.PastDatetime, "1999-01-01T10:00:00", "2999-01-01T10:00:00"),
    (
        bounded(datetime, gt=datetime(2020, 1, 1, tzinfo=EAST), lt=datetime(2020, 1, 1, 9)),
        "2020-01-01T00:00:01",
        "2019-12-31T18:30:01",
    ),
    (time, "10:30:00", "24:00:00"),
    (bounded(time, ge=time(0), le=time(9, tzinfo=EAST)), "09:00:00", "09:00:01"),
    (p.create_model("Nothing"), {}, {"a": 1}),
    (dataclasses.make_dataclass("Nothing", []), {}, {"a": 1}),
    (typing.TypedDict("Nothing", {}), {}, {"a": 1}),
    (p.create_model("Anything", __config__={"extra": "allow"}), {"a": 1}),
    (p.NaiveDatetime, "2024-01-01T10:00:00", "2024-01-01T10:00:00Z"),
    (p.PastDatetime, "1999-01-01T10:00:00+02:00"),
    (p.FutureDatetime, "2999-01-01T10:00:00.5Z"),
    (
        bounded(datetime, gt=datetime(2020, 1, 1, tzinfo=EAST), le=datetime(2020, 1, 4)),
        "2019-12-31T18:30:01Z",
        "2019-12-31T18:30:00Z",
        "2020-01-01T00:00:00+09:00",
    ),
    (bounded(p.NaiveDatetime, lt=datetime(1, 1, 3, 0, 0, 0, 5)), "0001-01-03T00:00:00"),
    (time, "23:59:59Z"),
    (bounded(time, ge=time(9), lt=time(17)), "16:59:59+01:00", "17:00:00Z"),
    (bounded(time, ge=time(23, tzinfo=EAST)), "23:30:00+05:30", "23:30:00+09:00"),
    (timedelta, "P1DT2H"),
    (bounded(timedelta, gt=timedelta(minutes=1), le=timedelta(days=2)), "PT48H", "PT60S", "P3D"),
    (uuid.UUID, str(uuid.UUID(int=7))),
    (p.UUID4, str(uuid.UUID(int=7, version=4)), str(uuid.UUID(int=7))),
    (p.HttpUrl, "https://example.com/a?b=c#d", "mailto:a@example.com", "http://a:99999"),
    (p.AnyUrl, "ftp://me:pw@example.com:21/a", "file://a:80/b"),
    (p.FileUrl, "file:///tmp/a.txt"),
    (p.PostgresDsn, "postgresql+psycopg://me:pw@db.example.com:5432/shop", "http://a"),
    (p.RedisDsn, "redis://cache:6379/0"),
    (Annotated[p.AnyUrl, p.UrlConstraints(max_length=12)], "http://a.b/"),
    (p.EmailStr, "ada.l+x@mail.example.com", "a@b", "a@b.test"),
    (p.NameEmail, "Ada Lovelace <ada@example.com>"),
    (ip.IPv4Address, "10.0.0.1"),
    (ip.IPv6Address, "::1"),
    (ip.IPv4Network, "172.16.0.0/12", "172.17.0.0/12"),
    (ip.IPv6Network, "fe80::/10", "fe81::/10"),
    (p.IPvAnyAddress, "::1", "abc"),
    (p.IPvAnyNetwork, "2001:db8::/32"),
    (p.IPvAnyInterface, "10.0.0.1/8", "10.0.0.1/33"),
    (p.Base64Str, "aGVsbG8=", "/w==", "a"),
    (p.Base64Bytes, "/w==", "a"),
    (p.Base64UrlStr, "Pz8_"),
    (p.conbytes(min_length=1, max_length=2), "ab", "éé"),
    (p.constr(strip_whitespace=True, min_length=2, max_length=3), "a b", "a "),
    (p.constr(pattern=r"^\W\S\D$"), "-ab", "éab", "-\x85b"),
    (p.SecretStr, "hunter2"),
    (pathlib.Path, "a/b.txt"),
    (re.Pattern, r"^(?:[a-z]+\d{2}|x)$", "(", "(?<a>b)"),
    (zoneinfo.ZoneInfo, min(zoneinfo.available_timezones(), default="UTC"), "Mars/Olympus"),
    (Trimmed, {"Name": "ab", "data": "ff"}),
    (Pair, [1, "2020-01-01"]),
    (typing.Hashable, 1, []),
    (set[Any], [1, "a"], [[]]),
    (frozenset[Level], [1, 20], [1, 1]),
    (collections.deque[int], [1]),
    (typing.Sequence[Level], [20]),
    (collections.Counter[int], {"1": 2}, {"a": 2}),
    (collections.OrderedDict[int, int], {"1": 2}, {"a": 2}),
    (collections.defaultdict[int, list[int]], {"1": [2]}, {"a": [2]}),
    (keyed(int), {"-12": True}, {"abc": True}),
    (keyed(bounded(int, gt=-15, le=230)), {"230": True}, {"231": True}, {"-15": True}),
    (keyed(bounded(int, ge=0, lt=100, multiple_of=25)), {"75": True}, {"100": True}),
    (keyed(bounded(float, gt=-2, lt=1)), {"-1.5": True}, {"1": True}),
    (keyed(p.condecimal(max_digits=3, decimal_places=1)), {"99": True}, {"100": True}),
    (keyed(Level), {"20": True}, {"2": True}),
    (keyed(bool), {"true": True}),
    (keyed(int | Literal["all"] | None), {"all": True}, {"some": True}),
    (keyed(bounded(date, ge=date(2000, 1, 1))), {"2000-01-01": True}, {"1999-01-01": True}),
    (keyed(p.UUID4), {str(uuid.UUID(int=7, version=4)): True}),
    (keyed(ip.IPv4Network), {"10.0.0.0/8": True}),
    (keyed(p.constr(pattern="^a+$", max_length=2)), {"aa": True}, {"aaa": True}, {"b": True}),
]


@pytest.mark.parametrize("case", CASES, ids=[f"{n}-{case[1]}" for n, case in enumerate(CASES)])
def test_pydantic_validates_every_walk(case):
    kind, good, *bad = case
    grammar, rng = gm.json_schema(kind, max_whitespace=1), random.Random(0)
    assert [warning for warning in grammar.warnings if "future" not in warning] == []
    assert accepts(grammar, json.dumps(good))
    assert [value for value in bad if accepts(grammar, json.dumps(value))] == []
    walks = {sample(grammar, rng, max_bytes=120) for _ in range(WALKS)} - {None}
    assert walks
    for text in [json.dumps(good), *walks]:
        grammar.parse(text)


@pytest.mark.parametrize(
    ("limits", "good", "bad"),
    [
        ({"max_digits": 18, "decimal_places": 2}, "99999999999999.99", "99999999999999.999"),
        ({"max_digits": 18, "decimal_places": 2}, "9999999999999999.99", "10000000000000000"),
        ({"decimal_places": 2}, "99999999999999.99", "0.001"),
        ({"max_digits": 16}, "99999999999999.99", "99999999999999.991"),
        ({"max_digits": 20, "decimal_places": 8}, "12345678901.12345678", "1234567890123"),
        ({"max_digits": 38, "decimal_places": 18}, f"{'9' * 20}.{'9' * 18}", f"0.{'9' * 19}"),
        ({"le": Decimal("99999999999999.99")}, "99999999999999.99", "99999999999999.991"),
        ({"gt": Decimal("99999999999999.98")}, "99999999999999.99", "99999999999999.98"),
        ({"multiple_of": Decimal("0.03")}, "99999999999999.99", "99999999999999.98"),
        ({"multiple_of": Decimal("1e-18")}, "1.123456789012345678", "1e-19"),
    ],
)
def test_a_decimal_is_not_held_to_the_digits_of_a_double(limits, good, bad):
    grammar, rng = gm.json_schema(p.condecimal(**limits)), random.Random(0)
    assert accepts(grammar, good)
    assert not accepts(grammar, bad)
    for text in {good, *(sample(grammar, rng, max_bytes=120) for _ in range(WALKS))} - {None}:
        assert grammar.parse(text) == Decimal(text)


def test_a_class_without_fields_takes_extra_keys_on_request():
    assert accepts(gm.json_schema(p.create_model("Nothing"), extra_keys=True), '{"a": 1}')


def test_a_validator_may_convert_a_literal():
    grammar = gm.json_schema(Annotated[Literal[Decimal("1.10")], p.BeforeValidator(Decimal)])
    assert grammar.parse('"1.10"') == Decimal("1.10")


def test_instructions_ask_for_no_offset():
    when = bounded(datetime, description="The start")
    text = gm.json_schema(p.create_model("Event", when=when, at=time)).instructions()
    assert "The start (as YYYY-MM-DDThh:mm:ss)" in text
    assert "ssZ" not in text


def test_a_range_of_integers_is_exact():
    rng = random.Random(0)
    for _ in range(40):
        low, high = sorted(rng.randint(-1200, 1200) // 10 ** rng.randrange(3) for _ in "ab")
        matches = re.compile(integers(low, high)).fullmatch
        assert [n for n in range(-1300, 1300) if matches(str(n))] == list(range(low, high + 1))


class Payload(p.BaseModel):
    body: p.Json[list[int]]


class Nested(p.BaseModel):
    first: str = p.Field(validation_alias=p.AliasPath("names", 0))


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (Payload, r"in Payload\.body: .*JSON inside a string"),
        (Nested, r"in Nested\.first: .*alias is a path"),
        (p.ImportString, "would import"),
        (dict[tuple[int, int], int], "no JSON string as a key"),
        (dict[Literal[1, 2], int], "no JSON string as a key"),
        (dict[bounded(int, multiple_of=3), int], "need bounds"),
        (type[int], "is a class"),
        (Literal[Decimal("1.10")], "no JSON value as Decimal"),
        (enum.Enum("Price", {"LOW": Decimal("1.10")}, type=Decimal), "no JSON value as Decimal"),
        (enum.Enum("Day", {"ANY": 0, "FIRST": date(2030, 1, 1)}), "no JSON value as datetime"),
        (p.conset(frozenset[int], min_length=2), "may be equal once read"),
    ],
)
def test_what_cannot_be_enforced_is_refused_or_listed(kind, reason):
    with pytest.raises(gm.GrammarError, match=reason):
        gm.json_schema(kind)
    (warning,) = gm.json_schema(kind, lenient=True).warnings
    assert re.search(reason, warning)


@dataclasses.dataclass
class Span:
    start: int

    def __post_init__(self):
        assert self.start


class Checked(p.BaseModel):
    code: str
    file: p.FilePath
    span: Span
    _private: int = 0

    @p.field_validator("code")
    @classmethod
    def is_known(cls, code):
        return code

    @p.model_validator(mode="after")
    def agrees(self):
        return self


def test_custom_validators_are_listed():
    expected = [
        "in Checked.code: the validator Checked.is_known",
        "in Checked.file: the validator PathType.validate_file",
        "in Span: the validator Span.__post_init__",
        "the validator Checked.agrees",
    ]
    found = [warning.partition(" is not")[0] for warning in gm.json_schema(Checked).warnings]
    assert sorted(found) == expected
    assert len(gm.tools([Checked]).warnings) == len(expected)


class Contact(p.BaseModel):
    name: str = "anon"
    age: int | None = None
    friend: "Contact | None" = None


def test_nullable_fields_are_required_unless_told_otherwise():
    nulls = '{"age": null, "friend": null}'
    assert accepts(gm.json_schema(Contact), nulls)
    assert not accepts(gm.json_schema(Contact), '{"age": 3}')
    assert not accepts(gm.json_schema(Contact), '{"age": 3, "friend": {}}')
    assert accepts(gm.json_schema(Contact, require_all=False), "{}")
    everything = gm.json_schema(Contact, require_all=True)
    assert not accepts(everything, nulls)
    assert accepts(everything, '{"name": "", "age": null, "friend": null}')


INTEGER = {"type": "integer"}
TWO = {"type": "object", "properties": {"a": INTEGER, "b": INTEGER}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (TWO, {"a": 1, "b": 2}, {"b": 2}),
        ({"items": TWO}, [{"a": 1, "b": 2}], [{}]),
        ({**TWO, "maxProperties": 1}, {"a": 1}, {}),
        ({**TWO, "not": {"required": ["a"]}}, {"b": 1}, {"a": 1, "b": 1}),
        ({"type": "object", "properties": {"a": INTEGER, "next": {"$ref": "#"}}}, {"a": 1}, {}),
        ({"oneOf": [TWO, {"required": ["c"]}]}, {"a": 1, "b": 2}, {"a": 1, "c": 2}),
    ],
)
def test_require_all_stays_within_the_schema(schema, good, bad):
    grammar = gm.json_schema(schema, require_all=True)
    assert accepts(grammar, json.dumps(good))
    assert not accepts(grammar, json.dumps(bad))
