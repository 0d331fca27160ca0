"""Small made-up languages: each must take new programs and refuse faulty ones."""

import os
import random
import runpy
from pathlib import Path

import pytest
from induce.drafting import check, draft
from support import ENGINE, accepts, sample

from gramask.induce import Example
from gramask.induce.validate.judge import draw

EXAMPLES = Path(__file__).parents[2] / "examples"
GREENHOUSE = [path.read_text() for path in sorted((EXAMPLES / "greenhouse").iterdir())]
SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "20"))


def test_sorts_scopes_options_and_nesting():
    head = "sensor s on pin 21\ndevice d on pin 22\n"
    good = [
        "let a = ((s + 1) / 2) - s\nlet b = a + a\nlog a, b, s, s\n",
        "when s == 1 {\nwhen s < 2 {\nwhen s > 3 {\nturn d off for 9 minutes\n}\n}\n}\n",
    ]
    bad = [
        "log ghost\n",
        "turn s on\n",
        "log d\n",
        "let a = a\n",
        "log late\nsensor late on pin 1\n",
        "when s > 1 {\nlet a = 1\n}\nlog a\n",
        "turn fan on\n",
        "turn d sideways\n",
        "device s on pin 1\n",
    ]
    result = check(GREENHOUSE, [head + x for x in good], [head + x for x in bad])
    assert accepts(result.grammar(policy="open"), "log ghost\n")


def test_what_the_masks_allow_has_no_ghost_and_no_dead_end():
    ghosts = runpy.run_path(str(EXAMPLES / "check_greenhouse.py"))["ghosts"]
    grammar = draft(GREENHOUSE).grammar()
    data = [text.encode() for text in GREENHOUSE]
    texts = [draw(ENGINE.matcher(grammar), data, random.Random(seed)) for seed in range(SEEDS)]
    assert sum("turn" in text for text in texts if text) > SEEDS // 4
    texts += [sample(grammar, random.Random(seed), 150) for seed in range(SEEDS // 4)]
    assert [text for text in texts if text and ghosts(text)] == []


def test_indented_blocks_and_lists():
    check(
        [
            'task build:\n    run "make"\ntask test after build:\n    run "pytest"\n',
            'task l:\n    run "a"\ntask d:\n    run "b"\ntask up after l, d:\n    run "c"\n',
            'task a:\n    run "x"\ntask b after a:\n    run "y"\n    run "z"\n',
        ],
        ['task p:\n    run ""\ntask q after p, p, p:\n    run "1"\n    run "2"\n    run "3"\n'],
        ['task p after p:\n    run "x"\n', 'task p:\nrun "x"\n'],
    )


def test_names_used_before_their_declaration():
    def machine(*states):
        steps = zip(states, [*states[1:], states[0]], strict=True)
        return f"start {states[0]}\n" + "".join(f"state {a}:\n  goto {b}\n" for a, b in steps)

    check(
        [machine("shut", "ajar"), machine("red", "green", "amber"), machine("dry", "wet")],
        [machine("a", "b", "c", "d")],
        ["start a\nstate a:\n  goto b\n"],
    )


def test_procedures_parameters_and_comments():
    check(
        [
            "var total = 0;\nproc add(n) {\n  total = total + n;\n}\ncall add(3);\nshow total;\n",
            "proc rep(who, k) {\n  var m = k;\n  m = m - 1;\n  show who;\n}\ncall rep(1, 2);",
            "var a = 4; // where we start\nproc twice(v) {\n  show v * 2;\n}\ncall twice(a + 1);\n",
            "var z = (1 + 2) * 3;\nvar y = z;\nz = y;\nshow y;\n",
        ],
        ["proc f(p, q, r) { show (p + q) * r; } // all in one\ncall f(1, 2, 3 - 4);"],
        ["proc f(p) { show p; }\nshow p;", "var v = 1;\ncall v(1);", "ghost = 1;"],
    )


def test_sorts_by_what_makes_a_name():
    check(
        [
            f"{m} = grid(3, 4)\n{s} = factor(2)\n{r} = scale({m}, {s})\n{t} = scale({r}, {s})\n"
            for m, s, r, t in ("abcd", "efgh", "ijkl", "mnop")
        ],
        ["x = factor(7)\ny = grid(1, 1)\nz = scale(y, x)\n"],
        ["x = factor(7)\ny = grid(1, 1)\nz = scale(x, y)\n"],
    )


def test_a_closing_word_stays_with_its_block():
    check(
        [f"bowl {x}\nrepeat 2 times\n  stir {x}\nend\nstir {x}\n" for x in ("cup", "pan", "pot")],
        ["bowl b\nrepeat 5 times\n  repeat 6 times\n    stir b\n  end\nend\n"],
        ["bowl b\nend\n", "bowl b\nrepeat 5 times\n  stir b\n"],
    )


def test_command_lines_with_a_list_and_without():
    lines = ["tool deploy web --env=prod -f", "tool status", "tool status --json", "tool logs -n 5"]
    bad = ["tool destroy", "tool status --env=prod", "tool logs --ghost", "tool logs a; rm b"]
    check(lines, ["tool deploy -f 'a b' --env=x"], [*bad, "tool undo --all"])
    names = ["tool undo --all", "tool status --json"]
    check(lines, ["tool undo --all x"], bad, names=names)


def test_options_may_be_combined_though_no_example_has_two():
    lines = ["git add --all a", "git add -p b", "git commit --amend", "git commit -m 'c d'"]
    check(lines, ["git commit --amend -m 'x'"], ["git commit --amend -p"], names=["git commit"])


def test_unspaced_settings_and_labels():
    check(
        ["blur=size=3:mode=fast,flip", "[0]cut=1:w/2[a];[a]flip", "flip[x];[x]blur=size=w*2[y]"],
        ["cut=left=9[p];[p]tint=hue=red,blur[q]"],
        ["ghost=1", "blur=hue=3", "flip,ghost", "[a]flip"],
        names=["blur size", "blur mode", "flip", "cut left", "tint hue"],
    )


def test_a_spaced_cast_in_brackets_does_not_let_two_names_run_together():
    check(
        [f"var {x};\nuse((int) {x}, {x});\nuse({x});\n" for x in "abc"],
        ["var p;\nuse((int) p, p);\n"],
        ["var p;\nuse(pp);\n", "var p;\nuse((int) pp, p);\n"],
    )


def test_a_rare_middle_branch_is_accepted_and_its_names_are_held():
    chain = "if {0} > 1:\n  say {0}\n{1}else:\n  say {0}\n"
    middle = "elif {0} > 2:\n  say {0}\n"
    check(
        [f"use {x}\n" + chain.format(x, middle.format(x) * (x == "a")) for x in "abc"],
        ["use z\n" + chain.format("z", middle.format("z"))],
        ["use z\n" + chain.format("z", "elif y > 2:\n  say z\n")],
    )


def test_sorts_that_share_a_name_get_a_namespace_each():
    text = "pin {0}\nled {1}\nled {0}\npin {2}\nread {0}\nread {2}\nblink {1}\nblink {0}\n"
    check(
        [text.format(*x) for x in ("abc", "def", "ghi", "jkl")],
        ["pin x\nled x\nread x\nblink x\n", "led x\npin x\nblink x\nread x\n"],
        ["led x\nread x\n", "pin x\nblink x\n"],
    )


def test_members_from_a_module():
    check(
        ["a = m.sqrt(2)\nb = m.floor(a)\n", "x = m.sin(1)\ny = m.sqrt(x)\n"],
        ["p = m.tanh(3)\nq = m.ceil(p)\n"],
        ["p = m.sqroot(3)\n", "p = m.sin(q)\n"],
        modules=["m=math"],
    )


def test_each_example_may_have_an_environment_whose_types_have_members():
    def types(name, field):
        return {name: {"sort": "type", "members": {field: None}}}

    examples = [
        Example(f"new {kind} {name};\nshow {name}.{field};\n", environment=types(kind, field))
        for kind, name, field in (("Car", "c", "speed"), ("Pet", "p", "age"), ("Box", "b", "side"))
    ]
    bad = ["new Cat t;\nshow t.speed;\n", "new Car t;\n"]
    check(examples, ["new Cat t;\nshow t.lives;\n"], bad, environment=types("Cat", "lives"))


def test_varied_expressions_are_pooled_across_statements():
    rng = random.Random(0)

    def value(names, depth):
        if depth == 0:
            return rng.choice([*names, "1", "25"])
        a, b = value(names, depth - 1), value(names, rng.randrange(depth))
        forms = [f"{a} + {b}", f"({a} * {b})", f"lib.f({a}, by={b})", f"{names[0]}[{a}, {b}]"]
        return rng.choice([*forms, f"({a} if {b} else {a})"])

    def program(depth):
        x, y, i = rng.sample("abcdeghkmnpqrstuvw", 3)
        return (
            f"{x} = lib.g()\nfor {i} in lib.span({value([x], depth)}):\n"
            f"    {y} = {value([x, i], depth)}\n    {x}[{i}] = {value([y, i], depth)}\n"
        )

    check(
        [program(2) for _ in range(15)],
        [program(3) for _ in range(10)] + [program(1).replace("lib.g()", "lib.h(1, 2, 3)")],
        [program(1).replace("lib.g()", x) for x in ("lib.ghost()", "z", "lib.f(to=1)")],
        names=["lib.f", "lib.g", "lib.h", "lib.span"],
    )


@pytest.mark.parametrize("end", ["", ";"])
def test_an_example_may_be_all_comment(end):
    examples = [f"bowl {x}{end}\nstir {x}{end}\n" for x in "abc"]
    check([*examples, "# to do\n"], ["# later"], [f"stir a{end}"])


@pytest.mark.parametrize("end", ["  ", " # at the top"])
def test_an_example_of_one_line_may_end_in_blanks_or_a_comment(end):
    check([f"move {x} up{end}" for x in "123"], ["move 4 up"], ["move 4 up\nmove 4 up"])


def test_an_expression_keeps_marks_that_are_no_operators():
    text = "let {0}\nshow {0} @ 1 {1} {0}\nshow {0}\n"
    examples = [text.format(*x) for x in ("a+", "b+", "c*")]
    check(examples, ["let z\nshow 2 - z @ z\n"], ["let z\nshow z @\n"])


@pytest.mark.parametrize("part", [" + 1", " 1"])
def test_a_statement_may_be_longer_than_pythons_stack_is_deep(part):
    draft([f"let {x}\nshow {x}{part * 1100}\n" for x in "ab"])


@pytest.mark.parametrize("word", ['"quoted\\"', "@ref(x)", "a/b#c", "größe"])
def test_the_examples_text_stays_text(word):
    result = draft([f"say {word}!\n", f"say {word}!\nsay {word}!\n"])
    assert not accepts(result.grammar(), "say other!\n")
