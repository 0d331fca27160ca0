"""Sorts statements into kinds by their first word, and finds the kinds that may be tight."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from gramask.induce.bind.binding import Binding
from gramask.induce.emit.tight import Level, TightRules, Use
from gramask.induce.parse.statements import Statement, every_row

_SUFFIX = "-statement"
OTHER = f"other{_SUFFIX}"  # the kind of a statement that begins with no keyword
_MANY = 10  # examples, which are enough to tell whether a language has few shapes of statement


def heads_of(kinds: Iterable[str]) -> set[str]:
    return {kind.removesuffix(_SUFFIX) for kind in kinds if kind != OTHER}


class Kinds:
    def __init__(self, texts: Sequence[list[Statement]], rules: TightRules) -> None:
        self._rows = [(at, row) for at, text in enumerate(texts) for row in every_row(text)]
        self.of = self._by_first_word(rules.binding, rules.keywords)
        self.followers = self._followers()

        def confirmed(uses: dict[str, list[Use]]) -> set[str]:
            common = (x for x in uses if _spread(uses[x]) >= min(2, len(texts)))
            return {kind for kind in common if rules.is_confirmed(uses[kind])}

        chained = confirmed(self._sorted(set(self.of.values()))) if self.followers else set()
        self.uses = self._sorted(chained)
        kept = confirmed(self.uses)
        # No new kind is expected only if none is seen just once, and most are tight.
        is_closed = all(_spread(each) > 1 for each in self.uses.values())
        is_closed &= 2 * len(kept) >= len(self.uses) and (OTHER in kept or OTHER not in self.uses)
        kept = kept | {OTHER} if is_closed else kept - {OTHER}
        # Where most statements keep taking new shapes, the others will too.
        tight = sum(len(use.chain) for kind in kept for use in self.uses.get(kind, ()))
        self.is_all_loose = len(texts) >= _MANY and 2 * tight < len(self.of)
        if self.is_all_loose:
            self.uses, kept = self._sorted(set()), set()
        self.uses.setdefault(OTHER, [])
        self.levels = {x: Level.KEPT if x in kept else Level.LOOSE for x in sorted(self.uses)}

    def _by_first_word(self, binding: Binding, keywords: Collection[str]) -> dict[Statement, str]:
        """A word leads a kind of its own if it is a name in no statement that it begins."""
        statements = [(at, statement) for at, row in self._rows for statement in row]
        names = set()
        for at, statement in statements:
            first, *rest = statement.items
            word = binding.word_at.get((at, first.start))
            stands_apart = not rest or (rest[0].gap and rest[0].kind != "mark")
            meaning = word and binding.meanings[word]
            is_name = not meaning or meaning.declares or meaning.is_outside or meaning.source
            if is_name or not (stands_apart or first.text in keywords):
                names.add(first.text)
        firsts = {statement: statement.items[0].text for _, statement in statements}
        return {x: OTHER if first in names else first + _SUFFIX for x, first in firsts.items()}

    def _followers(self) -> set[str]:
        """The kinds that only ever follow a block, and may stand alone, as `else` and `end` do."""
        examples: dict[str, set[int]] = defaultdict(set)
        barred = {OTHER}
        for at, row in self._rows:
            for before, statement in zip([None, *row], row, strict=False):
                if before is None or before.items[-1].kind != "block":
                    barred.add(self.of[statement])
                elif all(item.kind in ("mark", "block") for item in statement.items[1:]):
                    examples[self.of[statement]].add(at)
        return {kind for kind, each in examples.items() if len(each) > 1} - barred

    def _sorted(self, chained: set[str]) -> dict[str, list[Use]]:
        """The uses of each kind. Those of the `chained` kinds take in their followers."""
        uses: dict[str, list[Use]] = {}
        for at, row in self._rows:
            chain: list[Statement] = []
            for statement in row:
                kind = self.of[statement]
                if chain and kind in self.followers and self.of[chain[0]] in chained:
                    chain.append(statement)
                else:
                    chain = [statement]
                    uses.setdefault(kind, []).append(Use(at, chain))
        return uses


def _spread(uses: Sequence[Use]) -> int:
    return len({use.example for use in uses})
