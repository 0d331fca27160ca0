"""The guarantee: whole masks against a checker that tries every derivation."""

import os
import random
from contextlib import suppress
from functools import cache
from itertools import pairwise, product

import pytest
from reference.language_cases import MARKS, random_case, random_tokens
from reference.language_checker import Checker, TooCostlyError
from support import allowed

import gramask as gm
from gramask import _core

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "50"))
CONFIGURATIONS = [
    {},
    {"cache_bytes": 0},
    {"disable": _core.OPTIMISATIONS},
    *({"disable": [name]} for name in _core.OPTIMISATIONS),
]


def compiled(case):
    """The grammar, or None for a refusal that the checker agrees with or that the docs name."""
    try:
        language = gm.scope.language(case.text())
        return language.grammar(case.environment(), policy=case.policy, root="r0")
    except gm.GrammarError as error:
        if "has no text" in error.reason:
            assert not Checker(case).is_viable(""), case.text()
        else:
            assert "names are few" in error.reason or "begins with itself" in error.reason
        return None


def draw(rng):
    while True:
        case = random_case(rng)
        with suppress(TooCostlyError):
            Checker(case, steps=3_000).is_viable("")
            if grammar := compiled(case):
                return case, grammar


def vocabulary_of(tokens):
    return gm.Vocabulary([b"<end>", *(token.encode() for token in tokens)], eos_ids=[0])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_walks_give_the_checkers_masks(seed):
    rng = random.Random(seed)
    while True:
        with suppress(TooCostlyError):
            return compare_masks(rng, *draw(rng))


def compare_masks(rng, case, grammar):
    tokens = random_tokens(rng)
    vocabulary = vocabulary_of(tokens)
    checker = Checker(case, steps=40_000)
    viable = cache(lambda text: not text or (viable(text[:-1]) and checker.is_viable(text)))
    matchers = [gm.Engine(vocabulary, **options).matcher(grammar) for options in CONFIGURATIONS]
    accepted = []
    for _ in range(12):
        text = "".join(tokens[token - 1] for token in accepted)
        onward = [index + 1 for index, token in enumerate(tokens) if viable(text + token)]
        expected = [0] * checker.accepts(text) + onward
        refused = [token for token in range(vocabulary.size) if token not in expected]
        assert expected, "the checker led into a dead end"
        for options, matcher in zip(CONFIGURATIONS, matchers, strict=True):
            place = f"{case.text()}\n{case.environment()} {case.policy} {options} {text!r} {tokens}"
            assert allowed(matcher, vocabulary.size) == expected, place
            assert not any(map(matcher.accept, refused)), place
        if not onward or len(text) > 6 or rng.random() < 0.1:
            count = rng.randint(0, len(accepted))
            del accepted[len(accepted) - count :]
            matchers = [matcher.fork() for matcher in matchers]
            for matcher in matchers:
                matcher.rollback(count)
        else:
            accepted.append(rng.choice(onward))
            assert all(matcher.accept(accepted[-1]) for matcher in matchers), place


@pytest.mark.parametrize("seed", range(SEEDS // 5))
def test_every_short_program_is_accepted_however_it_is_split(seed):
    rng = random.Random(f"programs {seed}")
    case, grammar = draw(rng)
    checker = Checker(case)
    texts = ["".join(letters) for n in range(1, 5) for letters in product("ab" + MARKS, repeat=n)]
    ids = {text: index + 1 for index, text in enumerate(texts)}
    matcher = gm.Engine(vocabulary_of(texts)).matcher(grammar)
    for text in rng.sample(texts[42:], 200) + texts[:42]:
        expected = checker.accepts(text)
        for cuts in product([False, True], repeat=len(text) - 1):
            ends = [0, *(index + 1 for index, cut in enumerate(cuts) if cut), len(text)]
            split = [*(ids[text[start:end]] for start, end in pairwise(ends)), 0]
            assert (matcher.validate(split) == len(split)) == expected, (case.text(), text, ends)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_tighter_level_never_admits_more(seed):
    rng = random.Random(f"rungs {seed}")
    vocabulary = vocabulary_of(random_tokens(rng))
    engine = gm.Engine(vocabulary)
    case, _ = draw(rng)
    levels = ["open", "declared", "sorted", "filtered"]
    levels += [{"pinned": list(case.seed)[:count]} for count in range(len(case.seed), 0, -1)]
    grammars = [compiled(case._replace(policy={r: [level] for r in "xyz"})) for level in levels]
    for pair in pairwise(filter(None, grammars)):
        loose, tight = map(engine.matcher, pair)
        for _ in range(8):
            options = allowed(tight, vocabulary.size)
            assert options, case.text()
            assert set(options) <= set(allowed(loose, vocabulary.size)), case.text()
            token = rng.choice(options[1:] or options)
            assert tight.accept(token) and loose.accept(token)


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_a_token_budget_ends_in_a_well_scoped_program(seed):
    rng = random.Random(f"budget {seed}")
    tokens = random_tokens(rng)
    vocabulary = vocabulary_of(tokens)
    case, grammar = draw(rng)
    engine = gm.Engine(vocabulary)
    for budget in range(4, 80, 3):
        try:
            matcher = engine.matcher(grammar, max_tokens=budget)
            break
        except gm.UsageError:
            continue
    else:
        pytest.fail(f"no budget is enough for {case.text()}")
    text = ""
    for _ in range(budget):
        options = allowed(matcher, vocabulary.size)
        assert options, (case.text(), text)
        token = options[0] if len(text) > 8 else rng.choice(options[1:] or options)
        assert matcher.accept(token)
        text += tokens[token - 1] if token else ""
    assert matcher.is_finished and Checker(case).accepts(text), (case.text(), text)
