"""The forms in which a schema may be given."""

import codecs
import dataclasses
import datetime
import decimal
import enum
import json
import random
from typing import Literal, TypedDict

import jsonschema
import jsonschema_specifications
import pydantic
import pytest
from support import accepts, sample

import gramask as gm

SCHEMA = {
    "type": "object",
    "properties": {"é": {"enum": ["no", "2024-01-01"]}, "200": {"maximum": 1000}},
}
TEXT = json.dumps(SCHEMA, indent=2, ensure_ascii=False)
YAML = """\
type: object  # a comment
properties:
  é: {enum: [no, 2024-01-01]}
  200:
    maximum: 1e3
"""


@pytest.mark.parametrize(
    "source",
    [
        TEXT,
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("utf-32"),
        YAML,
        codecs.BOM_UTF16_LE + YAML.encode("utf-16-le"),
        {"type": "json_schema", "json_schema": {"name": "n", "strict": True, "schema": SCHEMA}},
        {"response_format": {"type": "json_schema", "schema": SCHEMA}},
        {"type": "function", "function": {"name": "f", "parameters": SCHEMA}},
        {"name": "f", "input_schema": SCHEMA},
    ],
)
def test_every_form_gives_the_same_grammar(source):
    assert gm.json_schema(source) == gm.json_schema(SCHEMA)


def test_a_path(tmp_path):
    (tmp_path / "schema.yaml").write_text(YAML, encoding="utf-8")
    assert gm.json_schema(tmp_path / "schema.yaml") == gm.json_schema(SCHEMA)
    with pytest.raises(gm.GrammarError, match="cannot read"):
        gm.json_schema(tmp_path / "missing.json")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ('{"type":\n "string",}', "line 2, column"),
        ("", "not valid JSON"),
        ("schema.json", "pathlib.Path"),
        ("&top {items: *top}", "aliases expand too far"),
        ("a: [", "neither JSON nor YAML"),
        ('{"const": "é"}'.encode("latin-1"), "save the schema as UTF-8"),
        ({"type": "function", "function": {"name": "f"}}, "holds no schema"),
        (None, "must be an object"),
        ([{}], "must be an object"),
        ("[" * 100_000, "nested too deeply"),
        (object(), "has no JSON Schema"),
    ],
    ids=lambda value: repr(value)[:20] if isinstance(value, str) else None,
)
def test_unreadable_sources(source, reason):
    with pytest.raises(gm.GrammarError, match=reason):
        gm.json_schema(source)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("```json\n{}\n```", "Markdown fence"),
        ('{\n// why\n"type": "null"}', "comment"),
        ('{"enum": [1, ]}', "trailing comma"),
    ],
)
def test_the_usual_slips_in_json_are_named(text, cause):
    with pytest.raises(gm.GrammarError, match=f"not valid JSON: .*{cause}"):
        gm.json_schema(text)


def test_other_documents_come_from_the_registry():
    registry = {
        "https://example.com/defs.json": '{"$defs": {"n": {"$ref": "number.json"}}}',
        "https://example.com/number.json": {"type": "number"},
    }
    grammar = gm.json_schema({"$ref": "https://example.com/defs.json#/$defs/n"}, registry=registry)
    assert accepts(grammar, "1.5")
    assert not accepts(grammar, "null")


@pytest.mark.parametrize("draft", [jsonschema.Draft7Validator, jsonschema.Draft202012Validator])
def test_a_meta_schema_from_a_referencing_registry(draft):
    schema = {"$ref": draft.META_SCHEMA["$id"]}
    grammar = gm.json_schema(schema, registry=jsonschema_specifications.REGISTRY, lenient=True)
    assert accepts(grammar, '{"properties": {"a": {"minLength": 1}}}')
    assert not accepts(grammar, '{"properties": {"a": {"minLength": -1}}}')


def test_an_unreadable_registry_document_is_named():
    with pytest.raises(gm.GrammarError, match=r"registry's a\.json: .*not valid JSON"):
        gm.json_schema({"$ref": "a.json"}, registry={"a.json": "{x"})


def test_a_list_of_tools_is_not_taken_for_a_schema():
    tools = [{"type": "function", "function": {"name": "f", "parameters": {}}}]
    for source in (tools, {"model": "m", "tools": tools}):
        with pytest.raises(gm.GrammarError, match="list of tools"):
            gm.json_schema(source)


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]
    lives: int = pydantic.Field(ge=1, le=9)


class Dog(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="allow")
    kind: Literal["dog"] = "dog"


class Home(pydantic.BaseModel):
    pet: Cat | Dog = pydantic.Field(discriminator="kind")
    colours: set[Colour] = set()
    tags: set[str] = set()
    floors: dict[int, bool] = {}


@dataclasses.dataclass
class Point:
    x: int
    y: float = 0


class Tree(TypedDict, total=False):
    children: list["Tree"]


@dataclasses.dataclass
class Garden:
    tree: Tree
    gates: list[Point] = dataclasses.field(default_factory=list)
    beyond: "Garden | None" = None


def test_a_dataclass_that_holds_a_typed_dict():
    grammar = gm.json_schema(Garden, require_all=False)
    text = '{"tree": {}, "gates": [{"x": 1}], "beyond": {"tree": {"children": []}}}'
    assert accepts(grammar, text)
    assert grammar.parse(text) == Garden({}, [Point(1)], Garden({"children": []}))
    assert not accepts(grammar, '{"tree": {"x": 1}}')


def test_a_pydantic_model():
    grammar = gm.json_schema(Home)
    text = '{"pet": {"kind": "cat", "lives": 9}, "colours": ["red"]}'
    assert accepts(grammar, text)
    assert grammar.parse(text) == Home(pet=Cat(kind="cat", lives=9), colours={Colour.RED})
    assert not accepts(grammar, text.replace("9", '9, "age": 1'))
    assert not accepts(grammar, text.replace('"red"', '"red", "red"'))
    assert accepts(grammar, '{"pet": {"kind": "dog", "age": 1}}')
    assert not accepts(grammar, '{"pet": {}}')
    assert not accepts(grammar, '{"pet": {"kind": "dog"}, "floors": {"a": true}}')


def test_dataclasses_typed_dicts_and_generics():
    assert gm.json_schema(Point).parse('{"x": 1}') == Point(1)
    assert not accepts(gm.json_schema(Point), '{"x": 1.0}')
    assert accepts(gm.json_schema(Point, extra_keys=True), '{"x": 1, "z": 1}')
    forest = gm.json_schema(list[Tree] | None)
    assert accepts(forest, '[{"children": [{}]}]')
    assert not accepts(forest, '[{"children": [{"x": 1}]}]')


@pytest.mark.parametrize(
    "python_type",
    [
        Home,
        Point,
        Tree,
        tuple[int, str],
        dict[float, Colour],
        decimal.Decimal,
        pydantic.condecimal(max_digits=5, decimal_places=2, ge=1),
        datetime.datetime,
        pydantic.NaiveDatetime,
        datetime.timedelta,
        pydantic.UUID4,
        pydantic.HttpUrl,
    ],
)
def test_what_a_type_admits_is_read_back(python_type):
    grammar, rng = gm.json_schema(python_type, max_whitespace=0), random.Random(0)
    texts = {sample(grammar, rng) for _ in range(30)} - {None}
    assert texts
    assert all(grammar.parse(text) is not None for text in texts)
