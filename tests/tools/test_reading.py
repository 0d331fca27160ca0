"""Arguments read back as the values that were written."""

import itertools
import json
import random
from decimal import Decimal

import jsonschema
import pytest
from support import accepts

import gramask as gm
from gramask.tools import FORMATS, elements
from gramask.tools.styles import STYLES, Elements

MODELS = ["hermes", "gemma_4", "qwen_3_coder", "glm_4_7", "minimax", "deepseek_v4"]
UNLABELLED = ["qwen_3_coder", "glm_4_7", "minimax"]


def written(model, *pairs):
    """A call of `f` with these keys and texts, which are not strings where the style can say so."""
    form = FORMATS[model]
    if isinstance(style := STYLES[form.style], Elements):
        middle = style.after_key + dict(style.labels).get("number", "") + style.before_value
        body = "".join(f"{style.before_key}{k}{middle}{v}{style.closer}" for k, v in pairs)
    else:
        quote = '"' * (form.style == "json")
        body = "{" + ",".join(f"{quote}{k}{quote}:{v}" for k, v in pairs) + "}"
    call = form.calls[0].replace("$name", "f").replace("$arguments", body)
    return form.openings[0] + call + form.closing


def one_tool(model, **schema):
    return gm.tools([{"name": "f", "parameters": schema}], model)


@pytest.mark.parametrize("model", UNLABELLED)
def test_text_is_a_non_string_only_if_that_value_is_written_so(model):
    grammar = one_tool(model, properties={"a": {}})
    for text in "1.10", "1e3", "-0", " 12", "[1.10]", "0.1234567890123456789", "1e999", "9" * 5000:
        assert grammar.parse(written(model, ("a", text))).calls == (gm.ToolCall("f", {"a": text}),)
    for text in "1.1", "12", "true", "null", "[1, 2]", '{"é":[1,2]}':
        (call,) = grammar.parse(written(model, ("a", text))).calls
        assert call == gm.ToolCall("f", {"a": json.loads(text)})
    number = one_tool(model, properties={"a": {"type": "number"}})
    assert number.parse(written(model, ("a", " 1.10"))).calls == (gm.ToolCall("f", {"a": 1.1}),)


@pytest.mark.parametrize("model", MODELS)
def test_a_tools_reader_gets_the_digits_as_written(model):
    reader = one_tool(model, properties={"a": {"type": "number"}}).reader
    reader.tools["f"] = reader.tools["f"]._replace(
        reader=lambda text: json.loads(text, parse_float=Decimal)
    )
    (call,) = reader(written(model, ("a", "99999999999999.99"))).calls
    assert call.value == {"a": Decimal("99999999999999.99")}


def test_types_that_depend_on_each_other_are_those_of_a_full_search():
    rng, keys = random.Random(0), "abcd"
    kinds = [{"type": "string"}, {"type": "integer"}, {"type": "integer", "minimum": 2}, {}]
    candidates = {"1": [1, "1"], "2": [2, "2"], " 2": [" 2", 2], "x": ["x"]}
    safe = 0
    for _ in range(20):
        branches = [{"properties": {key: rng.choice(kinds) for key in keys}} for _ in range(4)]
        grammar = one_tool("qwen_3_coder", anyOf=branches)
        is_valid = jsonschema.Draft202012Validator({"anyOf": branches}).is_valid
        for _ in range(15):
            texts = rng.choices(list(candidates), k=len(keys))
            every = itertools.product(*map(candidates.get, texts))
            expected = next(
                filter(is_valid, (dict(zip(keys, x, strict=True)) for x in every)), None
            )
            (call,) = grammar.parse(written("qwen_3_coder", *zip(keys, texts, strict=True))).calls
            assert (call.arguments if call.is_safe else None) == expected, (branches, texts)
            safe += call.is_safe
    assert 100 < safe < 300


def test_a_late_argument_retypes_the_others_in_few_passes(monkeypatch):
    branches = [
        {"additionalProperties": {"type": "integer"}},
        {"additionalProperties": {"type": "string"}},
    ]
    pairs = [*((f"k{i}", str(i)) for i in range(200)), ("last", "x")]
    passes, matches = [], elements.matches
    monkeypatch.setattr(elements, "matches", lambda *given: passes.append(1) or matches(*given))
    (call,) = one_tool("glm_4_7", anyOf=branches).parse(written("glm_4_7", *pairs)).calls
    assert call == gm.ToolCall("f", dict(pairs))
    assert len(passes) < 10


@pytest.mark.parametrize("model", MODELS)
def test_a_repeated_key_makes_a_call_unsafe(model):
    text = written(model, *((f"k{i}", i) for i in [*range(200), 0]))
    (call,) = one_tool(model, additionalProperties=True).parse(text).calls
    assert call.problem == "its arguments repeat the key 'k0'"


@pytest.mark.parametrize("model", MODELS)
def test_arguments_too_deep_to_read_say_so_and_spoil_no_other_call(model):
    grammar = one_tool(model, properties={"a": {}})
    text = written(model, ("a", "[" * 20_000 + "]" * 20_000)) + written(model, ("a", 1))
    deep, plain = grammar.parse(text).calls
    assert "nested too deeply" in deep.problem
    assert plain == gm.ToolCall("f", {"a": 1})


@pytest.mark.parametrize("model", MODELS)
def test_an_integer_too_long_for_python_is_a_misfit(model):
    grammar = one_tool(model, properties={"a": {"type": "integer"}})
    assert "do not fit" in grammar.parse(written(model, ("a", "9" * 5000))).calls[0].problem


@pytest.mark.parametrize(("pattern", "found"), [(r"\p{L}+", "é"), ("a|ab", "ab"), (".+", "a")])
def test_an_id_is_read_as_the_grammar_admits_it(pattern, found):
    grammar = gm.tools(
        [{"name": "f"}], gm.ToolFormat(calls="<$name $id>$arguments", id_pattern=pattern)
    )
    text = f"<f {found}>{{}}"
    assert accepts(grammar, text)
    assert grammar.parse(text).calls == (gm.ToolCall("f", {}, found),)
