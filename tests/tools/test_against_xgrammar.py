"""Structural tags against XGrammar, whose format they are."""

import itertools
import json
import random
import re

import pytest
import xgrammar
from support import accepts

import gramask as gm
from gramask.tools import FORMATS
from gramask.tools.styles import STYLES

BYTES = xgrammar.TokenizerInfo([bytes([byte]) for byte in range(256)] + [b""], stop_token_ids=[256])
COMPILER = xgrammar.GrammarCompiler(BYTES, max_threads=1)


def their_judge(spec):
    compiled = COMPILER.compile_structural_tag(spec)

    def judge(text):
        matcher = xgrammar.GrammarMatcher(compiled)
        return matcher.accept_string(text) and matcher.accept_token(256)

    return judge


def wrapped(form):
    return json.dumps({"type": "structural_tag", "format": form})


def random_tag(rng, depth, trigger=""):
    begin = trigger + rng.choice(["", "a", "b"])
    end = rng.choice([";", [";", "b;"]])
    return {"type": "tag", "begin": begin, "content": random_format(rng, depth - 1), "end": end}


def random_format(rng, depth):
    excludes = rng.choice([[], ["aa"], ["ba", "aa"]])
    counts = {"at_least_one": rng.random() < 0.4, "stop_after_first": rng.random() < 0.4}
    kind = rng.randrange(11 if depth else 3)
    if kind == 0:
        return {"type": "const_string", "value": rng.choice(["", "a", "ab"])}
    if kind == 1:
        return {"type": "any_text", "excludes": excludes}
    if kind == 2:
        return {"type": "regex", "pattern": rng.choice(["a+", "[ab]{1,2}"])}
    if kind in (3, 4):
        elements = [random_format(rng, depth - 1) for _ in range(2)]
        return {"type": "sequence" if kind == 3 else "or", "elements": elements}
    if kind == 5:
        name = rng.choice(["optional", "star", "plus"])
        return {"type": name, "content": random_format(rng, depth - 1)}
    if kind == 6:
        bounds = {"min": rng.randint(0, 2), "max": rng.choice([-1, 2, 3])}
        return {"type": "repeat", "content": random_format(rng, depth - 1), **bounds}
    if kind == 7:
        return random_tag(rng, depth)
    if kind == 8:
        tags = [random_tag(rng, depth) for _ in range(2)]
        return {"type": "tags_with_separator", "tags": tags, "separator": "<", **counts}
    if kind == 9:
        tags = [random_tag(rng, depth, "<") for _ in range(2)]
        options = {"triggers": ["<"], "excludes": excludes, **counts}
        return {"type": "triggered_tags", "tags": tags, **options}
    rules = [[trigger, random_format(rng, depth - 1)] for trigger in ("<a", "<b")]
    return {"type": "dispatch", "rules": rules, "excludes": excludes, "loop": rng.random() < 0.5}


TEXTS = ["".join(text) for n in range(6) for text in itertools.product("ab<;", repeat=n)]


@pytest.mark.parametrize("seed", range(60))
def test_random_formats_match_the_same_texts(seed):
    spec = wrapped(random_format(random.Random(seed), 2))
    ours, theirs = gm.structural_tag(spec), their_judge(spec)
    assert [text for text in TEXTS if accepts(ours, text) != theirs(text)] == [], spec


def closed(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)[:-1]}


ARGUMENTS = closed(
    tea={"type": "string"},
    cups={"type": "number"},
    size={"enum": ["small", "large"]},
    extras={"type": "array", "items": closed(name={"type": "string"}, hot={"type": "boolean"})},
    note={"type": ["string", "number"]},
)


@pytest.mark.parametrize("style", [style for style in STYLES if "python" not in style])
def test_xgrammar_accepts_what_each_style_generates(style, walks):
    form = {"type": "json_schema", "json_schema": ARGUMENTS, "style": style, "any_order": False}
    spec = wrapped({**form, "max_whitespace_cnt": 2})
    ours, theirs = gm.structural_tag(spec), their_judge(wrapped(form))
    texts = walks(ours, 20)
    assert [text for text in texts if not theirs(text)] == []


TOOLS = [
    {"type": "function", "function": {"name": name, "parameters": closed(n={"enum": ["x"]}, m={})}}
    for name in ("get", "get_all")
]
TOOLS[0]["function"]["parameters"] = ARGUMENTS
MODELS = [
    *("llama", "kimi", "kimi_k3", "qwen_3", "qwen_3_5", "mimo", "harmony", "glm_4_7", "gemma_4"),
    *("deepseek_r1", "deepseek_v3_1", "deepseek_v3_2", "deepseek_v4", "deepseek_v4_1"),
    *("minimax", "cohere", "exaone"),
]


@pytest.mark.parametrize("model", MODELS)
def test_the_tags_that_servers_send_compile_and_agree(model, walks):
    tag = xgrammar.get_model_structural_tag(model, TOOLS, "required", reasoning=False)
    ours, theirs = gm.structural_tag(tag, any_order=False), their_judge(tag)
    texts = walks(ours, 6)
    assert [text for text in texts if not theirs(text)] == []


@pytest.mark.parametrize("model", sorted(set(MODELS) & set(FORMATS)))
def test_our_formats_read_what_their_tags_generate(model, walks):
    choice = {"type": "function", "function": {"name": "get"}}
    tag = xgrammar.get_model_structural_tag(
        model, TOOLS, choice, reasoning=False, parallel_tool_calls=False, max_whitespace_cnt=1
    )
    if model == "minimax":  # its tag begins by closing the thinking that the prompt opens
        tag = tag.format.elements[-1]
    theirs, ours = gm.structural_tag(tag), gm.tools(TOOLS, model, tool_choice=choice)
    for text in filter(None, walks(theirs, 10)):
        text = re.sub(r"(?<=functions\.get:)\d+", "0", text)  # we bound Kimi's count
        assert accepts(ours, text), text
        assert [(call.name, call.problem) for call in ours.parse(text).calls] == [("get", None)]
