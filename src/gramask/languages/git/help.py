"""What the installed git says of its commands.

Git is asked in an empty scratch repository, with no configuration, so no alias, hook or pager of
the user's can run, and a command that ignored `-h` would find nothing to change.
"""

from __future__ import annotations

import gzip
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import gramask as gm
from gramask.languages.commands.asking import Installed
from gramask.languages.git import usage
from gramask.languages.git.usage import Mention

# Every built-in command answers `-h`. Other programs might start work instead, except these.
_SCRIPTS_WITH_USAGE = {
    *("bisect", "daemon", "filter-branch", "instaweb", "mergetool", "quiltimport"),
    *("request-pull", "submodule", "subtree"),
}
# These hand the options that they do not know to the revision walker, to the diff code, or to both.
_LOGS = {"bisect visualize", "log", "reflog show", "show", "stash list", "whatchanged"}
_BOTH = _LOGS | {"diff-tree", "format-patch"}
_WALKERS = _BOTH | {
    *("annotate", "blame", "bundle create", "cherry-pick", "fast-export", "rev-list", "revert"),
    "shortlog",
}
_DIFFERS = _BOTH | {"diff", "diff-files", "diff-index", "difftool", "range-diff", "stash show"}
# Only the manual lists the walker's options. Where it is not installed, these old ones stand in.
_WITHOUT_MANUAL = {
    "log": "-<n> -n<n> --skip=<n> --since=<date> --after=<date> --until=<date> --before=<date> "
    "--author=<pattern> --committer=<pattern> --grep=<pattern> --all-match --invert-grep -i -E -F "
    "-P --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --merges --not "
    "--first-parent --branches[=<glob>] --tags[=<glob>] --remotes[=<glob>] --exclude=<glob> "
    "--reflog --cherry --cherry-mark --cherry-pick --left-only --right-only -g --walk-reflogs "
    "--merge --boundary --simplify-by-decoration --full-history --simplify-merges --ancestry-path "
    "--author-date-order --no-walk --pretty[=<format>] --format=<format> --oneline --graph "
    "--date=<format> --relative-date --show-signature --notes[=<ref>] --no-notes --full-diff -m -c "
    "--cc",
    "diff": "--staged",
    "rev-parse": "--verify -q --quiet --short[=<n>] --abbrev-ref[=<mode>] --symbolic --all "
    "--symbolic-full-name --branches --tags --remotes --git-dir --absolute-git-dir --git-path=<p> "
    "--git-common-dir --show-toplevel --show-prefix --show-cdup --is-inside-work-tree "
    "--is-inside-git-dir --is-bare-repository --is-shallow-repository",
}


@dataclass(frozen=True)
class Page:
    """The options of a command, and the names of its subcommands."""

    options: tuple[Mention, ...]
    subcommands: tuple[str, ...] = ()


def environment() -> dict[str, str]:
    """The user's, without what would point git at another repository or make it write traces."""
    kept = ("GIT_EXEC_PATH", "GIT_CONFIG")
    return {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(kept)}


@cache
def top_page(git: Installed) -> Page:
    commands = [name for name in _listed(git, "main") if "--" not in name]
    if not commands:
        raise gm.UsageError(f"{git.path} does not list its commands; git 2.18 or later is needed")
    line = "".join(usage.synopses(_ask(git, "-h"), "")[:1])
    return Page(
        _merged(usage.in_synopsis(line, takes_next=True), _manual(git, "")), tuple(commands)
    )


@cache
def page(git: Installed, command: str) -> Page:
    text = _usage(git, command)
    parts = [usage.split_at_subcommands(line) for line in usage.synopses(text, command)]
    listed = [word for word in _completions(git, command) if not word.startswith("-")]
    subcommands = dict.fromkeys([*listed, *(name for _, names, _ in parts for name in names)])
    # One bare word is a placeholder without its brackets, as in "request-pull start url".
    if len(subcommands) < 2 and not listed:
        lines = [before + " " + after for before, _, after in parts]
        return Page(_options(git, command, text, lines))
    lines = [before if names else before + " " + after for before, names, after in parts]
    return Page(_merged(usage.in_table(text), _in_lines(lines)), tuple(subcommands))


@cache
def subpage(git: Installed, command: str, subcommand: str) -> Page:
    path, text = f"{command} {subcommand}", _usage(git, command)
    parts = map(usage.split_at_subcommands, usage.synopses(text, command))
    lines = [after for _, names, after in parts if subcommand in names]
    if command in _listed(git, "parseopt"):
        text = _usage(git, path)
        lines += usage.synopses(text, path)
    return Page(_options(git, path, text, lines))


def _options(git: Installed, path: str, text: str, lines: list[str]) -> tuple[Mention, ...]:
    command = path.partition(" ")[0]

    described = [*_in_lines(lines)]
    # A table from git's option parser is complete, unless the command passes options on.
    if command not in _listed(git, "parseopt") or command in _WALKERS | _DIFFERS:
        described += _manual(git, command)
    if path in _WALKERS:
        described += _walker_options(git, path)
    if path in _DIFFERS:
        described += _diff_options(git)
    if command == "difftool":
        described += page(git, "diff").options
    # The usage of diff and its kin has a short table, which leaves out values: `-M` for `-M50%`.
    exact = _diff_options(git) if command.partition("-")[0] == "diff" else usage.in_table(text)
    return _merged(exact, usage.in_table(text), described, _completed(git, path))


def _merged(*sources: Iterable[Mention]) -> tuple[Mention, ...]:
    """How an option is written is up to the first source that knows it."""
    found: dict[Mention, None] = {}
    for source in sources:
        known = {mention.name for mention in found}
        found |= {mention: None for mention in source if mention.name not in known}
    return tuple(found)


def _in_lines(lines: Iterable[str]) -> list[Mention]:
    return [mention for line in lines for mention in usage.in_synopsis(line)]


def _walker_options(git: Installed, path: str) -> list[Mention]:
    """What log and rev-list both take; for log under another name, all that it takes."""
    log, rev_list = _manual(git, "log"), _manual(git, "rev-list")
    if not rev_list:
        return log + usage.in_table(_usage(git, "rev-list"))
    shared = {mention.name for mention in rev_list}
    return [each for each in log if path in _LOGS or each.name in shared] + [Mention("--count")]


def _diff_options(git: Installed) -> list[Mention]:
    return usage.in_table(_ask(git, "diff", "--no-index", "-h"))


def _completed(git: Installed, path: str) -> list[Mention]:
    """The options that git offers to shells. Only this list tells which can be negated."""
    words = (word for word in _completions(git, path) if word.startswith("--") and word != "--")
    return [Mention(w.rstrip("="), "value" if w.endswith("=") else "nothing") for w in words]


def _completions(git: Installed, path: str) -> list[str]:
    if path.partition(" ")[0] not in _listed(git, "parseopt") or not _is_safe(git, path):
        return []
    for flag in ("--git-completion-helper-all", "--git-completion-helper"):
        text = _ask(git, *path.split(), flag).strip()
        if "\n" not in text and ":" not in text:
            return text.split()
    return []


def _usage(git: Installed, path: str) -> str:
    if not _is_safe(git, path):
        return ""
    text = _ask(git, *path.split(), "-h")
    if path in _listed(git, "parseopt"):
        hidden_too = _ask(git, path, "--help-all")
        return hidden_too if hidden_too.startswith("usage:") else text
    return text


def _is_safe(git: Installed, path: str) -> bool:
    command, _, subcommand = path.partition(" ")
    if command == "maintenance":  # in some versions, `start` edits the crontab whatever follows
        return subcommand in ("", "run")
    return command in _SCRIPTS_WITH_USAGE or command in _listed(git, "builtins")


@cache
def _manual(git: Installed, command: str) -> list[Mention]:
    name = f"git-{command}.1" if command else "git.1"
    folder = Path(_ask(git, "--man-path").strip(), "man1")
    for path, read in ((folder / name, bytes), (folder / f"{name}.gz", gzip.decompress)):
        try:
            roff = read(path.read_bytes()).decode(errors="replace")
        except (OSError, EOFError):
            continue
        found = usage.in_manual(roff)
        # The manual of diff has this synonym in its prose only.
        return found + [Mention("--staged")] * (command == "diff")
    return list(usage.in_synopsis(_WITHOUT_MANUAL.get(command, "")))


@cache
def _listed(git: Installed, group: str) -> tuple[str, ...]:
    text = _ask(git, f"--list-cmds={group}")
    return () if ":" in text else tuple(text.split())


@cache
def _ask(git: Installed, *arguments: str) -> str:
    with tempfile.TemporaryDirectory(prefix="gramask-") as scratch:
        for folder in ("objects", "refs"):
            Path(scratch, ".git", folder).mkdir(parents=True)
        Path(scratch, ".git", "HEAD").write_text("ref: refs/heads/main\n")
        isolated = {k: v for k, v in environment().items() if not k.startswith("GIT_CONFIG")} | {
            "HOME": scratch,
            "XDG_CONFIG_HOME": scratch,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_PAGER": "cat",
            "FILTER_BRANCH_SQUELCH_WARNING": "1",
        }
        done = git.ask(arguments, isolated, scratch)
    return done.stdout + done.stderr
