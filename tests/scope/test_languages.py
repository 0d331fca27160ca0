import gc
import operator
from pathlib import Path

import pytest
from scope_checks import check, language
from support import ENGINE, accepts, allowed

import gramask as gm
from gramask import _core
from gramask.scope import Language, parts

EXAMPLES = Path(__file__).parents[2] / "examples"
LET = (EXAMPLES / "let.lang").read_text()


def guards_in(grammar):
    seen, pending, count = set(), [grammar.node], 0
    while pending:
        if (node := pending.pop()) not in seen and node.is_scoped | node.is_open:
            seen.add(node)
            kind, inner, arguments = _core.describe(node)
            count += kind == "action" and arguments[0] == "slot" and inner == [_core.EMPTY]
            pending += inner
    return count


def test_the_tutorial_language():
    check(
        gm.scope.language(LET).grammar(),
        "let a = 1;\nlet ab = a;\n{\nlet a = a + ab;\nlet c = a;\n}\nprint ab + a;\n",
        "print ¦a",
        "let a = ¦a",
        "let let¦ ",
        "let letter = 1;\nprint letter;\n",
        "let abc = 1;\nprint ab¦;",
        "{\nlet y = 1;\n}\nprint ¦y",
    )


def test_python_builds_the_same_language():
    total = parts.rule("term") + parts.repeat(" + " + parts.rule("term"))
    let = parts.defer("let ", parts.declare("var"), " = ", total)
    block = parts.scope("{\n", parts.repeat(parts.rule("stmt")), "}\n")
    rules = {
        "root": parts.repeat(parts.rule("stmt"), 1),
        "stmt": (let | "print " + total) + ";\n" | block,
        "term": parts.ref("var") | gm.regex("[0-9]{1,9}"),
    }
    built = Language(rules, names="[a-z][a-z0-9_]*", reserved=["let", "print"])
    assert built.regions == ("term",) and built.rules == ("root", "stmt", "term")
    first, second = (ENGINE.matcher(each.grammar()) for each in (built, gm.scope.language(LET)))
    for byte in b"let a = 1;\n{\nlet b = a;\nprint b + 2;\n}\nprint a;\n":
        assert allowed(first) == allowed(second)
        assert first.accept(byte) and second.accept(byte)


def test_a_grammar_may_stand_on_either_side_of_a_part():
    number, name = gm.regex("[0-9]+"), parts.ref("var")
    for root in (number | name, name | number):
        check(Language({"root": root}).grammar({"pi": "var"}), "12", "pi", "¦e", "1¦p")
    check(Language({"root": number + name}).grammar({"pi": "var"}), "2pi", "¦pi", "2¦")
    check(Language({"root": name + number}).grammar({"pi": "var"}), "pi2", "¦2", "pi¦")


@pytest.mark.parametrize("join", [operator.add, operator.or_])
def test_a_wrong_operand_is_named(join):
    with pytest.raises(TypeError, match="'Grammar' and 'int'"):
        join(gm.regex("a"), 5)
    with pytest.raises(TypeError, match="'int' and 'Grammar'"):
        join(5, gm.regex("a"))
    with pytest.raises(gm.GrammarError, match="a Grammar or a string, not int"):
        join(parts.ref(), 5)


def test_a_part_that_is_shared_many_times_over_meets_the_limit():
    part = parts.ref()
    for _ in range(40):
        part = parts.scope(part, "a", part)
    with pytest.raises(gm.GrammarError, match="grammar_size"):
        Language({"root": part, "twin": part}).grammar(["x"])


def test_a_token_spans_a_declaration_and_a_reference_and_is_rolled_back():
    tokens = [
        b"<end>",
        b"let x",
        b" = 1;\nprint x",
        b"y = 1;\nprint xy",
        b"y = 1;\nprint x;",
        b";\n",
    ]
    matcher = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0])).matcher(
        gm.scope.language(LET).grammar()
    )
    assert matcher.accept(1) and allowed(matcher, 6) == [2, 3]
    assert matcher.accept(2) and matcher.accept(5)
    twin = matcher.fork()
    matcher.rollback(2)
    assert matcher.environment.names() == []
    assert matcher.accept(3) and matcher.accept(5)
    assert (matcher.environment.names(), twin.environment.names()) == (["xy"], ["x"])


def test_a_construct_with_an_empty_slot_is_not_offered():
    rules = language('root ::= ("use " @ref(a) ";" | "new " @declare(a) ";" | "no " @ref(b))*')
    check(rules.grammar(), "¦use", "n¦o", "new x;use x;")
    check(rules.grammar({"x": "b"}), "no x", "new x;n¦o")


def test_the_callers_preconditions_reach_into_its_rules():
    grammar = language("""
        root ::= stmt stmt "return " @ref(var)
        stmt ::= "pass;" | "let " @declare(var) ";" | "def " @declare(fn) ";" | @scope("{" stmt "}")
    """).grammar()
    check(grammar, "pass;let x;return x", "pass;¦p", "{let x;}¦{", "let x;{def x;}return x")
    check(grammar, "let x;def x¦;", "let x;def xy;return x", "def x;let x;return x")


def test_a_counted_repeat_keeps_its_last_rounds_for_what_is_needed():
    text = 'root ::= ("-" | "a" @declare(a) ";" | "b" @unique(b) ";"){0,900} @ref(a) "," @ref(b)'
    check(language(text).grammar(), "-" * 898 + "¦-", "-" * 898 + "bx;¦-", "ax;by;x,y")


def test_only_needed_guards_are_placed():
    assert guards_in(gm.scope.language(LET).grammar()) == 0
    optional = language('root ::= ("use " @ref(a) ";" | "new " @declare(a) ";")*')
    assert guards_in(optional.grammar()) == 1
    assert guards_in(optional.grammar({"x": "a"})) == 0
    assert not language('root ::= "use " @ref(a)').grammar({"x": "a"}).node.is_scoped


def test_the_modes_of_declaration():
    grammar = language("""
        root ::= (("f " @fresh(v) | "u " @unique(v) | "= " @assign(v, new=true)) ";" | other)*
        other ::= @scope("{" root "}") | "? " @ref(v, new=true) ";"
    """).grammar({"g": "v"})
    check(grammar, "f g¦;", "{f g;}", "{f x;f x¦;", "{u g¦;", "{u x;}u x;")
    check(grammar, "= g;¦?", "= x;? x;", "{= x;}¦?")


def test_members_and_attributes_follow_a_register():
    seed = {
        "hdr": {"sort": "struct", "members": {"ip": {"members": {"ttl": "field"}}, "pad": None}},
        "none": "struct",
        "pair": {"sort": "type", "members": {"x": "field"}},
        "A": {"sort": "buffer", "shape": [2]},
        "B": {"sort": "buffer", "shape": [3]},
    }
    grammar = language("""
        root  ::= ((path | copy | local) ";")*
        path  ::= @ref(struct, hold=p) ("." @ref(of=p, hold=p))* "." @ref(field, of=p)
        copy  ::= "copy " @ref(buffer, hold=a) @scope("[" path "]")? " " @ref(shape=a.shape)
        local ::= @ref(type, hold=t) " " @fresh(struct, members=t.members)
    """).grammar(seed)
    check(grammar, "hdr.ip.ttl;", "¦none", "hdr.¦pad", "hdr.¦ttl", "pair v;v.x;", "pair v;v.¦ttl")
    check(grammar, "copy A A;", "copy A ¦B", "copy B[hdr.ip.ttl] B;")


def test_a_name_used_early_must_be_declared_later():
    grammar = language("""
        root ::= @settle(@scope("{" ("goto " @forward(label) ";" | @unique(label) ":")* "}"))+
    """).grammar()
    check(grammar, "{goto a;a:goto a;}{a:}", "{goto a;¦}", "{goto a;b:¦}", "{a:}{goto a;¦}")
    owing = "{" + "".join(f"goto n{index};" for index in range(128))
    check(grammar, owing + "goto ¦x", owing + "n0:goto x;¦}")
    once = language('root ::= (@forward(l) ",")* ":" @declare(l)').grammar()
    check(once, "ab,ab,:ab", "ab,¦c", "ab,:a¦", ":c")


def test_quoted_and_unicode_names():
    grammar = language(r"""
        %names /\p{L}+/
        %reserved "use"
        %quote "'" "'" "'"
        root ::= (("use " @ref(v) | "new " @fresh(v)) ";")*
    """).grammar({"a b": "v", "it's": "v", "größe": "v"})
    check(grammar, "use 'a b';use 'it''s';use größe;use 'größe';", "use ¦a", "use grö¦s")
    check(grammar, "new '名前';use 名前;", "new use¦;", "new 'use';use 'use';", "new 'use';use ¦u")
    check(grammar, "new x;new 'x'¦;", "new 'x''';use 'x''';", "new ''¦;")


def test_a_seeded_name_is_text_and_never_syntax():
    grammar = language('root ::= @ref() ";" @declare()').grammar(['a" | "b', ".*", "--x"])
    check(grammar, 'a" | "b;q', ".*;q", "--x;q", "¦b")


def test_indentation_opens_and_closes_blocks():
    grammar = language("""
        %indent "  "
        root ::= stmt (@newline stmt)*
        stmt ::= "!" @ref(v) | @scope("for " @declare(v) ":" @indent((@newline stmt)+))
    """).grammar()
    check(grammar, "for i:\n  for j:\n    !j\n  !i", "for i:\n ¦!", "for i:\n  !i\n¦!")


def test_left_recursion_and_empty_loops_may_hold_references():
    grammar = language("""
        root ::= ("#" @declare(v) ";")? sum
        sum  ::= wide "+" @ref(v) | "1"
        wide ::= (("-" @ref(v))?)* sum
    """).grammar()
    check(grammar, "1¦+", "¦-", "#x;1+x+x", "#x;-x-x1+x", "#x;-x1¦")


def test_a_small_set_of_names_is_exact_or_refused():
    grammar = language('%names /[ab]/\nroot ::= ("+" @fresh(v) | @scope("(" root ")"))*').grammar()
    check(grammar, "+a+b¦+", "+a+¦a", "+a+b(+a)")
    for body in '@fresh(v) "," @fresh(v)', '@declare(v) "," @declare(w) "," @ref(v)':
        with pytest.raises(gm.GrammarError, match=r"line 3, .*names are few"):
            language(f"%names /[ab]/\nroot ::= {body}").grammar()
        assert language(f"%names /[a-z]{{1,16}}/\nroot ::= {body}").grammar()


def test_a_policy_picks_a_level_for_each_region():
    rules = language("""
        %seed {"i": {"sort": "v", "type": "int"}, "j": {"sort": "v", "type": "int"}}
        %seed {"s": "v", "f": "fn"}
        %policy right pinned("j")
        root ::= @ref(v, type=int, region=left) "," @ref(v, type=int, region=right)
    """)
    offered = {"open": "xfsij", "declared": "fsij", "sorted": "sij", "filtered": "ij"}
    for level, names in offered.items():
        grammar = rules.grammar(policy={"left": level})
        assert [name for name in "xfsij" if accepts(grammar, f"{name},j")] == list(names)
        check(grammar, "i,¦i")
    check(rules.grammar(policy="open"), "x,y")
    check(rules.grammar({"i": "fn"}), "¦i")


def test_a_region_falls_back_only_where_it_is_told_to():
    rules = language('root ::= ("+" @declare(v) ";")? "use " @ref(v)')
    check(rules.grammar(), "¦use")
    check(rules.grammar(policy=["filtered", "open"]), "use ghost", "+x;use ¦g")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no text in this environment"),
        ({"environment": {"x": "w"}}, "no text in this environment"),
        ({"policy": "loose"}, "'loose' is no strictness level"),
        ({"policy": {"roots": "open"}}, "the regions are: root"),
        ({"policy": {"pinned": ["y"]}}, "'y' is pinned, but"),
        ({"policy": []}, "at least one strictness level"),
        ({"root": "start"}, "no rule 'start'"),
    ],
)
def test_a_grammar_that_cannot_be_made_is_refused(arguments, message):
    with pytest.raises(gm.GrammarError, match=message):
        language('root ::= "use " @ref(v)').grammar(**arguments)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Language({"root": parts.rule("other")}), "'other' is not defined"),
        (lambda: Language({"root": 5}), "expected a part"),
        (lambda: Language({"root": "a"}, reserved="let"), "list of strings"),
        (lambda: Language({"root": "a"}, names="a*"), "not the empty one"),
        (lambda: parts.repeat("a", 3, 2), "above the maximum"),
    ],
)
def test_the_builder_checks_its_arguments(build, message):
    with pytest.raises(gm.GrammarError, match=message):
        build()


def test_a_dropped_language_frees_its_nodes():
    def count_after_use():
        language('root ::= ("use " @ref(a) ";" | "new " @fresh(a) ";")*').grammar()
        for _ in range(3):  # nodes let go of their functions only once they are collected
            gc.collect()
        return _core.live_node_count()

    assert count_after_use() >= count_after_use()


def test_the_kernel_example():
    shapes = {"A": [64], "B": [64], "C": [8]}
    seed = {name: {"sort": "buffer", "shape": shape} for name, shape in shapes.items()}
    grammar = gm.scope.language((EXAMPLES / "kernel.lang").read_text()).grammar(seed)
    loop = "like C as D\nfor i < thread.x:\n    copy D, C\n    goto end\n"
    check(grammar, loop + "label end", loop + "n = 1¦", loop + "n = ¦i", "copy A, ¦C")


def test_a_loop_can_declare_the_owed_names_of_many_sorts():
    forms = (f'"{s}?" @forward({s}) ";" | "{s}!" @unique({s}) ";"' for s in "pqrstu")
    grammar = language(f'root ::= ({" | ".join(forms)} | @scope("(" root ")"))*').grammar()
    check(grammar, "p?a;q?b;(u?c;p!a;)u!c;q!b;", "p?a;q?b;p!a;¦", "p?a;q!a¦;")


def test_a_long_chain_of_rules_needs_no_stack():
    chain = "".join(f'r{index} ::= r{index + 1} | "{index}"\n' for index in range(400))
    check(language(f"{chain}r400 ::= @ref(v)").grammar({"x": "v"}, root="r0"), "x", "399", "¦y")


def test_what_a_scope_may_owe_depends_on_the_names_outside_it():
    grammar = language("""
        root  ::= ("+" @declare(v))? @scope("(" inner ")") ("." | @ref(v) ":" @declare(l))
        inner ::= ("+" @declare(v))? ("?" @forward(l))?
    """).grammar()
    check(grammar, "+x(?a)x:a", "+x(?a)¦.", "+x().", "(¦?", "(+x¦?", "(+x).")


def test_a_loop_that_settles_cannot_resolve_more_than_one_round_declares():
    text = 'root ::= ("?" @forward(l))* @settle("!" @declare(l))*'
    check(language(text).grammar(), "?a?a!a!b", "?a?¦b")


def test_a_new_name_does_not_make_the_engine_walk_the_old_ones_again():
    numbers = [str(n).encode() for n in range(10, 1000)]
    vocabulary = gm.Vocabulary([*ENGINE.vocabulary.tokens, *numbers], eos_ids=[256])
    engine, names = gm.Engine(vocabulary), [str(n * 379 % 1000) for n in range(400)]
    matcher = engine.matcher(language('root ::= (@declare(v) "=" @ref(v) ";")+').grammar())
    for count, name in enumerate(names, 1):
        assert all(map(matcher.accept, f"n{name}=n".encode()))
        mask = allowed(matcher, vocabulary.size)
        prefixes = {known[:end].encode() for known in names[:count] for end in (1, 2, 3)}
        assert {vocabulary.tokens[token] for token in mask} == prefixes
        assert all(map(matcher.accept, f"{name};".encode()))
    assert engine.stats().bytes < 14_000 * len(names)
