"""The format of calls and the state of thinking come from the chat template."""

import copy

import pytest

import gramask as gm
from gramask.tools import FORMATS


def wait(seconds: int):
    """Do nothing."""
    return seconds


def template(call="", start=""):
    call = call.replace("NAME", "{{ c.function.name }}")
    call = call.replace("JSON", "{{ c.function.arguments | tojson }}")
    return (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
        f"{{% for c in m.tool_calls or [] %}}{call}{{% endfor %}}<|im_end|>{{% endfor %}}"
        f"{{% if add_generation_prompt %}}<|im_start|>assistant\n{start}{{% endif %}}"
    )


ARGUMENTS = '{"seconds": 3}'
OWN = "<run>NAME:JSON</run>"
OPEN = "{{ '<think>\\n' }}"


@pytest.mark.parametrize(
    ("call", "text"),
    [
        ("", f'<tool_call>\n{{"name": "wait", "arguments": {ARGUMENTS}}}\n</tool_call>'),
        (OWN, f"<run>wait:{ARGUMENTS}</run>"),
        ("<reponame>NAME<filename>JSON", f"<reponame>wait<filename>{ARGUMENTS}"),  # special tokens
    ],
)
def test_an_agent_loop(with_template, reciting, call, text):
    llm, messages = with_template(template(call)), [{"role": "user", "content": "Go"}]
    reply = reciting(text).reply(messages, iter([wait]), parallel_tool_calls=False)
    messages += [reply.message(), *(call.message(call.run() * 11) for call in reply.calls)]
    results = {}
    assert reciting("Done").reply(messages, [wait], on_result=results.__setitem__).content == "Done"
    assert f"{text}<|im_end|>" in results[0].prompt and "33" in results[0].prompt
    assert llm.chat_template.tool_format() is llm.chat_template.tool_format()


def test_a_stop_token_may_end_a_call(tiny, reciting):
    form = gm.ToolFormat(calls=("<run>$name:$arguments<|im_end|>",), stop_token="<|im_end|>")
    (call,) = reciting(f"<run>wait:{ARGUMENTS}").call_tools("Go", [wait], model=form)
    assert call.run() == 3


def test_a_template_without_a_format_is_not_given_hermes(with_template):
    llm = with_template(template("NAME({{ c.function.arguments | tojson | reverse }})"))
    with pytest.raises(gm.GrammarError, match="pass model="):
        llm.call_tools("Go", [wait])
    assert llm.reply("Go", [wait], model="hermes", max_tokens=1, close=False).calls == ()
    assert llm.generate("Go", gm.regex("a")).value == "a"


def test_each_prompt_says_whether_thinking_is_open(with_template, reciting):
    with_template(template(OWN, "{% if 'hard' in messages[-1].content %}" + OPEN + "{% endif %}"))
    llm = reciting(f"Hm</think><run>wait:{ARGUMENTS}</run>")
    hard, easy = llm.reply(["hard", "easy"], [wait], max_tokens=24, close=False)
    assert (hard.reasoning, hard.content, hard.calls[0].arguments) == ("Hm", "", {"seconds": 3})
    assert easy.reasoning == "" and easy.content.startswith("Hm")


THOUGHT = gm.regex(r"[^<]*</think>")
SWITCH = "{{ '<off>' if enable_thinking is false else '<think>' }}"


@pytest.mark.parametrize(
    ("start", "constraint", "end"),
    [
        (OPEN, int, "<think>\n</think>\n\n"),
        ("<think>", gm.regex("(?s).*"), "<think></think>"),
        ("<think>", gm.regex(".{10}"), "<think></think>"),
        ("<think>", gm.tools([wait]), "<think></think>"),
        (SWITCH, int, "<off>"),
        (SWITCH, gm.with_reasoning(gm.regex("(?s).+")), "<think>"),
        (SWITCH, gm.with_reasoning(gm.regex("7"), max_tokens=0), "<think>"),
        (SWITCH, gm.tools([wait], reasoning=True), "<think>"),
        (SWITCH, THOUGHT + "7", "<think>"),
        ("", int, ""),
    ],
)
def test_no_answer_is_forced_inside_thinking(with_template, start, constraint, end):
    result = with_template(template(start=start)).generate("<think>?", constraint, max_tokens=1)
    assert result.prompt.endswith(f"<|im_start|>assistant\n{end}")


def test_labels_and_streams_follow_the_thinking_too(with_template, reciting):
    llm = with_template(template(start="<think></think>"))
    closed, expected = copy.copy(llm), llm.classify("Go", ["a", "b"])
    assert with_template(template(start="<think>")).classify("Go", ["a", "b"]) == expected
    assert closed.generate("Go", int, max_tokens=1).prompt.count("</think>") == 1
    grammar = gm.with_reasoning(gm.json_schema(list[int]))
    assert list(reciting("Hm</think>[7]").stream("Go", grammar)) == [[], [7]]


def test_a_plain_answer_goes_to_the_final_channel(with_template):
    llm = with_template(template())
    llm.chat_template._derived = FORMATS["harmony"]
    assert llm.generate("Go", int, max_tokens=1).prompt.endswith("\n<|channel|>final<|message|>")
    assert llm.generate("Go", gm.tools([wait], "harmony"), max_tokens=1).prompt.endswith("\n")
