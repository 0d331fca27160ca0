import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gramask.cli import main

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LET = str(Path(__file__).parents[2] / "examples" / "let.lang")
DDL = "CREATE TABLE orders (id INTEGER, total REAL);\r\n"
CITE = 'root ::= ("[" source "]"){n}\n'


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Runs a command among these files, and gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, files=(), encoding="utf-8"):
        for name, text in dict(files).items():
            Path(name).write_bytes(text.encode(encoding))
        with pytest.raises(SystemExit) as stop:
            main([word.replace("LET", LET) for word in line.split()])
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("context", ["shop.db", "shop.sql", "shop.yaml"])
def test_sql_names_a_ghost(run, context):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.execute(DDL)
    files = {"shop.sql": DDL, "shop.yaml": "orders: [id, total]", "q": "SELECT id FROM orders\n"}
    line = f"check --language sql --context {context} q"
    assert run(line, files, "utf-16")[0] == 0
    code, said = run(line, {"q": "SELECT id FROM ordres"})
    assert code == 1
    assert "line 1, column 16: 'ordres' does not exist here; did you mean 'orders'?" in said
    assert run(f"{line} --open-names")[0] == 0


def test_a_lang_file_takes_its_names_from_yaml(run):
    line = "check --grammar LET --context names.yaml p"
    assert run(line, {"names.yaml": "no: var\npi: var\n", "p": "print no + pi;\n"})[0] == 0
    assert "'tau' does not exist here; these do: 'no', 'pi'" in run(line, {"p": "print tau;\n"})[1]
    assert run(f"{line} --open-names")[0] == 0
    assert "found '-', expected" in run(line, {"p": "print pi - pi;\n"})[1]
    assert "names.yaml: line 1, column 6" in run(line, {"names.yaml": "a: [b"})[1]


def test_a_described_program(run):
    files = {"t.json": '{"name": "t", "options": ["--force"]}', "line": "t --froce\n"}
    code, said = run("check --language commands --context t.json line", files)
    assert code == 1
    assert "'--froce' does not exist here; did you mean '--force'?" in said


@pytest.mark.parametrize(
    ("language", "good", "ghost"),
    [
        ("git", "git commit --amend", "amend"),
        ("ffmpeg", "ffmpeg -i a -vf scale=width=2 b", "width"),
        ("p4", "const bit<8> A = 1;\nconst bit<8> B = A + 1;\n", "A +"),
        ("python", "import json\nprint(json.dumps(1))\n", "dumps"),
        (
            "tilelang",
            "@T.prim_func\ndef f(A: T.Tensor((4,), 'float32')):\n    T.clear(A)\n",
            "clear",
        ),
    ],
)
def test_each_language(run, language, good, ghost):
    if language in ("git", "ffmpeg") and not shutil.which(language):
        pytest.skip(f"{language} is not installed")
    assert run(f"check --language {language} text", {"text": good})[0] == 0
    code, said = run(
        f"check --language {language} text", {"text": good.replace(ghost, "z" + ghost)}
    )
    assert code == 1
    assert f"z{ghost.split()[0]}' does not exist here" in said


def test_p4_includes_files_beside_the_checked_one_or_the_context(run):
    Path("src/include").mkdir(parents=True)
    files = {
        "src/main.p4": '#include "include/a.h"\nconst bit B = A;',
        "src/include/a.h": "const bit A = 1;",
        "src/leaves.p4": '#include "../outside.p4"\nconst bit B = A;',
        "outside.p4": "const bit A = 1;",
        "text": "const bit C = B;",
    }
    assert run("check --language p4 src/main.p4", files)[0] == 0
    assert run("check --language p4 --context src/main.p4 text")[0] == 0
    assert run("check --language p4 src/leaves.p4")[0] == 1
    assert "no file" in run("check --language p4 --context src/leaves.p4 text")[1]


def test_python_takes_a_context_and_a_list_of_modules(run):
    files = {"before.py": "limit = 3\n", "text": "import csv\nprint(limit)\n"}
    line = "check --language python --context before.py text --modules"
    assert run(f"{line} stdlib", files)[0] == 0
    assert "'csv' does not exist here" in run(f"{line} json,os.path")[1]
    assert "the module 'cvs' is not installed" in run(f"{line} cvs")[1]


def test_a_name_that_is_barred_only_later_is_told_from_a_fault_of_syntax(run):
    line = "check --language python text"
    for text in ("print(nope=1)", "def f(): return pi"):
        assert "note: the syntax is right" in run(line, {"text": text})[1]
    assert "note:" not in run(line, {"text": "print(1 1)"})[1]


def test_a_template_takes_text_lists_and_counts(run):
    files = {"t": CITE, "a.yaml": "source: [x, '007']\nn: 2", "text": "[x][007]", "two": "[3][a=b]"}
    assert run("check --template t", files) == (0, "ok: the template takes source, n\n")
    assert run("check --template t --args a.yaml text")[0] == 0
    assert run("check --template t --args a.yaml --arg n:=3 text")[0] == 1
    assert run("check --template t --arg source=3 --arg source=a=b --arg n:=2 two")[0] == 0
    assert "t: the argument 'n' is missing" in run("check --template t --arg source=x text")[1]


def test_a_template_is_compiled_unbound_and_bound_later(run):
    code, said = run(f"compile --template t -m {MODEL} -o t.gramask", {"t": CITE, "text": "[x]"})
    assert (code, said) == (0, "ok: wrote t.gramask, a template that takes source, n\n")
    assert run("check --template t.gramask --arg source=x --arg n:=1 text")[0] == 0


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("check --language cobol", 2, "one of sql"),
        ("check --language sql", 2, "needs --context"),
        ("check --language sql --context none.db", 1, "cannot read none.db"),
        ("check --regex a --open-names", 2, "need --language"),
        ("check --language p4 --modules os", 2, "as python does"),
        ("check --regex a --arg a=b", 2, "with --template only"),
        ("check --template t --arg source", 2, "NAME=TEXT"),
        ("check --template t --arg n:=x", 2, "needs JSON"),
        ("compile --grammar LET -m m -o x", 1, "cannot be saved"),
    ],
)
def test_misuse(run, line, code, message):
    result = run(line, {"t": CITE})
    assert result[0] == code
    assert message in result[1]


@pytest.mark.parametrize("language", ["sql", "git"])
@pytest.mark.parametrize(
    "url", ["mysql://ada:hunter2@db.invalid/shop", "mssql:///?password=hunter2"]
)
def test_a_context_s_password_is_not_repeated(run, language, url):
    code, said = run(f"check --language {language} --context {url} q", {"q": ""})
    assert code
    assert "cannot read" in said
    assert "hunter2" not in said


def test_graphql_takes_its_schema_from_the_context(run):
    files = {"s.graphql": "type Query { size(unit: Int): Int }", "good": "{ size(unit: 1) }"}
    assert run("check --language graphql --context s.graphql good", files)[0] == 0
    code, output = run(
        "check --language graphql --context s.graphql bad", {"bad": "{ size(uint: 1) }"}
    )
    assert code == 1 and "did you mean 'unit'" in output


def test_a_fault_in_an_included_file_is_shown_there(run):
    files = {"h.p4": "\nheader e_t { nope b; }", "m.p4": '#include "h.p4"\nconst bit a = 1;\n'}
    code, output = run("check --language p4 m.p4", files)
    assert code == 1 and "h.p4 has an unknown name" in output and "line 2" in output
