"""What an induction gives back."""

from __future__ import annotations

import textwrap
from collections import Counter
from dataclasses import dataclass, field

from gramask.scope import Language

_MAX_NAMES = 30


@dataclass
class Fragment:
    """One kind of statement, and how it fared at the gate."""

    name: str  # its rule
    statements: int
    status: str = "kept"  # or "split", "pinned" or "dropped"
    reason: str = ""  # why it is not simply kept
    ghosts: int = 0  # how many copies with a ghost it was tried on


@dataclass
class Report:
    examples: int
    covered: list[str] = field(default_factory=list)  # the examples that the language accepts
    uncovered: dict[str, str] = field(default_factory=dict)  # the others, each with the reason
    fragments: list[Fragment] = field(default_factory=list)
    sorts: list[str] = field(default_factory=list)  # of the names that texts declare
    ghosts: dict[str, int] = field(default_factory=dict)  # by kind; all are blocked
    bad: int = 0  # the user's bad examples; all are blocked
    samples: int = 0  # how many texts the judge saw
    refused: dict[str, str] = field(default_factory=dict)  # those it refuses, with its reason
    undeclared: list[str] = field(default_factory=list)  # values that are allowed as fixed words
    unlisted: list[str] = field(default_factory=list)  # commands and options taken from examples

    @property
    def passed(self) -> bool:
        """Whether every example is covered, and the judge refuses no sample."""
        return not self.uncovered and not self.refused

    def __str__(self) -> str:
        statuses = Counter(fragment.status for fragment in self.fragments)
        lines = [
            f"examples:  {len(self.covered)} of {self.examples} covered",
            f"fragments: {_counts(statuses)}, from "
            f"{sum(fragment.statements for fragment in self.fragments)} statements",
            f"sorts:     {', '.join(self.sorts) or 'none; no example declares a name'}",
            f"ghosts:    {sum(self.ghosts.values())} blocked"
            + f" ({_counts(self.ghosts)})" * bool(self.ghosts),
        ]
        if self.bad:
            lines.append(f"bad:       {self.bad} blocked")
        if self.samples:
            lines.append(f"judge:     {self.samples - len(self.refused)} of {self.samples} passed")
        lines += _names("fixed:    ", self.undeclared) + _names("unlisted: ", self.unlisted)
        lines += [f"{x.status}: {x.name}: {x.reason}" for x in self.fragments if x.reason]
        lines += [f"not covered: {name}: {why}" for name, why in self.uncovered.items()]
        for text, why in self.refused.items():
            shown = textwrap.indent(text.strip("\n")[:400], "    ")
            lines.append(f"refused by the judge, yet allowed: {why}\n{shown}")
        return "\n".join(lines)


@dataclass(frozen=True)
class Induction:
    text: str  # the `.lang` file
    language: Language
    report: Report


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {what}" for what, count in counts.items())


def _names(label: str, names: list[str]) -> list[str]:
    more = f" and {len(names) - _MAX_NAMES} more" * (len(names) > _MAX_NAMES)
    text = f"{label} {', '.join(names[:_MAX_NAMES])}{more}"
    return textwrap.wrap(text, 100, subsequent_indent=" " * 11, break_on_hyphens=False) * bool(
        names
    )
