"""`Matcher.next_names`."""

import pytest

import gramask as gm
from gramask.runtime.bytewise import byte_matcher

CITIES = gm.choice(["go to Köln", "go to Kiel!", "go to Kielce", "go to kyiv", "go to New York"])


@pytest.mark.parametrize(
    ("grammar", "text", "names"),
    [
        (CITIES, "go to ", ["Kiel", "Kielce", "Köln", "New", "kyiv"]),
        (CITIES, "go to Ki", ["Kiel", "Kielce"]),
        (CITIES, "go to Kiel!", []),
        (
            gm.choice(["a_long_name_in_any_case"], ignore_case=True),
            "a",
            ["a_long_name_in_any_case"],
        ),
        (gm.regex("[a-z]+"), "", None),
        (gm.regex("a+"), "", None),
    ],
)
def test_whole_names_are_listed(grammar, text, names):
    matcher = byte_matcher(grammar, text)
    before = matcher.forced_bytes()
    assert matcher.next_names() == names
    assert matcher.forced_bytes() == before


def test_the_names_of_a_scope_follow_the_output():
    grammar = gm.languages.sql.grammar({"crew": ["name", "ship"], "ships": ["id", "port"]})
    names = byte_matcher(grammar, "SELECT * FROM crew AS c WHERE c.").next_names()
    assert {"name", "ship"} <= set(names) and "port" not in names


def test_the_limit_and_the_vocabulary_are_checked():
    matcher = byte_matcher(CITIES, "go to ")
    assert matcher.next_names(5) and matcher.next_names(4) is None
    with pytest.raises(gm.UsageError, match="limit"):
        matcher.next_names(0)
    engine = gm.Engine(gm.Vocabulary([b"go", b"<eos>"], eos_ids=[1]))
    with pytest.raises(gm.VocabularyError, match="no token spells"):
        engine.matcher(gm.choice(["go"])).next_names()
