"""Listing the whole names that may come next, by walking a matcher one byte at a time."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

import numpy as np

from gramask import _core
from gramask.errors import UsageError, VocabularyError
from gramask.vocabulary import Vocabulary

_IN_NAME = re.compile(rb"[\w\x80-\xff]*")
_MAX_BYTES = 256
# Of one prefix. Only a grammar that ignores case has more, and then any of them will do.
_MAX_SPELLINGS = 8

_Spelling = tuple[bytes, _core.Matcher]


def list_names(
    matcher: _core.Matcher, vocabulary: Vocabulary, mask: Any, limit: int
) -> list[str] | None:
    """What `Matcher.next_names` returns. `mask` is a row to work in."""
    if not isinstance(limit, int) or limit < 1:
        raise UsageError(f"limit must be a positive integer, not {limit!r}")
    tokens = _byte_tokens(vocabulary)
    ids, spelled = np.array(list(tokens.values())), list(tokens)
    last = (t for t in matcher._last_tokens(_MAX_BYTES) if t not in vocabulary.eos_ids)
    begun = _IN_NAME.findall(vocabulary.decode(last)[::-1])[0][::-1]
    names: list[bytes] = []
    stack: list[list[_Spelling]] = [[(begun, matcher)]]
    while stack:
        whole, longer = [], dict[bytes, list[tuple[bytes, _core.Matcher]]]()
        for text, walker in stack.pop():
            walker.fill_mask(mask)
            allowed = [spelled[at] for at in np.flatnonzero(mask[0, ids // 32] >> ids % 32 & 1)]
            inner = [byte for byte in allowed if _IN_NAME.fullmatch(byte)]
            if text and (walker.is_complete or len(inner) < len(allowed)):
                whole.append(text)
            for byte in inner:
                longer.setdefault(byte.lower(), []).append((text + byte, walker))
        names += whole[:1]
        # No prefix is a dead end, so each that waits stands for a name at least.
        if len(names) + len(stack) + len(longer) > limit or (longer and len(text) > _MAX_BYTES):
            return None
        for spellings in longer.values():
            stack.append([])
            for text, walker in sorted(spellings, key=_oddness)[:_MAX_SPELLINGS]:
                fork = _core.Matcher(walker)
                fork.accept(tokens[text[-1:]])
                stack[-1].append((text, fork))
    return sorted(name.decode(errors="replace") for name in names)


def _byte_tokens(vocabulary: Vocabulary) -> dict[bytes, int]:
    tokens = {
        data: token
        for token, data in enumerate(vocabulary.tokens)
        if len(data) == 1 and token not in vocabulary.special_ids
    }
    for byte in range(0x20, 0x7F):
        if bytes([byte]) not in tokens:
            raise VocabularyError(f"names cannot be listed, since no token spells {chr(byte)!r}")
    return tokens


def _oddness(spelling: _Spelling) -> tuple[int, bytes]:
    """Fewer changes of case come first, and then lower case."""
    cases = [chr(byte).isupper() for byte in spelling[0] if bytes([byte]).isalpha()]
    return sum(a != b for a, b in pairwise(cases)), spelling[0].swapcase()
