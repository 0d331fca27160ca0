"""The files that a program may include. They are read at once, so no mask depends on a disk."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from gramask._util.text import as_text
from gramask.errors import GrammarError

Includes: TypeAlias = "str | os.PathLike[str] | Mapping[str, str]"

_SUFFIXES = (".p4", ".p4h", ".h")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n\0]+)', re.MULTILINE)


def read_includes(includes: Includes) -> dict[str, str]:
    """Each file's text, by its path."""
    if isinstance(includes, Mapping):
        texts = {as_text(path, "a path"): as_text(text, path) for path, text in includes.items()}
    elif isinstance(includes, str | os.PathLike) and (folder := Path(includes)).is_dir():
        found = (each for each in folder.rglob("*") if each.suffix in _SUFFIXES)
        paths = (each.relative_to(folder).as_posix() for each in found)
        texts = {path: text for path in paths if (text := _read(folder, path)) is not None}
    else:
        raise GrammarError(f"includes must be a folder, or map paths to texts, not {includes!r}")
    return {posixpath.normpath(p): text for p, text in texts.items() if re.fullmatch('[^">\n]+', p)}


def files_beside(path: Path, source: str) -> dict[str, str]:
    """The P4 files beside one with this text, and those of its folder that any of them includes.

    So the folder may be one as large as a home directory.
    """
    folder = path.parent
    others = (each.name for each in sorted(folder.glob("*.p4")) if each.name != path.name)
    found = {name: text for name in others if (text := _read(folder, name)) is not None}
    pending = [("", source), *found.items()]
    for own, text in pending:
        for name in _INCLUDE.findall(text):
            for each in candidates(own, name):
                if each not in found and (content := _read(folder, each)) is not None:
                    found[each] = content
                    pending.append((each, content))
    return found


def candidates(including: str, name: str) -> list[str]:
    """Where an `#include` looks: beside the file that holds it, and then in the top folder."""
    beside = posixpath.join(posixpath.dirname(including), name)
    return [posixpath.normpath(beside), posixpath.normpath(name)]


def _read(folder: Path, path: str) -> str | None:
    """None unless it is a readable file inside the folder, wherever its links lead."""
    file = Path(os.path.realpath(folder / path))
    if not file.is_relative_to(folder.resolve()) or not os.path.isfile(file):
        return None
    try:
        return file.read_text("utf-8-sig", errors="replace")
    except OSError:
        return None
