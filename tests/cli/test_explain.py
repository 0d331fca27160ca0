import json
from pathlib import Path

import jsonschema
import pytest
from support import accepts

import gramask as gm
from gramask.cli import main
from gramask.cli.listing import listing
from gramask.runtime.bytewise import samples

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def explain(capsys):
    def explain(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main(["explain", *map(str, arguments)])
        return capsys.readouterr().out

    return explain


@pytest.mark.parametrize(
    ("grammar", "lines"),
    [
        (gm.regex(r"[^a-c\n]{2,5}(x|yz)*"), [r'root ::= [^\na-c]{2,5} ("x" | "yz")*']),
        (gm.ebnf('root ::= "(" root? ")"'), ['root ::= "(" root? ")"']),
        (gm.choice(["\x1b[0m"]), [r'root ::= "\u001b[0m"']),
    ],
)
def test_rules_read_as_ebnf(grammar, lines):
    assert list(listing(grammar.node)) == lines


def test_long_lists_and_deep_grammars_are_cut():
    (line,) = listing(gm.choice([f"w{i}" for i in range(1000)]).node)
    assert line.endswith("... and 960 more")
    deep = gm.regex("a")
    for _ in range(3000):
        deep = gm.repeat(deep + "b", 0, 2)
    assert len(list(listing(deep.node))) > 100


def test_samples_are_valid_and_differ():
    schema = json.loads((EXAMPLES / "person.schema.json").read_text())
    texts = samples(gm.json_schema(schema), 4, seed=1)
    assert len(set(texts)) == 4
    for text in texts:
        jsonschema.validate(json.loads(text), schema)
    assert sorted(samples(gm.choice(["a", "b"]), 5, seed=0)) == ["a", "b"]


def test_samples_of_a_scoped_language_have_no_ghost():
    grammar = gm.scope.language((EXAMPLES / "let.lang").read_text()).grammar()
    texts = samples(grammar, 3, seed=0)
    assert texts
    assert all(accepts(grammar, text) for text in texts)


def test_the_command_shows_rules_warnings_and_samples(explain):
    schema = '{"type": "string", "pattern": "(a)\\\\1", "maxLength": 3}'
    output = explain("--schema", schema, "--lenient")
    assert "root ::=" in output
    assert "not enforced" in output
    assert output.count('\n  - "') == 3


def test_control_characters_are_shown_and_not_sent(explain):
    output = explain("--regex", r"\x1b\[2J", "--max-rules", 0)
    assert "\x1b" not in output
    assert r"- \x1b[2J" in output
    assert "--max-rules shows them" in output
