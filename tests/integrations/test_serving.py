"""What the servers' backends share."""

import gc
import json
import sqlite3
import subprocess
import sys
import weakref
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

import gramask as gm
from gramask._util import tenancy
from gramask.integrations.serving import (
    Compiler,
    Settings,
    fill_batch,
    message_for,
    read_vocabulary,
)
from gramask.scope.nodes import slot

STOP, CALL, OTHER = 256, 257, 258
TOKENS = [*(bytes([byte]) for byte in range(256)), b"</s>", b"<call>", b"<other>"]
TOKENS[4] = b""
VOCAB = gm.Vocabulary(TOKENS, eos_ids=[STOP], special_ids=[CALL, OTHER])
COMPILER = Compiler(VOCAB, Settings())
LET = '%gramask 1\nroot ::= "print " @ref(var)\n'
TEMPLATE = gm.Template("root ::= word")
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


def test_a_request_brings_its_graphql_schema():
    request = {"language": "graphql", "environment": "type Query { a(b: [[Int]]): Int }"}
    assert takes("grammar", request, "query ($c: [Int!]) { a(b: [$c]) }")
    assert not takes("grammar", request, "{ b }")
    request["environment"] = f"type Query {{ a(b: {'[' * 40}Int{']' * 40}): Int }}"
    with pytest.raises(gm.LimitError, match="lists of Int"):
        COMPILER.cursor("grammar", json.dumps(request))


@pytest.mark.parametrize("language", ["python", "other"])
def test_python_imports_only_what_the_operator_lists(tmp_path, monkeypatch, language):
    (tmp_path / "offered.py").write_text("import private\ndef run(fast): 0\nraise SystemExit")
    (tmp_path / "private.py").write_text("secret = 1")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("GRAMASK_PYTHON_MODULES", "offered, math")
    monkeypatch.setenv("GRAMASK_LANGUAGES", "other=python")
    compiler, request = Compiler(VOCAB, Settings.from_environment()), {"language": language}
    assert takes("grammar", request, "import offered\noffered.run(fast=1)\n", compiler)
    assert not takes("grammar", request, "import offered\noffered.run(slow=1)\n", compiler)
    for text in ("import private\n", "import os\n", "try: import private\nexcept: 0\n"):
        assert not takes("grammar", request, text, compiler)
    assert not takes("grammar", {"language": "python"}, "import math\n")
    # No answer tells what an unlisted module holds, or that it is there.
    for source in ("import private as p", "import absent as p", "from offered import private as p"):
        for text in ("p.secret\n", "p.other\n"):
            assert takes("grammar", request | {"environment": source}, text, compiler)


def test_tilelang_imports_its_own_modules_and_those_listed():
    request = {"language": "tilelang", "environment": "import json"}
    kernel = "\ndef f(A):\n    T.clear(A)\n"
    assert takes("grammar", request, f"import math, torch, tilelang{kernel}")
    assert not takes("grammar", request, f"import json{kernel}")
    compiler = Compiler(VOCAB, Settings(modules=("json",)))
    assert takes("grammar", request, f"import json{kernel}", compiler)


def test_a_listed_module_must_be_installed():
    with pytest.raises(gm.UsageError, match="GRAMASK_PYTHON_MODULES: the module 'jsno' is not"):
        Compiler(VOCAB, Settings(modules=("jsno",)))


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
        {"language": "python", "modules": ["os"]},
        {"language": "python", "environment": {"modules": ["os"]}},
        {"language": "python", "environment": str(tmp_path / "let.lang")},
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


def named(**request):
    return {"type": "grammar", "syntax": "lark", "grammar": json.dumps(request)}


def test_a_named_grammar_in_a_tag_and_beside_a_tool():
    sql = named(language="sql", environment={"t": ["a"]})
    answer = {"begin": "<other>", "content": sql, "end": ["!", ""]}
    arguments = {"type": "json_schema", "json_schema": {"const": named(language="absent")}}
    tag = {"type": "or", "elements": [answer, {"begin": "<call>", "content": arguments, "end": ""}]}
    assert takes("structural_tag", tag, [OTHER, *b"SELECT a FROM t!"])
    assert not takes("structural_tag", tag, [OTHER, *b"SELECT b FROM t!"])
    assert takes("structural_tag", tag, "<call>" + json.dumps(named(language="absent")))
    many = [named(language="sql", environment={"t": [f"a{i}"]}) for i in range(9)]
    for elements, message in [([named(language="git")], "unknown language"), (many, "at most 8")]:
        with pytest.raises(gm.GrammarError, match=message):
            takes("structural_tag", {"type": "or", "elements": elements}, "")


def test_a_tag_s_name_means_what_its_own_server_registered(tmp_path):
    tag = {"begin": "<", "content": named(language="word"), "end": ">"}
    calls = {"type": "triggered_tags", "triggers": ["<"], "tags": [tag]}
    for word in "ab":
        (tmp_path / "word.ebnf").write_text(f'root ::= "{word}"')
        assert takes("structural_tag", calls, f"<{word}>", serving(tmp_path))


def test_lenient_parts_that_pass_a_limit_are_left_open():
    compiler = Compiler(VOCAB, Settings(limits=gm.Limits(nesting=5)))
    deep = {"type": "object"}
    for _ in range(8):
        deep = {"type": "object", "properties": {"a": deep}, "x-gramask-lenient": True}
    schema = {"prefixItems": [{"type": "null"}, deep]}
    assert takes("json", schema, '[null, {"b": 1}]', compiler)
    assert not takes("json", schema, "[1, {}]", compiler)


def test_only_equal_salts_share_caches():
    compiler = serving()
    costs = []
    for salt in ["a", "a", "b", None, "b"]:
        compiler.cursor("json", '{"type": "array"}', salt=salt).fill(gm.allocate_mask(1, 259), 0)
        changes = compiler.report()["changes"]
        assert changes["masks"] == 1 and changes["mask_seconds"] > 0
        costs.append((changes["grammar_cache_hits"], changes["mask_cache_misses"] > 0))
    assert costs == [(0, True), (1, False), (0, True), (0, True), (1, False)]


@pytest.mark.parametrize("are_live", [False, True])
def test_any_number_of_salts_keep_to_one_budget(are_live):
    budget, mask = 1 << 20, gm.allocate_mask(1, VOCAB.size)
    compiler = Compiler(VOCAB, Settings(limits=gm.Limits(cache_bytes=budget)))
    cursors, tenants = [], weakref.WeakSet()
    for salt in range(60):
        words = [f"{salt}-{number}" for number in range(100)]
        cursor = compiler.cursor("json", json.dumps({"enum": words}), salt=salt)
        assert cursor.accept(f'"{salt}-99'.encode())
        tenants.add(cursor.tenant)
        cursors += [cursor] * are_live
        assert compiler.statistics.cache_bytes <= budget
    kept = [tenant for tenant in tenants if len(tenant.grammars)]
    assert len(kept) == compiler.statistics.tenants < 8
    assert len(tenants) == (60 if are_live else len(kept))
    assert compiler.statistics.cache_evictions == 60 - len(kept)
    for cursor in cursors:
        cursor.fill(mask, 0)
        assert allowed(mask[0]) == [ord('"')]


def test_masks_count_against_the_budget_while_requests_run():
    budget, mask = 1 << 20, gm.allocate_mask(1, VOCAB.size)
    compiler = Compiler(VOCAB, Settings(limits=gm.Limits(cache_bytes=budget)))
    cursors = [compiler.cursor("regex", "[ab]*a[ab]{20}", salt=salt) for salt in range(4)]
    assert not compiler.statistics.cache_evictions
    for byte in np.random.default_rng(0).choice([*b"ab"], 640).tolist():
        for cursor in cursors:
            assert cursor.accept([byte])
            cursor.fill(mask, 0)
    assert compiler.statistics.cache_evictions
    assert sum(cursor.tenant.engine.stats().bytes for cursor in cursors) < 1.5 * budget


def test_a_tenant_that_has_matched_text_is_freed():
    with COMPILER.engine.tenant():
        assert gm.regex("a").accepts("a")
        tables = weakref.ref(tenancy.current())
    gc.collect()
    assert tables() is None


@pytest.mark.parametrize(
    ("kind", "source", "ending"),
    [
        ("json", '{"pattern": "(.)\\\\1"}', "\nremove this keyword"),
        ("json", '{"$ref": "other.json"}', "remove this keyword"),
        ("json", "person.json", "is not a schema in JSON or YAML"),
        ("json", '[{"type": "function", "function": {"name": "f"}}]', "send it in `tools`"),
        ("json", '{"x-guidance": {"style": "xml"}}', "other styles, use a structural tag"),
        ("json", '{"items":' * 300 + "{}" + "}" * 300, "flatten it"),
        ("grammar", '{"template": "t", "arguments": {"word": [1.5]}}', "not float 1.5"),
    ],
)
def test_a_client_is_advised_only_what_it_can_do(kind, source, ending):
    with pytest.raises(gm.GramaskError) as caught:
        serving(f"t=python:{__name__}:TEMPLATE").cursor(kind, source)
    message = message_for(caught.value)
    assert message.endswith(ending)
    assert not any(word in message for word in ["=", "gm.", "limit", "registry", "Grammar"])


@pytest.mark.parametrize("hook", ["init_xgrammar", "xgrammar_tokenizer_info"])
def test_a_tokenizer_that_describes_itself_only_to_xgrammar(hook):
    import xgrammar

    spellings = [b"a", b"\xff", b"</s>", b"\xff3", b"<|xg_special_token_0|>", b"<padding>"]
    info = xgrammar.TokenizerInfo(spellings, vocab_size=8, stop_token_ids=[2])
    answer = (lambda: (info, None)) if hook == "init_xgrammar" else lambda _size: info
    tokenizer = SimpleNamespace(all_special_ids=[5], convert_ids_to_tokens=lambda _: ["<ctrl>"])
    with pytest.raises(gm.VocabularyError):
        read_vocabulary(tokenizer, 8)
    setattr(tokenizer, hook, answer)
    vocabulary = read_vocabulary(tokenizer, 8, eos_ids=[5])
    assert vocabulary.tokens == (b"a", b"\xff", b"</s>", b"<ctrl>", b"", b"<padding>", b"", b"")
    assert (vocabulary.eos_ids, vocabulary.special_ids) == ((2, 5), {2, 3, 5})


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


@pytest.mark.parametrize("absent_schemas", [False, True])
def test_a_constant_in_a_tag_keeps_its_digits(absent_schemas):
    compiler = Compiler(VOCAB, Settings(), absent_schemas=absent_schemas)
    number = "0.12345678901234567890123"
    tag = f'{{"type": "json_schema", "json_schema": {{"const": {number}}}}}'
    assert takes("structural_tag", tag, number, compiler)
    assert not takes("structural_tag", tag, repr(float(number)), compiler)
