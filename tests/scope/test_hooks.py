"""Hooks in a checked language, nested languages, namespaces, letter case and free indentation."""

import pytest
from scope_checks import check, language

import gramask as gm
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.scope import AnyName, DeadEndError, Hooks, Language, check_language, parts

MODULES = {"math": ["pi", "sin"], "empty": []}


class Imports(Hooks):
    def modules(self, env):
        return MODULES

    def take_all(self, env, module):
        for name in MODULES[module]:
            env = env.declare(name, "var")
        return env

    def choose(self, env, module):
        return env.note("module", module)

    def exports(self, env):
        return MODULES[env.noted("module")]

    def others(self, env):
        return AnyName(but=MODULES)

    def query(self, env):
        return gm.languages.sql.grammar({"t": ["a"]})

    def owe(self, env):
        return env.note("owed", True)

    def pay(self, env):
        return env.note("owed", None)

    def is_paid(self, env):
        return not env.noted("owed")

    def payment(self, env):
        return None if self.is_paid(env) else "pay;"

    def wrong(self, env):
        return 3


IMPORTING = """
root ::= ("import " @do(take-all, @offer(modules)) ";" | "use " @ref(var) ";"
       | "see " @do(choose, @offer(modules)) ("." @offer(exports))? ";"
       | "new " @offer(others) ";")*
"""


def test_references_see_what_hooks_declare():
    grammar = language(IMPORTING, Imports()).grammar()
    check(grammar, "import math;use pi;", "¦use", "import empty;¦use", "import ¦os")
    check(grammar, "new mat;new maths;", "new math¦;")


def test_a_hook_is_tested_before_the_text_that_leads_to_it():
    importing = language(IMPORTING, Imports())
    check(importing.grammar(), "see math.sin;", "see empty¦.")
    assert check_language(importing, walks=10, steps=40)


def test_the_parts_of_an_offer_give_its_syntax():
    class Again(Hooks):
        def keep(self, key, env, text):
            return env.note(key, text)

        def kept(self, key, env):
            return env.noted(key)

    twice = language(
        'root ::= @do(keep("a"), list) "=" @offer(kept("a"), list)\n'
        'list ::= "(" (@ref(var) | list) ")"',
        Again(),
    )
    check(twice.grammar({"x": "var", "y": "var"}), "((x))=((x))", "(x)=(¦y", "(¦z")
    check(twice.grammar(policy="open"), "(z)=((w))", "(z)=¦w")


def test_open_names_call_no_hook():
    check(language(IMPORTING, Imports()).grammar(policy="open"), "import os;see a.b;use c;")


def test_a_language_with_a_start_takes_any_context():
    class Started(Hooks):
        def start(self, env, context):
            return super().start(
                env, {name: {"sort": "var", "size": 1} for name in context.split()}
            )

    started = language('root ::= @ref(var) " " @ref(var, size=1)', Started())
    check(started.grammar("a b"), "a b", "¦c")
    check(started.grammar("c"), "c c", "¦a")
    with pytest.raises(gm.GrammarError, match="has no text"):
        started.grammar("")


def test_check_language_finds_the_dead_end_that_a_hook_leaves():
    faulty = language('root ::= @do(choose, @offer(modules)) "." @offer(exports)', Imports())
    with pytest.raises(DeadEndError, match="nothing may follow after 'empty'") as caught:
        check_language(faulty)
    assert caught.value.text == "empty"
    endless = language('root ::= "a" | "b" @do(owe) " "* @when(is-paid) "."', Imports())
    with pytest.raises(DeadEndError, match="after 'b"):
        check_language(endless)


def test_a_token_budget_writes_the_completion():
    text = 'root ::= ("owe;" @do(owe) | "pay;" @do(pay))* @when(is-paid, completion=payment) "."'
    matcher = byte_matcher(language(text, Imports()).grammar(), "owe;", max_tokens=10)
    assert not matcher.fork().accept(ord("o"))
    assert all(map(matcher.accept, b"pay;.")) and matcher.is_complete


def test_a_nested_language_leaves_the_outer_names_alone():
    text = 'root ::= "let " @declare(var) "=`" @embed(query) "`;" @ref(var)'
    sql = parts.sequence("let ", parts.declare("var"), "=`", Imports().query(None), "`;")
    for outer in language(text, Imports()), Language({"root": sql + parts.ref("var")}):
        check(outer.grammar(), "let x=`SELECT a FROM t`;x", "let x=`SELECT a FROM t`;¦a")
        assert not outer.grammar().accepts("let x=`SELECT x FROM t`;x")


def test_a_language_may_nest_in_itself():
    inner = language('root ::= @declare(var) "=" @ref(var)').grammar()
    outer = Language({"root": parts.declare("var") + "(" + inner + ")" + parts.ref("var")})
    check(outer.grammar(), "a(b=b)a", "a(b=¦a", "a(b=b)¦b")


@pytest.mark.parametrize(
    ("rule", "hooks", "message"),
    [
        ("@offer(modules)", None, "needs Python"),
        ("@offer(module)", Imports(), "no hook 'module'; did you mean 'modules'"),
        ("@offer(__init__)", Imports(), "no hook"),
        ("@offer(wrong)", Imports(), "wrong must give names"),
        ("@do(wrong) @offer(modules)", Imports(), "wrong must give an Environment"),
        ('"a"', Imports, "an instance"),
    ],
)
def test_faulty_hooks_are_named(rule, hooks, message):
    with pytest.raises(gm.GrammarError, match=message):
        language(f"root ::= {rule}", hooks).grammar({"x": "a"}).accepts("math")


SPACES = """
%namespace label
root ::= ("var " @unique(var) ";" | "use " @ref(var) ";"
       | @fresh(label) ":" | "goto " @forward(label) ";")*
"""


def test_namespaces_keep_equal_names_apart():
    spaces = language(SPACES)
    check(
        spaces.grammar(),
        "goto a;var a;use a;a:",
        "var a;a:use a;var a¦;",
        "a:a¦:",
        "var a;goto a;¦",
    )
    both = {"a": [{"sort": "var"}, {"sort": "label"}]}
    check(spaces.grammar(both), "use a;goto a;")
    assert byte_matcher(spaces.grammar(both)).environment.to_data() == both
    with pytest.raises(gm.GrammarError, match="only one namespace"):
        language("%namespace a\n%namespace b a")


def test_case_may_be_ignored():
    grammar = language(f'%ignore-case\n%reserved "if"\n{SPACES}').grammar({"Pi": "var"})
    check(grammar, "use PI;var aB;use Ab;goto X;x:", "var ab;var AB¦;", "var IF¦;", "var pi¦;")
    paths = language('%ignore-case\nroot ::= @path(@ref() ("." @member)*)')
    check(paths.grammar({"a": {"members": {"Bc": {"members": ["f", "d"]}}}}), "A.bC.D", "a.bc.¦e")


def test_each_block_chooses_its_own_indentation():
    grammar = language(r"""
    %indent any
    root ::= line+
    line ::= @margin ("x\n" | "if:\n" @indent(line+))
    """).grammar()
    check(
        grammar,
        "if:\n  x\n  if:\n  \t x\n  x\nif:\n     x\nx\n",
        "if:\n¦x",
        "if:\n    x\n  ¦x",
        "if:\n  x\n  ¦ x",
        "¦ x",
    )


def test_a_late_test_is_not_made_before_its_text():
    early = language('root ::= "ab" @when(is-paid) "." | "c"', Imports())
    rules = 'root ::= @do(owe) ("ab" @when(is-paid{}) "." | "c")'
    assert early.grammar().accepts("ab.")
    assert language(rules.format(""), Imports()).grammar().viable_prefix("ab.") == ""
    assert language(rules.format(", late=true"), Imports()).grammar().viable_prefix("ab.") == "ab"
    rules = 'root ::= @do(choose, "empty") ("." @offer(exports, late=true) | ";")'
    assert language(rules, Imports()).grammar().viable_prefix("empty.a") == "empty."


def test_parses_that_call_one_hook_share_the_call():
    calls = []

    class Counting(Hooks):
        def see(self, env, text):
            calls.append(text)
            return env.note("seen", text)

        def has_seen(self, env):
            return env.noted("seen")

    rules = 'root ::= (@do(see, [a-c]) "bc" | @do(see, [a-z]) "bd") @when(has-seen)'
    assert language(rules, Counting()).grammar().accepts("abc")
    assert calls == ["a"]


def test_a_rule_varies_with_the_variables_in_its_name():
    rules = """
    %reserved "if"
    %vary S tight loose
    root   ::= sum-tight
    sum-S  ::= term-S (S "+" S term-S)*
    term-S ::= @name | "(" sum-loose ")"
    tight  ::= ""
    loose  ::= " "*
    """
    grammar = language(rules).grammar()
    assert grammar.accepts("a+(b + iffy)")
    assert grammar.viable_prefix("a + b") == "a"
    assert grammar.viable_prefix("a+if+b") == "a+if"
    with pytest.raises(gm.GrammarError, match="'term-loose' is not defined"):
        language('%vary S tight loose\nroot ::= sum-tight\nsum-S ::= term-S\nterm-tight ::= "a"')


@pytest.mark.parametrize("order", [1, -1])
def test_a_rule_for_one_value_replaces_the_varied_one(order):
    rules = ['say-S ::= "any"', 'say-b ::= "own"'][::order]
    grammar = language("\n".join(["%vary S a b", "root ::= say-a say-b", *rules])).grammar()
    assert grammar.accepts("anyown") and not grammar.accepts("anyany")
    with pytest.raises(gm.GrammarError, match=r"'say-[ab]' is already defined"):
        language("\n".join(["%vary S a b", "root ::= say-a", *rules, rules[0]]))


def test_a_register_may_hold_either_name_of_two_namespaces():
    either = language('%namespace t\nroot ::= @ref(s | t, hold=h) "." @ref(of=h)')
    seed = {"a": [{"sort": "s", "members": ["x"]}, {"sort": "t", "members": ["y"]}]}
    check(either.grammar(seed), "a.x", "a.y", "a.¦z")


@pytest.mark.parametrize("indent", ["any", f'"{" " * 30}"'])
@pytest.mark.parametrize("budget", [150, 240, 330])
def test_a_token_budget_allows_for_wide_margins(indent, budget):
    text = r'root ::= @margin ("x\n" | "if\n" @indent(root) @margin "else\n" @indent(root))'
    matcher = byte_matcher(language(f"%indent {indent}\n{text}").grammar(), max_tokens=budget)
    output = b""
    while options := next_bytes(matcher):
        liked = b"i " if output.endswith(b" " * 30) else b" i"
        output += bytes([next((byte for byte in liked if byte in options), options[0])])
        matcher.accept(output[-1])
    assert matcher.is_complete and len(output) < budget


class Macros(Hooks):
    def define(self, env, name):
        return env.note("macros", self.macros(env) | {name})

    def macros(self, env):
        return env.noted("macros", frozenset())

    def enter(self, env):
        return env.enter()


def test_a_hook_can_bar_new_names():
    text = 'root ::= ("#" @do(define, @name) ";" | "let " @declare(var, but=macros) ";")*'
    check(language(text, Macros()).grammar(), "let a;#b;let bc;", "#b;let b¦;")
    with pytest.raises(gm.GrammarError, match="could use up"):
        language("root ::= @fresh(var, names=/[ab]/, but=macros)", Macros()).grammar()


def test_open_names_refuse_nothing_that_a_hook_allows():
    nested = language('root ::= (@fresh(var) ";" | "{" @do(enter))*', Macros())
    check(nested.grammar(), "a;{a;", "a;a¦;")
    check(nested.grammar(policy="open"), "a;{a;")


def test_a_variable_may_stand_for_a_kind():
    grammar = language("""
        %vary K var type
        root  ::= (use-var | use-type)*
        use-K ::= "+" @fresh(K) ";" | "?" @ref(K) ";"
    """).grammar({"int": "type"})
    check(grammar, "?int;+x;?x;", "?¦y")


def test_a_budget_declares_forward_references_by_their_completion():
    grammar = language("""
        root ::= @settle("{" (goto | "label " @fresh(label) " {}")* "}")
        goto ::= "goto " @forward(label, completion=["label ", " {}"]) ";"
    """).grammar()
    text = "{" + "".join(f"goto n{index};" for index in range(20))
    room = len("".join(f"label n{index} {{}}" for index in range(20)) + "}") + 60
    matcher = byte_matcher(grammar, text, max_tokens=len(text) + room)
    while not matcher.is_complete:
        text += chr(byte := max(next_bytes(matcher)))
        assert matcher.accept(byte)
    assert grammar.accepts(text)


@pytest.mark.parametrize("form", ["@do(define)", '@do(enter, "a")', '@when(macros("a"))'])
def test_a_hook_with_other_parameters_is_refused_at_its_place(form):
    with pytest.raises(gm.GrammarError, match=r"line 2, column 10: the hook \w+ is given env"):
        language(f"root ::= {form}", Macros())


def test_a_hook_may_choose_any_key_for_a_note():
    class Noting(Hooks):
        def write(self, env):
            for key in ("frames", "calls", "deferred", "saved", "margins"):
                env = env.note(key, 1)
            return env

    text = 'root ::= @do(write) @scope(@margin @defer(@declare(var)) " " @path(@ref(var)))'
    check(language(text, Noting()).grammar(), "a a", "a ¦b")
