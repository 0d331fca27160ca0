"""Formats derived from small chat templates, each written in the manner of a family of models."""

import json
import pickle
from types import SimpleNamespace

import jsonschema
import pytest
from support import BYTES, allowed

import gramask as gm
from gramask.tools import FORMATS, NoToolCallsError
from gramask.tools.chat_template import ChatTemplate

JSON = "{{ f.arguments | tojson }}"
RAW = "{{ v if v is string else v | tojson }}"
THOUGHT = "{% if m.reasoning_content %}OPEN{{ m.reasoning_content }}CLOSE{% endif %}"
TYPE = (
    "{{ 'string' if v is string else 'boolean' if v is boolean else 'number' if v is number"
    " else 'object' if v is mapping else 'array' }}"
)


def each(member, separator=""):
    comma = "{% if not loop.last %}" + separator + "{% endif %}"
    return "{% for k, v in f.arguments.items() %}" + member + comma + "{% endfor %}"


def thought(opener="<think>", closer="</think>"):
    return THOUGHT.replace("OPEN", opener).replace("CLOSE", closer)


def template(
    call,
    group=("", "", ""),
    prose="{{ m.content or '' }}",
    think="",
    opened="",
    end="<|end|>",
    macros="",
):
    opening, separator, closing = group
    source = (
        f"{macros}{{% for m in messages %}}<|{{{{ m.role }}}}|>"
        "{% if m.role != 'assistant' %}{{ m.content }}<|end|>{% else %}"
        f"{think}{prose}{{% if m.tool_calls %}}{opening}"
        f"{{% for c in m.tool_calls %}}{{% set f = c.function %}}{call}"
        f"{{% if not loop.last %}}{separator}{{% endif %}}{{% endfor %}}{closing}{{% endif %}}{end}"
        f"{{% endif %}}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}<|assistant|>{opened}{{% endif %}}"
    )
    return source.replace("\n", "{{ '\\n' }}")


NESTED = (
    "{% macro x(v) %}{% if v is mapping %}{% for k, w in v.items() %}"
    "§<{{ k }}>{{ x(w) }}§</{{ k }}>"
    "{% endfor %}{% elif v is string %}{{ v }}{% elif v is iterable %}{% for w in v %}"
    "§<item>{{ x(w) }}§</item>{% endfor %}{% else %}{{ v | tojson }}{% endif %}{% endmacro %}"
)
LABELLED = (
    '{% macro x(name, v) %}<cofl:value{{ name }} type="{% if v is mapping %}dict">'
    "{% for k, w in v.items() %}{{ x(' name=\"' ~ k ~ '\"', w) }}{% endfor %}"
    '{% elif v is string %}raw">{{ v }}{% elif v is iterable %}list">'
    "{% for w in v %}{{ x('', w) }}{% endfor %}{% else %}json\">{{ v | tojson }}{% endif %}"
    "</cofl:value>{% endmacro %}"
)
BRACES = (
    "{% macro x(v) %}{% if v is mapping %}{{ '{' }}{% for k, w in v | dictsort %}{{ k }}:{{ x(w) }}"
    "{{ ',' if not loop.last }}{% endfor %}}{% elif v is string %}<q>{{ v }}<q>"
    "{% elif v is iterable %}[{% for w in v %}{{ x(w) }}{{ ',' if not loop.last }}{% endfor %}]"
    "{% else %}{{ v | tojson }}{% endif %}{% endmacro %}"
)
CDATA = "{{ '<![CDATA[' ~ v ~ ']]>' if v is string and '<' in v else v }}"
TEMPLATES = {
    "hermes": template(
        '<tool_call>\n{"name": "{{ f.name }}", "arguments": ' + JSON + "}\n</tool_call>",
        ("", "\n", ""),
        think=thought(),
    ),
    "a list with ids": template(
        '{"id": "{{ c.id }}", "name": "{{ f.name }}", "args": ' + JSON + "}",
        ("<calls>[", ", ", "]</calls>"),
        think=thought("<muse>\n", "\n</muse>\n"),
    ),
    "the name last": template("<call>{{ f | tojson(sort_keys=True) }}</call>"),
    "arguments as text": template("<call>{{ f.name + ' ' + f.arguments }}</call>"),
    "a bare list": template(
        "{{ f | tojson }}", ("[", ", ", "]"), "{{ m.content if not m.tool_calls }}"
    ),
    "python": template(
        "{{ f.name }}(" + each("{{ k }}={{ '%r' % (v,) }}", ", ") + ")",
        ("<|calls|>[", ", ", "]<|/calls|>"),
        think="<think>{{ m.reasoning_content }}</think>",
        opened="<think>",
    ),
    "a python dict": template("<call>{{ f.name }}{{ f.arguments }}</call>"),
    "elements of python": template(
        '<call name="{{ f.name }}">' + each('<arg name="{{ k }}">' + CDATA + "</arg>") + "</call>"
    ),
    "elements in pairs": template(
        "<call>{{ f.name }}\n" + each("<k>{{ k }}</k>\n<v>" + RAW + "</v>\n") + "</call>"
    ),
    "labelled elements": template(
        '<call n="{{ loop.index }}" to="{{ f.name }}">'
        + each('<arg key="{{ k }}" is="' + TYPE + '">' + RAW + "</arg>")
        + "</call>"
    ),
    "nested elements": template(
        '§<invoke name="{{ f.name }}">{{ x(f.arguments) }}§</invoke>\n',
        ("§<calls>\n", "", "§</calls>"),
        macros=NESTED,
    ),
    "cohere": template(
        '<cofl:call id="{{ loop.index0 }}" name="{{ f.name }}">'
        + each("{{ x(' name=\"' ~ k ~ '\"', v) }}")
        + "</cofl:call>",
        ("<cofl:calls>", "", "</cofl:calls>"),
        macros=LABELLED,
    ),
    "braces": template("<call>{{ f.name }}{{ x(f.arguments) }}</call>", macros=BRACES),
    "the name twice": template(
        ' to={{ f.name }}<|say|><invoke name="{{ f.name }}">' + JSON + "</invoke>",
        ("", "<|more|><|assistant|>", ""),
        "{% if not m.tool_calls %} to=user<|say|>{{ m.content }}{% endif %}",
        thought(" to=self<|say|>", "<|more|><|assistant|>"),
    ),
    "no trigger": template(
        "{{ f.name }}\n" + JSON,
        ("", ">>>", ""),
        "{% if m.content %}all\n{{ m.content }}{{ '>>>' if m.tool_calls }}{% endif %}",
    ),
    "prose within markers": template(
        '{"name": "{{ f.name }}", "with": ' + JSON + "}",
        prose="{% if m.tool_calls %}<|pre|>{{ m.content or '' }}<|post|>"
        "{% else %}{{ m.content }}{% endif %}",
    ),
    "blocks": template(
        '<|open|>call tool="{{ f.name }}" index="{{ loop.index }}"<|sep|>'
        + each(
            '<|open|>argument key="{{ k }}" type="'
            + TYPE
            + '"<|sep|>'
            + RAW
            + "<|close|>argument<|sep|>"
        )
        + "<|close|>call<|sep|>",
        ("<|open|>tools<|sep|>", "", "<|close|>tools<|sep|>"),
        "<|open|>response<|sep|>{{ m.content or '' }}<|close|>response<|sep|>",
        "{% if thinking is not false %}<|open|>think<|sep|>{{ m.reasoning_content }}"
        "<|close|>think<|sep|>{% endif %}",
        "<|open|>{{ 'response' if thinking is false else 'think' }}<|sep|>",
        "<|close|>message<|sep|><|end|>",
    ),
}
ORDER = {
    "type": "object",
    "properties": {
        "dish": {"type": "string", "maxLength": 20},
        "code": {"type": "string", "maxLength": 3},
        "count": {"type": "integer"},
        "hot": {"type": "boolean"},
        "sides": {"type": "array", "items": {"enum": ["rice", "12"]}, "uniqueItems": True},
        "seat": {
            "type": "object",
            "properties": {"row": {"type": "number"}, "aisle": {"type": "boolean"}},
            "additionalProperties": False,
        },
    },
    "required": ["dish"],
    "additionalProperties": False,
}
TOOLS = [{"name": "order", "parameters": ORDER}, {"name": "order_all"}]
VALUES = {"dish": "ñ <b> & c", "code": "12", "count": 2, "hot": False, "seat": {"row": 1.5}}
CALLS = [("order", VALUES), ("order_all", {})]


@pytest.fixture(scope="module")
def forms():
    return {name: gm.ToolFormat.from_chat_template(text) for name, text in TEMPLATES.items()}


def turn(name, message, **variables):
    """The prompt and the rest of the assistant's turn."""
    render = ChatTemplate.read(TEMPLATES[name], None, None).render
    question = [{"role": "user", "content": "Is <think> a tag?"}]
    prompt = render(question, add_generation_prompt=True, **variables)
    whole = render([*question, {"role": "assistant", **message}], **variables)
    assert whole.startswith(prompt)
    return prompt, whole.removeprefix(prompt).removesuffix("<|end|>")


def calling(name, **fields):
    spell = json.dumps if name == "arguments as text" else dict
    calls = [
        {"id": f"call_{at}", "function": {"name": tool, "arguments": spell(arguments)}}
        for at, (tool, arguments) in enumerate(CALLS)
    ]
    return {"content": "", "tool_calls": calls, **fields}


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_turn_is_accepted_and_read_back(name, forms):
    prompt, text = turn(name, calling(name, content="One moment.", reasoning_content="Hm."))
    grammar = gm.tools(TOOLS, forms[name], prompt=prompt)
    assert grammar.accepts(text)
    reply = grammar.parse(text)
    assert [(call.name, call.arguments) for call in reply.calls if call.is_safe] == CALLS
    assert reply.reasoning == "Hm." * ("Hm." in text)
    assert reply.content == "One moment." * ("One moment." in text)
    assert not grammar.accepts(text.replace("order_all", "cancel"))
    assert not grammar.accepts(text.replace("dish", "fish"))

    prompt, text = turn(name, {"content": "See [1] or {2}."})
    assert grammar.accepts(text) and grammar.parse(text) == gm.Reply("", "See [1] or {2}.")
    required = gm.tools(TOOLS, forms[name], prompt=prompt, tool_choice="required")
    assert required.accepts(turn(name, calling(name))[1]) and not required.accepts(text)


@pytest.mark.parametrize("name", TEMPLATES)
def test_what_is_generated_is_read_as_a_valid_call(name, forms, walks):
    grammar = gm.tools(TOOLS, forms[name], tool_choice="order", reasoning=False)
    for text in walks(grammar, 4):
        (call,) = grammar.parse(text).calls
        assert call.is_safe, text
        jsonschema.validate(call.arguments, ORDER)


@pytest.mark.parametrize("name", ["elements of python", "nested elements", "braces", "blocks"])
def test_a_derived_format_is_saved_and_pickled(name, forms, tmp_path):
    prompt, text = turn(name, calling(name))
    grammar, engine = gm.tools(TOOLS, forms[name], prompt=prompt), gm.Engine(BYTES)
    engine.save(grammar, tmp_path / "tools")
    for twin in engine.load(tmp_path / "tools"), pickle.loads(pickle.dumps(grammar)):
        assert twin.reader == grammar.reader and twin.accepts(text)


def test_the_fields_are_those_of_the_template(forms):
    form = forms["a list with ids"]
    assert form.calls == ('{"id": "$id", "name": "$name", "args": $arguments}',)
    assert (form.openings, form.separator, form.closing) == (("<calls>[",), ", ", "]</calls>")
    assert (form.triggers, form.thinking) == (("<calls>",), ("<muse>", "</muse>"))
    text = turn("a list with ids", calling("a list with ids"))[1]
    assert [call.id for call in gm.tools(TOOLS, form).parse(text).calls] == ["call_0", "call_1"]
    assert forms["hermes"].calls == FORMATS["hermes"].calls
    assert forms["braces"].any_order and forms["braces"].thinking is None


def test_both_names_of_a_call_agree(forms):
    text = turn("the name twice", calling("the name twice"))[1]
    assert not gm.tools(TOOLS, forms["the name twice"]).accepts(
        text.replace("=order_all", "=order")
    )


def test_the_prompt_may_open_the_answer(forms):
    assert forms["blocks"].thinking == ("<|open|>think<|sep|>", "<|close|>think<|sep|>")
    prompt, text = turn("blocks", calling("blocks", content="Yes."), thinking=False)
    grammar = gm.tools(TOOLS, forms["blocks"], prompt=prompt)
    assert text.startswith("Yes.") and grammar.accepts(text)
    assert grammar.parse(text).content == "Yes." and len(grammar.parse(text).calls) == 2


CALL = '<tool_call>\n{"name": "order_all", "arguments": {}}\n</tool_call>'


@pytest.mark.parametrize(
    ("ending", "options", "right", "wrong"),
    [
        ("<think>\n", {}, "Hm.</think>\n\n", ""),
        ("<think>Well,", {}, " hm.</think>", ""),
        ("<think>", {"reasoning": False}, "</think>", "Hm.</think>"),
        ("<think>\n\n</think>\n\n", {}, "", "<think>Hm.</think>"),
        ("", {}, "<think>Hm.</think>", "Hm.</think>"),
        ("", {}, "</think>", "</think></think>"),
        ("", {"reasoning": True}, "\n<think>Hm.</think>", "Hm.</think>"),
    ],
)
def test_the_prompt_says_whether_thinking_is_open(ending, options, right, wrong):
    prompt = f"<|user|>What is <think>?<|end|><|assistant|>{ending}"
    grammar = gm.tools(TOOLS, "qwen_3", tool_choice="required", prompt=prompt, **options)
    assert grammar.accepts(right + CALL) and not grammar.accepts(wrong + CALL)
    reply = grammar.parse(right + CALL)
    assert reply.content == "" and reply.reasoning.lower() == "hm." * ("m." in right)


def test_an_opener_in_a_plain_question_opens_nothing():
    assert gm.tools(TOOLS, prompt="User: Is <think> a tag?\n\nAssistant: ").accepts("Yes.")


def test_a_key_in_an_attribute_has_entities(forms):
    tool = {"name": "f", "parameters": {"properties": {'a&"': {"type": "integer"}}}}
    text = turn("blocks", {"tool_calls": [{"function": {"name": "f", "arguments": {"KEY": 1}}}]})[1]
    grammar = gm.tools([tool], forms["blocks"], prompt="<|open|>think<|sep|>")
    text = text.replace("KEY", "a&amp;&quot;")
    assert grammar.accepts(text) and grammar.parse(text).calls[0].arguments == {'a&"': 1}


def test_special_tokens_spell_the_markers_and_end_the_turn(forms):
    markers = [b"<|close|>", b"<|open|>", b"<|sep|>", b"<|end|>"]
    close, _, sep, end = ids = range(256, 260)
    vocabulary = gm.Vocabulary([*BYTES.tokens[:256], *markers], eos_ids=[end], special_ids=ids)
    grammar = gm.tools(TOOLS, forms["blocks"], prompt="<|assistant|><|open|>response<|sep|>")
    matcher = gm.Engine(vocabulary).matcher(grammar)
    for token in [*b"Hi", close, *b"response", sep, close, *b"message", sep]:
        assert matcher.accept(token)
    assert end in allowed(matcher, 260) and matcher.accept(end) and matcher.is_finished


def test_a_tokenizer_gives_its_template_for_tools_and_its_tokens():
    templates = {
        "default": "{{ messages }}",
        "tool_use": template("<c>{{ f | tojson }}</c>", end="{{ eos_token }}"),
    }
    tokenizer = SimpleNamespace(chat_template=templates, special_tokens_map={"eos_token": "</s>"})
    assert gm.ToolFormat.from_chat_template(tokenizer).endings == ("</s>",)
    assert gm.ToolFormat.from_chat_template(tokenizer, eos_token="<e>").endings == ("<e>",)


@pytest.mark.parametrize(
    "source",
    ["{% for m in messages %}{{ m.content }}{% endfor %}", SimpleNamespace(chat_template=None)],
)
def test_a_template_without_calls_says_so(source):
    with pytest.raises(NoToolCallsError):
        gm.ToolFormat.from_chat_template(source)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("Qwen/Qwen3-8B", "no Jinja template"),
        (3, "Jinja text or a tokenizer"),
        ("\n{% if %}", "line 2 of the chat template"),
        (template("{{ raise_exception('no tools here') }}"), "no tools here"),
        (template("{{ f.__class__.__mro__ }}"), "unsafe"),
        (
            template("{{ f.name }}(" + each('{{ k }}="{{ v }}"', ", ") + ")", ("[", ", ", "]")),
            "(?s)lose their types.*'pythonic' begins like it",
        ),
        (template("<c>{{ f.name * loop.index }}" + JSON + "</c>"), "second call unlike the first"),
        (
            template("<c>{{ f.name }}" + JSON + "{{ f.name | length }}</c>"),
            "second call|best guess",
        ),
    ],
)
def test_what_cannot_be_derived_is_refused(source, reason):
    with pytest.raises(gm.GrammarError, match=reason) as caught:
        gm.ToolFormat.from_chat_template(source)
    assert not isinstance(caught.value, NoToolCallsError)


def test_indentation_in_a_header_is_no_part_of_the_format(forms):
    source = TEMPLATES["the name last"].replace("<|assistant|>", " <|assistant|>")
    assert gm.ToolFormat.from_chat_template(source) == forms["the name last"]


def test_a_question_opens_no_thinking_where_a_turn_ends_without_a_marker():
    form = gm.ToolFormat(calls="<c>$name$arguments</c>", endings="[e~[\n")
    prompt = "]~b]user\nIs <think> a tag?[e~[\n]~b]ai\n"
    assert gm.tools(TOOLS, form, prompt=prompt).parse("Yes.").content == "Yes."
    assert gm.tools(TOOLS, form, prompt=prompt + "<think>").parse("Yes.").reasoning == "Yes."


def test_the_stop_token_that_closes_a_call_is_derived():
    end = "{{ '<|end|>' if not m.tool_calls }}"
    source = template("<run>{{ f.name }}" + JSON + "<|call|>", end=end)
    grammar = gm.tools(TOOLS, gm.ToolFormat.from_chat_template(source))
    assert grammar.parse("<run>order_all{}").calls == (gm.ToolCall("order_all", {}),)


@pytest.mark.parametrize(
    ("name", "tool"),
    [("the name twice", "user"), ("the name twice", "self"), ("no trigger", "all")],
)
def test_a_call_that_would_be_read_as_other_text_is_refused(name, tool, forms):
    with pytest.raises(gm.GrammarError, match="rename"):
        gm.tools([{"name": tool}], forms[name])
    assert gm.tools([{"name": tool + "s"}, {"name": tool[:-1]}], forms[name]).warnings == ()


def test_an_empty_answer_holds_no_marker(forms):
    assert gm.tools(TOOLS, forms["blocks"]).parse("<|open|>response<|sep|>") == gm.Reply()


def test_thinking_without_an_opener_keeps_its_budget():
    form = gm.ToolFormat(calls="<c>$name$arguments</c>", thinking=("", "[FINAL]"))
    matcher = gm.Engine(BYTES).matcher(gm.tools(TOOLS, form, max_reasoning_tokens=2))
    assert matcher.validate(list(b"Hm, well")) == 2 and matcher.validate(list(b"Hm[FINAL]a")) == 10


@pytest.mark.parametrize("text", ["[1] says so.", '["a", 2]', "[]", "[ ] To do"])
def test_a_bracket_that_begins_no_name_forces_no_call(text):
    grammar = gm.tools([*TOOLS, {"name": "3d"}], "pythonic")
    assert grammar.accepts(text) and grammar.parse(text) == gm.Reply("", text)
    assert not grammar.accepts("[cancel()]") and grammar.parse("[3d()]").calls[0].is_safe


def test_a_tool_that_cannot_be_loosened_is_named(forms):
    tool = {"name": "f", "parameters": {"properties": {"o": {"type": "object"}}}}
    with pytest.raises(gm.GrammarError, match="in the tool 'f'"):
        gm.tools([tool], forms["nested elements"], lenient=True)
