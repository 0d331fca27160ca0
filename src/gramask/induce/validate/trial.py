"""One draft of the language, compiled and put to the real engine."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from gramask._util.bytewise import END, follow
from gramask.errors import GrammarError, LimitError, locate
from gramask.grammar import Grammar
from gramask.induce.corpus import Corpus
from gramask.induce.emit.writer import write
from gramask.induce.examples import Example
from gramask.induce.generalize.fragments import Drafter
from gramask.induce.generalize.levels import Level
from gramask.induce.validate.ghosts import GhostCase
from gramask.runtime.bytewise import byte_matcher
from gramask.runtime.matcher import Matcher
from gramask.scope import Environment, language


class Trial:
    def __init__(self, corpus: Corpus, drafter: Drafter, levels: Mapping[str, Level]) -> None:
        self.corpus, self.levels = corpus, dict(levels)
        self.draft = drafter.draft(levels)
        self.language = language(write(corpus, self.draft.rules, {}))
        self._grammars: dict[Environment, Grammar] = {}

    def grammar(self, example: Example) -> Grammar:
        environment = example.environment
        if environment not in self._grammars:
            self._grammars[environment] = self.language.grammar(environment)
        return self._grammars[environment]

    def matcher(self, example: Example) -> Matcher:
        return byte_matcher(self.grammar(example))

    def fault(self, example: Example) -> str | None:
        """Where the example leaves the language; None if it is accepted."""
        try:
            viable, is_accepted = follow(self.grammar(example).node, example.text)
        except (GrammarError, LimitError) as error:
            return str(error)
        if is_accepted:
            return None
        line, column, excerpt = locate(example.text, len(viable))
        return f"line {line}, column {column} fits no fragment\n{excerpt}"

    def accepts(self, example: Example) -> bool:
        return self.fault(example) is None

    def admitted(self, ghosts: Sequence[GhostCase]) -> Iterable[GhostCase]:
        """Those that get through, of ghosts in accepted examples."""
        by_example: dict[int, list[GhostCase]] = defaultdict(list)
        for ghost in ghosts:
            by_example[ghost.token.example].append(ghost)
        for index, each in by_example.items():
            example = self.corpus.examples[index]
            matcher, at = self.matcher(example), 0
            for ghost in sorted(each, key=lambda ghost: ghost.token.start):
                for byte in example.text[at : ghost.token.start].encode():
                    matcher.accept(byte)
                at = ghost.token.start
                rest = [*(ghost.name + example.text[ghost.token.end :]).encode(), END]
                if matcher.validate(rest) == len(rest):
                    yield ghost
