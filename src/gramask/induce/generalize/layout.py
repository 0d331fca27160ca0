"""Learns the white space that may stand between two tokens, and between two statements."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from gramask.induce.corpus import Corpus
from gramask.induce.generalize.patterns import (
    EMPTY,
    FixedText,
    Verbatim,
    choice,
    optional,
    regex_literal,
    sequence,
)
from gramask.induce.parse.structure import Breaks
from gramask.induce.parse.tree import Block, Role, Token, TokenKind, first_token, statements, tokens
from gramask.syntax.expression import Expression

NONE, SPACE, SPACES, BREAK = "none", "space", "spaces", "break"
_COMMON = 8  # occurrences after which a pair of tokens has shown its spacing


def _class(token: Token) -> str:
    if token.kind is TokenKind.SYMBOL:
        return token.text
    is_keyword = token.is_literal_word and not token.is_accessed and not token.is_key
    return "keyword" if is_keyword else "key" if token.is_key else "word"


def _width(gap: str) -> str:
    if gap in ("", " "):
        return SPACE if gap else NONE
    return SPACES if not gap.strip(" \t") else BREAK


class ExampleLayout:
    def __init__(self, corpus: Corpus) -> None:
        self.lexer, self.structure = corpus.lexer, corpus.structure
        roots, texts = list(corpus.roots.values()), [example.text for example in corpus.examples]
        lines = [line for text in texts for line in text.split("\n")]
        runs = [len(run) for text in texts for run in re.findall(r"\s+", text)]
        # The bounds keep a model from looping, and leave room beyond what the examples need.
        self.max_spaces = _bound_above(max(runs, default=0), 40)
        self.max_line_length = _bound_above(max(map(len, lines), default=0), 120)
        gaps = [token.gap for root in roots for token in tokens([root])]
        self.max_gap_length = _bound_above(max(map(len, gaps), default=0), 200)
        self.max_lines = _bound_above(max((gap.count("\n") for gap in gaps), default=0), 4)
        self.continues = any("\\\n" in gap for gap in gaps)
        self._spread(roots, corpus.is_varied)

    def _spread(self, roots: Sequence[Block], is_varied: bool) -> None:
        """Gives each token all the gaps seen between a pair like it and the token before."""
        pairs: dict[tuple[str, str, bool], list[Token]] = defaultdict(list)
        is_free = self.structure.breaks is Breaks.TERMINATOR
        for root in roots:
            for statement in statements(root):
                before, depth = None, 0
                for item in statement.items:
                    if isinstance(item, Block):
                        if item.opener and before:
                            pairs[_class(before), "block", is_free].append(item.opener)
                        before = item.closer
                        continue
                    for token in tokens([item]):
                        if before is not None:
                            pairs[_class(before), _class(token), is_free or depth > 0].append(token)
                        elif token is not first_token(statement.items[0]):
                            token.spacing = frozenset({"line"})
                        if token.kind is TokenKind.SYMBOL:
                            depth += (token.text in ("(", "[", "{")) - (token.text in ")]}")
                        before = token
        seen = {pair: Counter(_width(x.gap) for x in each) for pair, each in pairs.items()}
        common = [widths for widths in seen.values() if widths.total() >= _COMMON]
        is_loose = 4 * sum(NONE in widths and len(widths) > 1 for widths in common) > len(common)
        is_loose = (is_loose or (is_varied and is_free)) and not self.lexer.commands
        wraps = is_varied and any(BREAK in widths for widths in seen.values())
        for (left, right, may_break), each in pairs.items():
            widths = set(seen[left, right, may_break])
            is_edge = left in ("(", "[", "{", ",") or right in (")", "]", "}", "block")
            if is_loose and (widths != {NONE} or is_edge or right in ",;"):
                widths |= {BREAK if is_free else SPACES}
                widths |= {NONE} if {left, right} - {"word", "keyword", "key"} else set()
            if wraps and may_break and (widths != {NONE} or is_edge):
                widths.add(BREAK)
            spacing = frozenset(widths)
            for token in each:
                # The hole before may also end in a word, and two words must not read as one.
                is_word = token.kind is not TokenKind.SYMBOL and left in (")", "]", ">")
                is_tight = (is_word or token.role is Role.DECLARATION) and token.gap != ""
                token.spacing = spacing - {NONE} if is_tight else spacing

    def gap(self, after: Iterable[Token]) -> Expression:
        """What may stand before any of these tokens."""
        widths = frozenset().union(*{token.spacing for token in after})
        if "line" in widths:
            return self.between_lines()
        if widths <= {NONE}:
            return EMPTY
        gap = (
            Verbatim("ws")
            if BREAK in widths
            else Verbatim("sp")
            if SPACES in widths
            else FixedText(" ")
        )
        return optional(gap) if NONE in widths else gap

    def between_lines(self) -> Expression:
        if self.structure.breaks is Breaks.TERMINATOR:
            return optional(Verbatim("ws"))
        return Verbatim("nl")

    def between_statements(self, blocks: Sequence[Block]) -> Expression:
        separators = [token for block in blocks for token in block.separators]
        if not separators:
            return self.between_lines()
        firsts = [first_token(each.items[0]) for block in blocks for each in block.statements[1:]]
        starts = {token.end for token in separators}
        is_multiline = any(token.start - len(token.gap) not in starts for token in firsts)
        symbols = choice(FixedText(symbol) for symbol in self.structure.separators)
        before = optional(Verbatim("sp")) if any(token.gap for token in separators) else EMPTY
        parted = sequence(before, symbols, optional(Verbatim("ws")))
        return choice([parted, self.between_lines()]) if is_multiline else parted

    def rules(self) -> dict[str, Expression]:
        spaces = f"[ \\t]{{0,{self.max_spaces}}}"
        blank = f"[ \\t\\n]{{1,{self.max_spaces}}}"
        ends = [
            rf"{regex_literal(x)}[^\n]{{0,{self.max_line_length}}}" for x in self.lexer.comments
        ]
        inline = [
            rf"\/\*(?:[^*]|\*+[^*\/]){{0,{self.max_gap_length}}}\*+\/"
        ] * self.lexer.block_comments
        skipped = [*(end + r"\n" for end in ends), *inline, *[r"\\\n"] * self.continues]
        comment = f"(?:{'|'.join(ends + inline)})?" if ends + inline else ""
        if self.lexer.commands or (self.continues and not comment):
            blank, skipped = blank.replace("\\n", ""), [r"\\\n"] * self.continues
        if skipped:
            lead = blank.replace("{1,", "{0,")
            blank = f"{blank}|(?:{lead}(?:{'|'.join(skipped)})){{1,{self.max_lines}}}{lead}"
        rest = f"{spaces}{comment}"
        is_indented = self.structure.breaks is Breaks.INDENT
        next_line = Verbatim("@newline" if is_indented else f"/\\n{spaces}/")
        return {
            "sp": Verbatim(f"/[ \\t]{{1,{self.max_spaces}}}/"),
            "ws": Verbatim(f"/{blank}/"),
            "nl": sequence(Verbatim("blank"), next_line),
            "blank": Verbatim(f"/{rest}(?:\\n{rest}){{0,{self.max_lines}}}/"),
        }


def _bound_above(seen: int, minimum: int) -> int:
    return max(minimum, 2 * seen)
