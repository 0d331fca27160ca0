import random

import pytest
from languages.walks import SEEDS, Walker
from support import ENGINE, accepts, allowed, is_viable

import gramask as gm
from benchmarks.scoped import judging, kernel_prompts, p4_judge
from gramask.languages import p4

PROGRAM = """\
#include <core.p4>
#include <v1model.p4>
#define HOPS 4  // at most
typedef bit<48> mac_t;
const bit<16> TAGGED = 0x8100;
error { TooDeep }
enum bit<8> Kind { Data = 0, Probe = 1 }
header link_t { mac_t to; mac_t from; bit<16> type; }
header tag_t { bit<1> last; bit<(HOPS + 3)> port; Kind kind; }
struct headers { link_t link; tag_t[HOPS] tags; }
struct pair<A> { A left; A right; }
struct metadata { @field_list(TAGGED) bit<9> port; pair<tag_t> both; }
extern Cell<T> { Cell(bit<32> size); T get(); U peek<U>(in T index); void set(in T value); }
bit<8> twice(in bit<8> x) { return x << 1; }

parser In(packet_in packet, out headers hdr, inout metadata meta, inout standard_metadata_t std) {
    value_set<bit<16>>(2) special;
    state start {
        packet.extract(hdr.link);
        transition select(hdr.link.type, packet.lookahead<tag_t>().last) {
            (TAGGED, 0 .. 1): tag;
            (special, _): reject;
            default: accept;
        }
    }
    state tag {
        packet.extract(hdr.tags.next);
        verify(hdr.tags.last.kind == Kind.Data, error.TooDeep);
        transition start;
    }
}
control Sums(inout headers hdr, inout metadata meta) { apply { } }
control Route(inout headers hdr, inout metadata meta, inout standard_metadata_t std) {
    register<bit<32>>(16) seen;
    Cell<tag_t>(size = 1) cell;
    action drop() { mark_to_drop(std); }
    action send(bit<9> port) { std.egress_spec = port; hdr.tags.pop_front(1); }
    @name("by_address") table routes {
        key = { hdr.link.to: lpm; hdr.tags[0].isValid(): exact @name("tagged"); }
        actions = { send; drop; @defaultonly .NoAction; }
        const entries = { (1 &&& 3, true): send(port = 2); }
        default_action = drop();
        size = 64;
    }
    apply {
        bit<32> count = (bit<32>) twice(1) / 2; /* once */
        seen.read(count, 0);
        if (routes.apply().hit) { meta.both.left.last = cell.get().last; } else exit;
        switch (routes.apply().action_run) { send: { hdr.link.setValid(); } default: { } }
        for (bit<8> i in 0 .. 3) { if (i == 2) break; count[7:0] += i; }
        hdr.link = { to = 1, from = 2, type = 3 };
    }
}
control Out(packet_out packet, in headers hdr) { apply { packet.emit(hdr); } }
V1Switch(In(), Sums(), Route(), Route(), Sums(), Out()) main;
"""
GRAMMAR = p4.grammar()
OPEN = p4.grammar(open_names=True)


@pytest.mark.parametrize("text", [PROGRAM, PROGRAM.replace("\n", "\r\n"), PROGRAM.rstrip()])
def test_a_whole_program_is_accepted(text):
    assert accepts(GRAMMAR, text)
    assert accepts(OPEN, text)


def test_every_renamed_reference_is_blocked_unless_names_are_open():
    references = p4_judge.references(PROGRAM)
    assert len(references) > 120
    assert all(each.exists for each in references)
    assert list(judging.unblocked(ENGINE, GRAMMAR, PROGRAM, references)) == []
    still_blocked = {*references} - {*judging.unblocked(ENGINE, OPEN, PROGRAM, references)}
    assert {each.name for each in still_blocked} <= {"apply", "action_run"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("hdr.link.to: lpm", "hdr.link.port: lpm"),  # another header's field
        ("meta.both.left.last", "meta.both.left.to"),
        ("lookahead<tag_t>().last", "lookahead<link_t>().last"),
        ("transition start", "transition finish"),
        ("state start", "state first"),
        ("state tag", "state start"),
        ("{ send; drop;", "{ send;"),  # the default action is not listed
        ("{ send: {", "{ twice: {"),
        ("seen.read(count, 0)", "seen.count(0)"),
        ("seen.read(count, 0)", "seen.read(port, 0)"),  # an action's parameter
        ("hdr.link = {", "count = i; hdr.link = {"),
        ("(bit<32>) twice(1)", "count"),
        ("mac_t from", "mac_t to"),
        ("bit<32> count", "bit<32> HOPS = 1; bit<32> count"),
        ("error { TooDeep }", "error { TooDeep, NoMatch }"),
        ("count[7:0] += i", "TAGGED = i"),
        ("else exit", "else break"),
        ("#include <v1model.p4>", ""),
        ("U peek<U>", "V peek<U>"),
        ("typedef bit<48> mac_t", "typedef PortId_t mac_t"),
    ],
)
def test_a_name_that_exists_elsewhere_is_blocked(right, wrong):
    assert right in PROGRAM
    assert not accepts(GRAMMAR, PROGRAM.replace(right, wrong))


def test_a_parser_stays_open_until_its_states_exist():
    text = "parser p() { state start { transition later; } "
    assert not is_viable(GRAMMAR, text + "}")
    assert accepts(GRAMMAR, text + "state later { } }")


def test_a_token_budget_declares_what_is_owed():
    text = "parser p() { state start { transition select(1) { 1: ipv4; 2: udp; 3: tcp; "
    matcher = ENGINE.matcher(GRAMMAR, max_tokens=len(text) + 90)
    assert all(map(matcher.accept, text.encode()))
    for _ in range(89):
        if not matcher.is_complete:
            byte = max(each for each in allowed(matcher) if each < 127)
            assert matcher.accept(byte)
            text += chr(byte)
    assert matcher.is_complete
    assert p4_judge.ghosts(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "control c() { table t { key = { 1",
        "control c() { table t { actions = { @",
        "control c() { table t { actions = { } default_a",
        "const bit<8> NoAction = 1;\n#in",
        "struct s { error ",
        "const bit<8> A = 1;\n#e",
        "const bit<8> A = 1; action f() { .A",
    ],
)
def test_what_cannot_be_completed_is_not_begun(text):
    assert is_viable(GRAMMAR, text[: text.rindex(" ", 0, -2)])
    assert not is_viable(GRAMMAR, text)


def test_the_version_macro_chooses_v1model():
    text = "#define V1MODEL_VERSION 20200408\n#include <v1model.p4>\ncounter<PortId_t>"
    assert accepts(GRAMMAR, text + "(1, CounterType.bytes) c;")
    assert not is_viable(GRAMMAR, text.replace("2020", "2018"))


def test_an_inner_name_hides_an_outer_one():
    text = "header h { bit a; } const h x = {1}; action f(bit x) { bit y = %s; }"
    assert accepts(GRAMMAR, text % ".x.a")
    assert not accepts(GRAMMAR, text % "x.a")


@pytest.mark.parametrize(
    "context",
    [
        "header h { bit<8> ttl; }",
        "\ufeff#include <core.p4>\r\nheader h { bit<8> ttl; } // no line end",
        "// shared\n#ifndef H\n#define H\nheader h { bit<8> ttl; }\n#endif // H\n// end",
    ],
)
def test_a_context_gives_its_declarations(context):
    grammar = p4.grammar(context)
    assert accepts(grammar, "action a(inout h x) { x.ttl = 1; }")
    assert not is_viable(grammar, "action a(inout h x) { x.h")


def test_the_environment_after_one_output_can_seed_the_next():
    matcher = ENGINE.matcher(GRAMMAR)
    assert all(map(matcher.accept, b"const bit K = 1;\n"))
    assert matcher.environment.names == {"K": "constant"}
    assert accepts(p4.grammar(matcher.environment), "const bit L = K;")


def test_a_bad_context_is_an_error_with_its_place():
    with pytest.raises(gm.GrammarError, match="line 2, column 12"):
        p4.grammar("header h { bit a; }\nstruct s { ghost g; }")
    with pytest.raises(gm.GrammarError, match="unfinished"):
        p4.grammar("control c() {")
    with pytest.raises(gm.GrammarError, match="not dict"):
        p4.grammar({})


def test_the_judge_finds_ghosts_in_a_text_that_was_cut_off():
    prefix = kernel_prompts.P4[3].prefix
    assert p4_judge.ghosts(prefix + "ipv4.tos = x; hdr.ip", finished=False) == ["tos", "x"]
    assert p4_judge.ghosts("parser p() { state start { } state end", finished=False) == []
    assert all(is_viable(GRAMMAR, each.prefix) for each in kernel_prompts.P4)


@pytest.mark.parametrize(
    "statement",
    [
        "hdr . link\n.to = hdr.tags [0] . port;",
        "bit<8> bytes[4]; bytes[1] = (bit<8>) hdr.tags.size;",
        "hdr.link.isValid();",
        "@refers_to(any, [text]) { }",
        "tuple<link_t, tag_t> both; count = both[1].port;",
        "pair<pair<link_t>> deep; deep.left.right.setValid();",
    ],
)
def test_more_syntax(statement):
    assert accepts(GRAMMAR, PROGRAM.replace("seen.read(count, 0);", statement))


def test_an_initialiser_defines_methods_of_its_extern():
    text = "extern E { E(); abstract bit f(in bit a); } E() e = { bit %s(in bit b) { return b; } };"
    assert accepts(GRAMMAR, text % "f")
    assert not accepts(GRAMMAR, text % "g")


def test_type_arguments_are_put_in_all_at_once():
    text = """header a_t { bit a; } header b_t { bit b; } struct two<A, B> { A x; B y; }
        struct swapped<A, B> { two<B, A> inner; }
        action f(swapped<a_t, b_t> s) { s.inner.%s = 1; }"""
    assert accepts(GRAMMAR, text % "x.b")
    assert not accepts(GRAMMAR, text % "x.a")


def test_a_parser_may_owe_many_states():
    cases = "".join(f"{n}: s{n};" for n in range(100))
    states = "".join(f"state s{n} {{}}" for n in range(100))
    assert accepts(
        GRAMMAR, f"parser p() {{ state start {{ transition select(1) {{{cases}}} }} {states} }}"
    )


def test_random_walks_end_and_hold_no_ghost():
    walker = Walker(GRAMMAR, [PROGRAM])
    for seed in range(SEEDS):
        text = walker.walk(random.Random(seed))
        if text.count("#") <= PROGRAM.count("#"):  # the judge knows no preprocessor
            assert p4_judge.ghosts(text) == [], (seed, text)
        assert accepts(OPEN, text), (seed, text)
