"""A Python type's reader gives back what was written."""

import collections
import dataclasses
import json
import pickle
import typing
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

import pydantic as p
import pytest

import gramask as gm
from gramask.schema.pydantic.reader import TypeReader

LONG = "99999999999999.99"  # which shares its double with ...98
EXACT, ROUNDED = Decimal(LONG), float(LONG)


def same(value):
    return value


def one_more(value):
    return value + 1


class Bill(p.BaseModel, strict=True, frozen=True):
    total: Decimal = p.Field(alias="Total", gt=Decimal("99999999999999.9"))
    day: date
    rate: float
    note: Any
    part: "Bill | None" = None


class Cash(p.BaseModel):
    kind: Literal["cash"]
    amount: Decimal

    @p.field_validator("amount")
    @classmethod
    def sees_every_digit(cls, amount):
        assert amount == EXACT
        return amount


class Weight(p.BaseModel, strict=True):
    kind: Literal["weight"]
    amount: float


class Price(p.BaseModel, frozen=True):
    value: str | Decimal = p.Field(alias="Value")


class Checked(p.BaseModel):
    value: Decimal

    @p.model_validator(mode="before")
    @classmethod
    def expects_a_number(cls, data):
        assert data["value"] > 0
        return data


@dataclasses.dataclass(frozen=True, slots=True)
class Line:
    net: Decimal
    tax: str | Decimal


class Row(typing.NamedTuple):
    net: Decimal
    tax: str | Decimal


class Totals(typing.TypedDict):
    net: Decimal
    tax: str | Decimal


class MoreTotals(Totals, total=False):
    parts: list["MoreTotals"]


class Open(p.BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, str | Decimal]


class Tree(p.BaseModel):
    value: Decimal = Decimal(0)
    child: "Tree | None" = None


@pytest.mark.parametrize(
    ("kind", "text", "expected"),
    [
        (Decimal, "N", EXACT),
        (Fraction, "N", Fraction(LONG)),
        (list[Decimal], "[1.0, 1.00, 1e-7, 2]", [*map(Decimal, ["1.0", "1.00", "1e-7", "2"])]),
        (tuple[float, Decimal, Any], "[N, N, [N]]", (ROUNDED, EXACT, [ROUNDED])),
        (tuple[Decimal, ...], "[N, N]", (EXACT, EXACT)),
        (typing.Sequence[Decimal | int | None], "[N, 1, null]", [EXACT, 1, None]),
        (collections.deque[str | Decimal], '[N, "1.10"]', collections.deque([EXACT, "1.10"])),
        (dict[int, str | Decimal], '{"2": "a", "1": N}', {2: "a", 1: EXACT}),
        (frozenset[str | Decimal], "[N]", frozenset([EXACT])),
        (float | Decimal, "N", ROUNDED),
        (Decimal | float, "N", ROUNDED),
        (Decimal | Literal["none"], "N", EXACT),
        (list[str] | list[Decimal], "[N]", [EXACT]),
        (p.RootModel[str | Decimal], "N", p.RootModel[str | Decimal](EXACT)),
        (Annotated[Decimal, p.BeforeValidator(abs)], "N", EXACT),
        (Annotated[Decimal, p.BeforeValidator(same), p.AfterValidator(one_more)], "N", EXACT + 1),
        (Annotated[Decimal, p.BeforeValidator(str)], "N", EXACT),
        (str | Annotated[Decimal, p.AfterValidator(one_more)], "N", EXACT + 1),
        (str | p.condecimal(max_digits=18), "99N", Decimal("99" + LONG)),
        (str | Fraction, "N", Fraction(LONG)),
        (
            tuple[str | Decimal, date | str],
            '[0.00, "2030-01-02"]',
            (Decimal("0.00"), date(2030, 1, 2)),
        ),
        (p.condecimal(max_digits=2, decimal_places=2), "0", Decimal("0.0")),
        (Checked, '{"value": N}', Checked(value=EXACT)),
        (set[Price], '[{"Value": N}]', {Price(Value=EXACT)}),
        (Line, '{"net": N, "tax": N}', Line(EXACT, EXACT)),
        (Row, "[N, N]", Row(EXACT, EXACT)),
        (Totals, '{"net": N, "tax": N}', {"net": EXACT, "tax": EXACT}),
        (
            MoreTotals,
            '{"net": 1, "tax": "a", "parts": [{"net": N, "tax": N}]}',
            {"net": Decimal(1), "tax": "a", "parts": [{"net": EXACT, "tax": EXACT}]},
        ),
        (Open, '{"a": N}', Open(a=EXACT)),
        (
            list[Weight | Cash],
            '[{"kind": "cash", "amount": N}, {"kind": "weight", "amount": N}]',
            [Cash(kind="cash", amount=EXACT), Weight(kind="weight", amount=ROUNDED)],
        ),
    ],
)
def test_a_decimal_keeps_its_digits_and_a_float_stays_one(kind, text, expected):
    assert repr(gm.json_schema(kind).parse(text.replace("N", LONG))) == repr(expected)


def test_decimals_that_share_a_double_stay_two_in_a_set():
    found = gm.json_schema(set[str | Decimal]).parse(f"[{LONG}, 99999999999999.98]")
    assert found == {EXACT, EXACT - Decimal("0.01")}


def test_a_strict_model_keeps_its_digits():
    fields = f'"Total": {LONG}, "day": "2030-01-02", "rate": {LONG}, "note": {LONG}'
    bill = gm.json_schema(Bill).parse(f'{{{fields}, "part": {{{fields}}}}}')
    for each in (bill, bill.part):
        assert repr((each.total, each.rate, each.note)) == repr((EXACT, ROUNDED, ROUNDED))


@pytest.mark.parametrize("text", ["[1.5", '["a"]', "[true]"])
def test_pydantic_still_says_what_is_invalid(text):
    with pytest.raises(p.ValidationError):
        gm.json_schema(list[Decimal]).parse(text)


@pytest.mark.parametrize("kind", [Totals, p.TypeAdapter(dict[str, Decimal])])
def test_a_reader_pickles(kind):
    reader = TypeReader(kind)
    text = f'{{"net": {LONG}, "tax": 1.10}}'
    assert pickle.loads(pickle.dumps(reader))(text) == {"net": EXACT, "tax": Decimal("1.10")}


@pytest.mark.parametrize("kind", [Tree, dict[str, Any]])
@pytest.mark.parametrize("depth", [250, 1200])
def test_an_output_too_deep_for_pydantic_is_a_limit_error(kind, depth):
    reader = TypeReader(kind)
    assert reader('{"child": ' * 150 + json.dumps(None) + "}" * 150)
    with pytest.raises(gm.LimitError, match="nested too deeply"):
        reader('{"child": ' * depth + "null" + "}" * depth)
