"""Where the prompt ends, with a real model."""

import gramask as gm

CAPITAL = "The capital of France is"
CITIES = gm.choice(["Rome", "Paris"])


def test_a_leading_space_is_allowed_and_left_out(llm):
    pieces = []
    healed = llm.generate(CAPITAL, CITIES, chat=False, on_text=pieces.append)
    assert (healed.text, pieces) == ("Paris", ["Paris"])
    exact = llm.generate(CAPITAL, CITIES, chat=False, heal=False)
    assert healed.least_probability > 0.1 > 0.001 > exact.least_probability
    assert llm.generate(CAPITAL, " " + CITIES, chat=False).text == " Paris"


def test_a_prompt_that_ends_inside_a_token_is_repaired(llm):
    prompts = [CAPITAL + " ", CAPITAL + " Par"]
    results = llm.generate(prompts, [CITIES, gm.regex("[a-z]{2}")], chat=False, trace=True)
    assert [result.text for result in results] == ["Paris", "is"]
    assert {llm.tokenizer.decode(result.steps[0].token) for result in results} == {" Paris"}


def test_a_lone_space_is_kept_for_what_needs_one(llm):
    prompts, either = ["Apollo 11 landed in", "Category:"], [gm.regex(r"\d{4}"), CITIES]
    year, word = llm.generate(prompts, either, chat=False, trace=True)
    assert year.text.startswith("19")
    assert llm.tokenizer.decode(year.steps[0].token) == " "
    assert word.steps[0].data


def test_a_mended_quote_is_no_part_of_the_json(tiny):
    schema = {
        "type": "array",
        "items": {"type": "string", "pattern": "^[ab]$"},
        "uniqueItems": True,
    }
    schema["items"] = {"anyOf": [schema["items"], {"type": "integer", "minimum": 10**20}]}
    grammar = gm.json_schema({**schema, "minItems": 2, "maxItems": 2}, max_whitespace=0)
    prompts = ['He said "', "It is [", "A:"] * 4
    for result in tiny.generate(prompts, grammar, chat=False, temperature=50, seed=0):
        assert len(set(result.value)) == 2
