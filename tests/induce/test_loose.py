"""Languages whose statements keep taking new shapes, as real ones do."""

import random

import pytest
from induce.drafting import check, draft_text

import gramask as gm


def names(rng, count):
    return ["".join(rng.sample("bcdfghjklmnpqrstvwxz", 4)) for _ in range(count)]


def test_a_statement_of_an_unseen_shape_parses_and_its_references_are_held():
    rng = random.Random(0)

    def program():
        a, b, c, f, member, *outside = names(rng, 8)
        terms = [a, b, f"-{a}", f"max({a}, {b})", f"{b}.{member}", f"{a}[{b}]", "2"]
        terms += [name.upper() for name in outside]
        x, y, z = (" * ".join(rng.sample(terms, rng.randint(1, 3))) for _ in "xyz")
        one, two = rng.choices(["int", "T*", "char"], k=2)
        body = f"{two} {c} = {x};\n  {a} += {c} + {y};\n  return {z};"
        return f"// a b\n{one} {a} = 1;\nvoid {f}({two} {b}) {{\n  {body}\n}}\n{a} = {f}({a});"

    head = "int n = 1;\n"
    good = ["(n ? [n, 'x'] : {n}) %= NEW; /* it's */ n.any--;", "n\n=\nn\n;"]
    bad = ["(n ? [ghost] : n);", "return ghost;", "n = nn;", "n = (n;", "// int m;\nn = m;"]
    bad += ["void g(int p) { }\nn = p;", "n = ghost == 1;"]
    check([program() for _ in range(12)], [head + x for x in good], [head + x for x in bad])


def test_names_after_a_sigil_are_held_in_strings_too_and_other_words_are_free():
    rng = random.Random(0)

    def script():
        a, b, first, *words = names(rng, 7)
        words = rng.sample([*words, f"${a}", f"x/${{{b}}}", f'"at ${b}"', "\\\n -y"], 7)
        return f"# a b\nSET {a} 1\nSET {b} on\n{first.upper()} {' '.join(words)}\n"

    good = ['SET v 1\nDO new-tool --flag "a/${v}.b $v" $v/c # $ghost\nNEVER seen\n']
    bad = ["DO $ghost", 'SET v 1\nDO "$vv"', 'DO "${ghost}"', "NEVER seen $ghost", "DO a#$ghost\n"]
    check([script() for _ in range(12)], good, bad)


def test_the_spelling_of_a_name_tells_outside_ones_from_those_declared_later():
    rng = random.Random(0)

    def schema():
        own = [name.title() for name in names(rng, 3)]
        fields = (
            [f" {rng.choice(own + names(rng, 2))} {x};\n" for x in names(rng, 3)] for _ in own
        )
        return "".join(f"record {x} {{\n{''.join(next(fields))}}}\n" for x in own)

    good = ["record Aa { Bb x; float y; }\nrecord Bb { }"]
    check([schema() for _ in range(12)], good, ["record Aa { Bb x; }", "record Aa { Bb Bb; }"])


def test_a_name_that_all_examples_choose_alike_is_found_by_its_keywords():
    rng = random.Random(0)
    lines = (
        f"pull {a} as base\ncopy {b} source=base {c}\n"
        for a, b, c in (names(rng, 3) for _ in "123")
    )
    examples = [*lines, *(" ".join(names(rng, count)) + "\n" for count in range(1, 13))]
    check(examples, ["pull x as new\ncopy y source=new z\n"], ["copy y source=ghost z\n"])


def test_a_name_is_not_hidden_from_the_rest_of_the_statement_that_needs_it():
    rng = random.Random(0)
    lines = ("let {0} = with {1} as {1}\nshow {0}\n".format(*names(rng, 2)) for _ in "1234")
    check(list(lines), ["let a = with b as b\nshow a\n"], ["let a = with b as c\n"])


def test_a_keyword_may_be_spelled_like_the_variable_of_the_loose_rule():
    examples = ["let a\nFRAME a 1\n", "let b\nFRAME (b)\n", "let c\nFRAME c\nuse c\n"]
    check([*examples, "let d\nuse d\n"], ["let z\nFRAME z\n"], ["let z\nuse y\n"])


def test_a_function_may_be_called_in_any_expression():
    rng = random.Random(0)
    text = "fun {0};\nvar {1} = {0}(1);\nvar {2} = 2;\nshow {1};\nshow {2} + {1};\n"
    examples = [text.format(*names(rng, 3)) for _ in "123"]
    check(examples, ["fun f ;\nshow f(f(1), 2) + 3;"], ["fun f;\nshow g(1);", "show 1 +;"])


@pytest.fixture(scope="module")
def c_like():
    rng = random.Random(0)

    def program():
        a, b, c, f, member, outside = names(rng, 6)
        terms = [a, b, f"{a}[{b}]", f"{b}.{member}", "2", f"({a} / 3)", f"{outside}({b})"]
        x, y, z = (" + ".join(rng.sample(terms, rng.randint(1, 3))) for _ in "xyz")
        body = f"int {c} = {x};\n  {a} += {c} * {y};\n  return {z};"
        return f'// a b c\nuse "x";\nint {a} = 1;\nint {f}(int {b}) {{\n  {body}\n}}\n'

    return draft_text([program() for _ in range(12)])


def test_positions_that_no_example_has_stay_open_and_may_declare(c_like):
    grammar = gm.scope.language(c_like).grammar()
    assert grammar.accepts("int a, b; long p; continue; out: f(size=b + p); use x.y as z;")
    assert not grammar.accepts("int a, b; f(size=b + c);")


def test_a_position_is_held_by_editing_its_rule(c_like):
    known, ghost = (f"int f = 1; int a = 1 + {x}(2);" for x in "fg")
    assert gm.scope.language(c_like).grammar().accepts(ghost)
    edited = gm.scope.language(c_like.replace("\ncalled ::= word\n", "\ncalled ::= name\n"))
    assert edited.grammar().accepts(known) and not edited.grammar().accepts(ghost)


def test_a_comment_is_not_also_read_as_an_operator_and_a_shorter_comment(c_like):
    grammar = gm.scope.language(c_like).grammar()
    assert grammar.accepts("int a = 4 / 2; /// b\nint c = a / // d\n a;")
    # After a slash and a space, `ghost` would adjoin `a`, and so be a new name.
    assert not grammar.accepts("int a = 1; a,/// b\n ghost(1) + ghost;")


@pytest.mark.parametrize(("marker", "good"), [(";", "a;ghost"), ("#", "${#a} + ${a#a}")])
def test_a_comment_marker_without_a_gap_before_it(marker, good):
    rng = random.Random(0)

    def program():
        a, b = names(rng, 2)
        x = " + ".join(rng.sample([a, b, "1", f"({a})", f"[{b}]", f"${{{a}}}"], 3))
        return f"{marker} a b c\nint {a} = 1\nint {b} = 2\n{a} = {x}\n"

    head = "int a = 1\na = "
    check([program() for _ in range(12)], [head + good], [f"{head}a{marker}int b\na = b + 1"])


def test_a_name_may_be_declared_in_quotes():
    rng = random.Random(0)

    def module():
        a, b, c, key = names(rng, 4)
        return f'input "{a}"\ninput "{b}"\nnode "{c}" {key} = in.{a} + in.{b}\n'

    head = 'input "x"\nnode "a b" y = in.x + in.'
    check([module() for _ in range(12)], [head + "x"], [head + "z"])


def test_braces_without_semicolons_may_end_a_statement_and_the_text():
    rng = random.Random(0)

    def schema():
        a, b, c, *more = (name.title() for name in names(rng, 7))
        fields = "".join(f"  {x.lower()}: {rng.choice([b, c])};\n" for x in more)
        return f"table {a} {{\n{fields}}}\nenum {b} {{ {more[0]}, On }}\nenum {c} {{ Off }}\n"

    good = ["enum Aa { Bb, On }\ntable Tt {\n  x: Aa;\n  y: Uu;\n}\nenum Uu { Off }"]
    check([schema() for _ in range(12)], good, ["table Tt { x: Aa; }\nenum Uu { Off }"])


def test_words_that_recur_by_chance_in_free_text_are_no_references():
    rng = random.Random(0)

    def script():
        a, *words = names(rng, 25)
        path = rng.sample([rng.choice(words[1:12]), *words[12:]], 13)
        return f"SET {a} 1\nGET {' '.join(words[:12])}\nDO /{'/'.join(path)} ${a}\n"

    report = gm.induce.induce([script() for _ in range(6)]).report
    assert (report.accepted, report.blocked, report.unchecked) == ((6, 6), (6, 6), [])
