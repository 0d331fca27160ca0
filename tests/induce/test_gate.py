import sys

import pytest
from support import accepts

import gramask as gm
from gramask.induce import Example, Judge, induce

MOVES = ["arm a\nmove a left fast\n", "arm b\nmove b right fast\n", "arm c\nmove c left slowly\n"]
MOVES += ["arm d\nmove d left fast\nwait 3\n"]


def statuses(result):
    return {x.name: x.status for x in result.report.fragments if x.reason}


def python(code):
    return [sys.executable, "-S", "-c", f"import sys; {code}"]


def test_a_bad_example_splits_only_the_fragment_at_fault():
    bad = "arm z\nmove z right slowly\n"
    assert accepts(induce(MOVES).language.grammar(), bad)
    result = induce(MOVES, bad=[bad])
    assert statuses(result) == {"move-statement": "split"} and not result.report.uncovered
    assert not accepts(result.language.grammar(), bad)
    assert accepts(result.language.grammar(), "arm z\nmove z left slowly\nwait 77\n")
    assert "it accepted bad example 1" in result.text


def test_a_bad_literal_pins_its_fragment():
    result = induce(MOVES, bad=["arm z\nwait 99\n"])
    assert statuses(result) == {"wait-statement": "pinned"}
    assert accepts(result.language.grammar(), "arm z\nwait 3\n")


def test_a_fragment_that_cannot_be_mended_is_dropped_and_reported():
    result = induce(MOVES, bad=["arm z\nmove z left fast\nwait 3\nwait 3\n"])
    assert statuses(result) == {"wait-statement": "dropped"} and not result.report.passed
    assert list(result.report.uncovered) == ["example 4"]
    assert "dropped: wait-statement" in str(result.report)
    assert "not covered: example 4: line 3" in str(result.report)


def test_an_example_with_unpaired_brackets_is_reported_and_the_others_are_used():
    report = induce([*MOVES, Example("arm (e\n", "odd.txt")]).report
    assert len(report.covered) == 4
    assert report.uncovered["odd.txt"].startswith("line 1, column 5: '(' is not closed")


def test_examples_of_one_name_are_counted_apart():
    report = induce([Example(x, "a") for x in (*MOVES, *MOVES, "arm (", "arm (e")]).report
    assert report.accepted == (4, 6) and sorted(report.missed) == ["a (10)", "a (9)"]


def test_the_judge_tightens_what_it_refuses():
    command = python("sys.exit('fast only' * ('right s' in open(sys.argv[1]).read()) or 0)")
    result = induce(
        [*MOVES[:3], *(x.replace("arm", "arm z\narm") for x in MOVES[:3])],
        judge=Judge([*command, "{}"], 12),
    )
    assert statuses(result) == {"move-statement": "split"} and result.report.passed
    assert "the judge said: fast only" in str(result.report)


def test_what_the_judge_refuses_in_vain_is_reported():
    command = python("sys.exit('twice' if sys.stdin.read().count('arm') > 1 else 0)")
    result = induce([*MOVES, "wait 1\nwait 2\n"], judge=Judge(command, samples=12))
    assert set(result.report.refused.values()) == {"twice"} and not result.report.passed
    assert "The judge refused" in result.text


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        ([], {}, "there are no examples"),
        ("a b", {}, "must be a list of texts"),
        (["a", " \n"], {}, "example 2 is empty"),
        ([b"a"], {}, "example 1 must be a string"),
        (["a\0b"], {}, r"column 2: U\+0000 is not text"),
        (["(" * 500 + ")" * 500], {}, "nested more than"),
        (MOVES, {"min_blocked": 90}, "between 0 and 1"),
        (MOVES, {"names": "abc"}, "names must be a list"),
        (MOVES, {"modules": [1]}, "modules must be a list of strings"),
        (MOVES, {"comments": ["a\nb"]}, "marker must be printable"),
        (MOVES, {"judge": 1}, "cannot read the judge's command"),
        (MOVES, {"modules": ["no_such_module"]}, "cannot import the module 'no_such_module'"),
        (MOVES, {"bad": MOVES[:1]}, "is the same as example 1"),
        (MOVES, {"judge": "/no/such/judge"}, "cannot run the judge"),
        (MOVES, {"judge": python("sys.exit('no')")}, "refuses example 1 itself: no"),
        (MOVES, {"judge": Judge(python("import time; time.sleep(9)"), timeout=0.1)}, "no answer"),
    ],
)
def test_bad_input_is_named(examples, options, message):
    with pytest.raises(gm.UsageError, match=message):
        induce(examples, **options)


def test_the_report_leads_with_held_out_figures_and_names_what_stayed_loose():
    report = induce([*MOVES[:3], "arm d\nmove d left fast\nmove home left fast\n", MOVES[0]]).report
    assert len(report.covered) == 5
    # The copy counts once, and no other example makes `home` known.
    assert (report.accepted, list(report.missed)) == ((3, 4), ["example 4"])
    assert str(report).startswith("accepted:  3 of 4 (75%) of held-out examples\nblocked:   3 of 3")
    assert "loose:     move" in str(report)


@pytest.mark.parametrize(
    ("examples", "need"),
    [
        (MOVES[:1], "at least two different examples"),
        (["red fish\n", "blue bird\n"], "a name to check"),
        (["tool a --one", "tool a --two", "tool a --three"], "50% of held-out examples accepted"),
    ],
)
def test_a_language_that_takes_nothing_new_or_checks_nothing_does_not_pass(examples, need):
    report = induce(examples).report
    assert not report.passed and need in report.needs[0]
