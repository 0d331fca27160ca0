"""`gramask generate` over a file of prompts, and its trace."""

import datetime
import json
import signal
import sqlite3
import sys
from html.parser import HTMLParser

import pytest

import gramask as gm
from gramask.cli import main
from gramask.cli.questions import read_questions
from gramask.cli.trace import trace_page
from gramask.model.row import Row
from gramask.scope.nodes import seeded

SCHEMA = '{"enum": [1, 2]}'


@pytest.fixture
def run(tiny, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.modules["gramask.cli.generate"], "load", lambda *_, **__: tiny)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["generate", "-m", "tiny", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def records(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_form_of_line_is_read(tmp_path, encoding):
    messages = [{"role": "user", "content": "c"}]
    lines = [{"id": 7, "prompt": "é\u2028"}, "b", messages, {"messages": messages}]
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    (tmp_path / "in").write_bytes(text.encode(encoding))
    found = [question[:2] for question in read_questions(tmp_path / "in")]
    assert found == [(1, "é\u2028"), (3, "b"), (5, messages), (7, messages)]
    (tmp_path / "in.txt").write_bytes('{"a": 1}\r\n"b"\r\n'.encode(encoding))
    assert [each.prompt for each in read_questions(tmp_path / "in.txt")] == ['{"a": 1}', '"b"']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"a"\n{"prompt": }', "line 2, column 12"),
        ('{"text": "a"}', "line 1: expected"),
        ("\n", "no prompt"),
    ],
)
def test_a_bad_line_is_named(run, tmp_path, text, message):
    (tmp_path / "in.jsonl").write_text(text)
    code, _, err = run("--schema", SCHEMA, "--prompts", "in.jsonl")
    assert code == 1
    assert message in err


def test_an_overruled_value_is_reported_and_kept_only_on_request(run, wanting, tmp_path):
    wanting({"803": 1, "80": 1e-5})
    (tmp_path / "in.txt").write_text("Go\n")
    schema = ("--schema", '{"type": "integer", "minimum": 0, "maximum": 100}')
    code, out, err = run(*schema, "-p", "Go", "--no-search")
    assert (code, out) == (3, "80\n") and "--keep-overruled" in err
    assert run(*schema, "-p", "Go", "--keep-overruled")[:2] == (0, "80\n")
    for flags, expected in [((), (3, None)), (("--keep-overruled",), (0, 80))]:
        code, out, _ = run(*schema, "--prompts", "in.txt", *flags)
        (record,) = records(out)
        assert (code, record["value"], record["finish_reason"]) == (*expected, "overruled")
        assert "after '80'" in record["error"]


def test_answers_come_in_order_and_a_bad_prompt_costs_only_its_own(run, tmp_path):
    (tmp_path / "in.txt").write_text("a much longer prompt\n" + "a " * 9000 + "\nb\n")
    code, out, err = run("--schema", SCHEMA, "--prompts", "in.txt", "--batch-size", 1)
    first, second, third = records(out)
    assert (code, first["input"], third["line"]) == (1, "a much longer prompt", 3)
    assert first["value"] == json.loads(first["text"])
    assert second["finish_reason"] == "error"
    assert "line 2: the prompt takes" in err


def test_an_interrupted_run_keeps_its_answers_and_resumes(run, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("the longest of all\nb\nc c\nd\n")
    command = ["--regex", "[a-z]{9}", "--prompts", "in.txt", "--temperature", 2, "--seed", 3]
    expected, out = run(*command)[1], tmp_path / "out.jsonl"
    finish, finished = Row.result, []

    def interrupt_the_third(row, *options):
        finished.append(row)
        if len(finished) == 3:
            raise KeyboardInterrupt
        return finish(row, *options)

    monkeypatch.setattr(Row, "result", interrupt_the_third)
    assert run(*command, "-o", out)[0] == 130
    assert len(records(out.read_text())) == 2
    out.write_text(out.read_text() + '{"line": 1, "inp')
    assert "pass --resume" in run(*command, "-o", out)[2]
    assert run(*command, "-o", out, "--resume")[0] == 0
    assert len(finished) == 5
    assert [r["text"] for r in records(out.read_text())] == [r["text"] for r in records(expected)]

    out.write_text("notes\n")
    assert "no answer to one of these" in run(*command, "-o", out, "--resume")[2]
    assert out.read_text() == "notes\n"


def test_a_cut_off_answer_fails(run, reciting):
    reciting("3456")
    code, out, err = run("--regex", "[0-9]+", "-p", "Go", "--max-tokens", 2)
    assert (code, out) == (3, "34\n")
    assert "error: the output was cut off at --max-tokens=2" in err
    assert run("--regex", "[0-9]+", "-p", "Go", "--max-tokens", 2, "--close")[:2] == (3, "3\n")


def test_resuming_asks_again_only_what_ran_short(run, reciting, tmp_path, monkeypatch):
    (tmp_path / "in.txt").write_text("a\nb")
    out = tmp_path / "out.jsonl"
    out.touch(0o600)
    command = ["--schema", '{"type": "integer"}', "--prompts", "in.txt", "-o", out, "--resume"]

    def answers(*more):
        code = run(*command, *more)[0]
        return code, [(each["value"], each["finish_reason"]) for each in records(out.read_text())]

    reciting("7")
    assert answers() == (0, [(7, "stop")] * 2)
    out.write_text(out.read_text().split("\n")[1] + "\n")
    reciting("3456")
    assert answers("--max-tokens", 2) == (3, [(None, "length"), (7, "stop")])
    assert answers("--max-tokens", 2, "--close") == (3, [(3, "budget"), (7, "stop")])
    with monkeypatch.context() as patch:
        patch.setattr(Row, "result", lambda *_: signal.default_int_handler(0, None))
        assert answers("--max-tokens", 2, "--close")[0] == 3
        assert answers() == (130, [(3, "budget"), (7, "stop")])
    assert answers() == (0, [(3456, "stop"), (7, "stop")])
    assert out.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("file", "more", "named"),
    [
        ("schema.json", [], "constraint"),
        ("unread", ["--compact"], "constraint"),
        ("unread", ["-m", "other"], "--model"),
        ("tiny/model.safetensors", [], "--model"),
        ("unread", ["--system", "Be brief."], "--system"),
        ("unread", ["--temperature", 1, "--seed", 1], "--temperature and"),
        ("unread", ["--no-chat"], "--chat"),
        ("unread", ["--column", "other"], "--column"),
    ],
)
def test_answers_of_another_kind_of_run_are_not_resumed(run, tmp_path, file, more, named):
    (tmp_path / "tiny").mkdir()
    (tmp_path / "schema.json").write_text(SCHEMA)
    (tmp_path / "in.csv").write_text("prompt,other\na,b")
    command = ["--schema", "schema.json", "--prompts", "in.csv", "-o", "out", "--resume"]
    assert run(*command)[0] == run(*command, "--batch-size", 2, "--max-tokens", 9)[0] == 0
    before = (tmp_path / "out").read_text()
    (tmp_path / file).write_text('{"enum": [1, 2, 3]}')
    code, _, err = run(*command, *more)
    assert (code, (tmp_path / "out").read_text()) == (1, before)
    assert f"written under another {named}" in err


def test_a_database_counts_by_its_tables_and_not_its_rows(run, reciting, tmp_path):
    reciting("SELECT a FROM t")
    (tmp_path / "in.txt").write_text("a")
    command = ["--language", "sql", "--context", "db", "--prompts", "in.txt", "-o", "out"]
    database = sqlite3.connect(tmp_path / "db", isolation_level=None)
    steps = {"CREATE TABLE t (a)": 0, "INSERT INTO t VALUES (1)": 0, "CREATE TABLE u (b)": 1}
    for statement, code in steps.items():
        database.execute(statement)
        assert run(*command, "--resume")[0] == code
    database.close()


def test_answers_without_settings_are_kept_if_they_match(run, tmp_path):
    (tmp_path / "in.txt").write_text("a\nb")
    old = '{"line": 1, "input": "a", "value": 2, "text": "2", "finish_reason": "stop"}\n'
    (tmp_path / "out").write_text(old)
    command = ["--prompts", "in.txt", "-o", "out", "--resume"]
    assert "another constraint" in run("--regex", "x", *command)[2]
    code, _, err = run("--schema", SCHEMA, *command)
    assert (code, len(records((tmp_path / "out").read_text()))) == (0, 2)
    assert (tmp_path / "out").read_text().startswith(old)
    assert "1 answers do not say" in err


def test_a_number_keeps_its_digits_in_the_answer(run, reciting, tmp_path):
    reciting("[\n  99999999999999.99\n]")
    (tmp_path / "in.txt").write_text("Go")
    _, out, _ = run("--schema", '{"items": {"type": "number"}}', "--prompts", "in.txt")
    assert json.loads(out, parse_float=str)["value"] == ["99999999999999.99"]
    assert out.count("\n") == 1


@pytest.mark.parametrize(
    ("grammar", "text", "value"),
    [
        (gm.json_schema(datetime.date), '"2024-03-05"', '"2024-03-05"'),
        (
            gm.with_reasoning(gm.regex("7"), max_tokens=0),
            "</think>7",
            {"reasoning": "", "value": "7"},
        ),
    ],
)
def test_a_saved_grammar_gives_a_value(run, reciting, tmp_path, grammar, text, value):
    reciting(text).engine.save(grammar, tmp_path / "saved")
    (tmp_path / "in.txt").write_text("Go")
    code, out, _ = run("--grammar", "saved", "--prompts", "in.txt")
    assert (code, records(out)[0]["value"]) == (0, value)


def test_tool_calls_are_written_as_json(run, tmp_path):
    (tmp_path / "tools.json").write_text('[{"name": "wait"}]')
    (tmp_path / "in.txt").write_text("a")
    _, out, _ = run(
        "--tools", "tools.json", "--tool-choice", "wait", "--no-reasoning", "--prompts", "in.txt"
    )
    assert records(out)[0]["value"]["calls"][0]["name"] == "wait"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_a_trace_explains_each_token_and_escapes_all_text(run, tiny, tmp_path):
    markup = "<script>é</script><img>"
    code, out, _ = run("--regex", f"[12]{markup}", "-p", markup, "--trace", "out.html")
    page = Page((tmp_path / "out.html").read_text(encoding="utf-8"))
    assert code == 0
    assert out.strip() in page.text
    assert "expected '1<script>" in page.text
    assert not {"script", "img"} & set(page.tags)

    grammar = seeded(gm.regex("[ab]{2}"), markup * 9)
    result = tiny.generate("Go", grammar, trace=True)
    page = Page(trace_page(markup, grammar, tiny.engine.vocabulary, result))
    assert page.tags.count("tr") == 1 + len(result.steps)
    assert markup * 9 in page.text
    assert not {"script", "img"} & set(page.tags)


@pytest.mark.parametrize("name", ["notes.txt", "index.html"])
def test_a_trace_replaces_only_an_earlier_trace(run, tmp_path, name):
    page, notes = tmp_path / name, "<!doctype html>\n<title>My notes</title>\n"
    page.write_text(notes)
    code, _, err = run("--regex", "a", "-p", "first", "--trace", name)
    assert (code, page.read_text()) == (1, notes)
    assert "is no trace" in err
    page.write_text("")
    for prompt in ("apples", "pears"):
        assert run("--regex", "a", "-p", prompt, "--trace", name)[0] == 0
        assert prompt in page.read_text()


def test_a_record_keeps_the_digits_of_its_input_and_its_calls(run, tmp_path):
    number = "99999999999999.99"
    given = f'{{"prompt": "a", "sum": {number}, "far": 1E+999}}'
    schema = f'{{"properties": {{"x": {{"const": {number}}}}}, "required": ["x"]}}'
    (tmp_path / "in.jsonl").write_text(given)
    (tmp_path / "tools.json").write_text(f'[{{"name": "pay", "parameters": {schema}}}]')
    command = ["--tools", "tools.json", "--tool-choice", "pay", "--one-call", "--no-reasoning"]
    for _ in range(2):
        assert run(*command, "--prompts", "in.jsonl", "-o", "out.jsonl", "--resume")[0] == 0
        (line,) = (tmp_path / "out.jsonl").read_text().splitlines()
        assert f'"input": {given}' in line and f'"arguments": {{"x": {number}}}' in line


def test_tool_calls_take_the_format_and_the_thinking_of_the_template(
    run, with_template, reciting, tmp_path
):
    turns = "{% for m in messages %}<|im_start|>{{ m.content }}{% for c in m.tool_calls or [] %}"
    call = "<run>{{ c.function.name }}:{{ c.function.arguments | tojson }}</run>"
    end = "{% endfor %}<|im_end|>{% endfor %}{{ '<|im_start|><think>' if add_generation_prompt }}"
    with_template(turns + call + end)
    reciting("Hm</think><run>wait:{}</run>")
    (tmp_path / "tools.json").write_text('[{"name": "wait"}]')
    (tmp_path / "in.txt").write_text("a")
    command = ["--tools", "tools.json", "--one-call"]
    assert run(*command, "-p", "a", "--trace", "page")[:2] == (0, "Hm</think><run>wait:{}</run>\n")
    value = records(run(*command, "--prompts", "in.txt")[1])[0]["value"]
    assert (value["reasoning"], value["calls"][0]["name"]) == ("Hm", "wait")
    with_template(turns + call.replace("tojson", "tojson | reverse") + end)
    assert "pass --tool-format" in run(*command, "-p", "a")[2]
