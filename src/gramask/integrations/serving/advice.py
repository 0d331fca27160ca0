"""Rewords an error for a server's client, who can change a request and nothing else."""

from __future__ import annotations

import re

# The advice that errors give to a Python caller or an operator, and what a client gets instead.
_FOR_CLIENTS = {
    r"lenient=True drops just this keyword": "remove this keyword",
    r"lenient=True reads it as anyOf": "write anyOf instead",
    r", or raise the limit `\w+`": "",
    r" for Python's stack, which caps the limit `nesting`": "",
    r"; for a file, pass a pathlib\.Path": "",
    r"pass that in `registry`, or begin": "copy that into $defs, and begin",
    r"pass one of them, or use gm\.tools": "send it in `tools`",
    r"use gm\.tools or a structural tag": "use a structural tag",
    r"a string, a Grammar or a list": "a string or a list",
}


def message_for(cause: object) -> str:
    """It may quote half a surrogate pair, which a server cannot send."""
    text = str(cause)
    for advice, instead in _FOR_CLIENTS.items():
        text = re.sub(advice, instead, text)
    return f"gramask: {text}".encode(errors="backslashreplace").decode()
