"""Files of prompts, and the data files of other options."""

import json

import pytest

import gramask as gm
from gramask.cli.questions import read_questions
from gramask.io.files import read_data

MESSAGES = [{"role": "user", "content": "c"}]
TWO = ["a, b", 'c\n"d"']


@pytest.fixture
def read(tmp_path):
    def read(name, text, column=None):
        (tmp_path / name).write_bytes(text.encode())
        return read_questions(tmp_path / name, column)

    return read


@pytest.mark.parametrize(
    ("name", "text", "prompts"),
    [
        ("in.csv", 'id,prompt\n1,"a, b"\n2,"c\n""d"""\n', TWO),
        ("in.csv", '\ufeffsep=;\r\nPrompt ;id;;\r\na, b;1;;\r\n;;;\r\n"c\r\n""d""";2;;', TWO),
        ("in.csv", 'prompt\na, b\n"c\n""d"""', TWO),
        ("in.tsv", 'Survey\n\nid\tprompt\n1\ta, b\nid\tprompt\n2\t"c\n""d"""', TWO),
        ("in.txt", "Define: a, prompt\nDefine: b, c", ["Define: a, prompt", "Define: b, c"]),
        ("in.txt", "id\tprompt\n1\ta", ["id\tprompt", "1\ta"]),
        ("in.csv", "Survey,,\nid,kind,prompt\n1,x,a", ["a"]),
        ("in.tsv", 'id\tprompt\n1\t"Hi" she said\n2\t"b"', ['"Hi" she said', '"b"']),
        ("in.tsv", 'id\tprompt\n1\t"a\n2\tb', ['"a', "b"]),
        ("in.tsv", 'prompt\n"Hi" she said', ['"Hi" she said']),
        ("in", "id,prompt\n1,a", ["a"]),
        pytest.param("in.csv", "prompt\n" + "a" * 200_000, ["a" * 200_000], id="long"),
        ("in.json", json.dumps(TWO), TWO),
        ("in", json.dumps(TWO, indent=2), TWO),
        ("in", json.dumps([{"prompt": "a"}, MESSAGES], indent=2), ["a", MESSAGES]),
        ("in.json", '[\n{"prompt": "a", "role": "nurse"}\n]', ["a"]),
        ("in.json", json.dumps(MESSAGES, indent=2), [MESSAGES]),
        ("in.jsonl", json.dumps(MESSAGES), [MESSAGES]),
        ("in", '[INST] a\n"b", c', ["[INST] a", '"b", c']),
    ],
)
def test_the_prompts_of_a_file(read, name, text, prompts):
    assert [question.prompt for question in read(name, text)] == prompts


def test_a_row_keeps_its_line_and_its_cells(read):
    first, second = read("in.csv", 'id,text\n007,"a\nb"\n8,c\n', "text")
    assert first == (2, "a\nb", {"id": "007", "text": "a\nb"})
    assert second.line == 4
    assert read("in.txt", "id\tprompt\n1\ta", "prompt") == [(2, "a", {"id": "1", "prompt": "a"})]
    assert read("in.json", '[{"text": "a"}, {"text": "b"}]', "text")[1] == (2, "b", {"text": "b"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("in.csv", "id,text\n1,a", "no column 'prompt'; it begins with 'id,text'.*--column"),
        ("in.csv", "id,prompt\n1,a, b", "line 2: the header has 2 cells, and this row 3"),
        ("in.csv", 'id,prompt\n1,"a\n2,b', "line 2: not CSV"),
        ("in.csv", "id,prompt\n1,a\n2,", "line 3: its 'prompt' is empty"),
        ("in.csv", "prompt,prompt\na,b", "two columns are named 'prompt'"),
        ("in.csv", "id,prompt\n", "holds no prompt"),
        ("in.csv", "id,text,kind\n1,hello,prompt\n2,bye,reply", "no column 'prompt'"),
        ("in.csv", "id,text,\n1,hello,prompt\n2,bye,reply", "no column 'prompt'"),
        ("in.csv", "What is 2+2?\nprompt\nWhy?", "no column 'prompt'"),
        ("in.tsv", 'id\tprompt\n1\t"Hi\n2\tthere"', "lines 2 to 3 may be one row"),
        ("in", "Define: a, prompt\nDefine: b, c", "may be a header or a prompt"),
        ("in.json", "[]", "holds no prompt"),
        ("in.json", '["a", 2]', "item 2: expected"),
        ("in", '[\n  "a",\n  "b"\n  "c"]', "line 4, column 3: not JSON"),
        (
            "in.jsonl",
            '"a"\n{"prompt": "b", "prompt": "c"}',
            "line 2, column 17: the key 'prompt' comes twice",
        ),
    ],
)
def test_a_fault_is_named(read, name, text, message):
    with pytest.raises(gm.UsageError, match=message):
        read(name, text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"t": {"u": 1, "u": 2}}', "the key 'u' comes twice"),
        ("a.yaml", "t:\n  u: 1\n  u: 2", "line 3, column 3: the key 'u' comes twice"),
        ("a.yaml", "1: a\n'1': b", "the key '1' comes twice"),
    ],
)
def test_a_repeated_key_is_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(gm.UsageError, match=message):
        read_data(tmp_path / name)


def test_a_key_may_replace_a_merged_one_and_keeps_its_spelling(tmp_path):
    (tmp_path / "a.yaml").write_text("1.10: &a {x: 1, y: 2}\n1.1: {<<: *a, x: 3}")
    assert read_data(tmp_path / "a.yaml") == {"1.10": {"x": 1, "y": 2}, "1.1": {"x": 3, "y": 2}}
