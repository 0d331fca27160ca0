import json
import pickle
import threading

import pytest
from support import BYTES, accepts

import gramask as gm
from benchmarks.limits.cases import CASES, INTEGER, TEXT, array_of, needs, nest, object_of, tool
from gramask.errors import GrammarLimitError

SMALL = gm.Limits(source_size=100_000, grammar_size=40_000)
REFUSED = {
    "nesting": [
        "deep schema",
        "deep schema text",
        "deep Python type",
        "deep tool",
        "deep tool text",
        "deep tag",
        "data in a cycle",
        "wrapper in a cycle",
    ],
    "source_size": ["shared data", "shared data in a tool", "shared data in a tag", "YAML merges"],
    "grammar_size": [
        "allOf of anyOf",
        "allOf of oneOf",
        "allOf of if",
        "allOf of not",
        "allOf of contains",
        "dependencies",
        "unevaluated",
        "pattern properties",
        "huge minContains",
    ],
}


@pytest.mark.parametrize(
    ("limit", "case"), [(limit, case) for limit, cases in REFUSED.items() for case in cases]
)
def test_hostile_cases_name_their_limit(limit, case):
    with gm.Limits() if limit == "nesting" else SMALL, pytest.raises(gm.LimitError) as caught:
        CASES[case]()
    assert caught.value.limit == limit
    assert isinstance(caught.value, gm.GrammarError)


@pytest.mark.parametrize(
    "case",
    ["doubling objects", "doubling allOf", "doubling oneOf", "exploding pattern", "huge counts"],
)
def test_what_only_looks_costly_is_served(case):
    with SMALL:
        assert CASES[case]() is None


def test_an_integer_too_long_to_print_is_a_grammar_error():
    with pytest.raises(gm.GrammarError):
        CASES["huge integer"]()


def test_a_hundred_levels_are_served_and_more_on_request():
    def objects(depth):
        return nest(lambda inner: object_of(a=inner), depth)

    assert accepts(gm.json_schema(objects(100)), '{"a":' * 100 + "1" + "}" * 100)
    with pytest.raises(GrammarLimitError, match="more than 100 levels"):
        gm.json_schema(objects(101))
    with gm.Limits(nesting=150):
        assert accepts(gm.json_schema(objects(101)), '{"a":' * 101 + "1" + "}" * 101)


@pytest.mark.parametrize("form", [lambda data: data, json.dumps, lambda d: json.dumps(d).encode()])
@pytest.mark.parametrize(
    ("front_end", "data"),
    [
        (gm.json_schema, {"const": "a" * 200}),
        (gm.tools, [tool({"const": "a" * 200})]),
        (gm.structural_tag, {**TEXT, "value": "a" * 200}),
    ],
)
def test_source_size_binds_what_is_cached_too(front_end, data, form):
    front_end(form(data))
    with gm.Limits(source_size=100), pytest.raises(GrammarLimitError, match="`source_size`"):
        front_end(form(data))


def test_a_file_is_not_read_past_the_limit(tmp_path):
    (tmp_path / "schema.json").write_bytes(b"\xff" * 1000)
    with gm.Limits(source_size=100), pytest.raises(GrammarLimitError, match="`source_size`"):
        gm.json_schema(tmp_path / "schema.json")


def test_an_error_keeps_its_class_inside_tags_and_tools():
    schema = {"oneOf": [needs(i) for i in range(30)]}
    content = {"type": "json_schema", "json_schema": schema}
    with SMALL:
        with pytest.raises(GrammarLimitError, match="in the tool 'f'"):
            gm.tools([tool(schema)])
        with pytest.raises(GrammarLimitError, match="in the tag '<a>'") as caught:
            gm.structural_tag({"type": "tag", "begin": "<a>", "content": content, "end": "</a>"})
    assert caught.value.pointer == "/content/json_schema/oneOf"
    assert pickle.loads(pickle.dumps(caught.value)).limit == "grammar_size"


def test_what_low_limits_loosened_is_not_served_under_higher_ones():
    offered = [tool({"oneOf": [needs(i) for i in range(12)]})]
    with gm.Limits(grammar_size=6000):
        assert gm.tools(offered, lenient=True).warnings
    assert not gm.tools(offered, lenient=True).warnings


def test_an_engine_applies_its_limits_to_this_thread_alone_and_carries_on():
    engine = gm.Engine(BYTES, limits=gm.Limits(nesting=2))
    deep, made = nest(array_of, 10), []
    matcher = engine.matcher(gm.json_schema(INTEGER))
    with engine:
        with gm.Limits():
            made.append(gm.json_schema(deep))
        with pytest.raises(GrammarLimitError):
            gm.json_schema(deep)
        other = threading.Thread(target=lambda: made.append(gm.json_schema(deep)))
        other.start()
        other.join()
    assert made == [gm.json_schema(deep)] * 2
    assert matcher.accept(ord("1"))


@pytest.mark.parametrize(
    "make",
    [
        lambda n: gm.choice(map(str, range(n))),
        lambda n: gm.json_schema({"enum": list(map(str, range(n)))}),
        lambda n: gm.tools([tool(INTEGER, f"f{i}") for i in range(1 + n // 4)]),
    ],
)
def test_grammar_size_binds_every_front_end(make):
    with gm.Limits(grammar_size=1500):
        make(2)
        with pytest.raises(GrammarLimitError, match="more than 1,500 parts"):
            make(4000)


@pytest.mark.parametrize("limit", ["work", "states"])
def test_a_step_past_a_limit_fails_alone(limit):
    engine = gm.Engine(BYTES, limits=gm.Limits(**{limit: {"work": 20_000, "states": 20}[limit]}))
    arrays = [array_of({"anyOf": [{"$ref": "#"}, {"const": n}]}) for n in range(2, 400)]
    costly, plain = (
        engine.matcher(gm.choice(["a"]) + gm.json_schema({"anyOf": arrays})),
        engine.matcher(gm.choice(["ab"])),
    )
    with pytest.raises(gm.LimitError) as caught:
        costly.validate(b"a[[[[],[],[]]]]")
    assert caught.value.limit == limit
    assert plain.validate(b"ab") == 2
