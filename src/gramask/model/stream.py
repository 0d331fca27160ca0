"""An answer as an iterator over its growing value."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterator
from typing import TYPE_CHECKING, Any

from gramask.errors import OverruledError, TruncatedOutputError, UsageError
from gramask.model.result import Result, WithheldResult

if TYPE_CHECKING:
    from gramask.model.generation import Generation
    from gramask.model.partial import PartialJson


class Stream(Iterator[Any]):
    """Gives the answer so far as plain JSON data, each time that it has grown.

    Only free text is shown before it is whole. If the output is cut off, the iteration ends with
    `TruncatedOutputError`, unless `close` was given. If the model was overruled, it ends with
    `OverruledError`, and never shows that value.
    """

    def __init__(self, generation: Generation, partial: PartialJson, pieces: deque[str]) -> None:
        """The generation adds its text to `pieces`."""
        self._results = generation.results
        # The generator holds no stream, so dropping the stream frees the model's cache at once.
        self._values = _values(generation, partial, pieces)

    def __next__(self) -> Any:
        return next(self._values)

    def close(self) -> None:
        """Abandons the answer, and frees the memory that the model needs for it."""
        self._values.close()

    @property
    def result(self) -> Result:
        """What `generate` returns. If the answer is unfinished, the model finishes it first."""
        try:
            for _ in self._values:
                pass
        except (TruncatedOutputError, OverruledError):  # reading its `value` raises that again
            pass
        if not self._results:
            raise UsageError("this stream was closed or failed before its end, so it has no result")
        return self._results[0]


def _values(
    generation: Generation, partial: PartialJson, pieces: deque[str]
) -> Generator[Any, None, None]:
    shown = None
    for _ in generation.passes():
        result = generation.results.get(0)
        is_whole = result is not None and result.finish_reason != "length"
        if generation.is_withheld(0):
            continue
        # A search holds text back and then sends several pieces at once.
        for left in reversed(range(len(pieces) + 1)):
            partial.add(pieces.popleft() if left else "")
            try:
                value = partial.value(is_whole=is_whole and not left)
            except ValueError:
                continue
            if repr(value) != shown:
                shown = repr(value)
                yield value
    if isinstance(result := generation.results[0], WithheldResult):
        raise result.exception()
