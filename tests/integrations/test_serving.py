"""What the servers' backends share."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

import gramask as gm
from gramask.integrations.serving import Compiler, Settings, fill_batch
from gramask.scope.nodes import slot

STOP, CALL, OTHER = 256, 257, 258
TOKENS = [*(bytes([byte]) for byte in range(256)), b"</s>", b"<call>", b"<other>"]
TOKENS[4] = b""
VOCAB = gm.Vocabulary(TOKENS, eos_ids=[STOP], special_ids=[CALL, OTHER])
COMPILER = Compiler(VOCAB, Settings())
LET = '%gramask 1\nroot ::= "print " @ref(var)\n'
BROKEN = gm.regex("a") + slot(lambda _: 1 / 0, like=gm.regex("b"))


def allowed(words):
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist()


def takes(kind, source, text, compiler=COMPILER):
    source = source if isinstance(source, str) else json.dumps(source)
    ids = text.encode() if isinstance(text, str) else text
    return compiler.cursor(kind, source).accept([*ids, STOP])


def serving(*entries):
    return Compiler(VOCAB, Settings(languages=tuple(map(str, entries))))


@pytest.mark.parametrize(
    ("kind", "source", "good", "bad"),
    [
        ("json", {"properties": {"a": {"type": "null"}}}, '{"a": null}', '{"b": null}'),
        ("json", {"type": "object", "properties": {}, "minProperties": 1}, '{"b": 1}', "{}"),
        ("json", {"type": "integer"}, "1", "1.0"),
        ("regex", "a+", "aa", ""),
        ("choice", ["a|b", "c"], "a|b", "a"),
        ("grammar", '# note: x\nroot\n  ::= "a:"', "a:", "a"),
        ("grammar", '\ufeff// root ::= x\r\n?start: "::="\r\n', "::=", "x"),
        ("structural_tag", {"type": "const_string", "value": "hi"}, "hi", "ho"),
    ],
)
def test_kinds(kind, source, good, bad):
    assert takes(kind, source, good)
    assert not takes(kind, source, bad)


def test_json_inside_lark_follows_the_settings(tmp_path):
    properties = {"a": {"type": "integer"}, "b": {"type": "string", "pattern": r"(.)\1"}}
    source = "start: %json " + json.dumps({"properties": properties, "required": ["a", "b"]})
    (tmp_path / "pair.lark").write_text(source)
    settings = Settings(languages=(str(tmp_path),), lenient=True, any_order=True)
    compiler = Compiler(VOCAB, settings)
    texts = ['{"b": "", "a": 1}', '{"a": 1.0, "b": ""}', '{"a": 1, "b": "", "c": 1}']
    for request in [
        ("grammar", source),
        ("grammar", {"language": "pair"}),
        ("structural_tag", {"type": "grammar", "syntax": "lark", "grammar": source}),
    ]:
        assert [text for text in texts if takes(*request, text, compiler)] == texts[:1]


def test_the_operator_may_fix_the_layout():
    compact = Compiler(VOCAB, Settings(), separators=(",", ":"))
    assert takes("json", {"type": "array"}, "[1,2]", compact)
    assert not takes("json", {"type": "array"}, "[1, 2]", compact)


def test_where_special_tokens_may_stand():
    ebnf = 'root ::= ("<call>x" | "no") [^!]* ("(" root ")")?'
    lark = 'start: ("<call>x" | "no") /[^!]*/'
    relaxed = Compiler(VOCAB, Settings(), specials_in_ebnf=True)
    assert not takes("grammar", ebnf, [CALL, *b"x"])
    assert not takes("json", {"const": "<call>"}, [*b'"', CALL, *b'"'])
    assert not takes("regex", "<call>", [CALL])
    for source, compiler in ((ebnf, relaxed), (lark, COMPILER)):
        for text in ([CALL, *b"x.."], "<call>x..", "no"):
            assert takes("grammar", source, text, compiler)
        assert not takes("grammar", source, [*b"no", CALL], compiler)
    assert takes("grammar", ebnf, [*b"no(", CALL, *b"x)"], relaxed)
    assert takes("grammar", 'start: A\nA: /.+/ & ~"<call>"', "<cal", COMPILER)


def test_a_special_token_spells_a_literal_beside_an_open_object():
    lark = 'start: "<call>" %json {"properties": {"a": {}}, "additionalProperties": true}'
    assert takes("grammar", lark, [CALL, *b'{"a":1,"b":2}'])
    assert not takes("grammar", lark, [CALL, *b'{"b":1,"b":2}'])
    assert not takes("grammar", lark, [CALL, *b'{"b":"', CALL, *b'"}'])


def test_accepting_is_all_or_nothing_and_ends_at_the_stop_token():
    cursor = COMPILER.cursor("regex", "abc", {OTHER})
    assert not cursor.accept(b"abx")
    assert cursor.validate([*b"abc", STOP]) == 3
    assert cursor.validate([*b"abc", OTHER, OTHER]) == 4
    assert cursor.accept([*b"abc", OTHER, *b"ignored"]) and cursor.is_finished
    cursor.rollback(2)
    assert cursor.validate(b"cc") == 1


@pytest.mark.parametrize("batched", [False, True])
def test_a_failed_fill_fails_the_next_accept_and_no_other_row(batched):
    compiler = serving(f"broken=python:{__name__}:BROKEN")
    cursors = [
        compiler.cursor("grammar", '{"language": "broken"}'),
        compiler.cursor("regex", r"a\x04"),
        compiler.cursor("regex", "ab"),
    ]
    assert all(cursor.accept(b"a") for cursor in cursors)
    mask = gm.allocate_mask(4, VOCAB.size)
    for _ in range(2):
        if batched:
            fill_batch(cursors, mask, [3, 0, 1])
        else:
            for cursor, row in zip(cursors, [3, 0, 1], strict=True):
                cursor.fill(mask, row)
        assert [allowed(mask[row]) for row in (3, 0, 1)] == [[STOP], [STOP], [ord("b")]]
    assert (mask[2] == -1).all()
    assert "division by zero" in str(cursors[0].error)
    assert isinstance(cursors[1].error, gm.VocabularyError)
    for cursor in cursors[:2]:
        cursor.rollback(1)
        assert not cursor.accept([STOP]) and not cursor.accept(b"a") and not cursor.is_finished
    assert cursors[2].accept(b"b")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_operator_registers_files(tmp_path, encoding):
    texts = {
        "let.lang": LET,
        "cite.ebnf": 'root ::= "[" source "]"\n',
        "digit.lark": "start: /[0-9]/\n",
        "shop.sql": "CREATE TABLE t (a);\n",
        "notes.txt": "passed over",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    COMPILER.engine.save(gm.regex("x+"), tmp_path / "xs.gramask")
    COMPILER.engine.save(gm.Template("root ::= word{n}"), tmp_path / "echo.gramask")
    with closing(sqlite3.connect(tmp_path / "crew.db")) as database:
        database.execute("CREATE TABLE crew (age)")
    compiler = serving(tmp_path, f"other={tmp_path / 'let.lang'}")
    for request, good, bad in [
        ({"language": "let", "environment": {"pi": "var"}}, "print pi", "print e"),
        ({"language": "other", "environment": {"e": "var"}}, "print e", "print pi"),
        ({"template": "cite", "arguments": {"source": ['"a" | b']}}, '["a" | b]', "[a]"),
        ({"template": "echo", "arguments": {"word": "ho", "n": 2}}, "hoho", "ho"),
        ({"language": "xs"}, "xx", "y"),
        ({"language": "digit"}, "7", "x"),
        ({"language": "shop"}, "SELECT a FROM t", "SELECT b FROM t"),
        ({"language": "crew"}, "SELECT age FROM crew", "SELECT a FROM t"),
    ]:
        assert takes("grammar", request, good, compiler)
        assert not takes("grammar", request, bad, compiler)


@pytest.mark.parametrize("schema", ["CREATE TABLE t (a INT);", {"t": ["a"]}])
def test_a_request_brings_its_tables(schema):
    request = {"language": "sql", "environment": schema}
    assert takes("grammar", request, "SELECT a FROM t")
    assert not takes("grammar", request, "SELECT b FROM t")


def test_a_request_names_no_file_module_or_command(tmp_path):
    with closing(sqlite3.connect(tmp_path / "private.db")) as database:
        database.execute("CREATE TABLE secret (a)")
    (tmp_path / "let.lang").write_text(LET)
    made = tmp_path / "made.db"
    for request in [
        {"language": "sql", "environment": str(tmp_path / "private.db")},
        {"language": "sql", "environment": f"ATTACH '{made}' AS m; CREATE TABLE m.t (a)"},
        {"language": "sql", "environment": f"VACUUM INTO '{made}'"},
        {"language": "tilelang", "library": str(tmp_path)},
        {"language": str(tmp_path / "let.lang")},
        {"language": f"python:{__name__}:BROKEN"},
        {"language": "git"},
        {"language": "ffmpeg"},
    ]:
        with pytest.raises(gm.GramaskError):
            COMPILER.cursor("grammar", json.dumps(request))
    assert not made.exists()


@pytest.mark.parametrize(
    ("kind", "source", "message"),
    [
        ("grammar", '{"language": "sql"', "line 1, column 19"),
        ("grammar", '{"type": "object"}', "goes in response_format"),
        ("grammar", '{"language": "sqll"}', "did you mean 'sql'"),
        ("grammar", '{"language": ["sql"]}', "expected a string"),
        ("grammar", '{"language": "sql"}', "needs CREATE TABLE"),
        ("grammar", '{"language": "sql", "arguments": {}}', "takes only 'environment'"),
        ("choice", '["a", 1]', "list of strings"),
        ("choice", '["\\ud800"]', "whole characters"),
        ("json", '{"type": "text"}', "at #/type"),
    ],
)
def test_bad_requests(kind, source, message):
    with pytest.raises(gm.GrammarError, match=message):
        COMPILER.cursor(kind, source)


def test_bad_registrations(tmp_path):
    (tmp_path / "bad.ebnf").write_text("root ::= (")
    (tmp_path / "let.lang").write_text(LET)
    for entries, message in [
        ([tmp_path], "bad.ebnf: line 1"),
        ([tmp_path / "absent.lang"], "absent.lang: .*No such file"),
        ([tmp_path / "absent"], "expected a folder"),
        ([tmp_path / "let.lang"] * 2, "'let' twice"),
        (["x=python:json:nothing"], "cannot import"),
        (["x=python:json:loads"], "not function"),
        (["python:json:loads"], "needs a name"),
    ]:
        with pytest.raises(gm.UsageError, match=message):
            serving(*entries)


def test_settings(monkeypatch):
    for name, value in {
        "LANGUAGES": "a, b=c,",
        "LENIENT": "1",
        "LIMITS": "source_size = 9",
    }.items():
        monkeypatch.setenv(f"GRAMASK_{name}", value)
    limits = gm.Limits(source_size=9)
    assert Settings.from_environment() == Settings(("a", "b=c"), True, limits)
    with pytest.raises(gm.LimitError, match="source_size"):
        Compiler(VOCAB, Settings(limits=limits)).cursor("grammar", 'root ::= "a"')
    for value, message in [("work=much", "must be a whole number"), ("wrok=1", "mean 'work'")]:
        monkeypatch.setenv("GRAMASK_LIMITS", value)
        with pytest.raises(gm.UsageError, match=message):
            Settings.from_environment()


def test_the_entry_points_import_nothing():
    code = (
        "import sys; from gramask.integrations import sglang, vllm; vllm.register();"
        "print({'torch', 'vllm', 'sglang', 'gramask.integrations.serving'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
