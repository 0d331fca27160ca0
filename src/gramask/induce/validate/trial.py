"""One draft of the language, compiled and put to the real engine."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from gramask._util.bytewise import END, follow
from gramask.errors import GrammarError, LimitError, locate
from gramask.induce.bind.words import Word
from gramask.induce.drafts import Drafter
from gramask.induce.emit.tight import Level
from gramask.induce.examples import Example
from gramask.runtime.bytewise import byte_matcher
from gramask.runtime.matcher import Matcher
from gramask.scope import language


class Trial:
    def __init__(self, drafter: Drafter, raised: Mapping[str, Level]) -> None:
        """`raised` has the fragments that must be tighter than the examples confirm."""
        self.drafter, self.raised = drafter, dict(raised)
        self.levels = {x: max(own, raised.get(x, own)) for x, own in drafter.levels.items()}
        self._grammar = cache(language(drafter.write(self.levels, {})).grammar)

    def matcher(self, example: Example) -> Matcher:
        return byte_matcher(self._grammar(example.environment))

    def fault(self, example: Example) -> str | None:
        """Where the example leaves the language; None if it is accepted."""
        try:
            viable, is_accepted = follow(self._grammar(example.environment).node, example.text)
        except (GrammarError, LimitError) as error:
            return str(error)
        if is_accepted:
            return None
        if len(viable) == len(example.text):
            return "it ends too soon, or uses a name that it never declares"
        line, column, excerpt = locate(example.text, len(viable))
        return f"line {line}, column {column} does not fit\n{excerpt}"

    def accepts(self, example: Example) -> bool:
        return self.fault(example) is None

    def blocked(self, example: Example, references: Sequence[Word]) -> Iterator[tuple[Word, bool]]:
        """For each reference of an accepted example, whether a ghost in its stead is refused."""
        matcher, at, text = self.matcher(example), 0, example.text
        for word in sorted(references, key=lambda word: word.start):
            end = word.start + len(word.text)
            for byte in text[at:end].encode():
                matcher.accept(byte)
            at = end
            rest = [*(("ZQX" if word.text.isupper() else "zqx") + text[end:]).encode(), END]
            yield word, matcher.validate(rest) < len(rest)
