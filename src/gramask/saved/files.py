"""Replaces a file's content, and leaves the rest of the file as it was."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


def replace_content(path: Path, content: bytes) -> None:
    """Keeps the mode, owner, group, extended attributes and links. Raises OSError.

    A draft is written and renamed, so a reader sees the old file or the whole new one even if this
    process dies. Where renaming would lose a hard link or the owner, the file is written in place,
    once the draft has shown that there is room.
    """
    target = Path(os.path.realpath(path))
    old = target.stat() if target.exists() else None
    draft = target.parent / f".gramask-{os.urandom(8).hex()}.tmp"
    try:
        # A draft is never open to more users than the file that it replaces.
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            can_rename = old is None or (old.st_nlink == 1 and _take_owner(draft, old))
            if old and can_rename:
                shutil.copystat(target, draft)
            _write(file, content)
        if can_rename:
            os.replace(draft, target)
        else:
            draft.unlink()
            with target.open("r+b") as existing:
                _write(existing, content)
    finally:
        with suppress(OSError):
            draft.unlink()


def _take_owner(draft: Path, old: os.stat_result) -> bool:
    new = draft.stat()
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    return True


def _write(file: BinaryIO, content: bytes) -> None:
    file.write(content)
    file.truncate()
    file.flush()
    os.fsync(file.fileno())
