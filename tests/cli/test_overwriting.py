"""No output replaces an input, with or without --force."""

import sys
from pathlib import Path

import pytest

from gramask.cli import main

TEXT = '{"type": "string"}\n'
GENERATE = "generate -m model"


@pytest.mark.parametrize("name", ["folder/in", "soft", "hard"])
@pytest.mark.parametrize(
    "command",
    [
        f"{GENERATE} --schema folder/in -p a --trace",
        f"{GENERATE} --regex a --prompt-file folder/in --trace",
        f"{GENERATE} --regex a --prompt-file - --trace",
        f"{GENERATE} --language sql --context folder/in -p a --trace",
        f"{GENERATE} --template t --args folder/in -p a --trace",
        f"{GENERATE} --regex a --prompts folder/in --resume -o",
        "generate -m folder --regex a -p a --trace",
        "compile -m model --schema folder/in --force -o",
        "compile -m folder/in --regex a --force -o",
        "induce folder/in --force -o",
        "induce folder --force -o",
        "induce folder/other --bad folder/in --force -o",
        "induce folder/other --names folder/in --force -o",
        "induce folder/other --judge folder/in --force -o",
    ],
)
def test_an_input_is_refused_as_an_output(tmp_path, monkeypatch, capsys, command, name):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir()
    Path("folder/other").write_text("a\n")
    source = Path("folder/in")
    source.write_text(TEXT)
    Path("soft").symlink_to(source)
    Path("hard").hardlink_to(source)
    with source.open() as stdin, pytest.raises(SystemExit) as stop:
        monkeypatch.setattr(sys, "stdin", stdin)
        main([*command.split(), name])
    assert (stop.value.code, source.read_text()) == (1, TEXT)
    assert "write to another" in capsys.readouterr().err


def test_a_language_in_the_folder_of_its_examples_can_be_written_again(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"tool {name}\nuse {name}\n")
    output = tmp_path / "my.lang"
    output.touch(0o600)
    for _ in range(2):
        with pytest.raises(SystemExit) as stop:
            main(["induce", str(tmp_path), "-o", str(output)])
        assert stop.value.code == 0
    assert output.stat().st_mode & 0o777 == 0o600
