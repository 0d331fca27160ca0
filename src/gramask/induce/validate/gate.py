"""Tightens the fragments that accept a bad example, or a text that the judge refuses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from gramask.errors import UsageError
from gramask.induce.drafts import Drafter
from gramask.induce.emit.tight import Level
from gramask.induce.examples import Example
from gramask.induce.validate.held_out import Progress
from gramask.induce.validate.judge import Judge, draw
from gramask.induce.validate.report import Report
from gramask.induce.validate.trial import Trial

_JUDGE_ROUNDS = 4


class Gate:
    def __init__(self, examples: Sequence[Example], drafter: Drafter, progress: Progress) -> None:
        self.examples, self.drafter, self.progress = examples, drafter, progress
        self.reasons: dict[str, str] = {}
        self.trial = Trial(drafter, {})

    def block(self, bad: Sequence[Example]) -> None:
        for done, example in enumerate(bad):
            self.progress("blocking the bad examples", done, len(bad))
            if not self.trial.accepts(example):
                continue
            own = example.text.strip(), example.environment
            if same := [x.name for x in self.examples if (x.text.strip(), x.environment) == own]:
                raise UsageError(f"{example.name} is given as bad, and is the same as {same[0]}")
            if not self._tighten(example, f"it accepted {example.name}", Level.DROPPED):
                raise UsageError(f"no rule can block {example.name}; leave it out")

    def consult(self, judge: Judge, report: Report) -> None:
        examples = self.examples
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
                    reason = f"the judge said: {report.refused[sample.text]}"
                    self._tighten(sample, reason, Level.PINNED)
            if self.trial is before:
                return

    def _tighten(self, example: Example, reason: str, tightest: Level) -> bool:
        """Makes the least change that blocks the text, if there is any. Rare fragments go first."""
        sizes = self.drafter.sizes
        for level in map(Level, range(Level.KEPT, tightest + 1)):
            looser = [name for name, own in self.trial.levels.items() if own < level]
            names = sorted(looser, key=sizes.__getitem__)
            if not names or (best := self._raised(names, level)).accepts(example):
                continue
            while len(names) > 1:  # halve the suspects while one half is enough
                for half in (names[: len(names) // 2], names[len(names) // 2 :]):
                    if not (trial := self._raised(half, level)).accepts(example):
                        names, best = half, trial
                        break
                else:
                    break
            self.trial = best
            self.reasons |= dict.fromkeys(names, reason)
            return True
        return False

    def _raised(self, names: Sequence[str], level: Level) -> Trial:
        return Trial(self.drafter, self.trial.raised | dict.fromkeys(names, level))
