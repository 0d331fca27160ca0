"""Matches text with no model, through a vocabulary whose tokens are the 256 bytes."""

from __future__ import annotations

from functools import cache

from gramask import _core, limits
from gramask._util import tenancy
from gramask.errors import UsageError

END = 256
TOKENS = (*(bytes([byte]) for byte in range(END)), b"")
_SHARE_OF_CACHE = 4


@cache
def _vocabulary() -> _core.Vocabulary:
    return _core.Vocabulary(TOKENS, [END], [END])


@tenancy.memoised(8)
def _engine(bounds: limits.Limits, counts_tokens: bool) -> _core.Engine:
    cache_bytes, tables = bounds.cache_bytes // _SHARE_OF_CACHE, tenancy.current()
    runner = tables.weak_runner
    engine = tables.byte_engines[counts_tokens] = _core.Engine(
        _vocabulary(), cache_bytes, bounds.work, 0, bounds.states, 1, runner, counts_tokens
    )
    return engine


def byte_engine(counts_tokens: bool = False) -> _core.Engine:
    """The engine for the limits and the tenant in force."""
    return _engine(limits.current(), counts_tokens)


def follow(node: _core.Node, text: str) -> tuple[str, bool]:
    """The longest viable prefix of a text, and whether the whole text matches."""
    if not isinstance(text, str):
        raise UsageError(f"expected a string to match, not {type(text).__name__}")
    if node.names_tokens:
        raise UsageError(
            "this grammar names tokens, so text cannot be matched without a vocabulary; "
            "use Engine.matcher"
        )
    data = text.encode(errors="surrogatepass")
    legal = _core.Matcher(byte_engine(), node, [END], None).validate([*data, END])
    # The first byte that is refused may stand inside a character.
    return data[:legal].decode(errors="ignore"), legal > len(data)
