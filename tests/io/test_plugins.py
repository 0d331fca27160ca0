"""Another package adds a language by an entry point, for the command line and the servers."""

import json
import shutil
import sys
from pathlib import Path

import pytest

import gramask as gm
from gramask.cli import main
from gramask.integrations.serving import Compiler, Settings

STOP = 256
VOCAB = gm.Vocabulary([*(bytes([byte]) for byte in range(256)), b"</s>"], eos_ids=[STOP])

PAINT = """
import gramask as gm
from gramask.io import LanguagePlugin


def grammar(colours, *, open_names=False):
    return "paint " + (gm.regex("[a-z]+") if open_names else gm.choice(colours or ["white"]))


def read_palette(path):
    return path.read_text().split()


PAINT = LanguagePlugin(grammar, read_palette, "a list of colours", from_request=grammar)
FIXED = LanguagePlugin(grammar, read_palette)
NEEDY = LanguagePlugin(grammar, read_palette, "a list of colours")
EMPTY = LanguagePlugin(lambda context, open_names: None)
LET = gm.scope.language('%gramask 1\\nroot ::= "print " @ref(var)\\n')
"""
ENTRIES = """
paint = tiny_paint:PAINT
fixed = tiny_paint:FIXED
needy = tiny_paint:NEEDY
empty = tiny_paint:EMPTY
let = tiny_paint:LET
wrong = tiny_paint:grammar
absent = tiny_paint:ABSENT
broken = tiny_broken:ANY
p4 = tiny_broken:ANY
twice = tiny_paint:PAINT
"""


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    for package, entries in ("tiny_paint", ENTRIES), ("tiny_other", "twice = tiny_paint:FIXED"):
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[gramask.languages]\n{entries}")
    (tmp_path / "tiny_paint.py").write_text(PAINT)
    (tmp_path / "tiny_broken.py").write_text("1 / 0")
    (tmp_path / "palette").write_text("red green")
    (tmp_path / "names.yaml").write_text("pi: var")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("tiny_paint", None)


@pytest.fixture
def check(capsys):
    def check(options, text=""):
        Path("text").write_text(text)
        with pytest.raises(SystemExit) as stop:
            main(["check", *options.split(), "text"])
        return stop.value.code, " ".join("".join(capsys.readouterr()).replace("│", "").split())

    return check


def takes(entries, request, text):
    cursor = Compiler(VOCAB, Settings(languages=entries)).cursor("grammar", json.dumps(request))
    return cursor.accept([*text.encode(), STOP])


def test_the_command_line_reads_its_own_kind_of_context(check):
    options = "--language paint --context palette"
    assert check(options, "paint green")[0] == 0
    assert "'gren' does not exist here; did you mean 'green'?" in check(options, "paint gren")[1]
    assert check(f"{options} --open-names", "paint gren")[0] == 0
    assert "needs --context: a list of colours" in check("--language paint")[1]
    assert check("--language let --context names.yaml", "print pi")[0] == 0
    assert check("--language let --context names.yaml", "print e")[0] == 1


def test_nothing_is_imported_until_it_is_named(check):
    assert "p4, absent, broken, empty" in check("--language cobol")[1]
    assert check("--language p4", "const bit<8> A = 1;\n")[0] == 0
    assert takes((), {"language": "p4"}, "const bit<8> A = 1;\n")
    assert "tiny_paint" not in sys.modules


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken", "tiny_paint cannot be loaded from tiny_broken:ANY: ZeroDivisionError"),
        ("absent", "has no attribute 'ABSENT'"),
        ("wrong", "must be a LanguagePlugin or a Language"),
        ("empty", "gave NoneType, not a Grammar"),
        ("twice", "tiny_other and tiny_paint each have a language 'twice'"),
    ],
)
def test_a_broken_entry_is_named(check, name, message):
    code, said = check(f"--language {name}")
    assert code == 1
    assert message in said
    with pytest.raises(gm.UsageError, match=message):
        Compiler(VOCAB, Settings(languages=(name,)))


def test_a_fault_in_its_functions_names_the_package(check):
    said = check("--language paint --context none")[1]
    assert "'paint' of the package tiny_paint failed: FileNotFoundError" in said


def test_a_server_offers_it_only_if_listed():
    request = {"language": "paint", "environment": ["red"]}
    with pytest.raises(gm.GrammarError, match="unknown language 'paint'"):
        takes((), request, "paint red")
    assert "tiny_paint" not in sys.modules
    assert takes(("paint",), request, "paint red")
    assert not takes(("paint",), request, "paint green")
    assert takes(("dye=paint",), {**request, "language": "dye"}, "paint red")
    assert takes(("let",), {"language": "let", "environment": {"pi": "var"}}, "print pi")


def test_a_request_brings_no_context_unless_the_language_reads_one():
    assert takes(("fixed",), {"language": "fixed"}, "paint white")
    with pytest.raises(gm.GrammarError, match="takes no data"):
        takes(("fixed",), {"language": "fixed", "environment": "palette"}, "paint red")
    with pytest.raises(gm.UsageError, match="which a request cannot bring"):
        Compiler(VOCAB, Settings(languages=("needy",)))


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_listed_git_takes_no_path():
    assert takes(("git",), {"language": "git"}, "git commit --amend")
    with pytest.raises(gm.GrammarError, match="takes no data"):
        takes(("git",), {"language": "git", "environment": "."}, "git status")
