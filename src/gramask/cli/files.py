"""The one place where the commands read text, however an editor or a shell saved it."""

from __future__ import annotations

import codecs
import json
import re
import sys
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any

from gramask._util.redaction import redacted
from gramask._util.yaml_text import load_yaml
from gramask.errors import UsageError, locate
from gramask.schema.resolve.documents import json_fault

STDIN = Path("-")
DATA_SUFFIXES = (".json", ".yaml", ".yml")
_YAML_VALUE = re.compile(r"|~|<<|null|true|false|-?(0|[1-9]\d*)(\.\d+)?")
# The UTF-32 mark begins with the UTF-16 one, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32LE"),
    (codecs.BOM_UTF32_BE, "UTF-32BE"),
    (codecs.BOM_UTF16_LE, "UTF-16LE"),
    (codecs.BOM_UTF16_BE, "UTF-16BE"),
)

# Of each text as it was last read, since a pipe cannot be read again to tell what it held.
text_digests: dict[Path, str] = {}


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


def read_text(path: Path) -> str:
    """The text of a file, or of standard input for `-`. Line ends stay as they are."""
    try:
        data = _read_stdin() if path == STDIN else path.expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {redacted(name_of(path))}: {error.strerror}") from None
    encoding = _encoding(data)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding)
        line, column, _ = locate(before, len(before))
        raise UsageError(
            f"{name_of(path)}: line {line}, column {column}: byte 0x{data[error.start]:02X} is "
            f"not {encoding}; save the file as UTF-8"
        ) from None
    text_digests[path] = sha256(plain_line_ends(text).encode()).hexdigest()
    return text


def read_data(path: Path) -> Any:
    """The value in a JSON or YAML file."""
    text = plain_line_ends(read_text(path))
    try:
        return load_json(text)
    except json.JSONDecodeError as error:
        if path.suffix.lower() == ".json":
            raise misread(path, text, error.pos, f"not JSON: {json_fault(error)}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name_of(path)}: {error}") from None
    return _read_yaml(path, text)


def load_json(text: str) -> Any:
    """As `json.loads`, but a repeated key is a `ValueError`, where that would drop a value."""
    return json.loads(text, object_pairs_hook=_without_repeats)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(made := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is given twice in one object; keep one")
    return made


def _read_yaml(path: Path, text: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """These files hold names, so a key, `no`, `on`, `007` and a date all stay strings."""

        def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
            if kind is yaml.ScalarNode and not _YAML_VALUE.fullmatch(value):
                return self.DEFAULT_SCALAR_TAG
            return super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]

        def compose_mapping_node(self, anchor: Any) -> Any:
            """This sees the keys as written, before `<<` adds those that they may replace."""
            node, seen = super().compose_mapping_node(anchor), set()
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in seen:
                        reason = f"the key {key.value!r} is given twice in one mapping; keep one"
                        raise misread(path, text, key.start_mark.index, reason)
                    seen.add(key.value)
                    if key.value != "<<":
                        key.tag = self.DEFAULT_SCALAR_TAG
            return node

    try:
        return json.loads(json.dumps(load_yaml(text, Loader)))
    except UsageError:
        raise
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"neither JSON nor YAML: {getattr(error, 'problem', error)}"
        raise misread(path, text, mark.index if mark else 0, reason) from None


def misread(path: Path, text: str, offset: int, reason: str) -> UsageError:
    line, column, excerpt = locate(text, offset)
    return UsageError(f"{name_of(path)}: line {line}, column {column}: {reason}\n{excerpt}")


def plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_stdin() -> bytes:
    if sys.stdin.closed:
        raise UsageError("standard input can be read once; give - for one file only")
    with sys.stdin:
        return sys.stdin.buffer.read()


def _encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero half of each ASCII character.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if len(data) % 2 == 0 and 4 * abs(even - odd) > len(data) > 2:
        return "UTF-16BE" if even > odd else "UTF-16LE"
    return "UTF-8"
