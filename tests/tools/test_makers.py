"""Each format against the way its maker writes a reply."""

import json

import pytest
from support import accepts

import gramask as gm

ARGUMENTS = {"tea": "thé vert", "cups": 2, "hot": True, "with": ["milk"], "note": None}
KINDS = ["string", "integer", "boolean", "array", ["string", "null"]]
SCHEMA = {"properties": {key: {"type": kind} for key, kind in zip(ARGUMENTS, KINDS, strict=True)}}
TOOLS = [{"name": "brew", "parameters": SCHEMA}, {"name": "rest"}]
CALLS = [("brew", ARGUMENTS), ("rest", {})]
JSON = json.dumps(ARGUMENTS, ensure_ascii=False)


def check(model, text, calls=CALLS, reasoning="", content=""):
    grammar = gm.tools(TOOLS, model)
    assert accepts(grammar, text), text
    reply = grammar.parse(text)
    assert (reply.reasoning, reply.content) == (reasoning, content)
    assert [(call.name, call.arguments, call.is_safe) for call in reply.calls] == [
        (*call, True) for call in calls
    ]
    return reply


@pytest.mark.parametrize(
    ("model", "way"),
    [("llama", "json"), ("llama_function_tag", "function_tag"), ("pythonic", "python_list")],
)
def test_llama(model, way):
    from llama_models.datatypes import ToolCall, ToolPromptFormat
    from llama_models.llama3.tool_utils import ToolUtils

    call = ToolCall(call_id="0", tool_name="brew", arguments=ARGUMENTS)
    check(model, ToolUtils.encode_tool_call(call, ToolPromptFormat[way]), CALLS[:1])


def mistral_message():
    from mistral_common.protocol.instruct.messages import AssistantMessage
    from mistral_common.protocol.instruct.tool_calls import FunctionCall, ToolCall

    functions = [FunctionCall(name=name, arguments=json.dumps(values)) for name, values in CALLS]
    return AssistantMessage(tool_calls=[ToolCall(id="abcdefghi", function=f) for f in functions])


def test_mistral_in_its_own_tokens():
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    renderer = MistralTokenizer.v3(is_tekken=True).instruct_tokenizer
    tekken = renderer.tokenizer
    ids = renderer.encode_assistant_message(mistral_message(), False)
    special = range(tekken.num_special_tokens)
    tokens = [tekken.id_to_piece(i).encode() for i in special]
    tokens += [tekken.id_to_byte_piece(i) for i in range(len(special), tekken.n_words)]
    engine = gm.Engine(gm.Vocabulary(tokens, eos_ids=[tekken.eos_id], special_ids=special))
    assert engine.matcher(gm.tools(TOOLS, "mistral_v3")).validate(ids) == len(ids)
    reply = check("mistral_v3", b"".join(tokens[i] for i in ids[:-1]).decode())
    assert reply.calls[0].id == "abcdefghi"


@pytest.mark.parametrize("version", ["InstructTokenizerV11", "InstructTokenizerV13"])
def test_later_mistral(version):
    """The package ships no vocabulary for these, so its renderer writes characters for tokens."""
    from types import SimpleNamespace

    from mistral_common.tokens.tokenizers import instruct

    renderer = object.__new__(getattr(instruct, version))
    renderer.tokenizer = SimpleNamespace(encode=lambda text, bos, eos: list(text))
    for name in ("TOOL_CALLS", "CALL_ID", "ARGS"):
        setattr(renderer, name, f"[{name}]")
    check("mistral", "".join(renderer._encode_tool_calls_in_assistant_message(mistral_message())))


@pytest.mark.parametrize("content_type", ["json", "<|constrain|>json"])
def test_harmony_renderer(content_type):
    import openai_harmony as harmony

    try:
        encoding = harmony.load_harmony_encoding(harmony.HarmonyEncodingName.HARMONY_GPT_OSS)
    except harmony.HarmonyError:
        pytest.skip("openai-harmony cannot fetch its vocabulary; set TIKTOKEN_ENCODINGS_BASE")

    def said(text, channel):
        message = harmony.Message.from_role_and_content(harmony.Role.ASSISTANT, text)
        return message.with_channel(channel)

    def render(*messages):
        text = "".join(encoding.decode(encoding.render(message)) for message in messages)
        return text.removeprefix("<|start|>assistant")

    call = said(JSON, "commentary").with_recipient("functions.brew").with_content_type(content_type)
    thought = said("Hm.", "analysis")
    check("harmony", render(thought, said("Sure.", "commentary"), call), CALLS[:1], "Hm.", "Sure.")
    check("harmony", render(thought, said("No.", "final")), [], "Hm.", "No.")


def test_harmony_stop_tokens_end_the_reply():
    head = "<|channel|>commentary to=functions.rest <|constrain|>json<|message|>{}"
    tokens = [head.encode(), b"<|call|>", b"<|return|>"]
    grammar = gm.tools(TOOLS, "harmony")
    matcher = gm.Engine(gm.Vocabulary(tokens, eos_ids=[1, 2])).matcher(grammar)
    assert matcher.accept(0) and not matcher.accept(2)
    assert matcher.accept(1) and matcher.is_finished
    assert grammar.parse(head).calls == (gm.ToolCall("rest", {}),)
    answer = grammar.parse("<|channel|>final<|message|>Send it to=functions.rest")
    assert answer == gm.Reply(content="Send it to=functions.rest")


def elements(template, spelled):
    return "".join(
        template.format(key, value) for key, value in zip(ARGUMENTS, spelled, strict=True)
    )


VALUES = ["thé vert", "2", "true", '["milk"]', "null"]
PYTHON_VALUES = ["thé vert", "2", "True", '["milk"]', "None"]
DSML_VALUES = [f'string="{str(i == 0).lower()}">{value}' for i, value in enumerate(VALUES)]

# What published chat templates give for one message, from the end of the thinking on.
TEMPLATES = [
    (
        "qwen_3",
        f'\n\nSure.\n<tool_call>\n{{"name": "brew", "arguments": {JSON}}}\n</tool_call>\n'
        '<tool_call>\n{"name": "rest", "arguments": {}}\n</tool_call>',
    ),
    *(
        (
            "qwen_3_5",
            "\n\nSure.\n\n<tool_call>\n<function=brew>\n"
            + elements("<parameter={}>\n{}\n</parameter>\n", values)
            + "</function>\n</tool_call>\n<tool_call>\n<function=rest>\n</function>\n</tool_call>",
        )
        for values in (VALUES, PYTHON_VALUES)
    ),
    *(
        (
            "glm_4_7",
            f"{gap}Sure.{gap}<tool_call>brew{gap}"
            + elements(f"<arg_key>{{}}</arg_key>{gap}<arg_value>{{}}</arg_value>{gap}", VALUES)
            + f"</tool_call>{gap}<tool_call>rest{gap}</tool_call>",
        )
        for gap in ("", "\n")
    ),
    (
        "deepseek_v4_1",
        'Sure.\n\n<｜DSML｜ calls>\n<｜DSML｜ invoke name="brew">\n'
        + elements('<｜DSML｜ parameter name="{}" {}</｜DSML｜ parameter>\n', DSML_VALUES)
        + '</｜DSML｜ invoke>\n<｜DSML｜ invoke name="rest">\n\n'
        + "</｜DSML｜ invoke>\n</｜DSML｜ calls>",
    ),
    (
        "kimi",
        "Sure.<|tool_calls_section_begin|>"
        f"<|tool_call_begin|>functions.brew:0<|tool_call_argument_begin|>{JSON}<|tool_call_end|>"
        "<|tool_call_begin|>functions.rest:1<|tool_call_argument_begin|>{}<|tool_call_end|>"
        "<|tool_calls_section_end|>",
    ),
    (
        "gemma_4",
        '<|tool_call>call:brew{cups:2,hot:true,note:null,tea:<|"|>thé vert<|"|>,'
        'with:[<|"|>milk<|"|>]}<tool_call|><|tool_call>call:rest{}<tool_call|>Sure.',
    ),
]


@pytest.mark.parametrize(("model", "text"), TEMPLATES, ids=[model for model, _ in TEMPLATES])
def test_chat_templates(model, text):
    thought = (
        "<|channel>thought\nHm.\n<channel|>" if model == "gemma_4" else "<think>\nHm.\n</think>"
    )
    check(model, thought + text, reasoning="Hm.", content="Sure.")
