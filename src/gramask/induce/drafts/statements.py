"""Learns the syntax as well as the scoping: tight rules for some statements, and a loose one."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial

from gramask.induce.bind.binding import Binding
from gramask.induce.bind.decisions import Test
from gramask.induce.bind.listed import Listed, with_commands
from gramask.induce.bind.resolving import Outside
from gramask.induce.bind.words import Word, WordReader, possible_keywords
from gramask.induce.drafts.kinds import OTHER, Kinds, heads_of
from gramask.induce.emit import loose
from gramask.induce.emit.file import FRAME, NOTHING, Names, Rules, either, literal
from gramask.induce.emit.frames import Layout
from gramask.induce.emit.loose import LooseRule
from gramask.induce.emit.tight import SECTION, Level, TightRules, Use
from gramask.induce.emit.tokens import Tokens
from gramask.induce.examples import Example
from gramask.induce.parse.lexicon import guess_lexicon
from gramask.induce.parse.statements import DIRECTIVE, Statement, UnreadableError, read_statements

# Each of these features multiplies the loose rule. They are given up in turn while it would come
# near the limit on compiling, in which forward references count double.
_COSTLY = (("before_owner", "is_suffix"), ("head",), ("owner", "earlier", "is_second"))
_MAX_SIZE = 700


class StatementDrafter:
    def __init__(
        self, examples: Sequence[Example], listed: Listed, comments: Sequence[str] | None
    ) -> None:
        self.examples = examples
        texts = [example.text for example in examples]
        listed, self.unlisted = with_commands(listed, texts)
        self.lexicon = guess_lexicon(texts, comments, listed.has_dashes())
        self.unreadable: dict[str, str] = {}
        self.texts = list(map(self._read, examples))
        outside = Outside(listed, examples)
        names = {name for each in (outside.seed, *outside.environments) for name in each}
        self.keywords = possible_keywords(self.texts, names)
        words = [
            word
            for at, statements in enumerate(self.texts)
            for word in WordReader(at, self.lexicon, self.keywords).read(statements)
        ]
        self._learn(words, outside)
        for features in _COSTLY:
            self.write(self.levels, {})
            if self._size * (1 + self.binding.roles.has_forward) <= _MAX_SIZE:
                break
            for word in words:
                word.place |= dict.fromkeys(features)
            self._learn(words, outside)

    def fragment_of(self, word: Word) -> str:
        statement = word.statements[-1]
        assert isinstance(statement, Statement)
        return self.kinds.of[statement]

    def _read(self, example: Example) -> list[Statement]:
        try:
            return read_statements(example.text, self.lexicon)
        except UnreadableError as error:
            self.unreadable[example.name] = str(error)
            return []

    def _learn(self, words: Sequence[Word], outside: Outside) -> None:
        self.binding = Binding(words, outside)
        # Only a tight rule can see what makes a name, as that comes two tokens after it.
        for by_maker in (True, False) if any(word.maker for word in words) else (False,):
            self.binding.sort_by(partial(_sort_tests, by_maker=by_maker))
            tight = TightRules(self._tokens(Rules(), set(), set()), self.keywords)
            self.kinds = Kinds(self.texts, tight)
            if self.kinds.is_all_loose:
                self.binding.sort_by(partial(_sort_tests, by_maker=False))
            if self.kinds.is_all_loose or self.kinds.levels[OTHER] != Level.LOOSE:
                break
        self.levels = self.kinds.levels
        self.sizes = {kind: len(each) for kind, each in self.kinds.uses.items()}
        self._size = 0  # of the loose rule, once it is written
        self._written: dict[tuple[object, ...], str] = {}

    def _tokens(self, rules: Rules, keywords: set[str], heads: set[str]) -> Tokens:
        return Tokens(self.lexicon, Names(self.binding, rules, self.lexicon.word, keywords, heads))

    def write(self, levels: Mapping[str, Level], remarks: Mapping[str, Sequence[str]]) -> str:
        """`remarks` are comments on fragments, and under "" on the whole."""
        if (key := (*levels.values(), *map(tuple, remarks.values()))) not in self._written:
            self._written[key] = self._text(levels, remarks)
        return self._written[key]

    def _text(self, levels: Mapping[str, Level], remarks: Mapping[str, Sequence[str]]) -> str:
        loose_kinds = {kind for kind, level in levels.items() if level == Level.LOOSE}
        barred = heads_of({*levels, *self.kinds.followers} - loose_kinds)
        only = None if OTHER in loose_kinds else heads_of(loose_kinds)
        tested = self.binding.tested_texts() & self.keywords if loose_kinds else set()
        rules = Rules(["root", "statement", "statements"])
        tokens = self._tokens(rules, tested | (only or set()), barred)
        in_loose = {x.text for x in self.binding.words if self.fragment_of(x) in loose_kinds}
        tokens.names.is_all_loose = self.kinds.is_all_loose
        tokens.names.forget_fixed({word.text for word in self.binding.words} - in_loose)
        for name in ("root", "statement"):  # which keeps their places
            rules.add(SECTION, name, [])
        tight, options = TightRules(tokens, self.keywords), []
        for kind, level in levels.items():
            if Level.LOOSE < level < Level.DROPPED and (uses := self.kinds.uses[kind]):
                remark = [f"{len(uses)} like: {self._excerpt(uses[0])}", *remarks.get(kind, ())]
                body = tight.rule(uses, level)
                options.append(rules.add(SECTION, rules.new_name(kind), body, " ".join(remark)))
        has_semicolons = self.lexicon.layout == "semicolons"
        gap = tokens.gap(True)
        directives = ["%indent any"] * (self.lexicon.layout == "indentation")
        last = ""
        if loose_kinds:
            rule = LooseRule(tokens, self._layout(gap, barred, only))
            ended, *unended = rule.write()
            options.append(ended)
            last = "".join(f" ({name} {gap}?)?" for name in unended)
            directives.append(f"%vary {FRAME} {' '.join(rule.frames.names.values())}")
            self._size = len(rule.frames.names) * rules.count_varied()
        rules.add(SECTION, "statement", options + ['";"'] * has_semicolons or [NOTHING])
        # No gap begins with `#`, but a text may.
        has_hash = "#" in self.lexicon.comments and any("\n" in x.text for x in self.examples)
        first = f"/(?:{self.lexicon.line_break})+/? " * has_hash
        rules.add(SECTION, "root", [first + self._root(tokens, last)])
        if has_semicolons:
            rules.add(SECTION, "statements", [f"{gap}? ((statement {gap}?)+{last})?"])
        order = [SECTION, loose.POSITIONS, Names.SECTION, loose.SECTION, Tokens.SECTION]
        return tokens.names.file(remarks.get("", ()), directives, order)

    def _root(self, tokens: Tokens, last: str) -> str:
        lexicon, gap = self.lexicon, tokens.gap(True)
        ending = f" /{lexicon.line_comment}/?" if lexicon.comments else ""
        has_empty = self.texts.count([]) > len(self.unreadable)  # an example of comments alone
        if lexicon.layout == "semicolons":
            # A loop at the end can always declare the names that wait, which is quick to prove. So
            # where some may wait, only what the examples have follows the last semicolon.
            tails = [row[-1].items for row in self.texts if row and not row[-1].is_ended]
            if self.binding.roles.has_forward:
                plain = (x for x in tails if all(y.kind not in ("group", "block") for y in x))
                seen = [f" {gap}? ".join(literal(item.text) for item in x) for x in plain]
                last = f" ({either(sorted(seen))} {gap}?)?" if seen else ""
            count = "*" if tails or has_empty else "+"
            return f"{gap}? (statement {gap}?){count}{last * bool(tails)}{ending}"
        must_loop = self.binding.roles.has_forward  # only a loop can declare every name that waits
        if not (must_loop or has_empty or any("\n" in x.text for x in self.examples)):
            return f"statement {tokens.gap(False)}?{ending}" if ending else "statement"
        start = tokens.line_end() if lexicon.layout == "indentation" else gap
        lines = f"{start}? statement ({tokens.newline()} statement)*"
        return f"{f'({lines})?' if has_empty else lines} {gap}?{ending}"

    def _layout(self, gap: str, barred: set[str], only: set[str] | None) -> Layout:
        rows, layout = [statement.items for statement in self.kinds.of], self.lexicon.layout
        has_directives = layout == "semicolons" and any(row[0].text == DIRECTIVE for row in rows)
        lines = rows if layout == "indentation" else []
        marks = {(row[-2].kind, row[-2].text) for row in lines if row[-1].kind == "block"}
        kind, mark = min(marks, default=("", ""))
        is_sure = len(marks) == 1 and kind == "mark" and all(row[-1].text != mark for row in lines)
        ends = [f'{gap}? ";"'] * (layout == "semicolons")
        ends += ['""'] * (not ends or not all(x.is_ended for x in self.kinds.of))
        return Layout(ends, has_directives, mark if is_sure else None, barred, only)

    def _excerpt(self, use: Use) -> str:
        start = use.chain[0].items[0].start
        line = self.examples[use.example].text[start:].partition("\n")[0]
        return textwrap.shorten(line, 70, placeholder=" ...")


def _sort_tests(word: Word, by_maker: bool) -> tuple[Test, ...]:
    """A sort is named by the keyword that begins the declaration, or by the call that makes it."""
    place = word.place
    if place["before_kind"] == "word" and place["before"] and place["before"] == place["head"]:
        return (Test("before", place["before"]),)
    return (Test("maker", word.maker),) if by_maker and word.maker else ()
