import io
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from gramask.cli import main

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES = Path(__file__).parents[2] / "examples"
PERSON = EXAMPLES / "person.schema.json"
PAIR = '{"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}, "required": ["a"]}'
LIST = 'root ::= item+\nitem ::= "- " [a-zé]+ "\\n"\n'


@pytest.fixture
def run(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def test_check_needs_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "gramask", "check", "--schema", PERSON]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == "ok: the constraint can be enforced\n"
    assert "torch" not in done.stderr


def test_a_mismatch_shows_its_place(run, save):
    text = save("list.txt", "- one\n- é2\n")
    code, out, err = run("check", "--grammar", save("list.gbnf", LIST), text)
    assert (code, out) == (1, "")
    assert err == (
        f"error: {text}: line 2, column 4: found '2', expected '\\n', 'a'-'z' or some non-ASCII "
        "characters\n    - é2\n       ^\n"
    )


@pytest.mark.parametrize(
    ("pattern", "text", "message"),
    [
        ("red|green", "blue", "column 1: found 'b', expected 'green' or 'red'"),
        ("abc", "a", "column 2: found the end of the text, expected 'bc'"),
        ("abc", "a\n", "column 2: found the end of the text, expected 'bc'"),
        (r"\d+", "12x", "column 3: found 'x', expected '0'-'9' or the end of the text"),
        ("é|ü", "è", "column 1: found 'è', expected 'é' or 'ü'"),
        ("<[^<>]+>", "<>", "found '>', expected a printable character other than '<' '>'"),
    ],
)
def test_what_was_expected(run, pattern, text, message):
    code, _, err = run("check", "--regex", pattern, "-", stdin=text)
    assert code == 1
    assert message in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(run, save, encoding, line_end):
    grammar = save("list.gbnf", LIST.replace("\n", line_end), encoding)
    text = save("list.txt", f"- café{line_end}", encoding)
    assert run("check", "--grammar", grammar, text)[0] == 0
    assert run("check", "--grammar", grammar, text, "--exact")[0] == (line_end != "\n")


def test_unreadable_files(run, save, tmp_path):
    code, _, err = run("check", "--grammar", save("list.gbnf", LIST, "cp1252"))
    assert code == 1
    assert "line 2, column 19: byte 0xE9 is not UTF-8" in err
    assert "cannot read" in run("check", "--schema", tmp_path / "missing.json")[2]
    assert "read once" in run("check", "--schema", "-", "-", stdin="{}")[2]
    assert "pass it with --schema" in run("check", "--grammar", PERSON)[2]


@pytest.mark.parametrize(
    ("name", "grammar"),
    [
        ("g.lark", 'start: "::=" "a"+'),
        ("g.txt", '// a list\n?start: "::=" "a"+'),
        ("g.txt", '# note: a list\nroot ::= "::=" "a"+'),
    ],
)
def test_the_notation_is_told_by_suffix_or_content(run, save, name, grammar):
    assert run("check", "--grammar", save(name, grammar), "-", stdin="::=aa")[0] == 0


@pytest.mark.parametrize(
    ("options", "good", "bad"),
    [
        (["--compact"], '{"a":1}', '{"a": 1}'),
        (["--indent", 1], '{\n "a": 1\n}', '{"a": 1}'),
        (["--max-whitespace", 1], '{"a": 1}', '{"a":  1}'),
        (["--max-digits", 2], '{"a": 12}', '{"a": 123}'),
        (["--no-extra-keys"], '{"a": 1}', '{"a": 1, "z": 2}'),
        (["--any-order"], '{"b": "", "a": 1}', '{"b": ""}'),
    ],
)
def test_schema_options(run, options, good, bad):
    assert run("check", "--schema", PAIR, *options, "-", stdin=good)[0] == 0
    assert run("check", "--schema", PAIR, *options, "-", stdin=bad)[0] == 1


def test_keys_out_of_order_get_a_hint(run):
    check = ("check", "--schema", PAIR, "-")
    assert run(*check, stdin='{"b": "", "a": 1}')[0] == 0
    assert "--any-order" in run(*check, "--require-all", stdin='{"b": "", "a": 1}')[2]
    assert "--any-order" in run(*check, "--declared-order", stdin='{"b": "", "a": 1}\n')[2]
    assert "--any-order" not in run("check", "--schema", PAIR, "-", stdin='{"a": ""}')[2]


def test_a_schema_that_cannot_be_enforced(run, save):
    schema = save("twice.yaml", "type: string\npattern: (a+)b\\1\n")
    code, _, err = run("check", "--schema", schema)
    assert code == 1
    assert f"{schema}: at #/pattern" in err
    code, out, err = run("check", "--schema", schema, "--lenient")
    assert (code, out) == (0, "ok: the constraint can be enforced in part\n")
    assert err.startswith("warning:")


@pytest.mark.parametrize(
    "arguments",
    [
        ["check"],
        ["check", "--regex", "a", "--schema", PAIR],
        ["check", "--regex", "a", "--compact"],
        ["generate", "--model", MODEL, "--regex", "a"],
    ],
)
def test_bad_command_lines(run, arguments):
    assert run(*arguments)[0] == 2


def test_generate_writes_valid_json(run):
    prompt = "Maria Okafor, 34, is a nurse in Lisbon. Describe her in JSON."
    code, out, _ = run("generate", "--model", MODEL, "--schema", PERSON, "--prompt", prompt)
    assert code == 0
    jsonschema.validate(json.loads(out), json.loads(PERSON.read_text()))


def test_generate_fails_when_it_had_to_close_early(run):
    arguments = [
        "--regex",
        r"[a-z]+( [a-z]+){0,200}\.",
        "--close",
        "--max-tokens",
        5,
        "--prompt-file",
        "-",
    ]
    code, out, err = run("generate", "-m", MODEL, *arguments, stdin="Tell a long story.")
    assert code == 3
    assert out.endswith(".\n")
    assert "closed early" in err


def test_check_predicts_generation_when_asked(run):
    for text in ('{"a": 1.0}', '{"a": 1, "c": 2}'):
        assert run("check", "--schema", PAIR, "-", stdin=text)[0] == 0
        assert run("check", "--for-generation", "--schema", PAIR, "-", stdin=text)[0] == 1


def test_the_options_for_json_reach_a_lark_grammar(run, tmp_path):
    path = tmp_path / "pair.lark"
    path.write_text(f"start: %json {PAIR}")
    for text, option in [
        ('{"a": 1.0}', "--for-generation"),
        ('{"b":"","a":1}', "--declared-order"),
    ]:
        assert run("check", "--grammar", str(path), "-", stdin=text)[0] == 0
        assert run("check", option, "--grammar", str(path), "-", stdin=text)[0] == 1


def test_check_fails_on_a_misspelt_keyword(run):
    code, _, errors = run("check", "--schema", '{"type": "string", "maxLenght": 2}')
    assert code == 1
    assert "maxLength" in errors


def test_a_context_from_standard_input_is_read_once(run, tmp_path):
    (file := tmp_path / "m.p4").write_text("const bit b = zz;\n")
    arguments = "check", "--language", "p4", "--context", "-", file
    code, _, err = run(*arguments, stdin="const bit a = 1;")
    assert code == 1 and "'zz' does not exist" in err
