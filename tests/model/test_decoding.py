"""The loop, on small models with random weights, against passes that use no cache or padding."""

import copy
import random
from collections import Counter

import pydantic
import pytest
import torch

import gramask as gm
from gramask.model import tree_cache
from gramask.model.sampling import Sampling
from gramask.scope.nodes import slot, update

PROMPTS = [f"{'Once upon a time, ' * 3}{end}\n" for end in ("a", "there was a king", "and so on")]
GRAMMAR = gm.regex(
    "(x|yy|z) is the start of a forced text; ([a-c]{1,9}|[0-9]) and then [d-f]{1,20}"
)


def passes_of(llm):
    """The shape of each forward pass from now on."""
    shapes = []
    llm.model.register_forward_pre_hook(
        lambda _, __, inputs: shapes.append(tuple(inputs["input_ids"].shape)), with_kwargs=True
    )
    return shapes


@pytest.mark.parametrize("kind", ["llama", "gpt2", "bloom", "mistral", "mamba"])
def test_a_batch_sees_what_each_prompt_would_see_alone(make_tiny, kind):
    llm = make_tiny(kind)
    grammars = [GRAMMAR, gm.regex("[a-z]{12,30}"), GRAMMAR]
    for prompt, result in zip(
        PROMPTS, llm.generate(PROMPTS, grammars, chat=False, trace=True), strict=True
    ):
        ids, tokens = llm.tokenizer.encode(prompt), [step.token for step in result.steps]
        with torch.no_grad():
            logits = llm.model(torch.tensor([ids + tokens])).logits[0, len(ids) - 1 : -1]
        expected = logits.softmax(dim=1)[range(len(tokens)), tokens].tolist()
        assert [step.probability for step in result.steps] == pytest.approx(expected, rel=1e-2)
        least = min(step.probability_left for step in result.steps[:-1])
        assert result.least_probability == pytest.approx(least, rel=1e-3)


def test_forced_text_takes_one_pass(tiny):
    shapes = passes_of(tiny)
    result = tiny.generate("Go\n", gm.regex("[ab] one two three four five six [!?]"), chat=False)
    assert result.finish_reason == "stop"
    assert shapes == [(1, 2), (1, 7)]  # the last space may begin the token " !"


@pytest.mark.parametrize(("max_positions", "first"), [(4096, (1, 22)), (0, (1, 15))])
def test_a_shared_prefix_is_read_once(tiny, monkeypatch, max_positions, first):
    monkeypatch.setattr(tree_cache, "_MAX_POSITIONS", max_positions)
    shapes = passes_of(tiny)
    tiny.generate(PROMPTS * 2, gm.choice(["!", "?"]), chat=False, batch_size=3)
    assert [shape for shape in shapes if shape[1] >= 15] == [first]


def test_a_batch_streams_and_reports_by_index(tiny, capsys):
    pieces, done = ["", "", ""], {}

    def on_text(index, piece):
        pieces[index] += piece

    options = {"temperature": 1, "chat": False}
    results = tiny.generate(
        PROMPTS,
        GRAMMAR,
        on_text=on_text,
        on_result=done.__setitem__,
        seed=5,
        progress=True,
        **options,
    )
    assert pieces == [result.text for result in results]
    assert done == dict(enumerate(results))
    assert "3/3" in capsys.readouterr().err
    assert tiny.generate(PROMPTS[2], GRAMMAR, seed=7, **options) == results[2]
    assert tiny.generate([], GRAMMAR) == []


class Never(pydantic.BaseModel):
    @pydantic.model_validator(mode="after")
    def refuse(self):
        raise ValueError("not today")


def test_a_validator_costs_a_batch_one_answer(tiny):
    grammars = [gm.json_schema(Never, max_whitespace=0), gm.choice(["a"])]
    refused, kept = tiny.generate(["1", "2"], grammars)
    assert (refused.value, refused.text, refused.finish_reason) == (None, "{}", "invalid")
    assert "not today" in refused.error
    assert kept.value == "a"
    with pytest.raises(pydantic.ValidationError):
        tiny.generate("1", grammars[0])


@pytest.mark.parametrize(
    ("options", "shares"),
    [
        ({}, [0.5, 0.3, 0.2]),
        ({"top_k": 2}, [0.625, 0.375, 0]),
        ({"top_p": 0.7}, [0.625, 0.375, 0]),
        ({"min_p": 0.5}, [0.625, 0.375, 0]),
        ({"temperature": 0.5}, [25 / 38, 9 / 38, 4 / 38]),
        ({"temperature": 1e-30}, [1, 0, 0]),
        ({"temperature": 0, "repetition_penalty": 2}, [0, 1, 0]),
    ],
)
def test_sampling_draws_in_proportion(options, shares):
    plain = {"temperature": 1, "top_p": 1, "top_k": 0, "min_p": 0, "repetition_penalty": 1}
    logits = torch.tensor([0, 0.5, 0.3, 0.2, 0]).log().repeat(2000, 1)
    tokens = Sampling(**plain | options).choose(logits, [[1]] * 2000, [random.Random(0)] * 2000)
    counts = Counter(tokens)
    assert [counts[token] / 2000 for token in (1, 2, 3)] == pytest.approx(shares, abs=0.03)
    assert counts[0] == counts[4] == 0


def test_a_scoped_grammar_is_followed_and_traced(tiny):
    name = gm.regex("[a-z]{2,5}")
    grammar = update(name, lambda _, text: text) + "=" + slot(lambda text: text, like=name)
    for result in tiny.generate(["Say:", "Say "], grammar, chat=False, trace=True):
        first, second = result.text.split("=")
        assert first == second == result.steps[-1].environment


@pytest.mark.parametrize("seed", range(6))
def test_healing_keeps_the_grammar_and_the_budget(tiny, seed):
    prompts = ["It is unbel", "See http:", "Category: ", "Category:", "", "é"]
    grammar = gm.regex("[/a-z]{1,40}!")
    for result in tiny.generate(
        prompts, grammar, chat=False, max_tokens=4, close=True, temperature=9, seed=seed
    ):
        assert grammar.node.matches(result.text)
        assert result.finish_reason != "length"


def wait(seconds: int):
    """Do nothing."""


MESSAGES = "{% for m in messages %}[{{ m.role }}]{{ m.content }}{% endfor %}"
LISTING = "{% for t in tools or [] %}{{ t.function.name }}{% endfor %}"
NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"


@pytest.mark.parametrize(
    ("template", "start"),
    [
        (MESSAGES, "[system]You can call these tools:\n- wait(seconds: integer): Do nothing."),
        (NO_SYSTEM + MESSAGES, "[user]Hi\n\nYou can call these tools:"),
        (LISTING + MESSAGES, "[system]You can call these tools:"),
        (LISTING + "{{ '<tool_call>' if tools }}" + MESSAGES, "wait<tool_call>[user]Hi"),
    ],
)
def test_tools_reach_the_model_whatever_its_template(with_template, template, start):
    llm, grammar = with_template(template), gm.tools([wait])
    prompt = llm.generate("Hi", grammar, max_tokens=1).prompt
    assert prompt.startswith(start)
    assert prompt.count("wait") == 1
    assert llm.generate("Hi", grammar, max_tokens=1, instructions=False).prompt == "[user]Hi"


def test_instructions_are_added_once_and_give_way(with_template):
    llm, grammar = with_template(MESSAGES), gm.choice(["yes", "no"])
    note = grammar.instructions()
    messages = [{"role": "user", "content": "Hi"}]
    assert llm.generate(messages, grammar).prompt == f"[user]Hi\n\n{note}"
    assert messages == [{"role": "user", "content": "Hi"}]
    assert llm.generate(f"{note} Hi", grammar).prompt == f"[user]{note} Hi"
    assert llm.generate("Hi", grammar, chat=False).prompt == "Hi"
    assert llm.generate("Hi", grammar, chat=False, instructions=True).prompt == f"{note}\n\nHi"
    assert "<|im_end|>" not in llm.generate("Hi", gm.choice({"a": "<|im_end|>", "b": ""})).prompt
    llm._config = copy.copy(llm._config)
    llm._config.max_position_embeddings = 10
    assert llm.generate("Hi", grammar).prompt == "[user]Hi"
