"""Slots and updates: whole masks against a reference, and the contract of their functions."""

import gc
import itertools
import os
import random
import subprocess
import sys
import weakref

import pytest
from reference.scoped import LETTERS, ScopedReference, lower, random_expression
from support import BYTES, ENGINE, STOP, accepts, allowed

import gramask as gm
from gramask import _core, scope

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "25"))
CONFIGURATIONS = [{}, {"cache_bytes": 0}, *({"disable": [name]} for name in _core.OPTIMISATIONS)]
TEXTS = ["".join(text) for n in (2, 3, 4) for text in itertools.product(LETTERS, repeat=n)]
NAME = gm.regex("[a-z]+")


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_give_the_reference_masks(seed):
    rng = random.Random(seed)
    texts = ["", *LETTERS, *rng.sample(TEXTS, 60)]
    vocabulary = gm.Vocabulary([text.encode() or b"<stop>" for text in texts], eos_ids=[0])
    engines = [gm.Engine(vocabulary, **options) for options in CONFIGURATIONS]
    for _ in range(6):
        root = random_expression(rng, 3)
        reference, accepted = ScopedReference(root), []
        matchers = [engine.matcher(gm.Grammar(lower(root))) for engine in engines]
        for _ in range(6):
            output = "".join(texts[token] for token in accepted)
            onward = [t for t in range(1, len(texts)) if reference.is_prefix(output + texts[t])]
            expected = [0] * reference.is_complete(output) + onward
            for options, matcher in zip(CONFIGURATIONS, matchers, strict=True):
                assert allowed(matcher, len(texts)) == expected, (options, root, output)
            assert [t for t in range(len(texts)) if matchers[0].validate([t])] == expected
            if onward and len(output) < 9 and rng.random() < 0.9:
                accepted.append(rng.choice(onward))
                assert all(matcher.accept(accepted[-1]) for matcher in matchers)
            else:
                n = rng.randint(0, len(accepted))
                del accepted[len(accepted) - n :]
                matchers = [matcher.fork() for matcher in matchers]
                for matcher in matchers:
                    matcher.rollback(n)


def declarations():
    rules = scope.rules(
        """
        root ::= "(" statement* ")" known use
        statement ::= "let " declared ";" | known use ";" | "{" statement* "}"
        declared ::= name
        """,
        name=NAME,
        declared=lambda names, text: names | {text},
        known=scope.guard(bool),
        use=scope.slot(lambda names: gm.choice(sorted(names)), like=NAME),
    )
    return scope.seeded(rules["root"], frozenset(["seed"]))


def after(grammar, text, **options):
    matcher = ENGINE.matcher(grammar, **options)
    assert all(map(matcher.accept, text.encode()))
    return matcher


def test_the_environment_follows_the_output_and_rolls_back():
    matcher = after(declarations(), "(let ab;")
    assert matcher.environment == {"seed", "ab"}
    matcher.rollback(1)
    assert matcher.environment == {"seed"}
    assert ENGINE.matcher(NAME).environment is None


def test_the_environment_of_a_finished_output_has_its_last_update():
    matcher = after(scope.update(NAME, lambda _, text: text), "ab")
    assert matcher.accept(STOP)
    assert matcher.environment == "ab"


def test_text_is_forced_through_a_slot():
    assert after(declarations(), "()").forced_bytes() == b"seed"


def test_a_mask_inside_a_declaration_does_not_call_for_each_token():
    words = ["".join(word) for word in itertools.product("abcdefgh", repeat=3)]
    tokens = [b"<stop>", b";", b";a", *(word.encode() for word in words)]
    calls = []
    declared = scope.update(NAME, lambda _, text: calls.append(text) or text)
    grammar = declared + ";" + scope.slot(lambda name: name, like=NAME)
    matcher = gm.Engine(gm.Vocabulary(tokens, eos_ids=[0])).matcher(grammar)
    assert matcher.accept(3)
    assert allowed(matcher, len(tokens)) == list(range(1, len(tokens)))
    assert calls == ["aaa"]


@pytest.mark.parametrize("seed", range(10))
def test_a_token_budget_closes_a_scoped_output(seed):
    rng, grammar = random.Random(seed), declarations()
    budget = rng.randint(7, 60)
    matcher, output = ENGINE.matcher(grammar, max_tokens=budget), []
    while not matcher.is_finished:
        options = allowed(matcher)
        output.append(rng.choice([t for t in options if t != ord(")")] or options))
        assert matcher.accept(output[-1])
    assert len(output) <= budget
    assert accepts(grammar, bytes(output[:-1]))


def test_a_tight_budget_leaves_the_tokens_that_keep_to_the_ending():
    grammar = scope.update(NAME + gm.regex(r"(\(+a\)+)?"), lambda _, text: text) + scope.guard(bool)
    matcher = after(grammar + ";", "abc", max_tokens=6)
    assert bytes(allowed(matcher)) == b";abcdefghijklmnopqrstuvwxyz"
    assert matcher.accept(ord("d"))
    assert bytes(allowed(matcher)) == b";"


def test_a_budget_finds_its_way_round_a_guard():
    rules = scope.rules(
        'root ::= "x" ("+" "1"+ | " from " table)* done\ntable ::= "orders"',
        table=lambda count, _: (count or 0) + 1,
        done=scope.guard(lambda count: count == 2),
    )
    matcher = ENGINE.matcher(rules["root"], max_tokens=27)
    while not matcher.is_finished:
        assert matcher.accept(allowed(matcher)[-1])
    with pytest.raises(gm.UsageError, match="max_tokens is 20"):
        ENGINE.matcher(rules["root"], max_tokens=20)


def owed_labels():
    def labels(owed):
        return "".join(f"{name}:" for name in sorted(owed)) + "."

    rules = scope.rules(
        'root ::= ("goto " wanted ";" | label ":")* end\nwanted ::= name\nlabel ::= name',
        name=gm.regex("[a-z]{1,9}"),
        wanted=lambda owed, name: owed | {name},
        label=lambda owed, name: owed - {name},
        end=scope.slot(lambda owed: None if owed else ".", completion=labels),
    )
    return scope.seeded(rules["root"], frozenset())


def budgeted(grammar, wanted, budget, engine=ENGINE):
    """The text and the masks of an output that follows `wanted` where it may."""
    matcher, output, masks = engine.matcher(grammar, max_tokens=budget), [], []
    while not matcher.is_finished:
        masks.append(allowed(matcher))
        wish = wanted.encode()[len(output) : len(output) + 1]
        output.append(next(token for token in [*wish, *masks[-1][::-1]] if token in masks[-1]))
        assert matcher.accept(output[-1])
    assert len(output) <= budget
    return bytes(output[:-1]).decode(), masks


@pytest.mark.parametrize("budget", [2, 30, 90, 150])
def test_a_completion_pays_what_is_owed_whatever_is_cached(budget):
    grammar = owed_labels()
    wanted = "".join(f"goto {letter}wxyz;" for letter in "abcdefghijklmnopqrstu")
    text, masks = budgeted(grammar, wanted, budget)
    assert grammar.accepts(text) and text.startswith(wanted[: max(0, budget - 60) // 2])
    assert budgeted(grammar, wanted, budget, gm.Engine(BYTES, cache_bytes=0)) == (text, masks)


def test_a_completion_is_no_part_of_the_language():
    grammar = scope.slot(lambda _: "a", completion=lambda _: "b")
    assert grammar.accepts("a") and not grammar.accepts("b")
    assert budgeted(grammar, "b", 9)[0] == "a"


def test_an_ample_budget_changes_no_mask():
    grammar, text = owed_labels(), "goto out;goto in;in:out:."
    masks = budgeted(grammar, text, 120)[1]
    assert masks == [allowed(after(grammar, text[:length])) for length in range(len(text) + 1)]
    assert not after(grammar, text, max_tokens=120).was_cut_short


def test_a_tight_budget_that_bars_nothing_cuts_nothing_short():
    assert not after(scope.slot(lambda _: gm.regex("[ab]c")), "bc", max_tokens=3).was_cut_short


def test_a_budget_allows_for_a_long_alternative():
    grammar = gm.repeat(gm.choice(["a", "b" + "x" * 200])) + scope.guard(lambda _: True)
    assert "b" not in budgeted(grammar, "a" * 60 + "b", 250)[0]
    assert "b" in budgeted(grammar, "a" * 30 + "b", 250)[0]


def test_what_a_function_asks_for_needs_a_reserve():
    letter = scope.update(gm.regex("[ab]"), lambda _, text: text)
    grammar = letter + scope.slot(lambda text: "x" * 200 if text == "b" else "x")
    assert budgeted(scope.seeded(grammar, "", reserve=lambda _: "x" * 200), "b", 100)[0] == "ax"
    matcher = after(grammar, "b" + "x" * 99, max_tokens=100)
    with pytest.raises(gm.LimitError, match="used up its 100 tokens"):
        matcher.accept(ord("x"))


def test_an_error_in_a_function_leaves_the_matcher_as_it_was():
    matcher = after("a" + (scope.slot(lambda _: 1 / 0, like=gm.choice(["b"])) | "c"), "a")
    with pytest.raises(ZeroDivisionError):
        matcher.accept(ord("b"))
    assert matcher.accept(ord("c"))


@pytest.mark.parametrize(
    ("grammar", "error", "message"),
    [
        (scope.slot(lambda _: 3), gm.GrammarError, "must give a Grammar"),
        (scope.slot(lambda _: "X", like=NAME), gm.GrammarError, "can begin with 'X'"),
        (scope.slot(lambda _: "", like=NAME), gm.GrammarError, "matches the empty text"),
        (scope.effect(lambda _: []) + scope.guard(bool), gm.GrammarError, "hashable"),
    ],
)
def test_a_broken_contract_is_named(grammar, error, message):
    with pytest.raises(error, match=message):
        allowed(ENGINE.matcher(grammar))


def test_a_loop_of_updates_with_no_text_is_a_limit_error():
    grammar = gm.repeat(scope.effect(lambda count: (count or 0) + 1)) + "a"
    with pytest.raises(gm.LimitError):
        allowed(gm.Engine(BYTES, max_work=1_000_000).matcher(grammar))


def test_functions_are_freed_with_their_grammar_and_engine():
    def policy(_):
        return "a"

    alive = weakref.ref(policy)
    allowed(gm.Engine(BYTES).matcher(scope.slot(policy)))
    del policy
    gc.collect()
    ENGINE.matcher(NAME)
    assert alive() is None


def test_a_daemon_thread_inside_a_policy_does_not_abort_the_exit():
    script = """
import threading, time, gramask as gm

def policy(_):
    inside.set()
    while True:
        time.sleep(0.0001)

class SlowToGo:
    def __del__(self, sleep=time.sleep):
        sleep(0.05)

inside, delay = threading.Event(), SlowToGo()
matcher = gm.Engine(gm.Vocabulary([b"a", b""], eos_ids=[1])).matcher(gm.scope.slot(policy))
threading.Thread(target=matcher.accept, args=[0], daemon=True).start()
inside.wait()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_unique_keys_leave_an_ample_budget_alone():
    matcher = after(gm.json_schema({"type": "object"}), '{"a": 1, "b": 2, "#": 3}', max_tokens=64)
    assert not matcher.was_cut_short


def test_a_budget_judges_a_token_that_runs_into_a_distinct_key():
    vocabulary = gm.Vocabulary([*BYTES.tokens, b'"1', b'"a'], eos_ids=[STOP])
    patterns = {"^a": {"type": "integer"}, "^1": {"const": "z" * 40}}
    grammar = gm.json_schema({"patternProperties": patterns, "additionalProperties": False})
    matcher = gm.Engine(vocabulary).matcher(grammar, max_tokens=40)
    assert all(map(matcher.accept, b'{"a":1,'))
    assert not matcher.accept(STOP + 1)


@pytest.mark.parametrize("count", [3, 120])
def test_a_token_crosses_a_long_run_of_effects(count):
    counting = scope.effect(lambda env: (env or 0) + 1)
    tail = "b" | scope.slot(lambda env: "c" if env == count else "d")
    grammar = "a" + gm.repeat(counting, count, count) + tail
    tokens = [b"a", b"ab", b"ac", b"ad", b"<eos>"]
    matcher = gm.Engine(gm.Vocabulary(tokens, eos_ids=[4])).matcher(grammar)
    assert allowed(matcher, len(tokens)) == [0, 1, 2]
