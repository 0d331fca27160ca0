"""Asks a grammar about texts, through a matcher over the 256 bytes."""

import numpy as np

import gramask as gm

STOP = 256
BYTES = gm.Vocabulary([bytes([b]) for b in range(256)] + [b"<stop>"], eos_ids=[STOP])
ENGINE = gm.Engine(BYTES)
_CLOSERS = frozenset(b"\"'>)]};")


def allowed(matcher, size=BYTES.size):
    """The ids that the matcher's mask allows."""
    mask = gm.allocate_mask(1, size)
    matcher.fill_mask(mask)
    return np.flatnonzero(np.unpackbits(mask.view(np.uint8), bitorder="little")).tolist()


def _follows(grammar, ids):
    return ENGINE.matcher(grammar).validate(ids) == len(ids)


def _bytes(text):
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")


def accepts(grammar, text):
    return _follows(grammar, [*_bytes(text), STOP])


def is_viable(grammar, prefix):
    return _follows(grammar, _bytes(prefix))


def least_budget(engine, grammar):
    for budget in range(1000):
        try:
            engine.matcher(grammar, max_tokens=budget)
        except gm.UsageError:
            continue
        return budget
    raise AssertionError("every budget was refused")


def sample(grammar, rng, max_bytes=400):
    """A random text under the masks, or None if it did not end. Fails on a dead end."""
    matcher, out = ENGINE.matcher(grammar), bytearray()
    while len(out) < max_bytes:
        options = allowed(matcher)
        assert options, f"dead end after {bytes(out)!r}"
        if options[-1] == STOP and (len(options) == 1 or rng.random() < 0.3):
            return out.decode()
        options = [b for b in options if b != STOP]
        if rng.random() < 0.9:
            options = [b for b in options if 32 < b < 127] or options
        if rng.random() < 0.15 + len(out) / max_bytes:
            options = [b for b in options if b in _CLOSERS] or options
        out.append(rng.choice(options))
        assert matcher.accept(out[-1]), f"the mask allowed the last byte of {bytes(out)!r}"
    return None
