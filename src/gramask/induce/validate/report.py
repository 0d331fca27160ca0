"""What an induction gives back."""

from __future__ import annotations

import textwrap
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from gramask.induce.emit.file import filled
from gramask.scope import Language

_MAX_NAMES, _MAX_MISSES = 30, 3


class Share(NamedTuple):
    part: int = 0
    whole: int = 0

    @property
    def share(self) -> float:
        return self.part / self.whole if self.whole else 0.0

    def __str__(self) -> str:
        return f"{self.part} of {self.whole} ({100 * self.part // max(self.whole, 1)}%)"


@dataclass
class Fragment:
    """One kind of statement, and how tight its rule is."""

    name: str
    statements: int
    status: str = "kept"  # or "loose", "split", "pinned" or "dropped"
    reason: str = ""  # why it is tighter than the examples confirm
    ghosts: int = 0  # how many copies with a ghost it was tried on


@dataclass
class Report:
    examples: int
    covered: list[str] = field(default_factory=list)  # the examples that the language accepts
    uncovered: dict[str, str] = field(default_factory=dict)  # the others, each with the reason
    fragments: list[Fragment] = field(default_factory=list)
    sorts: list[str] = field(default_factory=list)  # of the names that texts declare
    ghosts: dict[str, int] = field(default_factory=dict)  # those of `blocked`, by kind
    bad: int = 0  # the user's bad examples; all are blocked
    samples: int = 0  # how many texts the judge saw
    refused: dict[str, str] = field(default_factory=dict)  # those it refuses, with its reason
    undeclared: list[str] = field(default_factory=list)  # allowed at held places as fixed words
    unlisted: list[str] = field(default_factory=list)  # commands and options taken from examples
    accepted: Share = field(default_factory=Share)  # of the examples, when each is held out
    blocked: Share = field(default_factory=Share)  # of the ghosts in those that were accepted
    missed: dict[str, str] = field(default_factory=dict)  # the others, each with the reason
    unchecked: list[str] = field(default_factory=list)  # the places of references that are open
    needs: list[str] = field(default_factory=list)  # why the held-out figures are too low

    @property
    def passed(self) -> bool:
        """Whether the held-out figures suffice, every example is covered and no sample refused."""
        return not self.needs and not self.uncovered and not self.refused

    def __str__(self) -> str:
        lines = [
            f"accepted:  {self.accepted} of held-out examples",
            f"blocked:   {self.blocked} of ghosts in those",
            f"examples:  {len(self.covered)} of {self.examples} covered",
        ]
        if statuses := Counter(x.status for x in self.fragments if x.statements):
            counts = ", ".join(f"{count} {status}" for status, count in sorted(statuses.items()))
            statements = sum(fragment.statements for fragment in self.fragments)
            lines.append(f"fragments: {counts}, from {statements} statements")
        by_size = sorted(self.fragments, key=lambda x: -x.statements)
        loose = [x for x in by_size if x.status == "loose"]
        lines += _names("loose:    ", [x.name.removesuffix("-statement") for x in loose])
        lines.append(f"sorts:     {', '.join(self.sorts) or 'none; no example declares a name'}")
        if self.bad:
            lines.append(f"bad:       {self.bad} blocked")
        if self.samples:
            lines.append(f"judge:     {self.samples - len(self.refused)} of {self.samples} passed")
        lines += _names("unchecked:", self.unchecked) + _names("fixed:    ", self.undeclared)
        lines += _names("unlisted: ", self.unlisted)
        lines += [f"{x.status}: {x.name}: {x.reason}" for x in self.fragments if x.reason]
        lines += [f"not covered: {name}: {why}" for name, why in self.uncovered.items()]
        missed = [x for x in self.missed if x not in self.uncovered][:_MAX_MISSES]
        lines += [f"missed when held out: {name}: {self.missed[name]}" for name in missed]
        for text, why in self.refused.items():
            shown = textwrap.indent(text.strip("\n")[:400], "    ")
            lines.append(f"refused by the judge, yet allowed: {why}\n{shown}")
        return "\n".join(lines + [f"needs: {need}" for need in self.needs])


@dataclass(frozen=True)
class Induction:
    text: str  # the `.lang` file
    language: Language
    report: Report


def needs_of(
    report: Report, has_references: bool, min_accepted: float, min_blocked: float
) -> list[str]:
    """What would raise each held-out figure that is too low."""
    needs = []
    if not report.accepted.whole and min_accepted:
        return ["at least two different examples, so that one can be held out; give 25 if you can"]
    if report.accepted.share < min_accepted:
        needs.append(
            f"{min_accepted:.0%} of held-out examples accepted; give more examples, list the names "
            "that come from outside them, or give the syntax"
        )
    if not has_references and min_blocked:
        needs.append(
            "a name to check, and none was found; give examples that declare and use names of "
            "their own, or list the names that come from outside them"
        )
    elif report.blocked.share < min_blocked and (report.accepted.part or not needs):
        needs.append(
            f"{min_blocked:.0%} of held-out ghosts blocked; list the names that come from outside "
            "the examples, so that the unchecked places can be held, or give more examples"
        )
    return needs


def _names(label: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - _MAX_NAMES} more" * (len(names) > _MAX_NAMES)
    rows = filled(names[:_MAX_NAMES], ", ", ",\n" + " " * len(f"{label} "))
    return [f"{label} {rows}{more}"] if names else []
