from decimal import Decimal

import pytest

import gramask as gm
from gramask._util.data import load_json, load_json_or_yaml
from gramask._util.text import as_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_reads_with_any_byte_order_mark(encoding):
    assert as_text("名: é".encode(encoding), "the file") == "名: é"


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_another_encoding_is_named_with_its_place(mark):
    with pytest.raises(gm.GrammarError, match="line 1, column 4: byte 0xE9 is not UTF-8"):
        as_text(mark + "café!".encode("latin-1"), "the file")


def test_yaml_is_read_as_version_1_2():
    text = "007: [007, True, 1e3, 0x1F, no, 2024-01-02, 1_000, 0b1, 1:30, =, <<, '007', ~]"
    strings = ["no", "2024-01-02", "1_000", "0b1", "1:30", "=", "<<", "007"]
    assert load_json_or_yaml(text, "it") == {"007": [7, True, 1000.0, 31, *strings, None]}
    assert load_json_or_yaml("a: 0.1", "it", Decimal) == {"a": Decimal("0.1")}


@pytest.mark.parametrize("text", ["a: !!set {b}", "[a]: b", "a: b\n---\nc: d", "a: [", "a: *b"])
def test_yaml_that_is_no_json_value_is_refused(text):
    with pytest.raises(gm.GrammarError, match="line"):
        load_json_or_yaml(text, "it")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("%YAML 1.1\n---\n[no, 010]", ["no", 10]),
        ("%YAML 1.3\n---\n[a]", ["a"]),
        ("[.inf, .5e3, '.5e3']", [float("inf"), 500, ".5e3"]),
        ("[&k 1, {*k : 2}, &k 3, *k]", [1, {"1": 2}, 3, 3]),
    ],
)
@pytest.mark.parametrize("parse_float", [float, Decimal])
def test_yaml_at_its_edges(text, value, parse_float):
    assert load_json_or_yaml(text, "it", parse_float) == value


@pytest.mark.parametrize(
    "text",
    ['{"a": 1, "a": 2}', r'[{"b:": {"a": 1, "a": "\u003a"}}]', '{"a": ":", "b": 1, "a": ":"}'],
)
def test_a_repeated_key_is_found_whatever_colons_the_strings_hold(text):
    with pytest.raises(gm.GrammarError, match="'a' comes twice"):
        load_json(text, "it")
    assert load_json(text.replace('"a"', '"c"', 1), "it")
