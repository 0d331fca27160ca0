"""Every exception that gramask raises."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

_EXCERPT_WIDTH = 100
_MAX_URL_LENGTH = 2048
# A `Path` keeps one slash of a URL's two. A password may hold any delimiter unescaped, so it runs
# to the last `@` of its line; a port is no password. A message may also have cut the `@` off.
_URL_SECRET = re.compile(
    r"""(?<=\w\w):/+(?:
        ([\w.%+~$@-]*:(?!\d{1,5}(?![\w@])).{0,2048} | [\w.%+~$=-]+(?::[^\s/"]*)?)(?=@)
        | [\w.%+~$-]+:([^\W\d][^\s/"']*)
    ) | [?&;][\w-]{0,32}(?:password|passwd|pwd|secret|token|key|sig|signature)=([^\s"']+)""",
    re.VERBOSE | re.IGNORECASE,
)


class GramaskError(Exception):
    """The base of all errors of this package. No message repeats the login in a URL."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(without_logins(arg) if isinstance(arg, str) else arg for arg in args))


class GrammarError(GramaskError, ValueError):
    """A constraint is malformed, matches nothing or cannot be enforced.

    Its place is `line` and `column` (from 1) in a source text, or a JSON `pointer`. `reason`
    is the message without the place: the `cause`, and perhaps a `hint` on a line of its own.
    """

    def __init__(
        self,
        message: str,
        *,
        pointer: str | None = None,
        source: str | None = None,
        offset: int = 0,
        hint: str = "",
        limit: str | None = None,
    ) -> None:
        self.cause, self.hint = message, hint = without_logins(message), without_logins(hint)
        self.reason = message = f"{message}\n{hint}" if hint else message
        self.pointer, self.offset = pointer, offset
        self.line: int | None = None
        self.column: int | None = None
        if source is not None:
            self.line, self.column, excerpt = locate(source, offset)
            message = f"line {self.line}, column {self.column}: {message}\n{excerpt}"
        if pointer is not None:
            message = f"at #{pointer}: {message}"
        super().__init__(message)
        self.limit = limit

    def restated(self, message: str, **details: Any) -> GrammarError:
        """An error of the same class and about the same limit, in other words or another place."""
        return type(self)(message, limit=self.limit, **details)


class VocabularyError(GramaskError, ValueError):
    """A tokenizer cannot be read, or a vocabulary does not fit its use."""


class UsageError(GramaskError, ValueError):
    """An argument is out of range or of the wrong shape."""


class LimitError(GramaskError, RuntimeError):
    """One request passed a limit. The engine and other matchers carry on."""

    def __init__(self, message: str = "", limit: str | None = None) -> None:
        super().__init__(message)
        # The field of `Limits` that was passed; None for a bound that cannot be set.
        self.limit = limit


class GrammarLimitError(GrammarError, LimitError):
    """A constraint passed a limit while it was compiled."""


class TruncatedOutputError(GramaskError, ValueError):
    """An output ran out of tokens before the model ended it, so it stands for no value.

    `text` is what was written. From a batch of `call_tools`, `results` has every prompt's result.
    """

    def __init__(self, message: str, text: str = "", results: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.text = text
        self.results = list(results)


class OverruledError(GramaskError, ValueError):
    """An output is valid, but holds a name or value that the model all but ruled out.

    `text` is what was written, and `field` is the place if that lies in JSON, such as `items[2].n`.
    From a batch of `call_tools`, `results` has every prompt's result.
    """

    def __init__(
        self, message: str, text: str = "", results: Sequence[Any] = (), field: str | None = None
    ) -> None:
        super().__init__(message)
        self.text = text
        self.results = list(results)
        self.field = field


def without_logins(text: str) -> str:
    """The text with asterisks for the credentials in each URL, and all else in its place."""
    return _URL_SECRET.sub(starred, text)


def starred(match: re.Match[str]) -> str:
    """The match with asterisks for its last group, which ends it. Line breaks stay."""
    secret = match[match.lastindex or 0]
    return match[0].removesuffix(secret) + re.sub(".", "*", secret)


def locate(source: str, offset: int) -> tuple[int, int, str]:
    """The line and column of `source[offset]`, and that line with a caret under it."""
    start = source.rfind("\n", 0, offset) + 1
    end = source.find("\n", offset)
    first = max(start, offset - _EXCERPT_WIDTH // 2)
    last = min(len(source) if end < 0 else end, first + _EXCERPT_WIDTH)
    # The excerpt may begin or end inside a URL.
    before = max(start, first - _MAX_URL_LENGTH)
    excerpt = without_logins(source[before : last + _MAX_URL_LENGTH])[
        first - before : last - before
    ]
    shown = "".join(c if c.isprintable() else " " for c in excerpt).rstrip()
    caret = " " * (offset - first) + "^"
    return source.count("\n", 0, offset) + 1, offset - start + 1, f"    {shown}\n    {caret}"
