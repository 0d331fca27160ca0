"""Finds keys that look like a mistyped keyword, and so would be taken for annotations."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

from gramask._util import compile_budget
from gramask._util.tenancy import memoised
from gramask.schema.resolve.keywords import ASSERTIONS

# Those of the specification, and common ones of other tools that resemble a keyword.
_ANNOTATIONS = """
    $schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary $comment $defs definitions
    title description default examples example deprecated readOnly writeOnly contentEncoding
    contentMediaType contentSchema discriminator propertyOrder propertyOrdering defaultProperties
    enumNames content form constraints x-gramask-lenient
"""
KNOWN_KEYS = ASSERTIONS.union(_ANNOTATIONS.split())
_REMARK = "is no keyword, so it is not enforced; did you mean"
_SIMILARITY = 0.8
_SHORT = 4  # many words are one letter away from a keyword shorter than this
_LONGEST = 32


def _folded(key: str) -> str:
    return re.sub(r"[\s_$-]", "", key).lower()


_BY_FOLDED = {_folded(key): key for key in sorted(KNOWN_KEYS)}


def misspellings(schema: Mapping[Any, Any]) -> Iterator[tuple[str, str]]:
    """Each suspect key of one subschema, with its warning."""
    for key in schema:
        if key in KNOWN_KEYS or not isinstance(key, str) or len(key) > _LONGEST:
            continue
        compile_budget.spend(20)
        meant = _nearest_keyword(key)
        if meant is not None:
            yield key, f"{key!r} {_REMARK} {meant!r}?"


def is_misspelling(warning: str) -> bool:
    return _REMARK in warning


@memoised(4096)
def _nearest_keyword(key: str) -> str | None:
    if key.lower().startswith(("x-", "_", "@", "//")):  # marked as an extension or a comment
        return None
    folded = _folded(key)
    similar = [folded] if folded in _BY_FOLDED else []
    longer = [known for known in _BY_FOLDED if len(known) >= _SHORT]
    similar = (
        similar
        or [known for known in longer if len(known) == len(folded) and _is_slip(known, folded)]
        or difflib.get_close_matches(folded, longer, 1, _SIMILARITY)
    )
    return next((_BY_FOLDED[known] for known in similar if _BY_FOLDED[known] in ASSERTIONS), None)


def _is_slip(known: str, typed: str) -> bool:
    """Whether two neighbouring letters changed places."""
    return any(
        typed == known[:at] + known[at + 1] + known[at] + known[at + 2 :]
        for at in range(len(known) - 1)
    )
