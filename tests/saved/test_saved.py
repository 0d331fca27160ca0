import json
import os
import random
import struct
from hashlib import sha256
from pathlib import Path

import pytest
from reference.generate import QUOTINGS, random_case, random_vocabulary
from support import BYTES, accepts, allowed

import gramask as gm
from gramask import _core, grammars
from gramask._util import node_list
from gramask.saved import read_grammar
from gramask.scope.nodes import slot

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
VERSION_1 = Path(__file__).with_name("version-1.gramask")  # never write this file again
VERSION_2 = VERSION_1.with_name("version-2.gramask")  # nor these
VERSION_2_TEMPLATE = VERSION_1.with_name("version-2-template.gramask")
TREE = {
    "type": "object",
    "properties": {
        "id": {"type": "integer", "minimum": 3, "multipleOf": 7},
        "day": {"type": "string", "format": "date"},
        "name": {"type": "string", "pattern": "^(?!x)é", "maxLength": 900},
        "children": {"type": "array", "items": {"$ref": "#"}, "maxItems": 5000},
    },
    "required": ["id"],
}
TAG = {"type": "tag", "begin": "<f>", "content": {"type": "json_schema", "json_schema": TREE}}
TAGS = {"type": "triggered_tags", "triggers": ["<f"], "tags": [{**TAG, "end": "</f>"}]}
FRONT_ENDS = {
    "schema": lambda: gm.json_schema(TREE),
    "unique items": lambda: gm.json_schema({"items": TREE | {"$id": "a"}, "uniqueItems": True}),
    "any order": lambda: gm.json_schema(TREE, any_order=True),
    "tags": lambda: gm.structural_tag({"type": "structural_tag", "format": TAGS}),
    "tools": lambda: gm.tools([{"name": "f", "parameters": TREE}], model="qwen_3"),
    "reasoning": lambda: gm.with_reasoning(gm.regex(r"\bno\b"), max_tokens=9),
    "lark": lambda: gm.lark('start: start "+" N | N\nN: /[0-9]+/ & ~/0.+/\n%ignore " "'),
    **{name: lambda name=name: grammars.load(name) for name in grammars.NAMES},
}


def every_kind():
    """The grammar of the version 1 file."""
    c = _core
    word = c.intersection([c.repeat(c.chars([(97, 122)]), 1, 4), c.complement("no")])
    nested = c.rules([c.choice([c.sequence(["(", c.ref(0), ")"]), c.EMPTY])])[0]
    parts = {
        "w": c.words(["ab", "é"]),
        "q": c.quoted(word, QUOTINGS["minimal"]),
        "l": c.intersection([c.sequence([c.lookahead(c.sequence(["a", c.ANY_TEXT])), word])]),
        "d": c.automaton([[(48, 57, 1)], [(48, 57, 0)]], [1]),
        "r": nested,
        "m": c.call(c.members(["x", "y"], [c.REQUIRED, c.REPEATED], ",", 1, 0, 3)),
        "k": c.marker("<k>"),
        "t": c.tokens([65], ["B"]),
        "n": c.token_limited(c.repeat("z"), 2),
    }
    return gm.Grammar(c.choice([c.sequence(part) for part in parts.items()]), ("a warning",))


@pytest.fixture
def path(tmp_path):
    gm.Engine(BYTES).save(gm.json_schema({"enum": [1, [2]]}), tmp_path / "saved.gramask")
    return tmp_path / "saved.gramask"


def reseal(path, change=lambda body: body, version=1):
    """Alters a file and mends its checksum, from the documented layout."""
    body = change(path.read_bytes()[20:-32])
    content = b"\x89GRAMASK" + struct.pack("<IQ", version, len(body)) + body
    path.write_bytes(content + sha256(content).digest())


def put_grammar(path, text):
    reseal(path, lambda body: body[:36] + struct.pack("<QI", len(text), 0) + text.encode())


def put_nodes(path, entries):
    put_grammar(path, json.dumps({"nodes": entries, "warnings": [], "value": "text"}))


def test_a_version_1_file_keeps_opening():
    grammar = gm.Engine(BYTES).load(VERSION_1)
    good = ["wé", 'qyes"', "lab", "d123", "r(())", "mx,y,y", "k<k>", "tA", "tB", "nz"]
    bad = ["wa", 'qno"', "lba", "d12", "r(()", "my", "mx,y,y,y", "k", "tC", "nzzz"]
    assert [text for text in good + bad if accepts(grammar, text)] == good
    assert grammar == every_kind()
    kinds = {entry[0] for entry in node_list.flatten(grammar.node)}
    later = {"distinct", "distinct_scope", "with_special_tokens"}
    assert kinds == set(node_list.BUILDERS) - {"nothing", *later}


def test_version_2_files_keep_opening():
    grammar = gm.Engine(BYTES).load(VERSION_2)
    good = ['{"a":1,"b":1}', '["a","b",1,null,[true],[false],{"k":true},{"k":false},{}]']
    bad = ['{"a":1,"a":1}', '["a","a"]', "[1,1.0]", "[null,null]", "[[true],[true]]", "[{},{}]"]
    bad.append('[{"k":true},{"k":true}]')
    assert [text for text in good + bad if accepts(grammar, text)] == good
    bound = gm.Engine(BYTES).load(VERSION_2_TEMPLATE).bind(word=["a", "b"], n=2)
    assert [text for text in ("a;", "a;b;", "a;c;") if accepts(bound, text)] == ["a;b;"]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ('"a":null,"b":null', '"a":null,"a"'),
        ('"counted":{"a":1,"b":1}', '"counted":{"a":1,"a"'),
        ('"tuple":["c","b","a"]', '"tuple":["b"'),
        ('"few":["b","a"]', '"few":["b","a",'),
        ('"some":["a","x"]', '"some":["x","x"'),
        ('"sets":[["a"],["a","b"]]', '"sets":[["a"],["a"]'),
        ('"sets":[[],["a"]]', '"sets":[[],["a","a"'),
        ('"tree":[{"a":"","b":[{"a":""}]},{"a":""}]', '"tree":[{"a":"","b":[{"a":""},{"a":""}'),
        ('"tree":[{"a":""},{"a":"","b":[]}]', '"tree":[{"a":"","b":[]},{"a":"","b":[]'),
    ],
)
def test_the_recalls_of_version_2_become_distinct_parts(good, bad):
    """The last character of `bad` is the first that must be refused."""
    grammar = read_grammar(VERSION_2.with_name("version-2-recalls.gramask"))
    assert not grammar.node.is_scoped
    assert grammar.accepts("{" + good + "}")
    assert grammar.viable_prefix("{" + bad) == "{" + bad[:-1]
    assert node_list.rebuild(node_list.flatten(grammar.node)) == grammar.node


def test_the_newest_format_is_always_written(path):
    items = gm.regex("a"), gm.Template("root ::= a"), gm.choice(["a", "b"])
    for item in items:
        gm.Engine(BYTES).save(item, path)
        assert path.read_bytes()[8] == 3


def test_a_template_comes_back_with_its_static_masks_warm(path):
    template = gm.Template('start ::= [a-z]+ "=" value', root="start")
    gm.Engine(BYTES).save(template, path)
    engine = gm.Engine(BYTES)
    assert engine.load(path) == template
    misses = []
    for each in (engine, gm.Engine(BYTES)):
        matcher, before = each.matcher(template.bind(value="1")), each.stats().misses
        assert all(token in allowed(matcher) and matcher.accept(token) for token in b"ab=1")
        misses.append(each.stats().misses - before)
    assert misses[0] < misses[1]
    with pytest.raises(gm.GrammarError, match="holds a template"):
        read_grammar(path)


def test_a_grammar_with_functions_is_refused_and_the_file_kept(path):
    before = path.read_bytes()
    with pytest.raises(gm.UsageError, match="calls Python functions"):
        gm.Engine(BYTES).save(slot(lambda environment: "a"), path)
    with pytest.raises(gm.UsageError, match="a Grammar or a Template, not str"):
        gm.Engine(BYTES).save("a", path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("setting", ["7", '["close",null,[]]', '["more","",[["[",0]]]'])
def test_a_malformed_setting_gives_a_typed_error(path, setting):
    put_nodes(path, [["literal", [], "a"], ["recall", [0], "distinct item", setting]])
    engine = gm.Engine(BYTES)
    with pytest.raises(gm.GramaskError):
        allowed(engine.matcher(engine.load(path)))


@pytest.mark.parametrize("name", FRONT_ENDS)
def test_each_front_end_comes_back_equal(name, path):
    grammar = FRONT_ENDS[name]()
    gm.Engine(BYTES).save(grammar, path)
    assert gm.Engine(BYTES).load(path) == grammar


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_random_grammars_come_back_with_the_reference_masks(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "saved"
    vocabulary = random_vocabulary(rng)
    engine = gm.Engine(vocabulary)
    for _ in range(2):
        grammar, reference, bodies = random_case(rng, vocabulary)
        gm.Engine(vocabulary).save(grammar, path)
        loaded = engine.load(path)
        assert loaded == grammar, bodies
        matcher = engine.matcher(loaded)
        for _ in range(8):
            expected = reference.allowed()
            assert allowed(matcher, vocabulary.size) == expected, bodies
            if onward := [token for token in expected if token != 0]:
                reference.accept(token := rng.choice(onward))
                assert matcher.accept(token)


def test_a_deep_graph_needs_no_recursion():
    node = _core.literal("a")
    for _ in range(20_000):
        node = _core.sequence([_core.repeat(node, 0, 2), "b"])
    assert node_list.rebuild(json.loads(json.dumps(node_list.flatten(node)))) == node


@pytest.mark.parametrize("tables_version", [1, 999])
def test_masks_are_warm_even_if_the_tables_are_of_another_version(path, tables_version):
    gm.Engine(BYTES).save(gm.regex("[a-z]+-[0-9]+"), path)
    if tables_version != 1:
        reseal(path, lambda body: body[:44] + struct.pack("<I", tables_version) + body[48:-5])
    engine = gm.Engine(BYTES)
    matcher, before = engine.matcher(engine.load(path)), engine.stats().misses
    assert all(token in allowed(matcher) and matcher.accept(token) for token in b"abc-12")
    assert engine.stats().misses == before > 0


@pytest.mark.parametrize("limits", [{"cache_bytes": 0}, {"max_work": 1}])
def test_an_engine_with_tight_limits_still_saves_and_loads(path, limits):
    gm.Engine(BYTES, **limits).save(read_grammar(path), path)
    assert gm.Engine(BYTES, **limits).load(path) == read_grammar(path)


def test_progress_reaches_its_total(path):
    steps = []
    gm.Engine(BYTES).save(grammars.load("json"), path, progress=lambda *step: steps.append(step))
    assert steps[0] == ("grouping tokens", 0, None)
    assert steps[-1][1] == steps[-1][2] > 10


@pytest.mark.parametrize(
    ("tokens", "special", "message"),
    [
        ((*BYTES.tokens, b"more"), [], "of 257 tokens, and this one has 258 tokens"),
        ((b"zz", *BYTES.tokens[1:]), [], "has other tokens"),
        (BYTES.tokens, [7], "has other tokens"),
    ],
)
def test_another_vocabulary_is_refused(path, tokens, special, message):
    with pytest.raises(gm.VocabularyError, match=message):
        gm.Engine(gm.Vocabulary(tokens, [256], special)).load(path)


def test_truncations_and_flipped_bits_are_noticed(path):
    engine, data = gm.Engine(BYTES), path.read_bytes()
    for at in [*range(70), *range(70, len(data), 23), len(data) - 1]:
        flipped = data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]
        for content in (data[:at], flipped):
            path.write_bytes(content)
            with pytest.raises(gm.GrammarError, match="damaged" if at > 7 else "damaged|not a s"):
                engine.load(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    reseal(path, version=4)
    with pytest.raises(gm.GrammarError, match=r"in format 4.*upgrade gramask"):
        gm.Engine(BYTES).load(path)


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [7],
        [["eval", [], "1"]],
        [[[], []]],
        [["empty", []], ["recall", [0], "os.system", "null"]],
        [["empty", []], ["recall", [0], "unseen key", "{"]],
        [["nothing", []]],
        [["ref", [], 0]],
        [["call", [0]]],
        [["empty", []], ["call", [-1]]],
        [["literal", [], 5]],
        [["literal", [], "\ud800"]],
        [["empty", []], ["group", [0]]],
        [["empty", []], ["group", [0]], ["rule", [1], 1]],
        [["empty", []], ["group", [0]], ["sequence", [1, 1]]],
        [["empty", []], ["rule", [0], 0]],
        [["automaton", [], [[[0, 9, 4]]], [0]]],
        [["members", [], [], 0, 0, None]],
        [["literal", [], "a"], ["members", [0, 0], ["x"], 0, 0, None]],
        [["literal", [], "a"], ["quoted", [0], {"closer": ""}]],
    ],
)
def test_malformed_nodes_are_refused(path, entries):
    put_nodes(path, entries)
    with pytest.raises(gm.GrammarError, match="its grammar is malformed"):
        gm.Engine(BYTES).load(path)


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000, '{"nodes": [["empty", []]]}'], ids=len)
def test_a_malformed_document_is_refused(path, text):
    put_grammar(path, text)
    with pytest.raises(gm.GrammarError, match="its grammar is malformed"):
        read_grammar(path)


def test_altered_bodies_load_or_give_a_typed_error(path):
    rng, data, refused = random.Random(0), VERSION_1.read_bytes(), 0

    def alter(body):
        at = rng.randrange(len(body))
        return body[:at] + bytes(rng.choices(b"0123456789-\0\1\xff", k=1)) + body[at + 1 :]

    for _ in range(10 * SEEDS):
        path.write_bytes(data)
        reseal(path, alter)
        engine = gm.Engine(BYTES)
        try:
            allowed(engine.matcher(engine.load(path)))
        except gm.GramaskError:
            refused += 1
    assert 0 < refused < 10 * SEEDS


def test_paths_that_are_no_saved_file(tmp_path):
    engine, grammar = gm.Engine(BYTES), gm.regex("a")
    for given, message in [(tmp_path, "folder"), (tmp_path / "a/b", "No such"), (3, "path of")]:
        with pytest.raises(gm.UsageError, match=message):
            engine.load(given)
        with pytest.raises(gm.UsageError, match=message):
            engine.save(grammar, given)
    with pytest.raises(gm.GrammarError, match="not a saved grammar"):
        engine.load(__file__)


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_saving_over_a_file_keeps_its_mode(path, mode):
    path.chmod(mode)
    gm.Engine(BYTES).save(gm.regex("a"), path)
    assert (path.stat().st_mode & 0o777, read_grammar(path)) == (mode, gm.regex("a"))


def test_a_new_file_has_the_usual_mode(path):
    (other := path.with_name("other")).touch()
    assert path.stat().st_mode == other.stat().st_mode


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_saving_through_a_link_keeps_the_link(path, link):
    path.chmod(0o600)
    link(path, other := path.with_name("other"))
    gm.Engine(BYTES).save(gm.regex("a"), other)
    assert other.samefile(path) and read_grammar(path) == gm.regex("a")
    assert path.stat().st_mode & 0o777 == 0o600
    assert sorted(path.parent.iterdir()) == [other, path]


def test_a_failed_write_leaves_the_old_file_and_no_other(path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(gm.UsageError, match="No space left"):
        gm.Engine(BYTES).save(gm.regex("a"), path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
