"""From examples to a language that has passed the gate."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence

from gramask.errors import UsageError
from gramask.induce.corpus import Corpus
from gramask.induce.emit.report import Induction, Report
from gramask.induce.emit.writer import write
from gramask.induce.examples import Example, read_examples
from gramask.induce.parse.tree import Statement, tokens
from gramask.induce.validate.gate import Gate, Progress
from gramask.induce.validate.judge import Judge
from gramask.scope import language


def induce(
    examples: Iterable[str | Example],
    *,
    names: Iterable[str] = (),
    modules: Iterable[str] = (),
    bad: Iterable[str | Example] = (),
    judge: Judge | str | Sequence[str] | None = None,
    comments: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Induction:
    """A scoped language that accepts texts like the examples, and no ghost.

    Each of `names` is a name from outside the examples, after its owners: "T.copy", or
    "git commit --amend". Each of `modules` is imported for its names; "T=tilelang.language" gives
    the name that the examples call it by. `bad` texts must be rejected. `comments` are the markers
    of line comments, if the guess is wrong. `progress(stage, done, total)` is called as it works.
    """
    for what, value in (("names", names), ("modules", modules), ("comments", comments)):
        if isinstance(value, str | bytes):
            raise UsageError(f"{what} must be a list of strings, not one string")
    if comments is not None and not all(marker.strip() for marker in comments):
        raise UsageError("a comment marker must not be blank")
    good, negatives = read_examples(examples, "example"), read_examples(bad, "bad example")
    if not good:
        raise UsageError("there are no examples; give at least one, and better ten")
    if judge is not None and not isinstance(judge, Judge):
        judge = Judge(judge)
    progress = progress or (lambda stage, done, total: None)
    progress("reading the examples", 0, None)
    corpus = Corpus(good, names, modules, comments)
    progress("generalising", 0, None)
    gate = Gate(corpus, progress)
    report = gate.run(negatives, judge)
    report.sorts = sorted({token.sort for token in corpus.scoping.declared_at})
    report.unlisted = corpus.added
    report.undeclared = corpus.undeclared()
    text = write(corpus, gate.trial.draft.rules, _remarks(gate, report))
    return Induction(text, language(text), report)


def _remarks(gate: Gate, report: Report) -> dict[str, list[str]]:
    remarks = {"": [f"Induced from {report.examples} examples; it accepts {len(report.covered)}."]}
    if report.refused:
        remarks[""].append(f"The judge refused {len(report.refused)} of {report.samples} samples.")
    firsts = {each.name: each.statements[0] for each in gate.drafter.clusters}
    for fragment in report.fragments:
        if fragment.status == "dropped" or fragment.name not in firsts:
            remarks[""].append(f"{fragment.name} is {fragment.status}: {fragment.reason}")
            continue
        sample = _excerpt(gate.corpus, firsts[fragment.name])
        remarks[fragment.name] = [f"{fragment.statements} like: {sample}"]
        if fragment.reason:
            remarks[fragment.name].append(f"It is {fragment.status}: {fragment.reason}")
    return remarks


def _excerpt(corpus: Corpus, statement: Statement) -> str:
    first, *_ = found = list(tokens(statement.items))
    text = corpus.examples[first.example].text[first.start : found[-1].end]
    return textwrap.shorten(text, 80, placeholder=" ...")
