import json
import random
from decimal import Decimal
from fractions import Fraction

import pytest
from support import accepts, is_viable, sample

import gramask as gm

DRAFT_4 = "http://json-schema.org/draft-04/schema#"


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (
            {"type": "number"},
            "0 -0 -0.0 1e5 12.5E-3 5e-324 1.7976931348623157e+308 18446744073709551615",
            f"01 1. .5 +1 1e 1e999 NaN {'1' * 33} 0.{'1' * 33}",
        ),
        ({"type": "integer"}, "0 -7 1.0 3.000 1e+16", "1.5 1e-1 1.01"),
        ({"$schema": DRAFT_4, "type": "integer"}, "1 -3", "1.0 1e+16"),
        ({"$schema": DRAFT_4, "not": {"type": "integer"}}, "1.0 1.5", "1"),
        ({"$schema": DRAFT_4, "minimum": 1, "exclusiveMinimum": True}, "1.1 2", "1 1.0"),
        ({"minimum": 0.1, "maximum": 0.3}, "0.1 0.3 0.30 0.2999 1e-1", "0.09 0.30000001 4e-1"),
        ({"exclusiveMinimum": 0}, "1e-07 5e-324 0.0001", "0 0.0 -1e-07 1e-400"),
        ({"exclusiveMaximum": 2}, "1.9999999999999998", "2 1.99999999999999999999"),
        ({"maximum": 2**63 - 1}, f"{2**63 - 1} 9.2e+18", f"{2**63} {2**63 - 1}.0"),
        ({"minimum": 1e40}, f"1e+40 {10**40}", f"9.9e+39 {10**40 - 1}"),
        ({"multipleOf": 0.01}, "0.07 19.99 -3 1.500 1e+20", "0.075 1e-05"),
        ({"multipleOf": 1e-8}, "1e-08 2.5e-07 12", "1.5e-08"),
        ({"multipleOf": 1_000_000}, "0 3000000 -1000000.0", "100000 1000001"),
        ({"multipleOf": 1048573, "minimum": 1, "maximum": 10**7}, "2097146", "2097147 0"),
        ({"multipleOf": 65536}, "0 -131072 4294967296.0", "32768 65537 65536.5"),
        ({"multipleOf": 2**-10}, "3 0.5 0.0009765625 7.001953125", "0.1 0.00048828125"),
        ({"multipleOf": 1.2345}, "2.469 12345 -1.23450", "1.234 1.23451 2"),
        ({"allOf": [{"multipleOf": 4}, {"multipleOf": 1.5}]}, "12 -24.0", "6 4"),
        ({"not": {"type": "integer"}}, "0.5 3.141592653589793 1e-09", "1 1.00000000000000000001"),
        ({"enum": [1, 2.5, 1e-7]}, "1 1.0 2.50 1e-07 0.0000001", "2 true 2.55"),
    ],
)
def test_spellings(schema, good, bad):
    grammar = gm.json_schema(schema)
    assert [text for text in good.split() if not accepts(grammar, text)] == []
    assert [text for text in bad.split() if accepts(grammar, text)] == []


def test_bounds_in_text_keep_all_their_digits():
    grammar = gm.json_schema('{"maximum": 0.12345678901234567890123}')
    assert accepts(grammar, "0.12345678901234567890123")
    assert not accepts(grammar, "0.12345678901234567890124")


def test_a_wrong_fraction_cannot_be_rescued_by_an_exponent():
    assert not is_viable(gm.json_schema({"type": "integer"}), "2.5")
    assert not is_viable(gm.json_schema({"multipleOf": 0.01}), "1.234")


def test_max_digits():
    grammar = gm.json_schema({"type": "number", "minimum": 0}, max_digits=3)
    assert accepts(grammar, "999.999")
    assert not accepts(grammar, "1000")
    assert not accepts(grammar, "0.0001")


@pytest.mark.parametrize("seed", range(40))
def test_random_ranges(seed):
    rng = random.Random(seed)

    def number():
        return Decimal(rng.randint(-1200, 1200)).scaleb(rng.randint(-4, 1))

    low, high = sorted([number(), number()])
    step = rng.choice([None, None, 1, Decimal("0.25"), 7, Decimal("0.003")])
    low_open, high_open = rng.random() < 0.5, rng.random() < 0.5
    limits = {
        "type": "number",
        "exclusiveMinimum" if low_open else "minimum": low,
        "exclusiveMaximum" if high_open else "maximum": high,
        **({"multipleOf": step} if step else {}),
    }
    grammar = gm.json_schema({"anyOf": [limits, {"type": "null"}]})

    def is_valid(text):
        value = Fraction(text)
        is_inside = low <= value <= high and value not in [low] * low_open + [high] * high_open
        return is_inside and not (step and value % Fraction(step))

    near = [
        end + Decimal(d).scaleb(-e) for end in (low, high) for d in (-1, 0, 1) for e in range(6)
    ]
    for value in near + [number() for _ in range(60)]:
        for text in (f"{value:f}", f"{value:.6f}"):
            assert accepts(grammar, text) == is_valid(text), (limits, text)
    for text in {sample(grammar, rng) for _ in range(20)} - {None, "null"}:
        assert is_valid(text), (limits, text)
        assert is_valid(str(json.loads(text))), (limits, text)


def test_a_format_says_how_a_number_is_read():
    cents = {"type": "number", "multipleOf": 0.01, "exclusiveMinimum": 0}
    assert not accepts(gm.json_schema(cents), "99999999999999.99")
    assert accepts(gm.json_schema({**cents, "format": "x-decimal"}), "99999999999999.99")
    above = gm.json_schema({"type": "number", "exclusiveMinimum": 1, "format": "x-decimal"})
    assert accepts(above, "1.00000000000000000001")
    assert not any(accepts(above, text) for text in ("1", "1.0", "1e0"))
    double = gm.json_schema({"type": "number", "format": "x-double"})
    assert accepts(double, str(2**53)) and accepts(double, "6.02e23")
    assert not accepts(double, str(2**53 + 1))
