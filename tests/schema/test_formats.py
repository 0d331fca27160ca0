import calendar
import datetime
import ipaddress
import json
import random
import re
import uuid

import pytest
from support import accepts, sample

import gramask as gm
from gramask.schema.formats.standard import format_node

EXAMPLES = {
    "time": (["08:30:00Z", "23:59:59.25+05:30"], ["08:30:00", "24:00:00Z", "08:30Z"]),
    "date-time": (["2024-02-29t00:00:00z"], ["2023-02-29T00:00:00Z", "2024-01-01 00:00:00Z"]),
    "duration": (["P1Y2M3DT4H5M6S", "PT36H", "P2W"], ["P", "PT", "P1D2H", "P1Y2W", "P2D1Y"]),
    "email": (["a.b+c@x.org", '"a b"@x.org', "a@[10.0.0.1]"], ["a..b@x.org", "a@", "a@-x.org"]),
    "idn-email": (["zoë@x.org"], ["zoë"]),
    "hostname": (["a-1.example.com", "x"], ["-a.com", "a_b", "a" * 64, "a." * 127 + "a", ""]),
    "ipv4": (["0.0.0.0", "255.1.20.199"], ["256.0.0.1", "01.0.0.1", "1.2.3"]),
    "ipv6": (["::", "1::", "::ffff:1.2.3.4", "1:2:3:4:5:6:7:8"], ["1::2::3", "1:2:3:4:5:6:7"]),
    "uri": (["https://u@[::1]:80/a%20b?q=/#f", "urn:a:b"], ["/a", "http://a b", "a:%2", "a:é"]),
    "uri-reference": (["", "../a?b", "//host", "#f"], ["\\a", "1:b", "#a#"]),
    "iri": (["http://例え.jp/é"], ["é"]),
    "iri-reference": (["é/ü"], ["é ü"]),
    "uri-template": (["/a/{b}{?c,d*}{e:3}"], ["/a/{b", "{}"]),
    "uuid": (["01234567-89ab-CDEF-0123-456789abcdef"], ["0123456789abcdef0123456789abcdef"]),
    "json-pointer": (["", "/a~0/~1/"], ["a", "/~2"]),
    "relative-json-pointer": (["0#", "12/a"], ["/a", "01"]),
    "regex": (
        [
            *("", r"^(?:a|[b-d\s_-]+?){2,5}(?!x)\.$", "((a))*", "[^/]+", "[a-zA-Z0-9-_.]"),
            *(r"(?<y>\d{4})-(?<m>\d\d)", r"(?<!a)\p{Lu}", r"[ -~\x00-\x1f\u4e00-\u9FA5]"),
        ],
        [
            *("(a", "a)", "*", "a**", "[z-a]", "a{3,2}", "[a", "\\"),
            *("(?<a>x)(?<a>y)", "(?<=a)*", r"\p{Q}", r"[\x20-\x1f]", "[~-!]"),
        ],
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    good, bad = EXAMPLES[name]
    grammar = gm.json_schema({"type": "string", "format": name})
    assert grammar.warnings == ()
    assert [text for text in good if not accepts(grammar, json.dumps(text))] == []
    assert [text for text in bad if accepts(grammar, json.dumps(text))] == []


@pytest.mark.parametrize("year", [1, 4, 100, 400, 1900, 2000, 2023, 2024, 9996])
def test_dates_follow_the_calendar(year):
    date = format_node("date")
    for month in range(14):
        days = calendar.monthrange(year, month)[1] if 1 <= month <= 12 else 0
        for day in range(33):
            assert date.matches(f"{year:04}-{month:02}-{day:02}") == (1 <= day <= days)


@pytest.mark.parametrize(
    ("name", "parse"),
    [
        ("date", datetime.date.fromisoformat),
        ("ipv4", ipaddress.IPv4Address),
        ("ipv6", ipaddress.IPv6Address),
        ("uuid", uuid.UUID),
    ],
)
def test_the_standard_library_reads_what_is_generated(name, parse):
    grammar, rng = gm.Grammar(format_node(name)), random.Random(0)
    texts = {sample(grammar, rng) for _ in range(100)} - {None}
    assert len(texts) > 10
    assert all(parse(text) is not None for text in texts)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("bounds", [{}, {"maxLength": 30}])
def test_generated_patterns_compile(bounds):
    grammar, rng = gm.json_schema({"type": "string", "format": "regex", **bounds}), random.Random(0)
    patterns = {json.loads(text) for _ in range(100) if (text := sample(grammar, rng))}
    shared_syntax = [p for p in patterns if not re.search(r"\\[pP]|\(\?<", p)]
    assert len(shared_syntax) > 10
    assert all(re.compile(pattern) for pattern in shared_syntax)


def test_patterns_nest_without_limit_and_in_any_spelling():
    grammar = gm.json_schema({"format": "regex"})
    assert accepts(grammar, json.dumps("(" * 50 + ")" * 50))
    assert not accepts(grammar, json.dumps("(" * 50 + ")" * 49))
    assert accepts(grammar, r'"\u0028\u005Cd\/\"\n\u00e9\ud83d\ude00é)\u002a"')
    for text in (r'"\u0028"', r'"\ud83d"', '"\n"', '"a"b"', r'"\d"'):
        assert not accepts(grammar, text)


def test_an_unknown_format_is_reported_at_every_place_and_every_time():
    port = {"type": "string", "format": "port"}
    for _ in range(2):
        grammar = gm.json_schema({"properties": {"a": port, "b/c": dict(port)}})
        assert accepts(grammar, '{"a": "anything"}')
        assert [warning.split(":")[0] for warning in grammar.warnings] == [
            "at #/properties/a/format",
            "at #/properties/b~1c/format",
        ]
