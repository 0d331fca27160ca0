"""From what people save to text: the one place that knows of encodings and byte-order marks."""

from __future__ import annotations

import json
import re

from gramask.errors import GrammarError

has_surrogate = re.compile("[\ud800-\udfff]").search


def as_text(source: str | bytes | bytearray, what: str) -> str:
    """The text without its byte-order mark. `what` names it in an error, such as "the schema"."""
    if isinstance(source, str):
        return source.removeprefix("\ufeff")
    try:
        return source.decode(json.detect_encoding(source))
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding).removeprefix("\ufeff")
        byte, encoding = error.object[error.start], error.encoding.upper()
        reason = f"byte 0x{byte:02X} is not {encoding}; save {what} as UTF-8"
        raise GrammarError(reason, source=before, offset=len(before)) from None


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
