"""Steps many matchers in one native call, on as many threads as their engine has."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from gramask import _core
from gramask._util.arrays import items_of
from gramask.runtime.matcher import Matcher


def fill_masks(
    matchers: Iterable[Matcher | None], mask: Any, rows: Iterable[int] | None = None
) -> dict[int, Exception]:
    """Writes each matcher's mask to its row: `rows[i]`, or else `i`. None allows every token.

    Returns the errors of the entries that failed, by position. Their rows allow only stop tokens,
    and the other entries are not affected.
    """
    numbers = None if rows is None else items_of(rows, "rows")
    return _core.fill_masks(items_of(matchers, "matchers"), mask, numbers)


def accept_batch(matchers: Iterable[Matcher | None], token_ids: Iterable[int]) -> list[bool]:
    """Gives each matcher its token, and says which were accepted. None accepts any.

    A token whose step fails counts as refused; `accept` on that matcher raises the cause.
    """
    return _core.accept_batch(items_of(matchers, "matchers"), items_of(token_ids, "token_ids"))
