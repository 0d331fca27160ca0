"""With a Lark or GBNF grammar, only the scoping is induced."""

import pytest

import gramask as gm
from gramask.induce import induce

LARK = r"""
start: item+
item: "fn" NAME "(" separated{NAME, ","}? ")" block | statement
block: "{" statement* "}"
statement: "pub"? "let" NAME "=" sum ";" | "show" sum ";" | block | "label" NAME ";"
?sum: sum "+" term | term
term: NAME | INT | NAME "(" separated{sum, ","}? ")" | STRING
separated{x, comma}: x (comma x)*
STRING: /".*?"/
%import common (INT, WS, CPP_COMMENT)
%import common.CNAME -> NAME
%ignore WS
%ignore CPP_COMMENT
"""
PROGRAMS = [
    "let a = 1;\nfn f(x, y) { let b = x + y; show b + a; }\nshow f(a, 2);\n",
    "fn g(n) {\n  show n; // once\n  { let k = n; show k; }\n}\nlet c = g(3);\nshow c + c;\n",
    'let d = "s";\nfn h(p, q) { let e = p + d; show q + e; }\nshow h(d, d);\n',
]
GBNF = r"""
root  ::= line+
line  ::= ("state " name | "goto " name | "say \"" [^"\n]* "\"") "\n"
name  ::= [a-z] [a-z0-9]*
"""


def test_a_lark_grammar_gets_its_declarations_references_and_scopes():
    result = induce([*PROGRAMS, "let = 1;"], syntax=LARK)
    assert result.report.uncovered == {
        "example 4": "line 1, column 5: the syntax does not allow this"
    }
    assert result.report.accepted == (3, 4) and result.report.blocked.share == 1
    grammar = result.language.grammar()
    assert grammar.accepts("fn z(){show 1;}// no ghost\n label unseen; let w=z()+2;show w;")
    for text in [
        "show ghost;",
        "let a = a;",
        "fn f(x) { show x; } show x;",
        "{ let a = 1; } show a;",
        "leta = 1;",
        "publet a = 1;",
        "// let a = 1;\nshow a;",
        'show "a" "b";',
        "show 1 +;",
    ]:
        assert not grammar.accepts(text), text


def test_a_gbnf_grammar_may_use_names_before_their_declarations():
    examples = [
        f"goto {a}\nstate {b}\ngoto {a}\nstate {a}\nstate {a}{b}\ngoto {b}\n"
        for a, b in ("ab", "cd", "ef")
    ]
    grammar = induce(examples, syntax=GBNF).language.grammar()
    assert grammar.accepts('goto x1\nsay "a/b"\nstate x1\n')
    assert not grammar.accepts("goto x1\nstate x2\n")


def test_lark_names_are_unicode_and_a_keyword_of_any_case_needs_its_gap():
    syntax = 'start: ("let"i NAME | "show"i NAME)+\nNAME: /[^\\W\\d]\\w*/\n%ignore " "'
    result = induce([f"let {x} show {x}" for x in ("a", "b", "größe")], syntax=syntax)
    grammar = result.language.grammar()
    assert result.report.passed and grammar.accepts("LET é show é")
    assert not grammar.accepts("leta show a")


@pytest.mark.parametrize(
    ("syntax", "error", "message"),
    [
        ('start: "a" missing', gm.GrammarError, "missing"),
        ('start: NAME %json {"type": "null"}\nNAME: /[a-z]+/', gm.GrammarError, "cannot say this"),
        ('root ::= "a"+', gm.UsageError, "no rule or terminal for names"),
    ],
)
def test_a_syntax_that_cannot_be_used_is_named(syntax, error, message):
    with pytest.raises(error, match=message):
        induce(["a"], syntax=syntax)
