"""Takes a few random steps through a grammar, and checks each mask against `accept`."""

import time
from random import Random

import numpy as np

import gramask as gm

_WORDS = ["ab", "aa", "ba ", "01", "10", "é", "€a", '{"', '":', '",', '"}', "[]", "true", "let "]
_WORDS += [" = ", ";\n", "a;", "a)", "((", "<f>", "</f>", "\\n", "\\u00", "\n  ", ', "', "a.x"]
_BYTES = [bytes([byte]) for byte in range(256)]
_TEXTS = [*_BYTES, *(word.encode() for word in _WORDS), b"\xa9a", b"a\xc3"]
# With every byte a token, only the grammar can cause a dead end.
VOCABULARY = gm.Vocabulary(
    [*_TEXTS, b"<think>", b"<stop>"], eos_ids=[len(_TEXTS) + 1], special_ids=[len(_TEXTS)]
)
_STEPS = 12
_SECONDS = 0.5  # of CPU; hundreds of costly calls, each within its limit, are no finding
_BYTES_CHECKED = 12  # at each step, besides all the longer tokens


def walk(engine: gm.Engine, grammar: gm.Grammar, rng: Random, may_dead_end: bool = False) -> None:
    size = engine.vocabulary.size
    matcher, taken = engine.matcher(grammar), []
    deadline = time.process_time() + _SECONDS
    while len(taken) < _STEPS and not matcher.is_finished:
        allowed = allowed_tokens(matcher, size)
        if not allowed:
            assert may_dead_end, f"a dead end after the tokens {taken}"
            return
        longer = [token for token in allowed if 256 <= token < size - 1]
        token = rng.choice(longer if longer and rng.random() < 0.3 else allowed)
        for other in [*rng.sample(range(128), _BYTES_CHECKED), *range(256, size)]:
            if time.process_time() > deadline:
                return
            is_taken = matcher.validate([other]) == 1
            assert is_taken == (other in allowed), f"the mask is wrong on {other} after {taken}"
        assert matcher.accept(token), f"the mask allowed {token} after {taken}"
        taken.append(token)


def allowed_tokens(matcher: gm.Matcher, size: int) -> list[int]:
    mask = gm.allocate_mask(1, size)
    matcher.fill_mask(mask)
    return np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little")).tolist()
