"""`llm.stream`, from a model that wants to write a given text."""

import datetime
import json
import weakref
from typing import Literal

import pytest
from pydantic import BaseModel

import gramask as gm
from gramask.model.partial import PartialJson


class Visit(BaseModel):
    note: str
    age: int
    city: Literal["New York", "New York City"]
    day: datetime.date
    sizes: list[float]


WHOLE = {
    "note": 'a "b" 12 é😀\\',
    "age": 28,
    "city": "New York City",
    "day": "2024-03-05",
    "sizes": [1.5e-07, -20],
}
TEXT = json.dumps(WHOLE)


@pytest.mark.parametrize("optional", [None, False, True])
def test_only_free_text_is_shown_before_it_is_whole(optional):
    grammar, text, seen = gm.json_schema(Visit), TEXT, []
    if optional is not None:
        grammar, text = gm.with_reasoning(grammar, optional=optional), f'<think>"[1</think>\n{TEXT}'
    partial = PartialJson(grammar)
    for at, character in enumerate(text):
        partial.add(character)
        if at >= text.index("{"):
            seen.append(partial.value(False))
    for value in seen:
        assert WHOLE["note"].startswith(value.get("note", ""))
        assert value.get("sizes", []) in ([], [1.5e-07], [1.5e-07, -20])
        assert all(value[key] == WHOLE[key] for key in {"age", "city", "day"} & set(value))
    lengths = [len(json.dumps(value)) for value in seen]
    assert lengths == sorted(lengths)
    assert {"note": 'a "b" 1'} in seen and seen[-1] == WHOLE


def test_a_stream_ends_with_the_result_of_generate(reciting):
    llm, pieces = reciting('{"a": "one two", "b": 28}'), []
    stream = llm.stream("Go", dict[str, str | int], on_text=pieces.append)
    whole = {"a": "one two", "b": 28}
    assert list(stream) == [{}, {"a": ""}, {"a": "one"}, {"a": "one two"}, whole]
    assert stream.result == llm.generate("Go", dict[str, str | int])
    assert "".join(pieces) == stream.result.text


@pytest.mark.parametrize(("text", "kind"), [("28", int), ("null", str | None), ("true", bool)])
def test_a_scalar_comes_once(reciting, text, kind):
    assert list(reciting(text).stream("Go", kind)) == [json.loads(text)]


def test_a_stream_that_is_cut_off_fails_as_generate_does(reciting):
    llm, seen = reciting("[1,2345]"), []
    stream = llm.stream("Go", list[int], max_tokens=5)
    with pytest.raises(gm.TruncatedOutputError, match="max_tokens=5"):
        seen.extend(stream)
    assert (seen, stream.result.text) == ([[], [1]], "[1,23")
    assert llm.stream("Go", list[int], max_tokens=5).result.finish_reason == "length"
    assert list(llm.stream("Go", list[int], max_tokens=5, close=False)) == seen
    steered = llm.stream("Go", list[int], max_tokens=6, close=True)
    assert (list(steered), steered.result.finish_reason) == ([*seen, [1, 2]], "budget")


def test_the_model_stops_when_the_consumer_does(reciting):
    llm, passes = reciting("[1,2,3]"), []
    llm.model.register_forward_hook(
        lambda _, __, out: passes.append(weakref.ref(out.past_key_values))
    )
    for value in llm.stream("Go", list[int]):
        if value:
            break
    assert len(passes) == 3 and passes[0]() is None
    paused, closed = llm.stream("Go", list[int]), llm.stream("Go", list[int])
    assert next(paused) == next(closed) == []
    closed.close()
    assert (paused.result.value, list(closed)) == ([1, 2, 3], [])
    with pytest.raises(gm.UsageError, match="closed"):
        closed.result  # noqa: B018


@pytest.mark.parametrize(
    ("prompt", "constraint", "message"),
    [(["a", "b"], int, "one prompt"), ("a", gm.regex("a+"), "pass on_text")],
)
def test_misuse_is_refused_at_once(tiny, prompt, constraint, message):
    with pytest.raises(gm.UsageError, match=message):
        tiny.stream(prompt, constraint)
