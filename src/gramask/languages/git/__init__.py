"""Git command lines, with the commands and options of the installed git."""

from __future__ import annotations

import os

import gramask as gm
from gramask.languages import commands
from gramask.languages.commands.asking import Installed
from gramask.languages.git.description import Describer
from gramask.languages.git.repository import Repository
from gramask.scope import memoised

__all__ = ["grammar"]


def grammar(
    repository: str | os.PathLike[str] | None = None,
    *,
    program: str | os.PathLike[str] = "git",
    commits: int = 2000,
    open_names: bool = False,
) -> gm.Grammar:
    """One call of git. `program` is asked for its help, each command's when it is first reached.

    With the path of a `repository`, a revision must be one of its branches, tags or latest
    `commits`, as they are now, and a remote one of its remotes. With `open_names`, any words may
    follow "git".
    """
    if open_names:
        return commands.grammar(commands.Command(name="git"), open_names=True)
    if not isinstance(commits, int) or commits < 0:
        raise gm.UsageError(f"commits must be a count, not {commits!r}")
    git = Installed.find(program)
    return _grammar(git, None if repository is None else Repository.read(git, repository, commits))


@memoised(8)
def _grammar(git: Installed, repository: Repository | None) -> gm.Grammar:
    return commands.grammar(Describer(git, repository).program())
