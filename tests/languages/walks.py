"""Random walks for the TileLang and P4 tests."""

import os
import re
from collections import defaultdict
from itertools import pairwise

from support import allowed

import gramask as gm

SEEDS = int(os.environ.get("GRAMASK_TEST_SEEDS", "20"))
_PIECE = re.compile(r"\n *| ?\w+|\W")
_SLACKS = range(60, 400, 30)


class Walker:
    """Wanders off from example programs, with their words as tokens, and then finds an end."""

    def __init__(self, grammar, examples):
        pieces = [_PIECE.findall(text) for text in examples]
        spanning = {a + b for each in pieces for a, b in pairwise(each)}
        ascii_ = [chr(code) for code in range(128)]
        self.tokens = list(dict.fromkeys([*ascii_, *(p for e in pieces for p in e)]))
        self.tokens += [*sorted(spanning.difference(self.tokens)), "<stop>"]
        ids = {token: index for index, token in enumerate(self.tokens)}
        self.examples = [[ids[piece] for piece in each] for each in pieces]
        self.followers = defaultdict(list)
        for first, second in (pair for each in self.examples for pair in pairwise(each)):
            self.followers[first].append(second)
        self.punctuation = {ids[mark] for mark in "()[]{}<>,.;:= \n"}
        self.grammar, self.stop = grammar, len(self.tokens) - 1
        self.engine = gm.Engine(
            gm.Vocabulary([t.encode() for t in self.tokens], eos_ids=[self.stop])
        )

    def walk(self, rng, steps=40):
        """A finished text. The steps see no budget, so a dead end among them cannot be hidden."""
        example = rng.choice(self.examples)
        output = example[: rng.randrange(len(example))]
        matcher = self.engine.matcher(self.grammar)
        assert all(map(matcher.accept, output))
        for _ in range(steps):
            self._step(matcher, output, rng)
        for budget in (len(output) + slack for slack in _SLACKS):
            matcher = self.engine.matcher(self.grammar, max_tokens=budget)
            if all(map(matcher.accept, output)):
                break
        else:
            raise AssertionError(f"no way to end {self._text(output)!r}")
        while not matcher.is_complete:
            self._step(matcher, output, rng)
        assert len(output) < budget, self._text(output)
        return self._text(output)

    def _step(self, matcher, output, rng):
        options = set(allowed(matcher, len(self.tokens))) - {self.stop}
        assert options, f"dead end after {self._text(output)!r}"
        usual = [token for token in self.followers[output[-1] if output else 0] if token in options]
        marks = sorted(options & self.punctuation)
        pool = rng.choices([usual, marks, []], weights=[6, 2, 2])[0] or sorted(options)
        output.append(rng.choice(pool))
        assert matcher.accept(output[-1]), f"the mask allowed the end of {self._text(output)!r}"

    def _text(self, output):
        return "".join(self.tokens[token] for token in output)
