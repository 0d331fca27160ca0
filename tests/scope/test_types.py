"""Paths through types, and types that the text defines."""

import pytest
from scope_checks import check, language

import gramask as gm
from gramask.scope import ANY, Signature, Symbol, Type, TypeVariable, check_language

C_LIKE = language(r"""
%namespace type
%seed {"int": "type"}
root   ::= (struct | decl ";" | func | let | "?" value ";" | "!" call ";")*
struct ::= @define("struct " @fresh(type) "{" @members((decl ";")*) "}")
decl   ::= @define(type " " @fresh(var))
type   ::= @type(@ref(type)) @array("[" [0-9] "]")*
func   ::= @define("fn " type " " @fresh(var)
           @scope("(" @parameters((decl ("," decl)*)?) "){" ("?" value ";")* "}"))
let    ::= @defer(@define("let " @declare(var) "=" @type(@ref(var) step*))) ";"
value  ::= @path(@ref(var) step*) | [0-9]
call   ::= @path(@ref(var) step* @call("(" args ")"))
step   ::= "." @member | @element("[" value "]") | @call("(" args ")")
args   ::= (arg ("," arg)*)?
arg    ::= (@keyword "=")? value
""")
POINT = "struct P{int x;int y;}"


def test_members_and_elements_come_from_the_text():
    declared = POINT + "P p;P[4] ps;"
    check(
        C_LIKE.grammar(),
        declared + "?p.x;?ps[p.y].x;",
        declared + "?p.¦z",
        declared + "?p¦[",
        declared + "?ps¦.",
        declared + "?p.x¦.",
        declared + "?¦x",
        declared + "let q=ps[0];?q.y;?q.¦z",
    )


def test_a_struct_may_hold_itself():
    nodes = "struct N{N next;N[2] kids;int v;}N n;"
    check(C_LIKE.grammar(), nodes + "?n.next.kids[0].next.v;", nodes + "?n.next.next.¦w")


def test_a_call_takes_each_keyword_once_and_gives_its_result():
    function = POINT + "fn P f(int a,int b){?f(a=b);}"
    check(
        C_LIKE.grammar(),
        function + "?f(b=1,a=f(b=2).x).y;",
        function + "?f(a=1,¦a=",
        function + "?f(¦c=",
        function + "?f()¦(",
        function + "?¦a",
        "fn int f(int a){?f(¦b",
    )


def test_a_step_is_offered_only_if_the_path_can_end():
    f = Type(signature=Signature())
    inner = Type("inner", lambda: {"run": f, "size": Type(), "again": inner})
    dull = Type("dull", lambda: {"again": dull})
    seed = [Symbol("a", "var", type=Type("outer", {"b": inner, "c": dull}))]
    grammar = C_LIKE.grammar([*seed, Symbol("d", "var", type=dull)])
    check(grammar, "!a.b.again.run();", "!a.¦c", "!a.b.¦s", "!¦d", "!a.b¦;", "?d.again;")
    check(C_LIKE.grammar(), "¦!", "int x;¦!")


def test_a_seed_of_plain_data_may_be_cyclic():
    user = {"friends": {"element": "User"}, "find": {"parameters": ["id"], "result": "User"}}
    seed = {"me": {"sort": "var", "type": "User"}, "User": {"sort": "type", "members": user}}
    check(C_LIKE.grammar(seed), "?me.friends[0].find(id=1).friends;User u;?u.find();", "?me.¦x")


def test_anything_may_follow_an_open_type():
    check(C_LIKE.grammar([Symbol("a", "var", type=ANY)]), "?a.b[1].c(d=1).e;", "?a(k=1,k¦=")


def test_open_names_keep_the_syntax_alone():
    check(C_LIKE.grammar(policy="open"), "T[2] t;?a.b[c](d=1);!e();", "!e¦;")


def test_walks_meet_no_dead_end():
    example = POINT + "fn P f(int a){?a;}P[2] p;?p[0].x;!f(a=1);"
    assert len(set(check_language(C_LIKE, examples=[example], walks=10, steps=40))) == 10


def test_types_are_equal_by_content_or_by_key():
    assert Type("T", ["a", "b"]) == Type("T", ["b", "a"]) != Type("T", ["a"])
    assert Type("T", list) != Type("T", list)
    assert Type("T", list, key=1) == Type("U", list, key=1)
    with pytest.raises(gm.GrammarError, match="members must be"):
        Type("T", "ab")


def test_substitution_reaches_members_elements_and_results():
    t, point = TypeVariable("T"), Type("P", ["x"])

    def box(own):
        return Type("box", {"get": Type(signature=Signature(result=own))}, element=own)

    assert box(t).substitute({t: point}) == box(point)


def test_a_global_name_is_reached_past_those_that_hide_it():
    grammar = language("""
        root ::= item*
        item ::= @declare(var) ";" | "?" @path((@ref(var) | "::" @global(var)) ("." @member)?) ";"
               | @scope("{" item* "}")
    """).grammar({"p": {"sort": "var", "members": ["x"]}})
    check(grammar, "{p;?::p.x;}", "{p;?p¦.", "{q;?::¦q", "q;{?::q;}")


class Builtins(gm.scope.Hooks):
    def add_size(self, env):
        return env.declare("size", "field")

    def forget(self, env):
        return gm.scope.with_current_type(env, gm.scope.PLAIN)


def test_what_a_hook_declares_is_a_member_too():
    text = """
        root ::= @define(@fresh(var) @members("{" @do(add-size) "}")) @path(@ref(var) "." @member)
    """
    check(language(text, Builtins()).grammar(), "a{}a.size", "a{}a.¦x")


def test_a_step_after_a_hook_is_not_begun_unless_it_can_end():
    text = 'root ::= @path(@ref() ("!" | @do(forget) "." @member))'
    check(language(text, Builtins()).grammar({"p": {"members": ["x"]}}), "p!", "p¦.")


def test_a_closed_type_variable_has_no_members():
    names = [
        Symbol("a", type=TypeVariable("T")),
        Symbol("b", type=TypeVariable("T", is_open=False)),
    ]
    check(language('root ::= @path(@ref() ("." @member)?)').grammar(names), "a.x", "b¦.")


def test_a_forward_reference_has_its_type_once_it_is_declared():
    grammar = language("""
        root   ::= @settle((struct | "?" @path(@ref(type) ("." @member)*) ";")+)
        struct ::= @define("struct " @fresh(type) "{" @members(field*) "}")
        field  ::= @define(@type(@forward(type)) " " @fresh(field)) ";"
    """).grammar()
    assert grammar.accepts("struct A{B b;}struct B{A a;}?B.a.b;")
    assert not grammar.accepts("struct A{B b;}struct B{A a;}?B.a.c;")


def test_a_function_with_too_few_keywords_is_not_begun():
    calls = language('root ::= @path(@ref() @call("(" two ")"))\ntwo ::= @keyword "," @keyword')
    check(
        calls.grammar({"f": {"parameters": ["a"]}, "g": {"parameters": ["a", "b"]}}), "g(b,a)", "¦f"
    )


def test_a_member_may_have_a_pattern_of_its_own():
    members = language("""
        root ::= @define(@fresh(var) "{" @members(@fresh(field, names=/%[a-z]+/)) "}") use
        use  ::= @path(@ref(var) "." @member)
    """)
    check(members.grammar(), "a{%x}a.%x", "a{%x}a.%¦y")
    check(members.grammar(policy="open"), "a{%x}a.%y")


@pytest.mark.parametrize(
    ("rules", "members", "message"),
    [
        ('root ::= @path(@ref() ("." @member)?)', ["a-b"], "'a-b' does not match"),
        ('root ::= "?" @path(@ref() "." @member)', [], "no path can end"),
        ('root ::= @path(name "." @member)\nname ::= @ref()', ["x"], "inside its @path"),
        ('root ::= @ref(hold=h) @path(@ref(of=h) "." @member)', ["x"], "use @member"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused(rules, members, message):
    with pytest.raises(gm.GrammarError, match=message):
        language(rules).grammar({"p": {"members": members}})


def test_a_keyword_in_a_rule_is_a_step_of_the_path_that_calls_it():
    calls = language("""
    root ::= @path(@ref() @call("(" @path(key "." @member) ")"))
    key  ::= @keyword "="
    """)
    seed = {"f": {"parameters": {"a": "T"}}, "T": {"members": ["x"]}}
    check(calls.grammar(seed), "f(a=.x)", "f(a=.¦y)")
    with pytest.raises(gm.GrammarError, match="parameters of 'f' must be names"):
        calls.grammar({"f": {"parameters": 5}})
