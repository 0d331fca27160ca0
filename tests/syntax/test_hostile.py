"""Hostile text works or names a limit. Tight limits keep the cases small."""

import json
import struct

import pytest
from support import BYTES, accepts, is_viable

import gramask as gm
from gramask.saved import envelope, read_grammar
from gramask.scope import Environment, language
from gramask.syntax import dispatch, regex

TIGHT = gm.Limits(grammar_size=100_000)


def lines(line, count, separator="\n"):
    return separator.join(line.format(i=i, j=i + 1, c=chr(0x100 + i)) for i in range(count))


def scoped(text, environment=None):
    return language(f"%gramask 1\n{text}").grammar(environment)


# From a front end and the text before and after its groups.
NESTED = {
    "regex": (gm.regex, "", "a"),
    "ebnf": (gm.ebnf, "root ::= ", '"a"'),
    "lark": (gm.lark, "start: ", '"a"'),
    "lark pattern": (lambda text: gm.lark(f"start: /{text}/"), "", "a"),
    "ebnf macro": (lambda text: gm.ebnf(f'root ::= Regex("{text}")'), "", "a"),
    "template": (lambda text: gm.Template(text).bind(x="a"), "root ::= ", "x"),
    "language": (scoped, "root ::= ", '"a"'),
    "language pattern": (lambda text: scoped(f"root ::= /{text}/"), "", "a"),
}


@pytest.mark.parametrize("name", NESTED)
def test_nesting_and_size_follow_the_limits_in_force(name):
    build, head, leaf = NESTED[name]

    def nested(depth):
        return build(head + "(" * depth + leaf + ")" * depth)

    assert accepts(nested(6), "a")  # and is now in any memo
    for limits, limit in (
        (gm.Limits(nesting=5), "nesting"),
        (gm.Limits(source_size=9), "source_size"),
    ):
        with limits, pytest.raises(gm.GrammarError) as caught:
            nested(6)
        assert caught.value.limit == limit
    with gm.Limits(nesting=120):
        assert accepts(nested(120), "a")
    with gm.Limits(nesting=10**6), pytest.raises(gm.LimitError, match="`nesting`"):
        build(head + f"({leaf}|{leaf} " * 3000 + ")" * 3000)


FORWARDS = lines('"u{i} " @forward(s{i}) ";" | "d{i} " @declare(s{i}) ";"', 3, "|")
COSTLY = {
    "many tokens": lambda: gm.ebnf("root ::= " + "[a] " * 50_000),
    "many comments": lambda: gm.ebnf('root ::= "a"' + "#\n" * 500_000),
    "folded properties": lambda: gm.regex("(?i)" + r"\p{L}" * 1000),
    "many lookbehinds": lambda: gm.regex(lines("(?<!{c})", 2000, "")),
    "a long trigger": lambda: gm.operators.wait("a" * 100_000),
    "many markers": lambda: gm.operators.wait([f"<{i}>" for i in range(20_000)]),
    "doubled terminals": lambda: gm.lark(
        "start: A0\n" + lines("A{i}: A{j} A{j}", 15) + "\nA15: /" + "[ab]c" * 500 + "/"
    ),
    "extensions": lambda: gm.lark('start: "a"\n' + lines('%extend start: "a{i}"', 5000)),
    "token ranges": lambda: gm.lark("start: " + "<[0-2000000]> " * 100),
    "many ignored": lambda: gm.lark('start: "a"\n' + lines("%ignore /{c}+/", 500)),
    "owed names": lambda: scoped(f"root ::= s root | s\ns ::= {FORWARDS}"),
    "leading calls": lambda: scoped(
        "root ::= r0\n" + lines('r{i} ::= r{j} ";"', 900) + "\nr900 ::= @declare(a)"
    ),
    "many kinds": lambda: scoped(
        'root ::= @ref(hold=h) "=" @ref(t=h.t)', {f"n{i}": {"t": i} for i in range(5000)}
    ),
}


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_compilation_names_the_limit(name):
    with TIGHT, pytest.raises(gm.GrammarError) as caught:
        COSTLY[name]()
    assert caught.value.limit == "grammar_size"
    assert accepts(gm.ebnf('root ::= "a"'), "a")


def test_a_higher_limit_lets_more_compile():
    text = "root ::= " + '"a" ' * 40_000
    with TIGHT, pytest.raises(gm.LimitError):
        gm.ebnf(text)
    assert accepts(gm.ebnf(text), "a" * 40_000)


@pytest.mark.parametrize(
    "build",
    [
        lambda: gm.ebnf('root ::= "a"{1' + " " * 200_000 + "x"),
        lambda: gm.Template("root ::= a{" + " " * 200_000 + "!"),
        lambda: gm.ebnf("root ::= " + "abc" * 30_000 + "\n" + "bca" * 30_000 + ' ::= "a"'),
    ],
)
def test_a_long_mistake_is_found_without_backtracking(build):
    with pytest.raises(gm.GrammarError, match=r"expected counts|not defined"):
        build()


def test_cyclic_and_shared_data_is_measured_as_if_written_out():
    cycle, shared = {}, []
    cycle["a"] = {"members": cycle}
    for _ in range(60):
        shared = [shared, shared]
    with pytest.raises(gm.GrammarError, match="`nesting`"):
        Environment(cycle)
    with gm.Limits(source_size=1000), pytest.raises(gm.GrammarError, match="`source_size`"):
        Environment().declare("a", shape=shared)


def test_tenants_share_no_memo(monkeypatch):
    built = []
    for module, name in (regex, "parse"), (dispatch, "_ranges"):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real: built.append(1) or real(*a))
    first, second = (gm.Engine(BYTES).tenant() for _ in range(2))
    counts = []
    for tenant in first, first, second:
        with tenant:
            gm.regex("se+cret")
            gm.operators.wait("secret")
        counts.append(len(built))
        built.clear()
    assert counts[0] == counts[2] > counts[1] == 0


def saved_file(path, nodes):
    text = json.dumps({"nodes": nodes, "warnings": [], "value": "text"}).encode()
    envelope.write(path, bytes(36) + struct.pack("<QI", len(text), 2) + text + bytes(4))
    return path


def test_a_saved_file_is_held_to_the_limits(tmp_path):
    path = saved_file(tmp_path / "saved", [["literal", [], "a"]] * 5000)
    assert accepts(read_grammar(path), "a")
    with gm.Limits(source_size=1000), pytest.raises(gm.GrammarError, match="`source_size`"):
        read_grammar(path)
    with TIGHT, pytest.raises(gm.GrammarError, match="`grammar_size`"):
        read_grammar(saved_file(path, [[]] * 500_000))


def test_a_literal_doubled_sixty_times_is_never_written_out(tmp_path):
    doubled = [["literal", [], "a"], *(["sequence", [i, i]] for i in range(60))]
    for grammar in [
        gm.ebnf("root ::= r0\n" + lines("r{i} ::= r{j} r{j}", 60) + '\nr60 ::= "a"'),
        read_grammar(saved_file(tmp_path / "saved", doubled)),
    ]:
        assert is_viable(grammar, "a" * 10_000)
        assert not accepts(grammar, "a" * 10_000)
