"""Hides the passwords in a connection string, DDL or a data file before an error repeats it.

Every error hides those in URLs by itself. These rules would hide too much of any other text.
"""

from __future__ import annotations

import re

from gramask.errors import starred, without_logins

# A login with no scheme, as in `scott/tiger@host`. A path begins with a slash, a dot or a drive.
_LOGIN = re.compile(r"^[ \t]*(?![A-Za-z]:[/\\]|\S*\w\w:/)(\w[^\s:/]*[:/]\S.*)(?=@)", re.MULTILINE)
_NAME = r"(?:pass(?:word|wd|phrase|code)?|pwd|secret|token|credentials?|sig(?:nature)?|api_?key)"
# A string of SQL, JSON or YAML, perhaps with a prefix as in `E'...'`, and perhaps never closed.
_STRING = r"""(?:\w{0,2}&?(?:'(?:[^'\\]|\\.|'')*'?|"(?:[^"\\\n]|\\.)*"?)|\$\w*\$[^\n]*)"""
_SECRET = re.compile(
    rf"""{_NAME}["']?\s*[=:]\s*({_STRING})
    | (?:{_NAME}\s+|{_NAME}(?=')|(?<!primary\s)key\s*(?:=\s*|\(\s*|(?=')))({_STRING})
    | (?:{_NAME}(?:=|%3D)|key=|identified\s+)([^\n]+)
    | {_NAME}["']?[ \t]*:[ \t]*([^\s{{\[][^\n]*)
    | {_NAME}\s*=\s*(\{{[^}}\n]*|\S+)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_WORD = re.compile(r"\w+")


def redacted(text: str) -> str:
    """The text with asterisks for its credentials, and all else at its line and column."""
    return without_logins(_LOGIN.sub(starred, _SECRET.sub(starred, text)))


def redacted_quotes(message: str, source: str) -> str:
    """Another program's message about a source, without the words that are hidden in that."""
    hidden = set(_WORD.findall(source)) - set(_WORD.findall(redacted(source)))
    return _WORD.sub(lambda word: starred(word) if word[0] in hidden else word[0], message)
