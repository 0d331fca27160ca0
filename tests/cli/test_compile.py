import re

import pytest
from support import BYTES

import gramask as gm
from gramask.cli import main

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DIGITS = "[0-9]{3}"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(arguments))
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_compiled_file_serves_check_and_generate(run, tmp_path):
    code, out, _ = run("compile", "--regex", DIGITS, "-m", MODEL, "-o", "digits")
    assert code == 0
    assert re.fullmatch(r"ok: wrote digits, with 49152 tokens in 4 classes\n", out)
    for text, expected in [("123", 0), ("12a", 1)]:
        (tmp_path / "text").write_text(text)
        assert run("check", "--grammar", "digits", "text")[0] == expected
    code, out, _ = run("generate", "--grammar", "digits", "-m", MODEL, "-p", "Pick a number.")
    assert code == 0
    assert re.fullmatch(DIGITS + "\n", out)


def test_a_file_for_another_model_is_refused_until_compiled_again(run):
    gm.Engine(BYTES).save(gm.regex(DIGITS), "digits")
    code, out, err = run("generate", "--grammar", "digits", "-m", MODEL, "-p", "Pick a number.")
    assert (code, out) == (1, "")
    assert "error: digits was compiled for a vocabulary of 257 tokens" in err
    assert run("compile", "--grammar", "digits", "-m", MODEL, "-o", "digits")[0] == 0
    assert gm.Engine(gm.Vocabulary.from_pretrained(MODEL)).load("digits") == gm.regex(DIGITS)


def test_a_source_file_is_not_overwritten_by_a_slip(run, tmp_path):
    (tmp_path / "a.gbnf").write_text('root ::= "a"')
    command = ["compile", "--regex", "a", "-m", MODEL, "-o", "a.gbnf"]
    message = "error: a.gbnf is not a saved grammar; pass --force to replace it\n"
    assert run(*command) == (1, "", message)
    assert run(*command, "--force")[0] == 0


def test_a_damaged_file_is_named_once(run, tmp_path):
    (tmp_path / "a.gramask").write_bytes(b"\x89GRAM")
    message = "error: a.gramask is damaged: it ends after 5 bytes; copy or compile it again\n"
    assert run("check", "--grammar", "a.gramask") == (1, "", message)
