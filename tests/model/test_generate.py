import json
import re

import pytest
import torch
from pydantic import BaseModel

import gramask as gm
from gramask.model.text_stream import TextStream

PROMPT = "Maria Okafor is 34. Describe her in JSON."


class Person(BaseModel):
    name: str
    age: int


def test_a_type_gives_a_typed_value_and_streams(llm):
    pieces = []
    result = llm.generate(PROMPT, Person, on_text=pieces.append)
    assert (result.value, result.finish_reason) == (Person(name="Maria Okafor", age=34), "stop")
    assert len(pieces) > 5
    assert "".join(pieces) == result.text


def test_messages_and_a_schema(llm):
    messages = [{"role": "user", "content": "What is the capital of France?"}]
    assert llm.generate(messages, {"enum": ["Rome", "Paris"]}).value == "Paris"


def test_a_tight_budget_closes_the_output_and_says_so(llm):
    schema = {"type": "array", "items": {"type": "string", "minLength": 1}, "minItems": 1}
    result = llm.generate(
        "List twenty countries as a JSON array.", schema, max_tokens=8, close=True
    )
    assert result.finish_reason == "budget"
    assert result.value == json.loads(result.text)


def test_without_closing_the_output_is_cut_off(llm):
    result = llm.generate(PROMPT, Person, max_tokens=3, close=False)
    assert (result.value, result.finish_reason) == (None, "length")
    with pytest.raises(gm.GramaskError):
        llm.generate(PROMPT, Person, max_tokens=3, close=True)


def test_a_seed_repeats_a_sample_and_leaves_the_global_generator_alone(llm):
    before = torch.get_rng_state()
    grammar = gm.regex("[0-9]{5}")
    texts = [llm.generate("", grammar, temperature=5, seed=s, chat=False).text for s in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert re.fullmatch("[0-9]{5}", texts[0])
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize(
    ("prompt", "options", "message"),
    [
        (["one", 2], {}, "prompt 1 must be a string, or a list of messages"),
        ([{"content": "a"}], {}, "list of messages"),
        ("\ud800", {}, "surrogate"),
        ("a", {"top_k": 1.5}, "top_k"),
        ("a", {"batch_size": 0}, "positive"),
        (["a", "b"], {"seed": [1]}, "one for each prompt"),
        ("a", {"max_tokens": 0}, "positive"),
        ("a", {"temperature": -1}, "temperature >= 0"),
        pytest.param("a " * 9000, {}, "context holds 8192", id="long"),
    ],
)
def test_misuse(llm, prompt, options, message):
    with pytest.raises(gm.UsageError, match=message):
        llm.generate(prompt, Person, **options)


def test_load_says_what_is_wrong(tmp_path):
    with pytest.raises(gm.UsageError, match="cannot load"):
        gm.load(tmp_path)
    with pytest.raises(gm.UsageError, match="neither a folder"):
        gm.load(tmp_path / "missing")
    with pytest.raises(gm.UsageError, match="device 'abacus'"):
        gm.load(tmp_path, device="abacus")


def test_a_split_character_is_streamed_whole():
    pieces = []
    stream = TextStream(pieces.append)
    for data in (b"a\xc3", b"\xa9", b"", b"\xc3"):
        stream.put(data)
    assert (pieces, stream.text) == (["a", "é"], "aé")


def test_a_query_is_asked_for_after_the_tables_and_examples(with_template, tmp_path):
    llm = with_template("{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}")
    grammar = gm.languages.sql.grammar({"Crew": ["Name"]})
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Who?"}]
    note, example = grammar.instructions(), "How many crew are there?"
    prompt = llm.generate(messages, grammar, max_tokens=1).prompt
    assert prompt.startswith(f"[system]Be brief.[user]{note} {example}[assistant]SELECT count(*)")
    assert prompt.endswith(";[user]Who?") and "Crew(Name)" in note
    plain = llm.generate("Who?", grammar, chat=False, instructions=True, max_tokens=1).prompt
    assert plain.startswith(f"{note}\n\n{example}\nSELECT") and plain.endswith(";\n\nWho?")
    assert llm.generate(f"{note} Who?", grammar, max_tokens=1).prompt == f"[user]{note} Who?"
    llm.engine.save(gm.Grammar(gm.regex("a").node, describer=grammar.describer), tmp_path / "saved")
    assert llm.generate(messages, llm.engine.load(tmp_path / "saved")).prompt == prompt
