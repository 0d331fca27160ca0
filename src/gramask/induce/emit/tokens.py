"""The rules for white space, literals and blocks, which loose and tight statements share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from gramask.induce.bind import words
from gramask.induce.bind.words import QUOTE, SHAPES, Symbol, string_features
from gramask.induce.emit.file import Names, either, literal, other_than
from gramask.induce.parse.lexicon import Lexicon, escaped
from gramask.induce.parse.statements import DIRECTIVE

WORD = Symbol("word")


class Tokens:
    """Each method gives the name of a rule, and adds the rule if it is new."""

    SECTION = "Tokens, white space and comments."

    def __init__(self, lexicon: Lexicon, names: Names) -> None:
        self.lexicon, self.names = lexicon, names
        self._blank = "|".join(lexicon.blanks)
        self._unglued = "(?!#)" * ("#" in lexicon.comments)  # `a#b` has no comment

    def pattern(self, wish: str, pattern: str) -> str:
        return self.names.rules.shared(self.SECTION, wish, [f"/{pattern}/"])

    def symbols(self, block_mark: str | None) -> Iterator[tuple[Symbol, str]]:
        """Each kind of token that the loose rule tells apart, with what reads it."""
        lexicon = self.lexicon
        yield WORD, ""
        yield from ((Symbol("word", text), literal(text)) for text in sorted(self.names.keywords))
        yield Symbol("number"), self.number()
        if lexicon.quotes:
            yield Symbol("string"), self.string()
        texts = {*words.SEPARATORS, *words.ACCESSORS, DIRECTIVE, "$", block_mark or ""}
        texts |= self.names.binding.tested_texts()
        runs = {x for x in texts if re.fullmatch(lexicon.operator, x)}
        singles = {x for x in texts if re.fullmatch(lexicon.single_mark, x)}
        for text in sorted(runs | singles):
            rule = self.pattern("equals", lexicon.assignment) if text == "=" else literal(text)
            yield words.mark_symbol(text, lexicon), rule
        operator = other_than(runs, f"(?!{lexicon.assignment}$){lexicon.operator}")
        if starts := escaped(lexicon.comment_starts):  # those that end as a comment begins
            yield Symbol("operator", ""), self.pattern("slash", f"(?=.*[{starts}]$){operator}")
            operator = f"(?!.*[{starts}]$){operator}"
        yield Symbol("operator"), self.pattern("operator", operator)
        singles |= {marker for marker in lexicon.comments if len(marker) == 1}
        yield Symbol("mark"), self.pattern("mark", other_than(singles, lexicon.single_mark))
        yield from ((Symbol("group", opener), "") for opener in lexicon.openers)
        if "{" in lexicon.openers and lexicon.layout in ("semicolons", "braces"):
            yield Symbol("block", "{"), ""

    def gap(self, breaks_lines: bool, bars_comment: bool = False) -> str:
        """If it `bars_comment`, it does not begin with one."""
        wish, pattern = "sp", self._blank
        if breaks_lines:
            wish, pattern = "ws", f"{pattern}|{self.lexicon.line_break}"
        start = f"(?![{escaped(self.lexicon.comment_starts)}])" * bars_comment
        return self.pattern(wish + "-first" * bars_comment, f"{start}{self._unglued}(?:{pattern})+")

    def line_end(self) -> str:
        """With any empty lines after it."""
        line = f"(?:{self._blank})*{self.lexicon.line_break}"
        return self.pattern("line-end", f"{self._unglued}(?:{line})+")

    def newline(self) -> str:
        """What parts two statements, with the margin of the second."""
        margin = "@margin" if self.lexicon.layout == "indentation" else f"{self.gap(False)}?"
        return self.names.rules.shared(self.SECTION, "newline", [f"{self.line_end()} {margin}"])

    def number(self) -> str:
        return self.pattern("number", self.lexicon.number)

    def integer(self) -> str:
        return self.pattern("integer", "[0-9]+")

    def string(self) -> str:
        return self.names.rules.shared(self.SECTION, "string", self._strings)

    @cached_property
    def _strings(self) -> list[str]:
        return [option for quote in self.lexicon.quotes for option in self._quoted(quote)]

    def _quoted(self, quote: str) -> list[str]:
        """A string is plain text, unless it proved to declare a name or to hold references."""
        lexicon, roles = self.lexicon, self.names.binding.roles
        sigils = {x.sigil[1] for x in roles.references if x.sigil and x.sigil[0] == quote}
        if quote == QUOTE and any(word.place["before"] == "$" for word in roles.references):
            sigils |= {"$", "${"}
        found, barred = [], ""
        if any(x.sigil == (quote, "") and role == "declare" for x, role in roles.of.items()):
            found = [f"{literal(quote)} {self._name('')} {literal(quote)}"]
            barred = f"(?!{quote}{lexicon.word}{quote}$)"
        if not sigils:
            return [*found, f"/{barred}{lexicon.string(quote)}/"]
        hole = either(f"{literal(sigil)} {self._name(sigil)}" for sigil in sorted(sigils))
        start = f"(?:{'|'.join(map(escaped, sorted(sigils)))})[{lexicon.letter}]"
        text = f"(?:(?!{start}){lexicon.string_character(quote)})"
        first = self.pattern("text", f"{text}+")
        later = self.pattern("text-after-name", f"(?![0-9{lexicon.letter}]){text}+")
        plain = f"/{barred}{quote}{text}*{quote}/"
        return [*found, plain, f"{literal(quote)} {first}? ({hole} {later}?)+ {literal(quote)}"]

    def _name(self, sigil: str) -> str:
        place, names = string_features(sigil), self.names
        roles = {shape: names.binding.policy.at(place | {"shape": shape}) for shape in SHAPES}
        return either([names.of_shapes(roles), *map(literal, sorted(names.keywords))])

    def block(self, is_scope: bool) -> str:
        rules, layout = self.names.rules, self.lexicon.layout
        if layout == "indentation":
            body = f"@indent(({self.newline()} statement)+)"
        elif layout == "braces":
            last = f"{self.gap(True)}?" if self.lexicon.closes_in_line else self.newline()
            body = f'"{{" ({self.newline()} statement)* {last} "}}"'
        else:
            body = '"{" statements "}"'
        block = rules.shared(self.SECTION, "block", [body])
        scoped = [f"@scope({block})"]
        return rules.shared(self.SECTION, "scoped-block", scoped) if is_scope else block
