"""Cross-validation: each example is tried on a language that was induced without it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

from gramask.induce.drafts import Drafter
from gramask.induce.examples import Example
from gramask.induce.validate.report import Report, Share
from gramask.induce.validate.trial import Trial

Learner: TypeAlias = Callable[[Sequence[Example]], Drafter]
Progress: TypeAlias = Callable[[str, int, int | None], object]

_MAX_GHOSTS = 300
_SMALL = 150_000  # characters; so few are quick enough to be split into more folds


def cross_validate(
    examples: Sequence[Example], learn: Learner, final: Trial, report: Report, progress: Progress
) -> Counter[str | None]:
    """Fills in the report's held-out figures, and returns the ghosts tried in each fragment.

    The `final` draft has seen all the examples. It says which words are references, held or not.
    """
    drafter, raised = final.drafter, final.raised
    # Copies of an example count once, or each would vouch for the other.
    numbered = reversed(list(enumerate(examples)))
    distinct = {(x.text.strip(), x.environment): at for at, x in numbered}
    order = Random(0).sample(sorted(distinct.values()), len(distinct))
    count = min(len(order), 10 if sum(len(examples[at].text) for at in order) < _SMALL else 5)
    references = [word for word in drafter.binding.roles.likely if word.example in order]
    references = Random(0).sample(references, min(len(references), _MAX_GHOSTS))
    tried, blocked = Counter[str | None](), 0
    for fold in range(count if count > 1 else 0):
        progress("trying held-out examples", fold, count)
        held_out = order[fold::count]
        trial = Trial(learn([examples[at] for at in sorted(order) if at not in held_out]), raised)
        for at in held_out:
            if (fault := trial.fault(examples[at])) is not None:
                report.missed[examples[at].name] = fault
                continue
            own = [word for word in references if word.example == at]
            for word, is_blocked in trial.blocked(examples[at], own):
                tried[drafter.fragment_of(word)] += 1
                blocked += is_blocked
    total = len(order) if count > 1 else 0
    report.accepted = Share(total - len(report.missed), total)
    report.blocked = Share(blocked, tried.total())
    report.ghosts = {"renamed": blocked} if blocked else {}
    return tried
