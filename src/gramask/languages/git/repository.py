"""The names in a repository, and the words that refer to them."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import gramask as gm
from gramask.languages.combinators import optional
from gramask.languages.commands import shell
from gramask.languages.commands.asking import Installed
from gramask.languages.git.help import environment

_ABBREVIATIONS = range(6, 13)
_HEADS = ("HEAD", "@", "FETCH_HEAD", "ORIG_HEAD", "MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD")
_ANCESTRY = gm.regex(r"([~^]\d{0,4}|\^\{(commit|tree|tag|object|)\}){0,6}")
# Nothing open may begin like a name, or a model would be led into a ghost and could not end it.
_LOCATION = gm.regex(
    r"(https?|ssh|git|file)://[\w.@:/~%+-]+|git@[\w.-]+:[\w./~+-]+|(\.{0,2}|~)/[\w./~+-]*|\.\.?"
)


@dataclass(frozen=True)
class Repository:
    refs: tuple[str, ...]  # in full, as in refs/heads/main
    remotes: tuple[str, ...]
    commits: tuple[str, ...]
    files: tuple[str, ...]

    @staticmethod
    def read(git: Installed, folder: str | os.PathLike[str], commits: int) -> Repository:
        """Through commands that only read, and that start no program of the repository's."""
        if not isinstance(folder, str | os.PathLike):
            raise gm.UsageError(f"a repository is given by its path, not {type(folder).__name__}")
        start = ["--no-pager", "-c", "core.fsmonitor=", "-C", os.path.expanduser(folder)]

        def listed(*arguments: str, separator: str = "\n") -> tuple[str, ...]:
            done = git.ask([*start, *arguments], environment() | {"GIT_NO_LAZY_FETCH": "1"})
            if done.returncode:
                reason = done.stderr.strip().removeprefix("fatal: ")
                raise gm.UsageError(f"cannot read the repository {os.fspath(folder)}: {reason}")
            # A name that is not UTF-8 cannot be written.
            return tuple(n for n in done.stdout.split(separator) if n and "\ufffd" not in n)

        return Repository(
            listed("for-each-ref", "--format=%(refname)"),
            listed("remote"),
            listed("rev-list", "--all", f"--max-count={commits}"),
            listed("ls-files", "-z", separator="\0"),
        )

    def under(self, kind: str) -> list[str]:
        prefix = f"refs/{kind}/"
        return [ref.removeprefix(prefix) for ref in self.refs if ref.startswith(prefix)]

    @cached_property
    def words(self) -> dict[str, gm.Grammar]:
        """The grammar of each sort of word. A sort with no name in this repository is absent."""
        branches, tracking = self.under("heads"), self.under("remotes")
        # `git switch topic` makes a branch from the origin/topic that it finds.
        guessed = [name.partition("/")[2] for name in tracking if not name.endswith("/HEAD")]
        lists = {
            "branch": branches,
            "tracking": tracking,
            "guess": [*filter(None, guessed), "-"],
            "tag": self.under("tags"),
            "remote": self.remotes,
            "previous": ["-"],
        }
        words = {sort: shell.words(names) for sort, names in lists.items() if names}
        return words | {
            "revision": _in_any_quotes(self._revisions.__getitem__),
            "range": _in_any_quotes(self._range),
            "object": _in_any_quotes(self._object),
            "refspec": _in_any_quotes(self._refspec),
            "file": _in_any_quotes(self._file),
            "location": shell.quotable(_LOCATION),
        }

    @cached_property
    def _names(self) -> list[str]:
        """As gitrevisions(7) resolves them."""
        names = [*_HEADS, *self.refs, *(ref.removeprefix("refs/") for ref in self.refs)]
        names += [name for kind in ("heads", "tags", "remotes") for name in self.under(kind)]
        return names + [name.removesuffix("/HEAD") for name in self.under("remotes")]

    @cached_property
    def _hashes(self) -> list[gm.Grammar]:
        short = (commit[:length] for commit in self.commits for length in _ABBREVIATIONS)
        return [gm.choice([*self.commits, *short])] if self.commits else []

    @cached_property
    def _revisions(self) -> dict[str, gm.Grammar]:
        return {quote: self._revision(quote) for quote in shell.QUOTES}

    def _revision(self, quote: str) -> gm.Grammar:
        name = _spelled(self._names, quote)
        reflog = gm.regex(r"@\{(?!.*\.\.)[\w.:-]{1,40}\}" if not quote else r"@\{[\w.: -]{1,40}\}")
        return gm.choice([name + optional(reflog), reflog, *self._hashes]) + _ANCESTRY

    def _range(self, quote: str) -> gm.Grammar:
        one, dots = self._revisions[quote], gm.choice(["..", "..."])
        after = gm.regex(r"\^[!@]|\^-\d?") | dots + optional(one)
        return one + optional(after) | gm.choice(["^", dots]) + one

    def _object(self, quote: str) -> gm.Grammar:
        return optional(self._revisions[quote]) + ":" + _text(quote)

    def _refspec(self, quote: str) -> gm.Grammar:
        pattern = gm.regex(r"refs/[\w./-]*\*") + optional(":" + _text(quote))
        return optional("+") + gm.choice([self._revisions[quote], self._object(quote), pattern])

    def _file(self, quote: str) -> gm.Grammar:
        """A tracked file or folder, a pattern that starts in such a folder, or a path outside."""
        files = [path for path in self.files if not path.startswith("-")]
        folders: set[str] = set()
        for path in files:
            while (path := posixpath.dirname(path)) and path not in folders:
                folders.add(path)
        pattern = "*" + _text(quote)
        ways = [_spelled([".", "..", "./", *files, *folders], quote)]
        ways += [_spelled(folders, quote) + "/" + optional(pattern)] if folders else []
        # The shell would let a lone `*` take in a file named `-f`.
        leading = pattern if quote else gm.regex(r"\*[\w*?-]*[./]") + _text(quote)
        return gm.choice(
            [optional("./") + gm.choice(ways), "./" + pattern, leading, "../" + _text(quote)]
        )


def _in_any_quotes(word: Callable[[str], gm.Grammar]) -> gm.Grammar:
    return gm.choice(quote + word(quote) + quote for quote in shell.QUOTES)


def _spelled(names: Iterable[str], quote: str) -> gm.Grammar:
    return gm.choice(shell.spelled(name, quote) for name in names)


def _text(quote: str) -> gm.Grammar:
    return gm.regex(f"{shell.none_of('', quote)}*")
