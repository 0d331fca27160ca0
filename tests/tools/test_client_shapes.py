"""The tools and choices that OpenAI's, Anthropic's and Google's clients send."""

import json

import pytest
from support import BYTES

import gramask as gm

WEATHER = {"name": "weather", "parameters": {"properties": {"city": {"type": "string"}}}}
PATCH = r"""
start: "*** Begin\n" hunk+ "*** End"
hunk: "@@ " NAME "\n" (("+" | "-") TEXT "\n" | "{" hunk "}")+
NAME: /[a-z"\\]+/
TEXT: /[^\n]+/
"""
GOOD = '*** Begin\n@@ a"\\\n+print("é\t\\n")\n{@@ b\n-x\n}*** End'


def call(name, **arguments):
    text = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return f"<tool_call>\n{text}\n</tool_call>"


def custom(syntax, definition):
    form = {"type": "grammar", "syntax": syntax, "definition": definition}
    return {"type": "custom", "name": "edit", "format": form}


WRITERS = {
    "hermes": lambda text: call("edit", input=text),
    "pythonic": lambda text: f"[edit(input={json.dumps(text, ensure_ascii=False)})]",
    "glm_4_7": "<tool_call>edit<arg_key>input</arg_key><arg_value>{}</arg_value>"
    "</tool_call>".format,
    "gemma_4": '<|tool_call>call:edit{{input:<|"|>{}<|"|>}}<tool_call|>'.format,
    "qwen_3_5": "<tool_call>\n<function=edit>\n<parameter=input>\n{}\n</parameter>\n"
    "</function>\n</tool_call>".format,
}


@pytest.mark.parametrize("model", WRITERS)
@pytest.mark.parametrize(
    ("tool", "good", "bad"),
    [
        (custom("lark", PATCH), GOOD, GOOD.replace("}", "")),
        (custom("regex", r'\d+"\w'), '12"a', '12"'),
        ({"type": "custom", "name": "edit"}, "any\ntext", None),
    ],
)
def test_a_custom_tool_takes_one_string_of_its_grammar(model, tool, good, bad):
    grammar, write = gm.tools([tool], model), WRITERS[model]
    assert grammar.accepts(write(good))
    assert grammar.parse(write(good)).calls == (gm.ToolCall("edit", {"input": good}),)
    if bad:
        assert not grammar.accepts(write(bad)) and not grammar.parse(write(bad)).calls[0].is_safe


def test_escapes_keep_the_meaning_of_a_complement():
    source = 'start: "(" start ")" | WORD\nWORD: /[a"\\n]{1,2}/ & ~/"a/'
    grammar = gm.tools([custom("lark", source)])
    verdicts = {'("\n)': True, '(a")': True, '("a)': False, '(""")': False}
    assert {text: grammar.accepts(call("edit", input=text)) for text in verdicts} == verdicts


def test_a_raw_input_cannot_hold_its_closer():
    text = GOOD.replace("-x", "-</arg_value>")
    assert not gm.tools([custom("lark", PATCH)], "glm_4_7").accepts(WRITERS["glm_4_7"](text))


def test_a_custom_tool_of_chat_completions_is_described_and_saved(tmp_path):
    form = {"type": "grammar", "grammar": {"syntax": "regex", "definition": "[ab]+"}}
    tool = {"type": "custom", "custom": {"name": "edit", "format": form}}
    choice = {"type": "custom", "custom": {"name": "edit"}}
    grammar, engine = gm.tools([tool, WEATHER], tool_choice=choice), gm.Engine(BYTES)
    assert "[ab]+" in grammar.instructions() and not grammar.accepts(call("weather"))
    engine.save(grammar, tmp_path / "tools")
    loaded = engine.load(tmp_path / "tools")
    assert [loaded.parse(call("edit", input=x)).calls[0].is_safe for x in "ac"] == [True, False]


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (custom("lark", "start: ("), "(?s)in the tool 'edit'.*line 1"),
        (custom("peg", "a"), "unknown syntax 'peg'"),
        (custom("lark", 'start: %json {"type": "string"}'), "inside a JSON string"),
        ({"type": "namespace", "name": "n", "tools": 3}, "not a list"),
        ({"type": "namespace", "name": "n", "tools": [WEATHER, WEATHER]}, "two tools"),
        ({"functon": WEATHER}, "needs a name"),
    ],
)
def test_a_bad_tool_is_refused(tool, reason):
    with pytest.raises(gm.GrammarError, match=reason):
        gm.tools([tool])


def test_a_namespace_prefixes_its_tools():
    listed = [{"type": "namespace", "name": "sky", "tools": [{"type": "function", **WEATHER}]}]
    choice = {"type": "function", "namespace": "sky", "name": "weather"}
    grammar = gm.tools([*listed, WEATHER], tool_choice=choice)
    assert grammar.accepts(call("sky__weather")) and not grammar.accepts(call("weather"))


@pytest.mark.parametrize(
    ("listed", "name"),
    [
        ([{"type": "web_search"}, WEATHER], "web_search"),
        ([{"type": "tool_search", "parameters": {"type": "object"}}, WEATHER], "tool_search"),
        ([{"type": "bash_20250124", "name": "bash"}, WEATHER], "bash"),
        ([{"googleSearch": {}, "functionDeclarations": [WEATHER]}], "googleSearch"),
    ],
)
def test_a_built_in_tool_is_left_out(listed, name):
    allowed = [{"type": name}, {"type": "function", "name": "weather"}]
    grammar = gm.tools(listed, tool_choice={"type": "allowed_tools", "tools": allowed})
    assert grammar.accepts(call("weather", city="Oslo")) and not grammar.accepts(call(name))
    assert grammar.warnings == (f"the built-in tool {name!r} has no schema, so it is left out",)
    with pytest.raises(gm.GrammarError, match="define it as a function"):
        gm.tools(listed, tool_choice={"type": name})


@pytest.mark.parametrize(
    ("choice", "counts"),
    [
        ({"type": "auto"}, [0, 1, 2]),
        ({"type": "any"}, [1, 2]),
        ({"any": {}}, [1, 2]),
        ({"type": "none"}, [0]),
        ({"type": "auto", "disable_parallel_tool_use": True}, [0, 1]),
        ({"type": "tool", "name": "weather"}, [1]),
        ({"tool": {"name": "weather"}}, [1]),
    ],
)
def test_a_choice_sets_the_number_of_calls(choice, counts):
    grammar = gm.tools([WEATHER], tool_choice=choice)
    assert [n for n in range(3) if grammar.accepts(call("weather") * n)] == counts


@pytest.mark.parametrize("holder", [None, "text", "output_config"])
def test_a_schema_is_found_in_a_format(holder):
    wrapper = {"format": {"type": "json_schema", "name": "n", "schema": {"type": "integer"}}}
    grammar = gm.json_schema({holder: wrapper} if holder else wrapper)
    assert grammar.accepts("1") and not grammar.accepts("true") and not grammar.warnings


def test_harmony_may_call_from_the_analysis_channel():
    text = "<|channel|>analysis to=functions.weather <|constrain|>json<|message|>{}<|call|>"
    grammar = gm.tools([WEATHER], "harmony")
    assert grammar.accepts(text) and grammar.parse(text).calls == (gm.ToolCall("weather", {}),)


def test_python_keys_and_items_never_repeat_across_spellings():
    tags = {"type": "array", "items": {"type": "string"}, "uniqueItems": True}
    schema = {"properties": {"tags": tags}, "additionalProperties": {"type": "object"}}
    grammar = gm.tools([{"name": "f", "parameters": schema}], "pythonic")
    text = """[f(a={'k': None, "l": 'it\\'s "x"'}, tags=["a", "b"])]"""
    assert grammar.accepts(text)
    assert grammar.parse(text).calls[0].arguments["a"] == {"k": None, "l": 'it\'s "x"'}
    for old, new in [('"l"', '"k"'), ('"b"', "'a'"), ("tags=[", "a={}, tags=[")]:
        assert not grammar.accepts(text.replace(old, new))


def test_allowed_tools_may_name_a_namespace_or_a_remote_tool():
    space = {"type": "namespace", "name": "sky", "tools": [WEATHER]}
    remote = {"type": "mcp", "server_label": "wiki"}
    allowed = [{"type": "namespace", "name": "sky"}, {**remote, "name": "find"}]
    choice = {"type": "allowed_tools", "mode": "required", "tools": allowed}
    grammar = gm.tools([space, remote, WEATHER], tool_choice=choice)
    assert grammar.accepts(call("sky__weather")) and not grammar.accepts(call("weather"))


def test_an_option_that_an_sdk_left_unset_has_its_default():
    grammar = gm.tools([WEATHER], tool_choice=None, parallel_tool_calls=None)
    assert grammar.accepts(call("weather") * 2)
