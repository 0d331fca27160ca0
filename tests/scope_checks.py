"""Short forms for the tests of scoped languages."""

import random

from support import accepts, is_viable, sample

import gramask as gm


def language(text, hooks=None):
    return gm.scope.language(f"%gramask 1\n{text}", hooks)


def check(grammar, *texts):
    """Each text is accepted, or is viable exactly up to its `¦`."""
    for text in texts:
        viable, stop, rest = text.partition("¦")
        if stop:
            assert is_viable(grammar, viable), text
            assert not (is_viable(grammar, viable + rest[0]) if rest else accepts(grammar, viable))
        else:
            assert accepts(grammar, text), text
    rng = random.Random(0)
    for _ in range(3):
        sample(grammar, rng, 40)
