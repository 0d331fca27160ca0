"""Tightens or drops fragments until the language rejects every ghost and every bad example."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

from gramask.errors import GrammarError, UsageError, locate
from gramask.induce.corpus import Corpus
from gramask.induce.emit.report import Fragment, Report
from gramask.induce.examples import Example
from gramask.induce.generalize.fragments import ROOT, Drafter, cluster
from gramask.induce.generalize.levels import Level
from gramask.induce.validate.ghosts import KINDS, GhostCase, mine
from gramask.induce.validate.judge import Judge, draw
from gramask.induce.validate.trial import Trial

Progress = Callable[[str, int, int | None], object]

_STATUS = {Level.GENERAL: "kept", Level.SPLIT: "split", Level.PINNED: "pinned"}
_JUDGE_ROUNDS = 3


class Gate:
    def __init__(self, corpus: Corpus, progress: Progress) -> None:
        self.corpus, self.progress = corpus, progress
        self.drafter = Drafter(corpus, cluster(corpus))
        self.reasons: dict[str, str] = {}
        self.ghosts: list[GhostCase] = []
        self.trial = Trial(corpus, self.drafter, {})

    def run(self, bad: Sequence[Example], judge: Judge | None) -> Report:
        report = Report(len(self.corpus.examples), bad=len(bad))
        self._block_all(bad)
        if judge is not None:
            self._consult(judge, report)
        faults = self._block_ghosts()
        # Splitting one fragment changes the shared rules, so the verdicts must be checked again.
        while any(map(self.trial.accepts, bad)):
            self._block_all(bad)
            faults = self._block_ghosts()
        for index, example in enumerate(self.corpus.examples):
            if faults[index] is None:
                report.covered.append(example.name)
            else:
                report.uncovered[example.name] = str(self.corpus.unread.get(index, faults[index]))
        kinds = Counter(ghost.kind for ghost in self.ghosts)
        report.ghosts = {kind: kinds[kind] for kind in KINDS if kinds[kind]}
        tried = Counter(self.drafter.cluster_of[ghost.statement].name for ghost in self.ghosts)
        sizes = {each.name: len(each.statements) for each in self.drafter.clusters}
        for name, size in (sizes | ({ROOT: 0} if ROOT in self.reasons else {})).items():
            status = _STATUS.get(self.trial.levels.get(name, Level.GENERAL), "dropped")
            reason = self.reasons.get(name, "")
            report.fragments.append(Fragment(name, size, status, reason, tried[name]))
        return report

    def _with(self, levels: dict[str, Level]) -> Trial | None:
        """None if nothing is left of the language."""
        try:
            return Trial(self.corpus, self.drafter, self.trial.levels | levels)
        except GrammarError:
            return None

    def _block_ghosts(self) -> list[str | None]:
        """Returns the fault of each example, if it has one."""
        examples = self.corpus.examples
        while True:
            faults = []
            for done, example in enumerate(examples):
                self.progress("checking the examples", done, len(examples))
                faults.append(self.trial.fault(example))
            self.progress("blocking ghosts", 0, None)
            mined = mine(self.corpus, self.trial.draft.shared.slots)
            self.ghosts = [ghost for ghost in mined if faults[ghost.token.example] is None]
            raised: dict[str, Level] = {}
            for ghost in self.trial.admitted(self.ghosts):
                name = self.drafter.cluster_of[ghost.statement].name
                if name not in raised:
                    raised[name] = Level(self.trial.levels.get(name, Level.GENERAL) + 1)
                    example = examples[ghost.token.example]
                    line = locate(example.text, ghost.token.start)[0]
                    self.reasons[name] = (
                        f"it took {ghost.name!r} for {ghost.token.text!r} ({ghost.kind}) "
                        f"in {example.name}, line {line}"
                    )
            if not raised:
                return faults
            trial = self._with(raised)
            if trial is None:
                why = "; ".join(f"{name}: {self.reasons[name]}" for name in raised)
                raise GrammarError(f"no fragment passes the gate; {why}")
            self.trial = trial

    def _suspects(self, text: str) -> list[str]:
        """The fragments that the text may use, rare ones first."""
        found = [x for x in self.drafter.clusters if x.statements[0].head in text]
        return [x.name for x in sorted(found, key=lambda x: len(x.statements))]

    def _tighten(self, example: Example, reason: str) -> bool:
        """Makes the least change to one fragment that blocks the text, if there is any."""
        suspects = self._suspects(example.text)
        steps = [(suspects, Level.SPLIT), (suspects, Level.PINNED), ([ROOT], Level.SPLIT)]
        for candidates, level in steps:
            names = [x for x in candidates if self.trial.levels.get(x, Level.GENERAL) < level]
            best = self._with(dict.fromkeys(names, level))
            if not names or best is None or best.accepts(example):
                continue
            while len(names) > 1:  # halve the suspects while one half is enough
                for half in (names[: len(names) // 2], names[len(names) // 2 :]):
                    trial = self._with(dict.fromkeys(half, level))
                    if trial is not None and not trial.accepts(example):
                        names, best = half, trial
                        break
                else:
                    break
            self.trial = best
            self.reasons |= dict.fromkeys(names, reason)
            return True
        return False

    def _block_all(self, bad: Sequence[Example]) -> None:
        for done, example in enumerate(bad):
            self.progress("blocking the bad examples", done, len(bad))
            self._block(example)

    def _block(self, bad: Example) -> None:
        if not self.trial.accepts(bad):
            return
        for good in self.corpus.examples:
            if good.text.strip() == bad.text.strip() and good.environment == bad.environment:
                raise UsageError(f"{bad.name} is given as bad, and is the same as {good.name}")
        if self._tighten(bad, f"it accepted {bad.name}"):
            return
        for name in self._suspects(bad.text):
            trial = self._with({name: Level.DROPPED})
            if trial is not None and not trial.accepts(bad):
                self.trial, self.reasons[name] = trial, f"it accepted {bad.name}, even when pinned"
                return
        raise UsageError(f"no language of these examples blocks {bad.name}; leave it out")

    def _consult(self, judge: Judge, report: Report) -> None:
        examples = self.corpus.examples
        # A judge that refuses good texts would have every fragment pinned.
        for example in examples[:3]:
            if (objection := judge.objection(example.text)) is not None:
                raise UsageError(f"the judge refuses {example.name} itself: {objection}")
        texts, rng = [example.text.encode() for example in examples], Random(0)
        for remaining in reversed(range(_JUDGE_ROUNDS)):
            report.samples, report.refused = 0, {}
            refused = []
            for attempt in range(3 * judge.samples):
                self.progress("asking the judge", report.samples, judge.samples)
                source = examples[attempt % len(examples)]
                text = draw(self.trial.matcher(source), texts, rng)
                if text is not None and text not in report.refused:
                    report.samples += 1
                    if (objection := judge.objection(text)) is not None:
                        report.refused[text] = objection
                        refused.append(replace(source, text=text))
                if report.samples == judge.samples:
                    break
            before = self.trial
            for sample in sorted(refused, key=lambda x: len(x.text)) if remaining else ():
                if self.trial.accepts(sample):
                    self._tighten(sample, f"the judge said: {report.refused[sample.text]}")
            if self.trial is before:
                return
