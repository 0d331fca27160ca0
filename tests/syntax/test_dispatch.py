"""Tag dispatch against a scanner that is written the obvious way."""

import itertools
import random

import pytest
from support import accepts

import gramask as gm
from gramask import _core
from gramask.syntax.dispatch import tag_dispatch, text_before, text_without, token_dispatch


def texts(alphabet, longest):
    for length in range(longest + 1):
        yield from map("".join, itertools.product(alphabet, repeat=length))


def patterns(rng, count):
    return sorted({"".join(rng.choices("abé", k=rng.randint(1, 3))) for _ in range(count)})


def scan(text, bodies, stops, excludes, loop):
    """Whether the text matches, by looking for the first tag at every offset."""
    for end in range(1, len(text) + 1):
        found = [tag for tag in [*bodies, *stops] if text[:end].endswith(tag)]
        if not found:
            continue
        tag = max(found, key=len)
        start = end - len(tag)
        if any(text.startswith(word, at, end) for word in excludes for at in range(start)):
            return False
        if tag in stops:
            return end == len(text)
        if not text.startswith(bodies[tag], end):
            return False
        rest = text[end + len(bodies[tag]) :]
        return scan(rest, bodies, stops, excludes, loop) if loop else rest in (stops or [""])
    return not stops and not any(word in text for word in excludes)


@pytest.mark.parametrize("seed", range(40))
def test_text_without_bars_exactly_the_excluded_strings(seed):
    excludes = patterns(random.Random(seed), 3)
    node = text_without(excludes)
    for text in texts("abéx", 5):
        assert node.matches(text) == (not any(word in text for word in excludes)), text


@pytest.mark.parametrize("seed", range(60))
def test_dispatch_agrees_with_the_obvious_scanner(seed):
    rng = random.Random(seed)
    triggers = patterns(rng, rng.choice([1, 2, 3, 9]))
    bodies = {trigger: rng.choice(["", "x", "ax"]) for trigger in triggers}
    stops = [stop for stop in patterns(rng, rng.randint(0, 1)) if stop not in bodies]
    excludes = patterns(rng, rng.randint(0, 2))
    loop = rng.random() < 0.7
    node = tag_dispatch(bodies.items(), stops=stops, excludes=excludes, loop=loop)
    for text in texts("abéx", 5):
        matched = not node.is_nothing and accepts(gm.Grammar(node), text)
        assert matched == scan(text, bodies, stops, excludes, loop), (text, bodies, stops, excludes)


def test_text_before_a_stop_string_cannot_end_in_its_own_head():
    assert text_before("aba").matches("abb")
    assert not text_before("aba").matches("ab")


def test_a_body_may_refer_to_the_dispatch():
    (node,) = _core.rules([tag_dispatch([("(", _core.ref(0))], stops=[")"])])
    assert accepts(gm.Grammar(node), "a(b(c)d)e)")
    assert not accepts(gm.Grammar(node), "a(b(c)d)")


def allowed(tokens, special_ids, node, prefix):
    vocab = gm.Vocabulary([*tokens, b"<eos>"], eos_ids=[len(tokens)], special_ids=special_ids)
    matcher = gm.Engine(vocab).matcher(gm.Grammar(node))
    assert all(matcher.accept(tokens.index(token)) for token in prefix)
    mask = gm.allocate_mask(1, vocab.size)
    matcher.fill_mask(mask)
    return {token for i, token in enumerate(tokens) if mask[0, 0] >> i & 1}


def test_a_trigger_may_span_tokens_or_end_inside_one():
    tokens = [b"<", b"f", b">", b"1", b"a", b"a<", b">1a", b">a", b"<f>1<f>", b"<f>a"]
    node = tag_dispatch([("<f>", "1")])
    assert allowed(tokens, [], node, []) == set(tokens) - {b"<f>a"}
    assert allowed(tokens, [], node, [b"a<", b"f"]) == set(tokens) - {b">a", b"<f>a"}
    assert allowed(tokens, [], node, [b"<f>1<f>"]) == {b"1"}


def test_a_special_token_can_be_a_trigger_but_not_free_text():
    tokens = [b"a", b"1", b"<call>", b"<pad>"]
    node = tag_dispatch([("<call>", "1")])
    assert allowed(tokens, [2, 3], node, [b"a"]) == {b"a", b"1", b"<call>"}
    assert allowed(tokens, [2, 3], node, [b"a", b"<call>"]) == {b"1"}


@pytest.mark.parametrize("loop", [True, False])
def test_token_dispatch_goes_by_whole_tokens(loop):
    tokens = [b"a", b"1", b"a1", b"<call>", b"<pad>"]
    node = token_dispatch([("<call>", "1")], excludes=[2], loop=loop)
    free = set(tokens) - {b"a1"}
    assert allowed(tokens, [3, 4], node, [b"a", b"1"]) == free
    assert allowed(tokens, [3, 4], node, [b"<call>"]) == {b"1"}
    assert allowed(tokens, [3, 4], node, [b"<call>", b"1"]) == (free if loop else set())


def test_contradictory_dispatches_are_refused():
    with pytest.raises(gm.GrammarError, match="cannot be empty"):
        tag_dispatch([("", "x")])
    with pytest.raises(gm.GrammarError, match="both a trigger and a stop"):
        tag_dispatch([("a", "x")], stops=["a"])
    with pytest.raises(gm.GrammarError, match="both a trigger and excluded"):
        token_dispatch([(1, "x")], excludes=[1])
