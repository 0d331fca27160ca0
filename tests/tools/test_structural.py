"""Structural tags: each format, the errors, and what is shared between requests."""

import json

import pytest
from support import accepts

import gramask as gm
from gramask._util.cache import Cache
from gramask.tools import arguments

DICE = {"type": "object", "properties": {"sides": {"type": "integer"}}, "required": ["sides"]}
TEXT = {"type": "any_text"}


def const(value):
    return {"type": "const_string", "value": value}


def schema(value=DICE, **options):
    return {"type": "json_schema", "json_schema": value, **options}


def tag(begin, content, end):
    return {"type": "tag", "begin": begin, "content": content, "end": end}


def triggered(*tags, triggers=("<",), **options):
    return {"type": "triggered_tags", "triggers": list(triggers), "tags": list(tags), **options}


def token(value):
    return {"type": "token", "token": value}


def compiled(form, **options):
    return gm.structural_tag({"type": "structural_tag", "format": form}, **options)


A, B = tag("<a>", const("1"), ";"), tag("<b>", const("2"), ";")

CASES = [
    (const("a.b"), ["a.b"], ["", "axb"]),
    ({**TEXT, "excludes": ["END", "BENDY"]}, ["", "EN D"], ["END", "a BEND"]),
    ({**TEXT, "max_chars": 2}, ["", "é😀"], ["abc"]),
    ({"type": "regex", "pattern": "a+"}, ["aa"], [""]),
    ({"type": "grammar", "grammar": 'root ::= "(" root? ")"'}, ["(())"], ["(()"]),
    ({"type": "grammar", "grammar": 'start: "a"+', "syntax": "lark"}, ["aa"], [""]),
    ({"type": "repeat", "min": 2, "max": -1, "content": const("a")}, ["aa", "aaa"], ["a"]),
    (tag("[", TEXT, ["]", ")"]), ["[a]", "[)"], ["[a)]", "[a"]),
    (tag("N:", {**TEXT, "excludes": ["#"]}, ""), ["N:", "N: a"], ["N:#"]),
    (triggered(A, B), ["", "x<a>1;y<b>2;z"], ["<c>", "<a>2;", "<a>1"]),
    (triggered(A, at_least_one=True), ["<a>1;x<a>1;"], ["", "x<a>1;"]),
    (triggered(A, stop_after_first=True), ["x", "x<a>1;"], ["<a>1;x", "<a>1;<a>1;"]),
    (triggered(A, B, triggers=["<a", "<"]), ["<a>1;<b>2;"], ["<a>2;"]),
    (triggered(A, triggers=["<a>"], excludes=["<a"]), ["x<a>1;"], ["<a", "<ab"]),
    (tag("(", triggered(A), ")"), ["(x<a>1;y)"], ["(x)y)"]),
    (schema(), ['{"sides": 6}'], ['{"sides": 6, "more": 1}']),
    (schema(max_whitespace_cnt=1), ['{ "sides": 6}'], ['{  "sides": 6}']),
    (schema({"type": "string", "maxLength": 3}, excludes=["ab"]), ['"ba"'], ['"ab"', '"bbbb"']),
    (
        schema({**DICE, "properties": {"sides": {}, "n": {}}}, any_order=True),
        ['{"n": 1, "sides": 6}'],
        ['{"n": 1}', '{"sides": 6, "sides": 6}'],
    ),
    (
        {"type": "qwen_xml_parameter", "json_schema": DICE},
        ["<parameter=sides>6</parameter>"],
        ["<parameter=sides>six</parameter>"],
    ),
]


@pytest.mark.parametrize(("form", "good", "bad"), CASES)
def test_format(form, good, bad):
    grammar = compiled(form)
    assert [text for text in good + bad if accepts(grammar, text)] == good


def test_every_way_to_pass_a_tag_gives_one_grammar():
    form = triggered(tag("<roll>", schema(), "</roll>"))
    structure = {"begin": "<roll>", "schema": DICE, "end": "</roll>"}
    spellings = [
        form,
        json.dumps({"type": "structural_tag", "format": form}),
        {"type": "structural_tag", "structures": [structure], "triggers": ["<"]},
        {"structures": [{**structure, "schema": json.dumps(DICE)}], "triggers": ["<"]},
    ]
    assert {gm.structural_tag(spec).node for spec in spellings} == {compiled(form).node}


def test_references_resolve_within_each_tool():
    def tool(begin, kind):
        return tag(begin, schema({"$ref": "#/$defs/T", "$defs": {"T": {"type": kind}}}), ";")

    grammar = compiled(triggered(tool("<a>", "integer"), tool("<b>", "null")))
    assert accepts(grammar, "<a>1;<b>null;")
    assert not accepts(grammar, "<b>1;")


def test_extra_keys_is_not_lost_in_the_cache():
    form = triggered(tag("<a>", schema(), ";"))
    text = '<a>{"sides": 6, "more": 1};'
    assert [accepts(compiled(form, extra_keys=extra), text) for extra in (False, True)] == [0, 1]


TOKENS = [b"a", b"b", b"ab", b"<s>", b"</s>", b"<eos>"]


def takes(form, *tokens):
    engine = gm.Engine(gm.Vocabulary(TOKENS, eos_ids=[5], special_ids=[3, 4]))
    matcher = engine.matcher(compiled(form))
    return all(matcher.accept(TOKENS.index(t.encode())) for t in [*tokens, "<eos>"])


def test_token_formats():
    assert takes(token("ab"), "ab")
    assert not takes(token(2), "a", "b")
    other = {"type": "exclude_token", "exclude_tokens": [0, "b"]}
    assert [takes(other, t) for t in ("a", "b", "ab", "<s>")] == [False, False, True, True]
    block = tag(token("<s>"), {"type": "any_tokens", "max_tokens": 2}, token(4))
    assert takes(block, "<s>", "ab", "<s>", "</s>")
    assert not takes(block, "<s>", "a", "a", "a", "</s>")
    assert not takes(block, "<s>", "</s>", "</s>")


@pytest.mark.parametrize("trigger", ["<s>", 3])
def test_token_triggered_tags(trigger):
    tags = [tag(token("<s>"), const("b"), token("</s>"))]
    form = {"type": "token_triggered_tags", "trigger_tokens": [trigger], "tags": tags}
    assert takes(form, "a", "<s>", "b", "</s>", "ab")
    assert not takes(form, "<s>", "a", "</s>")
    assert not takes({**form, "at_least_one": True}, "a", "<s>", "b", "</s>")
    assert not takes({**form, "stop_after_first": True}, "<s>", "b", "</s>", "a")


def test_token_dispatch():
    form = {"type": "token_dispatch", "rules": [[3, const("b")]], "exclude_tokens": ["ab"]}
    assert takes(form, "a", "<s>", "b", "a")
    assert not takes(form, "<s>", "a")
    assert not takes(form, "ab")


def test_text_ends_when_its_tokens_are_spent():
    form = tag("<s>", {**TEXT, "max_tokens": 2}, "</s>")
    assert takes(form, "<s>", "ab", "ab", "</s>")
    assert not takes(form, "<s>", "a", "a", "a", "</s>")


ERRORS = [
    ({"type": "any_txt"}, "/format/type", "did you mean 'any_text'"),
    ({"value": "a"}, "/format", "'type' is missing"),
    ({**TEXT, "exclude": ["a"]}, "/format", "did you mean 'excludes'"),
    ({**TEXT, "excludes": [""]}, "/format/excludes/0", "cannot be empty"),
    ({**TEXT, "max_chars": True}, "/format/max_chars", "expected an integer"),
    (const("\ud800"), "/format/value", "surrogate"),
    (token(-1), "/format/token", "token id"),
    ({"type": "or", "elements": []}, "/format/elements", "at least one"),
    ({"type": "repeat", "min": 2, "max": 1, "content": TEXT}, "/format/max", "at least min"),
    ({"type": "dispatch", "rules": [["a"]]}, "/format/rules/0", "a pair"),
    ({"type": "regex", "pattern": "("}, "/format/pattern", "column"),
    (schema(style="yaml"), "/format/style", "unknown style"),
    (schema({"type": "string"}, style="glm_xml"), "/format/json_schema/type", "glm_xml"),
    (triggered(A, tag("b", TEXT, ";")), "/format/tags/1/begin", "no trigger"),
    (triggered(A, 3), "/format/tags/1", "expected an object"),
    (
        triggered(A, tag("<bad>", schema({"properties": {"x": {"type": "text"}}}), ";")),
        "/format/tags/1/content/json_schema/properties/x/type",
        "in the tag '<bad>'",
    ),
]


@pytest.mark.parametrize(("form", "pointer", "message"), ERRORS)
def test_errors_name_the_place(form, pointer, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        compiled(form)
    assert caught.value.pointer == pointer


def test_text_that_is_no_tag_is_refused():
    with pytest.raises(gm.GrammarError, match="line 1, column 9"):
        gm.structural_tag('{"type":}')
    deep = TEXT
    for _ in range(5000):
        deep = {"type": "optional", "content": deep}
    with pytest.raises(gm.GrammarError, match="nested too deeply"):
        compiled(deep)


def test_a_known_tool_is_not_lowered_again(monkeypatch):
    def tool(begin, description):
        return tag(begin, schema({**DICE, "description": description}), ";")

    compiled(triggered(tool("<a>", "first")))
    monkeypatch.setattr(arguments, "schema_node", None)
    assert accepts(compiled(triggered(B, tool("<c>", "second"))), '<c>{"sides": 6};')


def test_a_property_named_description_is_no_annotation():
    plain = schema({"type": "object", "const": {"description": "a"}})
    other = schema({"type": "object", "const": {"description": "b"}})
    assert compiled(plain).node != compiled(other).node


def test_names_of_definitions_do_not_matter(monkeypatch):
    def tree(name):
        node = {"type": "array", "items": {"$ref": f"#/$defs/{name}"}}
        return compiled(schema({"$ref": f"#/$defs/{name}", "$defs": {name: node}})).node

    first = tree("Tree")
    monkeypatch.setattr(arguments, "schema_node", None)
    assert tree("Forest") == first


@pytest.mark.parametrize("reference", ["#/$defs/A", "#/%24defs/A"])
def test_names_matter_where_a_reference_could_not_be_renamed(reference):
    def unlike_a(*names):
        definitions = dict(zip(names, [{"type": "null"}, {"type": "boolean"}], strict=True))
        return compiled(schema({"not": {"$ref": reference}, "$defs": definitions}))

    assert not accepts(unlike_a("A", "B"), "null")
    assert accepts(unlike_a("B", "A"), "null")


def test_the_cache_is_bounded_and_keeps_what_is_used():
    cache = Cache(max_bytes=20_000)
    cache.put(b"hot", "kept")
    for number in range(1000):
        cache.put(b"%d" % number, "value")
        assert cache.get(b"hot") == "kept"
    assert len(cache) < 20
    assert cache.get(b"0") is None
