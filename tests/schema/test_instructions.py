"""What a grammar tells a model, and labels as a model writes them."""

import datetime
import enum

import pydantic
import pytest
from support import accepts

import gramask as gm


class Size(enum.Enum):
    """How big."""

    SMALL = "s"
    LARGE = "l"


class Part(pydantic.BaseModel):
    size: Size
    parts: list["Part"] = []


class Order(pydantic.BaseModel):
    """An order in the shop."""

    count: int = pydantic.Field(ge=1, description="How\n  many.")
    due: datetime.date | None = None
    parts: list[Part]


ORDER = """\
An order in the shop.
Answer in JSON with these fields:
- count (integer at least 1): How many.
- due (date as YYYY-MM-DD | null)
- parts (list of object)
  - size ("s" | "l"): How big.
  - parts (list of object, optional)
Use null for a value that is not given."""


def test_a_type_lists_its_fields_and_descriptions():
    grammar = gm.json_schema(Order)
    assert grammar.instructions() == gm.with_reasoning(grammar).instructions() == ORDER
    assert "optional" not in gm.json_schema(Order, require_all=True).instructions()


@pytest.mark.parametrize(
    ("grammar", "text"),
    [
        (gm.json_schema(True), "Answer in JSON."),
        (gm.json_schema('{"enum": [1.5, "a"]}'), 'Answer in JSON (1.5 | "a").'),
        (gm.json_schema(list[int | str]), "Answer in JSON (list of (integer | string))."),
        (gm.choice(["yes", "no"]), "Answer with only one of: yes, no."),
        (gm.choice({"a": "first", "b": None}), "Answer with only one of:\n- a: first\n- b"),
        (gm.choice(map(str, range(1000))), ""),
        (gm.regex("a+"), ""),
        (gm.tools([{"name": "wait"}], tool_choice="none"), ""),
    ],
)
def test_other_grammars(grammar, text):
    assert grammar.instructions() == text


def test_a_schema_that_unfolds_hugely_stays_short():
    levels = {
        str(n): {"properties": {f"{key}{n}": {"$ref": f"#/$defs/{n + 1}"} for key in "abcdefgh"}}
        for n in range(12)
    }
    grammar = gm.json_schema({"$defs": {**levels, "12": {}}, "$ref": "#/$defs/0"})
    assert len(grammar.instructions().splitlines()) < 100


def test_tools_list_those_that_may_be_called_with_their_nested_fields():
    text = gm.tools([Order, {"name": "wait"}], tool_choice="Order").instructions()
    assert "- Order(count: integer at least 1, due?: " in text
    assert '  count: How many.\n  parts:\n    - size ("s" | "l"): How big.' in text
    assert "wait" not in text


def test_tools_may_require_every_argument():
    def roll(sides: int = 6): ...

    call = "<function=roll>{}</function>"
    strict = gm.tools([roll], "llama_function_tag", require_all=True)
    assert accepts(gm.tools([roll], "llama_function_tag"), call)
    assert not accepts(strict, call)
    assert strict.parse(call).calls[0].is_safe


def test_a_loose_choice_parses_to_the_label_as_given():
    grammar = gm.choice(["Sci-Fi", "straße", " x"], leading_space=True, ignore_case=True)
    for text, label in [(" sci-FI", "Sci-Fi"), ("STRASSE", "straße"), (" X", " x"), ("  x", " x")]:
        assert accepts(grammar, text)
        assert grammar.parse(text) == label
    assert not accepts(grammar, "  Sci-Fi")
    assert not accepts(gm.choice(["a"], leading_space=True), "A")
    assert not accepts(gm.choice(["a"], ignore_case=True), " a")
    with pytest.raises(gm.GrammarError, match="'US' and 'us' are one option"):
        gm.choice(["US", "us"], ignore_case=True)
