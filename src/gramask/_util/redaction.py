"""Hides the passwords in a source before an error repeats it."""

from __future__ import annotations

import re

# What precedes a user's name: a URL's scheme, of which a `Path` keeps one slash, or nothing, as in
# `scott/tiger@host`. A plain path begins with a slash, a dot, a tilde or a drive.
_LOGIN = re.compile(r"(?<=\w\w):/+|^\s*(?![A-Za-z]:[/\\]|\S*\w\w:/)(?=\w[^\s:/]*[:/])")
_SECRET = re.compile(
    r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|sig(?:nature)?)"
    r"""["']?\s*(?:=|%3D|:|(?=['"]))|key(?:=|\s*(?:=\s*)?(?=['"]))|identified\s""",
    re.IGNORECASE,
)


def redacted(text: str) -> str:
    """The text with asterisks for its credentials, and all else at its line and column.

    A password may hold any delimiter unescaped, so a login runs to the last `@` of its line and a
    keyword's value to the end.
    """
    return "\n".join(map(_redacted_line, text.split("\n")))


def _redacted_line(line: str) -> str:
    secret, login, end = _SECRET.search(line), _LOGIN.search(line), line.rfind("@")
    if login and login.end() < end:
        line = line[: login.end()].ljust(end, "*") + line[end:]
    return line[: secret.end()].ljust(len(line), "*") if secret else line
