"""Search and withheld values, with a model that wants to write given texts with given odds."""

import copy
import datetime
import json
import pickle
from collections import Counter
from typing import Annotated, Literal

import pytest
import torch
from pydantic import Field, create_model

import gramask as gm
from gramask.model import search, tree_cache
from gramask.model.runner import Runner

Percent = Annotated[int, Field(ge=0, le=100)]
Colour = Literal["pink", "grey"]
CREW = {"crew": ["name", "ship"], "ships": ["id", "port"]}


def record(kind):
    return create_model("Record", n=kind)


def test_the_likeliest_whole_value_wins(wanting):
    llm = wanting({'{"n": "purple"}': 0.6, '{"n": "grey"}': 0.3, '{"n": "pink"}': 0.001})
    pieces = []
    result = llm.generate("Go", record(Colour), on_text=pieces.append, trace=True)
    assert (result.value.n, result.finish_reason) == ("grey", "stop")
    assert result.probability == pytest.approx(0.3 / 0.901, rel=0.01)
    assert "".join(pieces) == result.text == b"".join(s.data for s in result.steps).decode()
    greedy = llm.generate("Go", record(Colour), search=False)
    assert (greedy.text, greedy.finish_reason) == ('{"n": "pink"}', "overruled")


@pytest.mark.parametrize("options", [{}, {"close": True}, {"trace": True}, {"temperature": 1}])
def test_leading_zeros_are_dropped_and_the_number_is_kept(wanting, options):
    assert wanting({'{"n": 0084}': 1}).generate("Go", record(int), **options).value.n == 84
    assert wanting({"0084": 1}).generate("Go", int, **options).value == 84


@pytest.mark.parametrize(
    ("wanted", "kind", "field"),
    [
        ("803", Percent, "n"),
        ("0803", Percent, "n"),
        ("-5", Percent, "n"),
        ("19.05", int, "n"),
        ("1,000", int, "n"),
        ("null", str, "n"),
        ('"blue"', Colour, "n"),
        ('"strawberry"', Annotated[str, Field(max_length=5)], "n"),
        ('[{"n": 1}, {"n": 803}]', list[record(Percent)], "n[1].n"),
    ],
)
def test_what_the_model_ruled_out_is_withheld(wanting, wanted, kind, field):
    result = wanting({f'{{"n": {wanted}}}': 1}).generate("Go", record(kind), max_tokens=40)
    assert result.finish_reason == "overruled"
    with pytest.raises(gm.OverruledError) as caught:
        result.value  # noqa: B018
    assert (caught.value.field, caught.value.text) == (field, result.text)
    assert repr(field) in str(caught.value)


@pytest.mark.parametrize(
    ("texts", "kind", "value"),
    [
        (['```{"n": 7}', '{"n": 7}'], int, 7),
        (['{"number": 7}', '{"n": 7}'], int, 7),
        (['{"n": "7"}', '{"n": 7}'], int, 7),
        (['{"n": 7}', '{"n": "7"}'], str, "7"),
        (['{"n": 20.00}', '{"n": 20}'], int, 20),
        (['{"n": 7, "m": 8}', '{"n": 7}'], int, 7),
        (['{"n": "Pink"}', '{"n": "pink"}'], Colour, "pink"),
        (['{"n": "Female"}', '{"n": "F"}'], Literal["F", "M"], "F"),
        (['{"n": "May 5"}', '{"n": "2024-05-05"}'], datetime.date, datetime.date(2024, 5, 5)),
    ],
)
def test_being_steered_on_form_is_no_conflict(wanting, texts, kind, value):
    result = wanting({texts[0]: 1, texts[1]: 1e-4}).generate("Go", record(kind))
    assert (result.value.n, result.finish_reason) == (value, "stop")


@pytest.mark.parametrize("thought", ["", "<think>Hm</think>\n"])
def test_a_model_may_have_wanted_to_begin_with_a_sentence(wanting, thought):
    grammar = gm.choice(["yes", "no"])
    llm = wanting({f"{thought}I say no": 1, f"{thought}no.": 1e-4})
    result = llm.generate("Go", gm.with_reasoning(grammar) if thought else grammar)
    assert (result.text, result.finish_reason) == (f"{thought}no", "stop")


def test_a_withheld_value_can_be_kept_and_spares_its_batch(wanting):
    llm, grammars = wanting({"803": 1, "10": 0.1}), [gm.json_schema(k) for k in (Percent, int)]
    cut, whole = llm.generate(["Go", "Go"], grammars)
    assert (cut.finish_reason, whole.value) == ("overruled", 803)
    assert pickle.loads(pickle.dumps(cut)) == copy.deepcopy(cut) == cut
    kept = llm.generate("Go", Percent, keep_overruled=True, search=False)
    assert (kept.value, kept.finish_reason) == (80, "overruled")
    assert "after '80': it wanted '3'" in kept.error


def test_a_stream_never_shows_a_withheld_value(wanting):
    llm, seen = wanting({"[1, 803]": 1, "[1, 80]": 1e-5}), []
    stream = llm.stream("Go", list[Percent])
    with pytest.raises(gm.OverruledError, match=r"\[1\]"):
        seen.extend(stream)
    assert (seen, stream.result.text) == ([[], [1]], "[1, 80]")
    assert list(llm.stream("Go", list[Percent], keep_overruled=True))[-1] == [1, 80]


def test_a_call_with_a_withheld_argument_is_not_returned(wanting):
    def dim(level: Percent):
        """Dim the light."""

    call = '<tool_call>\n{"name": "dim", "arguments": {"level": %d}}\n</tool_call>'
    llm, options = wanting({call % 803: 1, call % 80: 1e-5}), {"reasoning": False}
    with pytest.raises(gm.OverruledError, match=r"arguments\.level"):
        llm.call_tools("Go", [dim], **options)
    with pytest.raises(gm.OverruledError, match="2 of 2") as caught:
        llm.call_tools(["Go", "Go"], [dim], **options)
    assert len(caught.value.results) == 2
    assert llm.call_tools("Go", [dim], keep_overruled=True, **options)[0].arguments == {"level": 80}


def test_a_query_is_mended_a_clause_before_it_fails(wanting):
    right = "SELECT name FROM crew;"
    llm = wanting(
        {"SELECT port FROM crew;": 0.6, right: 0.4, "SELECT port FROM crew, ships;": 1e-5}
    )
    grammar, pieces = gm.languages.sql.grammar(CREW), []
    assert llm.generate("Go", grammar, on_text=pieces.append).value == right == "".join(pieces)
    with pytest.raises(gm.OverruledError, match="after 'SELECT port FROM crew'"):
        llm.generate("Go", grammar, search=False).value  # noqa: B018


@pytest.mark.parametrize(
    ("other", "reason"),
    [("SELECT name FROM crew;", "overruled"), ("SELECT ships.q FROM crew, ships;", "stop")],
)
def test_an_unlikely_repair_must_keep_the_name(wanting, other, reason):
    texts = {"SELECT q FROM crew;": 0.9, other: 0.1}
    grammar = gm.languages.sql.grammar({**CREW, "ships": ["q"]})
    result = wanting(texts).generate("Go", grammar, max_tokens=60)
    assert (result.text, result.finish_reason) == (other, reason)


@pytest.mark.parametrize(("guesses", "reason"), [(2, "stop"), (60, "overruled")])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_repair_is_withheld_if_the_model_is_unsure_of_its_line(wanting, guesses, reason, gap):
    ends = {f" WHERE id = {n};": 1 / guesses for n in range(10, 10 + guesses)}
    wrong = {f"SELECT port{gap}FROM crew{end}": 0.6 * odds for end, odds in ends.items()}
    right = {f"SELECT port{gap}FROM ships{end}": 0.4 * odds for end, odds in ends.items()}
    grammar = gm.languages.sql.grammar(CREW)
    result = wanting(wrong | right).generate("Go", grammar)
    assert (result.text in right, result.finish_reason) == (True, reason)
    assert reason == "stop" or "FROM crew" in result.error
    assert wanting(right | {"```": 1e4}).generate("Go", grammar).finish_reason == "stop"


def test_an_unsure_line_does_not_count_against_a_repair_in_another(wanting):
    texts = {
        f"SELECT {n},\n{' ' * 40}port FROM {table};": odds
        for n in range(100, 300)
        for table, odds in (("crew", 0.6), ("ships", 0.4))
    }
    result = wanting(texts).generate("Go", gm.languages.sql.grammar(CREW))
    assert result.value.endswith("port FROM ships;")


def test_an_error_names_what_the_model_wanted_and_not_the_repair(wanting):
    llm = wanting({"803": 1, "10": 1e-3})
    for result in (llm.generate("Go", Percent), llm.search("Go", Percent)[0]):
        assert (result.text, result.finish_reason) == ("10", "overruled")
        assert "after '80': it wanted '3'" in result.error
    cut = wanting({"[803, 1, 2, 3]": 1}).generate("Go", list[Percent], max_tokens=4, search=False)
    assert cut.finish_reason == "length" and "it wanted '3'" in cut.error


def test_a_remark_after_a_query_is_no_conflict(wanting):
    llm = wanting({"SELECT name FROM crew;Done": 1, "SELECT name FROM crew;": 1e-5})
    assert llm.generate("Go", gm.languages.sql.grammar(CREW)).value == "SELECT name FROM crew;"


def test_healing_and_search_go_together(wanting):
    llm = wanting({" purple": 0.6, " grey": 0.3}, after="Colour:")
    assert llm.generate("Colour: ", gm.choice(["pink", "grey"]), chat=False).value == "grey"


def test_search_is_free_without_conflicts_and_bounded_with_many(wanting):
    llm = wanting({json.dumps([80] * 20): 1})
    llm.generate("Go", list[Percent])
    assert set(llm.rows_per_pass) == {1}
    llm = wanting({json.dumps([803] * 20): 1}, noise=0.05)
    result = llm.generate("Go", list[Percent], max_tokens=60, trace=True)
    assert max(llm.rows_per_pass) > 1
    assert sum(llm.rows_per_pass) <= 2 * len(result.steps) + search._TOKENS + search._WIDTH


def test_beams_rank_whole_answers(wanting):
    llm = wanting({"purple": 0.5, "grey": 0.3, "green": 0.15, "pink": 0.05})
    grammar = gm.choice(["pink", "grey", "green"])
    found = llm.search("Go", grammar, n=3)
    assert [each.text for each in found] == ["grey", "green", "pink"]
    assert [each.probability for each in found] == pytest.approx([0.3, 0.15, 0.05], rel=0.01)
    assert llm.search(["Go", "Go"], grammar, n=2) == [found[:2]] * 2
    for options in ({"n": 0}, {"close": True}, {"on_text": print}):
        with pytest.raises(gm.UsageError, match=next(iter(options))):
            llm.search("Go", grammar, **options)


def test_samples_follow_the_model_and_not_the_masks(wanting):
    llm, grammar = wanting({"ax": 0.7, "ab": 0.05, "cd": 0.25}), gm.choice(["ab", "cd"])
    found = llm.search("Go", grammar, n=120, temperature=1, seed=0)
    assert Counter(each.text for each in found)["cd"] / 120 == pytest.approx(5 / 6, abs=0.1)


@pytest.mark.parametrize("kind", ["llama", "lines", "bloom", "mistral", "mamba"])
def test_forks_and_steps_back_see_what_a_fresh_pass_would(make_tiny, monkeypatch, kind):

    if kind == "lines":  # the tree gives way after the first pass
        monkeypatch.setattr(tree_cache, "_MAX_POSITIONS", 12)
    model, stem = make_tiny("llama" if kind == "lines" else kind).model, list(range(10, 20))
    runner = Runner(model)
    runner.begin([stem])
    passes = [[[1], [2]], [[2, 3], [2, 4], [1, 5]], [[1, 5, 6], [7]], [[2, 3, 8]], [[2, 3, 8, 9]]]
    with torch.inference_mode():
        for ends in passes:
            rows = [stem + end for end in ends]
            fresh = torch.stack([model(torch.tensor([row])).logits[0, -1] for row in rows])
            assert torch.allclose(runner.peek(rows[0]), fresh[0], atol=1e-3)
            assert torch.allclose(runner.run(rows, [1] * len(rows)), fresh, atol=1e-3)
