"""Groups the tokens of a statement into operands, and those into chains of operators."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gramask.induce.parse.tree import (
    Block,
    Group,
    Item,
    Phrase,
    PhraseForm,
    Role,
    Statement,
    Token,
    TokenKind,
    first_token,
    is_symbol,
    rows,
    spelling,
)

COMPARISONS = frozenset({"<", ">", "==", "!=", "<=", ">=", "===", "!==", "~="})
_STRUCTURAL = (",", ";", ":", "->", "=>", "<-", "::", "--", "++")
_NAMES = (Role.REFERENCE, Role.FORWARD, Role.OPTION)


def _is_operator(item: Item) -> bool:
    """Any symbol but those that separate, assign or point."""
    if not isinstance(item, Token) or item.kind is not TokenKind.SYMBOL:
        return False
    return item.text in COMPARISONS or not (item.text in _STRUCTURAL or item.text.endswith("="))


def _is_loose_word(item: Item) -> bool:
    return isinstance(item, Token) and item.is_literal_word and not item.is_key


def declares(item: Item) -> bool:
    if isinstance(item, Token):
        return item.role is Role.DECLARATION
    return isinstance(item, Group) and item.declares


@dataclass
class Phrasing:
    commands: bool
    constants: set[str] = field(default_factory=set)  # literal words that are values
    infixes: set[str] = field(default_factory=set)  # words that are operators
    prefixes: set[str] = field(default_factory=set)
    operators: set[str] = field(default_factory=set)  # all that join a chain
    pairs: dict[str, str] = field(default_factory=dict)  # the halves of `a ? b : c`
    unpaired: set[str] = field(default_factory=set)  # second halves that some chain lacks

    def apply(self, found: Sequence[Statement]) -> None:
        everything = [row for statement in found for row in rows(statement.items)]
        for row, bracket in reversed(everything):  # inner groups first
            self._note_constants(row, bracket)
            for item in row:
                if isinstance(item, Group):
                    item.declares = any(map(declares, item.items))
        for row, bracket in everything:
            row[:] = self._operands(row, bracket)
        self._note_operators(everything)
        for row, bracket in everything:
            row[:] = _keyed(row if self.commands else self._chains(row, bracket))

    def _note_constants(self, row: list[Item], bracket: str) -> None:
        for at, item in enumerate(row):
            if isinstance(item, Token) and item.is_literal_word and (at or bracket):
                around = row[max(at - 1, 0) : at] + row[at + 1 : at + 2]
                alone = all(isinstance(x, Token) and x.kind is TokenKind.SYMBOL for x in around)
                if alone and not item.is_key and not item.is_accessed:
                    self.constants.add(item.text)

    def _operands(self, row: list[Item], bracket: str) -> list[Item]:
        result: list[Item] = []
        at = 0
        while at < len(row):
            base = row[at]
            suffixes, end = _suffixes(row, at + 1)
            if self._is_base(base, suffixes, is_head=at == 0 and not bracket):
                if first_token(base).kind is TokenKind.TEXT or spelling(base) in ("[", "{", "<"):
                    suffixes, end = [], at + 1
                result.append(Phrase(PhraseForm.OPERAND, [base, *suffixes]))
                at = end
            else:
                result.append(base)
                at += 1
        return result

    def _is_base(self, item: Item, suffixes: list[Item], is_head: bool) -> bool:
        if isinstance(item, Group):
            return not declares(item) and not any(is_symbol(x, ";") for x in item.items)
        if not isinstance(item, Token) or item.is_key:
            return False
        if item.kind is TokenKind.SYMBOL:
            return self.commands and item.text in ("-", "--")
        if item.role is not Role.LITERAL:
            return item.role in _NAMES
        if item.kind is not TokenKind.WORD:
            return item.kind is not TokenKind.OPTION
        if is_head:
            return bool(suffixes) and first_token(suffixes[0]).text != "("
        return bool(suffixes) or item.text in self.constants

    def _note_operators(self, everything: Sequence[tuple[list[Item], str]]) -> None:
        """A word is an operator if, within brackets, it stands between operands or before one."""
        seconds: dict[str, Counter[str]] = defaultdict(Counter)
        totals: Counter[str] = Counter()
        nested = [row for row, bracket in everything if bracket]
        for row in nested:
            for before, item, after in zip([None, *row], row, row[1:], strict=False):
                leads = not isinstance(before, Phrase) and isinstance(after, Phrase)
                if leads and _is_loose_word(item) and not any(map(declares, row)):
                    self.prefixes.add(first_token(item).text)
        self._note_infixes(nested)
        if self.infixes:  # then headers, and rows that have one, may have more of them
            self._note_infixes([row for row, _ in everything if row and isinstance(row[-1], Block)])
            self._note_infixes([row for row, _ in everything if any(map(self._is_infix, row))])
        for row, _ in everything:
            for at, item in enumerate(row):
                is_between = 0 < at < len(row) - 1 and isinstance(row[at - 1], Phrase)
                if is_between and isinstance(item, Token) and item.text in {"?", *self.infixes}:
                    rest = (x for x in row[at + 1 : -1] if isinstance(x, Token))
                    later = {x.text for x in rest if x.text == ":" or x.text in self.infixes}
                    totals[item.text] += 1
                    seconds[item.text].update(sorted(later))
        for first, counts in seconds.items():
            for second, count in counts.items():
                is_half = second in self.infixes - {first} or (first, second) == ("?", ":")
                if is_half and count >= 0.8 * max(totals[first], totals[second]):
                    self.pairs.setdefault(first, second)
        self.infixes -= set(self.pairs.values())

    def _is_infix(self, item: Item) -> bool:
        return _is_loose_word(item) and first_token(item).text in self.infixes

    def _note_infixes(self, found: Sequence[list[Item]]) -> None:
        for row in found:
            for before, item, after in zip(row, row[1:], row[2:], strict=False):
                begins = isinstance(after, Phrase) or _is_operator(after)
                begins |= _is_loose_word(after) and first_token(after).text in self.prefixes
                if isinstance(before, Phrase) and _is_loose_word(item) and begins:
                    self.infixes.add(first_token(item).text)

    def _chains(self, row: list[Item], bracket: str) -> list[Item]:
        result: list[Item] = []
        at = 0
        while at < len(row):
            after_keyword = bool(result) and not is_symbol(result[-1], "=", ",", ":")
            term, end = self._term(row, at, after_keyword or not (result or bracket))
            if term is None:
                result.append(row[at])
                at += 1
                continue
            chain: list[Item] = [term]
            awaited: list[str] = []
            while end < len(row) and isinstance(operator := row[end], Token):
                closes = bool(awaited) and operator.text == awaited[-1]
                is_spaced = is_symbol(operator, "++", "--") and operator.gap != ""
                is_infix = is_spaced or self._is_infix(operator)
                if not (closes or is_infix or _is_operator(operator)):
                    break
                term, beyond = self._term(row, end + 1, False)
                if term is None:
                    break
                if closes:
                    awaited.pop()
                elif operator.text in self.pairs:
                    awaited.append(self.pairs[operator.text])
                chain += [operator, term]
                self.operators.add(operator.text)
                end = beyond
            self.unpaired.update(awaited)
            result.append(Phrase(PhraseForm.CHAIN, chain) if len(chain) > 1 else chain[0])
            at = end
        return result

    def _term(self, row: list[Item], at: int, is_leading: bool) -> tuple[Phrase | None, int]:
        prefixes: list[Item] = []
        while at + 1 < len(row) and len(prefixes) < 8:
            item, after = row[at], row[at + 1]
            is_glued = not first_token(after).gap
            if isinstance(item, Token):
                is_word = item.is_literal_word and item.text in self.prefixes
                if not (is_word or (_is_operator(item) and is_glued)):
                    break
            elif isinstance(item, Phrase) and isinstance(item.items[0], Group):
                is_cast = len(item.items) == 1 and item.items[0].opener.text == "("
                if not (is_cast and isinstance(after, Phrase) and (is_glued or not is_leading)):
                    break
            else:
                break
            prefixes.append(item)
            at += 1
        term = row[at] if at < len(row) else None
        if not isinstance(term, Phrase):
            return None, at
        for prefix in reversed(prefixes):
            term = Phrase(PhraseForm.UNARY, [prefix, term])
        return term, at + 1


def _suffixes(row: list[Item], at: int) -> tuple[list[Item], int]:
    found: list[Item] = []
    while at < len(row) and not isinstance(item := row[at], Block):
        after = row[at + 1] if at + 1 < len(row) else None
        if isinstance(after, Token) and after.is_accessed:
            found.append(Phrase(PhraseForm.MEMBER, [item, after]))
            at += 2
        elif isinstance(item, Group) and not item.opener.gap and not declares(item):
            found.append(item)
            at += 1
        else:
            break
    return found, at


def _keyed(row: list[Item]) -> list[Item]:
    result: list[Item] = []
    for item in row:
        result.append(item)
        if len(result) > 2 and isinstance(item, Phrase):
            key = result[-3]
            if isinstance(key, Token) and key.is_key:
                result[-3:] = [Phrase(PhraseForm.KEYED, result[-3:])]
    return result
