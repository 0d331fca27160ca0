"""The rules for white space, literals and blocks, which loose and tight statements share."""

from __future__ import annotations

from functools import cached_property

from gramask.induce.bind.words import SHAPES, sigil_features
from gramask.induce.emit.file import Names, either, literal
from gramask.induce.parse.lexicon import Lexicon, escaped


class Tokens:
    """Each method gives the name of a rule, and adds the rule if it is new."""

    SECTION = "Tokens, white space and comments."

    def __init__(self, lexicon: Lexicon, names: Names) -> None:
        self.lexicon, self.names = lexicon, names
        self._blank = "|".join(lexicon.blanks)

    def pattern(self, wish: str, pattern: str) -> str:
        return self.names.rules.shared(self.SECTION, wish, [f"/{pattern}/"])

    def gap(self, breaks_lines: bool) -> str:
        if breaks_lines:
            return self.pattern("ws", f"(?:{self._blank}|{self.lexicon.line_break})+")
        return self.pattern("sp", f"(?:{self._blank})+")

    def line_end(self) -> str:
        """With any empty lines after it."""
        return self.pattern("line-end", f"(?:(?:{self._blank})*{self.lexicon.line_break})+")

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
        return list(map(self._string, self.lexicon.quotes))

    def _string(self, quote: str) -> str:
        """It is plain text, unless names in such strings proved to be references."""
        lexicon, names, binding = self.lexicon, self.names, self.names.binding
        used = [x for x in binding.roles.references if binding.roles.at(x.place) != "open"]
        sigils = {x.sigil[1] for x in used if x.sigil and x.sigil[0] == quote}
        if quote == '"' and any(word.place["before"] == "$" for word in used):
            sigils |= {"$", "${"}
        if not sigils:
            return f"/{lexicon.string(quote)}/"
        holes = []
        for sigil in sorted(sigils):
            place = sigil_features(sigil)
            roles = {shape: binding.policy.at(place | {"shape": shape}) for shape in SHAPES}
            options = [names.of_shapes(roles), *map(literal, sorted(names.keywords))]
            holes.append(f"{literal(sigil)} {either(options)}")
        start = f"(?:{'|'.join(map(escaped, sorted(sigils)))})[{lexicon.letter}]"
        text = f"(?:(?!{start}){lexicon.string_character(quote)})+"
        first = self.pattern("text", text)
        later = self.pattern("text-after-name", f"(?![0-9{lexicon.letter}]){text}")
        return f"{literal(quote)} {first}? ({either(holes)} {later}?)* {literal(quote)}"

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
        return (
            rules.shared(self.SECTION, "scoped-block", [f"@scope({block})"]) if is_scope else block
        )
