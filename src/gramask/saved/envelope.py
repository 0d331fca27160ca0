"""What every version of the format shares: a magic, a version, a length and a checksum."""

from __future__ import annotations

import os
import stat
import struct
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from gramask import limits
from gramask.errors import GrammarError, GrammarLimitError, UsageError
from gramask.saved.files import replace_content

MAGIC = b"\x89GRAMASK"  # no text file begins so
# The format that is written; each earlier one is still read. Format 2 adds templates, recalls and
# tables without classes. Format 3 adds readers, instructions and optional members in any order, and
# has distinct parts in place of recalls.
VERSION = 3

_HEADER = struct.Struct("<8sIQ")  # magic, version, the length of the body
_SOURCES_A_FILE = 8  # nodes and tables take more room than the text that they came from
_CHECKSUM_SIZE = sha256().digest_size


def path_of(given: str | os.PathLike[str]) -> Path:
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise UsageError(f"expected the path of a file, not {given!r:.60}")
    return Path(os.path.expanduser(given))


def has_magic(path: Path) -> bool:
    """Reads regular files only, so that it takes nothing out of a pipe."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(MAGIC)) == MAGIC
    return False


def damaged(path: Path, reason: object) -> GrammarError:
    return GrammarError(f"{path} is damaged: {reason}; copy or compile it again")


def write(path: Path, body: bytes) -> None:
    content = _HEADER.pack(MAGIC, VERSION, len(body)) + body
    try:
        if path.exists() and not path.is_file():
            raise UsageError(f"cannot write {path}: it is a folder or a device, not a file")
        replace_content(path, content + sha256(content).digest())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror or error}") from None


def read(path: Path) -> bytes:
    """The body. The checksum is tested first, so that a flipped bit is never a newer version."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UsageError(f"cannot read {path}: it is a folder or a device, not a file")
        with path.open("rb") as file:
            data = file.read(len(MAGIC))
            if not data or not MAGIC.startswith(data):
                raise GrammarError(
                    f"{path} is not a saved grammar; make one with `gramask compile` or Engine.save"
                )
            if status.st_size > _SOURCES_A_FILE * limits.current().source_size:
                raise GrammarLimitError(
                    f"{path} has {status.st_size:,} bytes, over {_SOURCES_A_FILE} times the limit "
                    "`source_size`; raise that",
                    limit="source_size",
                )
            data += file.read()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror or error}") from None
    if len(data) < _HEADER.size:
        raise damaged(path, f"it ends after {len(data)} bytes")
    _, version, length = _HEADER.unpack_from(data)
    end = _HEADER.size + length
    if len(data) != end + _CHECKSUM_SIZE:
        raise damaged(path, f"it has {len(data)} bytes, and should have {end + _CHECKSUM_SIZE}")
    if sha256(memoryview(data)[:end]).digest() != data[end:]:
        raise damaged(path, "its checksum is wrong")
    if not 1 <= version <= VERSION:
        raise GrammarError(
            f"{path} is in format {version}, and this release reads up to format {VERSION}; "
            "upgrade gramask, or compile the grammar again"
        )
    return data[_HEADER.size : end]
