"""Outputs that run out of tokens, from a model that wants to write a given text."""

import copy
import pickle
import re

import pytest

import gramask as gm


def wait(seconds: int):
    """Do nothing."""


CALL = '<tool_call>\n{"name": "wait", "arguments": {"seconds": 34}}\n</tool_call>'


@pytest.mark.parametrize("constraint", [int, gm.regex("[0-9]+")])
def test_a_sentence_that_the_model_had_not_ended_has_no_value(reciting, constraint):
    pieces = []
    result = reciting("34").generate("Go", constraint, max_tokens=1, on_text=pieces.append)
    assert (result.text, result.finish_reason, pieces) == ("3", "length", ["3"])
    assert "text='3'" in repr(result)
    for each in (result, pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert each == result and isinstance(each, gm.Result)
        with pytest.raises(gm.TruncatedOutputError, match="max_tokens=1") as caught:
            each.value  # noqa: B018
        assert pickle.loads(pickle.dumps(caught.value)).text == "3"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"max_tokens": 3}, ("34", "stop")),
        ({"max_tokens": 3, "close": True}, ("34", "stop")),
        ({"max_tokens": 2, "close": True}, ("3", "budget")),
        ({"max_tokens": 2, "close": False}, (None, "length")),
    ],
)
@pytest.mark.parametrize("trace", [False, True])
def test_only_an_output_that_the_budget_changed_is_marked(reciting, options, expected, trace):
    result = reciting("34").generate("Go", gm.regex("[0-9]+"), trace=trace, **options)
    assert (result.value, result.finish_reason) == expected
    if trace:
        assert (result.steps[-1].allowed == 1) == (result.finish_reason == "budget")


@pytest.mark.parametrize("close", [None, False, True])
@pytest.mark.parametrize("trace", [False, True])
def test_an_output_that_can_only_end_needs_no_room_for_its_stop(reciting, close, trace):
    options = {"max_tokens": 3, "close": close, "trace": trace}
    result = reciting("34").generate("Go", gm.regex("[0-9]{2} apples"), **options)
    assert (result.value, result.finish_reason) == ("34 apples", "stop")


@pytest.mark.parametrize("spare", [1, 2, 5, 12])
def test_a_query_that_the_model_ended_is_whole_under_a_tight_budget(reciting, spare):
    query = "SELECT name FROM crew WHERE age > 30"
    llm, grammar = reciting(query), gm.languages.sql.grammar({"crew": ["name", "age"]})
    max_tokens, pieces = len(llm.tokenizer.encode(query)) + spare, []
    result = llm.generate("Go", grammar, max_tokens=max_tokens, close=True, on_text=pieces.append)
    assert (result.value, "".join(pieces), result.finish_reason) == (query, query, "stop")


@pytest.mark.parametrize("kind", ["llama", "mistral", "mamba"])
def test_steering_takes_back_nothing_that_was_streamed_or_traced(make_tiny, kind):
    llm, grammar = make_tiny(kind), gm.regex("([0-9]{1,2}, and ){1,5}[0-9] is all")
    prompts, streamed = ["Go", "See http:", "Count to ten:"] * 2, [""] * 6
    options = {"temperature": 2, "chat": False, "close": True, "max_tokens": 10, "trace": True}

    def on_text(index, piece):
        streamed[index] += piece

    results = llm.generate(prompts, grammar, seed=0, on_text=on_text, **options)
    assert "budget" in {result.finish_reason for result in results}
    for index, result in enumerate(results):
        traced = b"".join(step.data for step in result.steps).decode()
        assert grammar.accepts(result.value) and result.value == streamed[index] == traced
        assert result == llm.generate(prompts[index], grammar, seed=index, **options)


def test_the_same_text_in_fewer_tokens_is_no_change(reciting):
    grammar = gm.choice(["the", "x y z"])
    for wanted, reason in [("t", "stop"), ("x", "budget")]:
        result = reciting(wanted).generate("Go\n", grammar, max_tokens=2, close=True, chat=False)
        assert (result.value, result.finish_reason) == ("the", reason)


def test_closing_changes_a_sample_only_where_it_says_so(tiny):
    grammar, prompts = gm.regex("([0-9],){1,9}[0-9]!"), ["Go", "See http:"] * 8
    options = {"temperature": 2, "seed": 0, "chat": False, "batch_size": 16}
    closed = tiny.generate(prompts, grammar, max_tokens=7, close=True, **options)
    for ample, tight in zip(tiny.generate(prompts, grammar, **options), closed, strict=True):
        assert grammar.node.matches(tight.value)
        assert tight.finish_reason == ("stop" if tight.text == ample.text else "budget")
    assert {result.finish_reason for result in closed} == {"stop", "budget"}


def test_a_batch_keeps_its_whole_outputs(reciting):
    grammars = [gm.regex("[0-9]"), gm.regex("[0-9]+")]
    whole, cut = reciting("3456").generate(["Go", "Go"], grammars, max_tokens=2)
    assert (whole.value, cut.text, cut.finish_reason) == ("3", "34", "length")


def test_a_full_context_is_named(reciting):
    llm = reciting("3456")
    llm._config = copy.copy(llm._config)
    llm._config.max_position_embeddings = 4
    with pytest.raises(gm.TruncatedOutputError, match=r"after 2 tokens.*context.*max_tokens"):
        llm.generate("Go\n", gm.regex("[0-9]+"), chat=False).value  # noqa: B018


def test_calls_that_were_cut_off_are_not_returned(reciting):
    llm, options = reciting(CALL), {"model": "hermes", "reasoning": False}
    assert llm.call_tools("Go", [wait], **options)[0].arguments == {"seconds": 34}
    options["max_tokens"] = len(llm.tokenizer.encode(CALL[: CALL.index("4")]))
    with pytest.raises(gm.TruncatedOutputError, match="max_tokens"):
        llm.call_tools("Go", [wait], **options)
    with pytest.raises(gm.TruncatedOutputError, match=re.escape("(2 of 2")) as caught:
        llm.call_tools(["Go", "Go"], [wait], **options)
    assert [result.text[-1] for result in caught.value.results] == ["3", "3"]
    (call,) = llm.call_tools("Go", [wait], close=False, **options)
    assert not call.is_safe
