"""The real llama-cpp-python, in this process."""

import json
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

import gramask as gm
from gramask.integrations.llama_cpp import GrammarLogitsProcessor, read_vocabulary
from tests.serving.hosts.llama import MODEL_FILE, llama_folder
from tests.test_docs import python_blocks

PAGE = Path(__file__).parents[2] / "docs" / "generate.md"
QUESTION = [{"role": "user", "content": "What is the weather in Oslo?"}]


class Person(BaseModel):
    name: str
    age: int


@pytest.fixture(scope="module")
def folder():
    sys.path.append(str(llama_folder()))
    yield llama_folder()
    sys.path.remove(str(llama_folder()))


@pytest.fixture(scope="module")
def llama(folder):
    from llama_cpp import Llama

    return Llama(str(folder / MODEL_FILE), verbose=False, n_threads=1, n_threads_batch=1)


def test_the_examples_of_the_docs(folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {"gm": gm, "Person": Person}
    first, second = (placed for code, placed in python_blocks(PAGE) if "llama" in code)
    exec(compile(first, PAGE, "exec"), names)
    assert Person.model_validate_json(names["reply"]["choices"][0]["message"]["content"]).age == 34
    exec(compile(second, PAGE, "exec"), names)
    assert [(call.name, call.problem) for call in names["calls"]] == [("weather", None)]


@pytest.mark.parametrize("stream", [False, True])
def test_a_call_between_control_tokens_is_read_back(llama, stream):
    form = gm.ToolFormat(
        openings=("<repo_name>",), calls=("$name $arguments",), closing="<gh_stars>"
    )
    parameters = {"properties": {"city": {"enum": ["Oslo"]}}, "required": ["city"]}
    grammar = gm.tools([{"name": "weather", "parameters": parameters}], form, tool_choice="weather")
    vocabulary = read_vocabulary(llama)
    markers = [vocabulary.tokens.index(text) for text in (b"<repo_name>", b"<gh_stars>")]
    assert llama.detokenize(markers) == b""
    options = {"logit_bias": dict.fromkeys(markers, 100), "temperature": 0, "stream": stream}
    with GrammarLogitsProcessor(llama, grammar) as processor:
        reply = llama.create_chat_completion(QUESTION, logits_processor=processor, **options)
        if stream:
            text = "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in reply)
        else:
            text = reply["choices"][0]["message"]["content"]
    assert set(markers) <= set(llama.eval_tokens)
    calls = grammar.parse(text).calls
    assert [(call.name, call.arguments) for call in calls] == [("weather", {"city": "Oslo"})]


def test_a_long_token_is_not_garbled(llama):
    vocabulary = read_vocabulary(llama)
    token = max(range(vocabulary.size), key=lambda token: len(vocabulary.tokens[token]))
    with GrammarLogitsProcessor(llama, gm.ebnf(f"root ::= <[{token}]>")) as processor:
        reply = llama("Go on:", logits_processor=processor)
    assert reply["choices"][0]["text"].encode() == vocabulary.tokens[token]


def test_an_error_ends_the_generation(llama):
    processor = GrammarLogitsProcessor(llama, gm.regex("a"))
    bias = {read_vocabulary(llama).tokens.index(b"a"): -float("inf")}
    with pytest.raises(gm.UsageError, match="bans all"):
        llama("Go on:", logits_processor=processor, logit_bias=bias)


def test_a_budget_closes_the_output(llama):
    grammar = gm.json_schema({"type": "array", "items": {"type": "string", "minLength": 9}})
    with GrammarLogitsProcessor(llama, grammar, max_tokens=12) as processor:
        reply = llama("All the countries, in JSON:", logits_processor=processor, max_tokens=12)
    assert isinstance(json.loads(reply["choices"][0]["text"]), list)


def test_the_file_alone_gives_the_same_vocabulary(folder, llama):
    loaded, read = read_vocabulary(llama), gm.Vocabulary.from_pretrained(folder / MODEL_FILE)
    assert (read.tokens, read.special_ids) == (loaded.tokens, loaded.special_ids)
    assert set(read.eos_ids) <= set(loaded.eos_ids)
