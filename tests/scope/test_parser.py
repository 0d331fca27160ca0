import random
from pathlib import Path

import pytest
from support import accepts

import gramask as gm

LET = (Path(__file__).parents[2] / "examples" / "let.lang").read_text()
EVERYTHING = r"""# a comment
%gramask 1
%names /[a-z]+/
%quote "[" "]"
%seed {"pi": {"sort": "v", "size": 1.5},
       "T": {"sort": "type", "members": ["x"]}}
root ::= stmt (@newline stmt)*  # another
%policy * filtered declared
stmt ::= /use/i " " @ref(v | w, size=1.5, region=use) | /[/#]\// @forward(l)
       | @defer(@ref(type, hold=t) " " @fresh(w, members=t.members, size=1.5, tags=["a"]))
       | "@" @scope(@declare(l, kind="a b", members={"y": null}) @indent(@newline stmt))
"""


def test_every_form_is_read():
    rules = gm.scope.language(EVERYTHING)
    assert rules.regions == ("stmt", "use") and rules.seed.names() == ["T", "pi"]
    assert accepts(rules.grammar(), "USE pi\n[T] a\nuse a\n#/b\n@b\n    use a")
    assert not accepts(rules.grammar(), "use [T]")


def test_a_byte_order_mark_and_windows_line_ends_change_nothing():
    grammar = gm.scope.language("\ufeff" + LET.replace("\n", "\r\n")).grammar()
    assert accepts(grammar, "let a = 1;\nprint a;\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: a scoped language begins with %gramask 1"),
        ('root ::= "a"', "begins with %gramask 1"),
        ("%gramask 2", "line 1, column 10: this gramask reads version 1"),
        (b"%gramask 1", "must be a string"),
    ],
)
def test_the_version_comes_first(text, message):
    with pytest.raises(gm.GrammarError, match=message):
        gm.scope.language(text)


@pytest.mark.parametrize(
    ("marked", "message"),
    [
        ("%¦name /a/", "expected a directive"),
        ("%names ¦/a*/", "not the empty one"),
        ("%names /a/\n%¦names /b/", "already defined on line 2"),
        ('%seed {"a": ¦}', "not JSON"),
        ('%seed ¦{"a": 5}', "at #/a: a sort must be"),
        ('%quote ¦"<"', "a quote is an opener"),
        ('%¦quote "a" "b"\nroot ::= @ref()', "may begin with the quote"),
        ('%names /a|b/\n%¦reserved "a" "b"', "only reserved words"),
        ("%policy ¦nowhere open\nroot ::= @ref()", "the regions are: root"),
        ("%policy ¦* loose", "no strictness level"),
        ("root ::= /a¦(b/", "never closed"),
        ("root ::= ¦/ab", "between slashes"),
        ('root ::= ¦"ab\nnext ::= "c"', "never closed"),
        ('root ::= "a" ¦rot', "did you mean 'root'"),
        ('root ::= "a"\n¦root ::= "b"', "already defined"),
        ('¦root[lazy] ::= "a"', "options are not available"),
        ("root ::= @¦let(v)", "one of declare"),
        ('root ::= @scope¦("a"', "never closed"),
        ("root ::= ¦@declare(a | b)", "one sort"),
        ("root ::= ¦@declare(a, hold=h)", "belongs on a reference"),
        ("root ::= ¦@forward()", "exactly one sort"),
        ("root ::= ¦@forward(l, type=a)", "not type"),
        ("root ::= @ref(a, ¦b)", "the sort comes first"),
        ("root ::= @ref(t=a, ¦t=b)", "given twice"),
        ("root ::= ¦@ref(of=h)", "nothing is ever held in 'h'"),
        ("root ::= ¦@ref(of=a, t=b.t)", "one register"),
        ('root ::= ¦@settle("a"?)', "must not match the empty text"),
        ('root ::= ¦@scope(root @ref()) | "a"', "begins with itself"),
        ("root ::= ¦@forward(l, names=/a|b/)", "could run out"),
        ('root ::= @forward(l) ":" ¦@declare(l, names=/a+/)', "spell it one way"),
    ],
)
def test_an_error_has_its_line_and_column(marked, message):
    with pytest.raises(gm.GrammarError, match=message) as caught:
        gm.scope.language("%gramask 1\n" + marked.replace("¦", "")).grammar()
    before = marked.partition("¦")[0].split("\n")
    assert (caught.value.line, caught.value.column) == (len(before) + 1, len(before[-1]) + 1)


def test_a_forward_reference_may_have_fewer_spellings_than_its_declaration():
    rules = 'root ::= ("go " (@forward(l, names=/[a-z]+/) | /[A-Z]+/) ";" | @declare(l) ":")*'
    grammar = gm.scope.language(f"%gramask 1\n{rules}").grammar()
    assert grammar.accepts("go OUT;go end;end:") and not grammar.accepts("go end;End:")


def test_forward_references_in_many_recursive_rules_compile():
    rules = "".join(
        f'r{n} ::= "" | "," @forward(l) r{(n + 1) % 60} | " " @declare(l) r{(n + 7) % 60}\n'
        for n in range(60)
    )
    grammar = gm.scope.language(f'%gramask 1\nroot ::= (r0 ";")*\n{rules}').grammar()
    assert grammar.accepts(",a,b; b a;") and not grammar.accepts(",a,b; b;")


def test_a_damaged_file_raises_nothing_but_grammar_errors():
    rng, refused = random.Random(0), 0
    for _ in range(300):
        start = rng.randrange(len(EVERYTHING))
        insert = rng.choice(["", *'@%/"()|=,.*{[\n', "null", "\ud800"])
        try:
            text = EVERYTHING[:start] + insert + EVERYTHING[start + rng.randrange(4) :]
            gm.scope.language(text).grammar()
        except gm.GrammarError:
            refused += 1
    assert 100 < refused < 300
