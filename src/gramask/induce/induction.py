"""From examples to a language, with a report on how it fares on texts that it has not seen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial

from gramask.errors import UsageError
from gramask.induce.bind.binding import Binding
from gramask.induce.bind.listed import read_listed
from gramask.induce.drafts.given import GivenDrafter, GivenSyntax
from gramask.induce.drafts.statements import StatementDrafter
from gramask.induce.examples import Example, read_examples
from gramask.induce.validate.gate import Gate
from gramask.induce.validate.held_out import Learner, Progress, cross_validate
from gramask.induce.validate.judge import Judge
from gramask.induce.validate.report import Fragment, Induction, Report, needs_of
from gramask.scope import language

_MAX_UNCHECKED = 8


def induce(
    examples: Iterable[str | Example],
    *,
    names: Iterable[str] = (),
    modules: Iterable[str] = (),
    syntax: str | None = None,
    bad: Iterable[str | Example] = (),
    judge: Judge | str | Sequence[str] | None = None,
    comments: Sequence[str] | None = None,
    min_accepted: float = 0.5,
    min_blocked: float = 0.6,
    progress: Progress | None = None,
) -> Induction:
    """A scoped language that accepts texts like the examples, and no ghost where it can tell.

    Each of `names` is a name from outside the examples, after its owners: "T.copy", or
    "git commit --amend". Each of `modules` is imported for its names; "T=tilelang.language" gives
    the name that the examples call it by. With `syntax`, the text of a Lark or GBNF grammar, only
    the scoping is induced. `bad` texts must be rejected. `comments` are the markers of line
    comments, if the guess is wrong. The report does not pass if a smaller share than `min_accepted`
    of held-out examples is accepted, or than `min_blocked` of their ghosts blocked.
    `progress(stage, done, total)` is called as it works.
    """
    names, modules = _strings(names, "names"), _strings(modules, "modules")
    comments = None if comments is None else _strings(comments, "comments")
    if not all(marker.strip() and marker.isprintable() for marker in comments or ()):
        raise UsageError("a comment marker must be printable, and not blank")
    if comments is not None and syntax is not None:
        raise UsageError("a syntax says what its comments are; give no comment marker with it")
    if not all(isinstance(x, int | float) and 0 <= x <= 1 for x in (min_accepted, min_blocked)):
        raise UsageError("the shares to accept and to block must be between 0 and 1")
    good, negatives = read_examples(examples, "example"), read_examples(bad, "bad example")
    if not good:
        raise UsageError("there are no examples; give at least two, and better 25")
    if judge is not None and not isinstance(judge, Judge):
        judge = Judge(judge)
    progress = progress or (lambda stage, done, total: None)
    progress("reading the examples", 0, None)
    listed = read_listed(names, modules, [example.text for example in good])
    learn: Learner = partial(StatementDrafter, listed=listed, comments=comments)
    if syntax is not None:
        learn = partial(GivenDrafter, listed=listed, given=GivenSyntax(syntax))
    drafter = learn(good)
    binding, gate = drafter.binding, Gate(good, drafter, progress)
    report = Report(len(good), bad=len(negatives), unlisted=drafter.unlisted)
    gate.block(negatives)
    if judge is not None:
        gate.consult(judge, report)
    for done, example in enumerate(good):
        progress("checking the examples", done, len(good))
        if (fault := gate.trial.fault(example)) is None:
            report.covered.append(example.name)
        else:
            report.uncovered[example.name] = drafter.unreadable.get(example.name, fault)
    tried = cross_validate(good, learn, gate.trial, report, progress)
    report.needs = needs_of(report, bool(binding.roles.references), min_accepted, min_blocked)
    for name, level in gate.trial.levels.items():
        size, reason = drafter.sizes[name], gate.reasons.get(name, "")
        if size or reason or not level:
            report.fragments.append(Fragment(name, size, level.name.lower(), reason, tried[name]))
    report.sorts = binding.declared_sorts()
    report.undeclared = sorted(set().union(*binding.roles.fixed.values()))
    report.unchecked = _unchecked(binding)
    text = drafter.write(gate.trial.levels, _remarks(report))
    return Induction(text, language(text), report)


def _strings(given: Iterable[str], what: str) -> list[str]:
    found = list(given) if isinstance(given, Iterable) else None
    if found is None or isinstance(given, str) or not all(isinstance(x, str) for x in found):
        raise UsageError(f"{what} must be a list of strings")
    return found


def _unchecked(binding: Binding) -> list[str]:
    """The commonest of the places whose references are not held, with what is around them."""
    counts: Counter[str] = Counter()
    for word in binding.roles.likely:
        if binding.roles.of[word] in ("open", "declare"):
            before, after = (word.place.get(side) or "" for side in ("before", "after"))
            name = {"upper": "NAME", "capital": "Name"}.get(str(word.place["shape"]), "name")
            counts[f"`{f'{before} {name} {after}'.strip()}`"] += 1
    return [place for place, _ in counts.most_common(_MAX_UNCHECKED)]


def _remarks(report: Report) -> dict[str, list[str]]:
    remarks = {x.name: [f"It is {x.status}: {x.reason}"] for x in report.fragments if x.reason}
    remarks[""] = [
        f"Induced from {report.examples} examples. When each was held out, {report.accepted} were "
        f"accepted, and {report.blocked} of their ghosts were blocked.",
        *(f"{x.name} is dropped: {x.reason}" for x in report.fragments if x.status == "dropped"),
    ]
    if report.refused:
        remarks[""].append(f"The judge refused {len(report.refused)} of {report.samples} samples.")
    return remarks
