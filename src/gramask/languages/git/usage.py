"""Finds options and subcommands in git's usage messages and manual pages."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Mention:
    """One way to write an option. The name "-" stands for a number, as in `-3`."""

    name: str
    takes: Literal["nothing", "value", "optional"] = "nothing"
    placeholder: str = ""
    row: str = ""  # synonyms share it


_NAME = r"--?(?:\[no-\])?[A-Za-z0-9][A-Za-z0-9-]*"
_MENTION = re.compile(
    rf"(?<![^\s\[(|,])(?:(?P<number>-(?:<n\w*>|NUM\b))|(?P<name>{_NAME})"
    r"(?P<after>\[[=<(]|[=<]| <| \.\.\.|)<?(?P<placeholder>[\w-]*))"
)
_ROW = re.compile(rf" {{2,4}}((?:{_NAME})(?:(?:, |  ){_NAME})*)(\S*(?: \S+)?)")
_DESCRIPTION_COLUMN = 26
_VARIANTS = re.compile(r"(--[\w-]*)[({]([\w-]+(?:[|,][\w-]+)+)[)}](=?)")
_TERM = re.compile(r"^(.*)\n\.RS 4$", re.MULTILINE)
_ROFF = re.compile(r"\\f[A-Z]|\\[&%:]")
_USAGE_START = re.compile(r"^(?:usage: | +or: )?'?git[ -]", re.MULTILINE | re.IGNORECASE)


def in_table(text: str) -> list[Mention]:
    """The options in the table of a usage message, where each row has one option's names."""
    found = []
    for row in filter(None, map(_ROW.match, text.splitlines())):
        after = row[2]
        # A name as wide as its column leaves one space before the description.
        is_short = row[0].startswith("    ") and row.end(1) < _DESCRIPTION_COLUMN - 2
        takes_value = after.startswith(("=", "<", " <", " (", " [", " ...", *" " * is_short))
        placeholder = re.sub(r"[^\w-]", "", after)
        for name in re.findall(_NAME, row[1]):
            if name == "-NUM":
                found.append(Mention("-"))
            elif after.startswith("["):
                found += _both_senses(Mention(name, "optional", placeholder, row[1]))
            else:
                takes: Literal["value", "nothing"] = "value" if takes_value else "nothing"
                found += _both_senses(Mention(name, takes, placeholder * takes_value, row[1]))
    return found


def in_synopsis(text: str, takes_next: bool = False) -> Iterator[Mention]:
    """The options of a usage line. With `takes_next`, a placeholder after one is its value."""
    text = _VARIANTS.sub(
        lambda m: " ".join(m[1] + word + m[3] for word in re.split("[|,]", m[2])), text
    )
    for match in _MENTION.finditer(text):
        name, after = match["name"], match["after"]
        if match["number"]:
            yield Mention("-")
        elif not after:
            yield from _both_senses(Mention(name))
        elif after[0] == "[":
            yield from _both_senses(Mention(name, "optional", match["placeholder"]))
        else:
            yield from _both_senses(Mention(name, "value", match["placeholder"]))
            if after[0] == " " and not takes_next and not text.startswith(">]", match.end()):
                yield from _both_senses(Mention(name))


def in_manual(roff: str) -> list[Mention]:
    """The options that head a paragraph of a manual page."""
    terms = (_ROFF.sub("", term).replace("\\-", "-") for term in _TERM.findall(roff))
    return [each for term in terms if term.startswith("-") for each in in_synopsis(term, True)]


def synopses(text: str, command: str) -> list[str]:
    """What follows the command's name in each of its usage lines."""
    found = []
    for part in _USAGE_START.split(text)[1:]:
        first, *others = part.split("\n")
        for line in others:
            if not re.match(r"\s+[\[(<]", line):
                break
            first += line
        if f"{first} ".startswith(f"{command} ") or not command:
            found.append(first.removeprefix(command))
    return found


def split_at_subcommands(synopsis: str) -> tuple[str, list[str], str]:
    """A usage line's leading options, the subcommands that it is about, and the remainder."""
    end = 0
    while leading := re.match(r"\s*\[(?:-|<options>|options\])", synopsis[end:]):
        end = _closing(synopsis, synopsis.index("[", end + leading.start()))
    before, after = synopsis[:end], synopsis[end:].strip()
    first = after[1 : _closing(after, 0) - 1] if after.startswith(("(", "[")) else after
    while (flat := re.sub(r"\[[^][]*\]|\([^()]*\)", "", first)) != first:
        first = flat
    alternatives = first.split("|") if after.startswith(("(", "[")) else [first]
    words = (re.match(r"\s*([a-z][a-z-]*)(?:\s|$)", each) for each in alternatives)
    return before, [word[1] for word in words if word], after


def _closing(text: str, start: int) -> int:
    """The offset after the bracket that closes the one at `start`."""
    depth = 0
    for offset in range(start, len(text)):
        depth += (text[offset] in "[(") - (text[offset] in "])")
        if depth == 0:
            return offset + 1
    return len(text)


def _both_senses(mention: Mention) -> list[Mention]:
    if "[no-]" not in mention.name:
        return [mention]
    positive = replace(mention, name=mention.name.replace("[no-]", ""))
    return [positive, Mention(mention.name.replace("[no-]", "no-"))]
