"""Scores a language on unseen programs, with statements and references found by other readers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import gramask as gm
from benchmarks.scoped.judging import BYTES, STOP, place


@dataclass(frozen=True)
class Span:
    """A statement with any blocks of its own. Offsets count bytes, as the texts are ASCII."""

    start: int
    end: int
    declares: tuple[str, ...] = ()  # what later statements may use


@dataclass(frozen=True)
class Use:
    name: str
    start: int
    kind: str = "name"  # names are borrowed among uses of one kind
    valid: Collection[str] = ()  # what else could stand here, beyond the words of the program


@dataclass
class Program:
    text: str
    spans: list[Span]
    uses: list[Use]
    environment: dict[str, Any] = field(default_factory=dict)


@dataclass
class Surface:
    programs: list[Program]
    names: list[str] = field(default_factory=list)
    filler: str = ""  # stands in for a rejected statement
    sort: str = "value"  # of the names that a rejected statement declared
    examples: int = 50  # to induce from, if there are enough
    share_of_uses: float = 1  # that are tried with ghosts


@dataclass
class Score:
    counts: Counter[str] = field(default_factory=Counter)
    misses: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)


def score(language: gm.scope.Language, surface: Surface, programs: Sequence[Program]) -> Score:
    """A statement is judged in its place, so with the Γ that the language itself has built.

    A rejected one is cut out, and the names that it declared are given. Those within it move out
    to its place if they had braces around them, and count as rejected if they were indented.
    """
    result, engine, rng = Score(), gm.Engine(BYTES), Random(0)
    listed = {word for line in surface.names for word in re.findall(r"\w+", line)}
    kinds: dict[str, list[str]] = {}
    for use in (use for program in surface.programs for use in program.uses):
        kinds.setdefault(use.kind, []).append(use.name)
    for program in programs:
        cuts: list[Span] = []
        while True:
            given = {name: surface.sort for cut in cuts for name in cut.declares}
            grammar = language.grammar(given | program.environment)
            text, origins = _without(program.text, cuts, surface.filler)
            legal = engine.matcher(grammar).validate([*text.encode(), STOP])
            if legal > len(text):
                break
            result.misses.append(place(text, legal))
            culprit = _culprit(program, cuts, origins[legal])
            if culprit is None or len(program.spans) == 1:
                cuts = [Span(0, len(program.text))]
                break
            pieces = [culprit] if surface.filler else _shell(culprit, program.spans)
            cuts = pieces + [x for x in cuts if not any(_holds(y, x.start) for y in pieces)]
        kept = [span for span in program.spans if not any(_holds(x, span.start) for x in cuts)]
        result.counts.update(programs=1, whole=not cuts)
        result.counts.update(statements=len(program.spans), accepted=len(kept))
        if not kept:
            continue
        moved = {origin: at for at, origin in enumerate(origins)}
        matcher, done = engine.matcher(grammar), 0
        known = {*re.findall(r"\w+", program.text), *_words(program.environment), *given}
        for use in sorted(program.uses, key=lambda use: use.start):
            is_skipped = surface.share_of_uses < 1 and rng.random() > surface.share_of_uses
            if is_skipped or any(_holds(cut, use.start) for cut in cuts):
                continue
            at = moved[use.start]
            for byte in text[done:at].encode():
                matcher.accept(byte)
            done = at
            for kind, name in _ghosts(program, use, kinds[use.kind], known, listed, rng):
                if name in given:
                    continue
                rest = [*(name + text[at + len(use.name) :]).encode(), STOP]
                is_blocked = matcher.validate(rest) < len(rest)
                result.counts.update({"ghosts": 1, "blocked": is_blocked, kind: 1})
                if not is_blocked:
                    result.leaks.append(f"{kind} {name}: {place(text, at)}")
    return result


def _holds(span: Span, offset: int) -> bool:
    return span.start <= offset < span.end


def _shell(span: Span, spans: list[Span]) -> list[Span]:
    """What is left of a statement without those within it."""
    pieces, at = [], span.start
    for inner in spans:
        if inner != span and at <= inner.start < span.end:
            pieces.append(Span(at, inner.start, span.declares))
            at = inner.end
    return [x for x in (*pieces, Span(at, span.end, span.declares)) if x.start < x.end]


def _without(text: str, cuts: list[Span], filler: str) -> tuple[str, list[int]]:
    """The text with the filler for each cut, and where each byte, and its end, came from."""
    pieces, origins, at = [], [], 0
    for cut in sorted(cuts, key=lambda cut: cut.start):
        pieces += [text[at : cut.start], filler]
        origins += [*range(at, cut.start), *[cut.start] * len(filler)]
        at = cut.end
    return "".join(pieces) + text[at:], [*origins, *range(at, len(text) + 1)]


def _culprit(program: Program, cuts: list[Span], offset: int) -> Span | None:
    """The innermost statement that the fault is in or just after; else the next one."""
    spans = [x for x in program.spans if not any(_holds(cut, x.start) for cut in cuts)]
    around = [x for x in spans if x.start <= offset < x.end]
    around += [x for x in spans if x.end == offset and program.text[offset - 1] not in ";}"]
    later = [x for x in spans if x.start > offset]
    return max(around, key=lambda x: x.start) if around else next(iter(later), None)


def _words(environment: dict[str, Any]) -> Iterator[str]:
    for name, entry in environment.items():
        yield name
        if isinstance(entry, dict):
            yield from _words(entry.get("members", {}))


def _ghosts(
    program: Program, use: Use, others: list[str], known: set[str], listed: set[str], rng: Random
) -> Iterator[tuple[str, str]]:
    if (name := use.name + rng.choice(("_tmp", "_buf2", "zed"))) not in known:
        yield "invented", name
    valid = use.valid or listed
    borrowed = rng.sample(others, min(20, len(others)))
    if name := next((x for x in borrowed if x not in known and x not in valid), None):
        yield "borrowed", name
    if use.kind == "name":
        seen = {*re.findall(r"\w+", program.text[: use.start]), *program.environment}
        later = (x for span in program.spans if span.start > use.start for x in span.declares)
        if name := next((x for x in later if x not in seen and x not in listed), None):
            yield "early", name
