import os
import subprocess
import sys

import pytest

from gramask.cli import main


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "examples").mkdir()
    for a, b in ("ab", "cd", "ef"):
        (folder / a).write_text(f"device {a}\ndevice {b}\nturn {b} on\nturn {a} on\n")
    return folder


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        return exit.value.code, "".join(capsys.readouterr())

    return run


def test_the_output_serves_check_and_is_not_overwritten_once_edited(run, folder, tmp_path):
    language, ghost = tmp_path / "my.lang", tmp_path / "ghost.rules"
    code, said = run("induce", folder, "-o", language)
    assert code == 0 and "3 of 3 covered" in said
    assert run("check", "--grammar", language, folder / "a")[0] == 0
    ghost.write_text("device fan\nturn pump on\n")
    assert run("check", "--grammar", language, ghost)[0] == 1
    assert run("induce", folder, "-o", language)[0] == 0
    language.write_text("edited")
    code, said = run("induce", folder, "-o", language)
    assert code == 1 and "--force" in said and language.read_text() == "edited"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_editors_save_them_give_the_same_language(run, tmp_path, encoding):
    text = "tool add --all x\ntool add --all y\n\ntool add --all z\n"
    for name, data in (("a", text.encode()), ("b", text.replace("\n", "\r\n").encode(encoding))):
        (tmp_path / name).write_bytes(data)
        assert run("induce", "--lines", tmp_path / name, "-o", tmp_path / f"{name}.lang")[0] == 0
    assert (tmp_path / "a.lang").read_bytes() == (tmp_path / "b.lang").read_bytes()


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "is empty"), (b"\x89PNG\r\n\0\0\0\r", "is binary"), (b"caf\xe9", "save the file as")],
)
def test_a_file_that_is_no_text_is_named(run, tmp_path, data, message):
    (tmp_path / "odd").write_bytes(data)
    code, said = run("induce", tmp_path / "odd", "-o", tmp_path / "my.lang")
    assert code == 1 and "odd" in said and message in said
    assert not (tmp_path / "my.lang").exists()


def test_the_output_does_not_depend_on_the_hash_seed(run, folder, tmp_path):
    command = [sys.executable, "-m", "gramask", "induce", folder, "-o", tmp_path / "1"]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "1"}, check=True)
    run("induce", folder, "-o", tmp_path / "2")
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_the_command_fails_below_its_shares_and_never_says_ok_for_nothing(run, tmp_path):
    (tmp_path / "words").write_text("red fish\nblue bird\n")
    command = ["induce", "--lines", tmp_path / "words", "-o", tmp_path / "my.lang"]
    code, said = run(*command)
    assert code == 1 and "needs: a name to check" in said and not (tmp_path / "my.lang").exists()
    code, said = run(*command, "--min-blocked", "0")
    assert code == 0 and "ok:" not in said and (tmp_path / "my.lang").exists()


def test_a_syntax_is_read_from_its_file_and_is_not_overwritten(run, folder, tmp_path):
    syntax, language = tmp_path / "my.gbnf", tmp_path / "my.lang"
    syntax.write_text('root ::= ("device " id "\\n" | "turn " id " on\\n")+\nid ::= [a-z]+')
    assert run("induce", folder, "--syntax", syntax, "-o", syntax, "--force")[0] == 1
    assert run("induce", folder, "--syntax", syntax, "-o", language)[0] == 0
    assert "@declare(device)" in language.read_text()
