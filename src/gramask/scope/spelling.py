"""How a language writes names: bare, or between quotes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.scope.namespaces import cases
from gramask.syntax.regex import full_match

IDENTIFIER = "[A-Za-z_][A-Za-z0-9_]*"

# No output is long enough to use up this many names.
_INEXHAUSTIBLE = 2**32
_CONTROLS = _core.chars([(0, 0x1F), (0x7F, 0x7F)])


def pattern(names: Grammar | str) -> Node:
    """The node of a regular expression or a regular grammar that spells names."""
    node = names.node if isinstance(names, Grammar) else full_match(names)
    if not node.is_regular:
        raise GrammarError("names must be spelled by a regular expression or a regular grammar")
    if node.is_nullable or node.is_nothing:
        raise GrammarError("a pattern for names must match some text, and not the empty one")
    return node


def without(node: Node, other: Node) -> Node:
    return node if other.is_nothing else _core.intersection([node, _core.complement(other)])


def overlap(first: Node, second: Node) -> bool:
    return first == second or not _core.intersection([first, second]).is_nothing


class Quote:
    """An opener, a closer, and perhaps a character that escapes the closer and itself."""

    def __init__(self, marks: Sequence[str]) -> None:
        texts = isinstance(marks, list | tuple) and all(isinstance(m, str) and m for m in marks)
        if not texts or len(marks) not in (2, 3) or any(len(mark) != 1 for mark in marks[1:]):
            raise GrammarError("a quote is an opener, a closing character, and perhaps an escape")
        self.opener, self.closer, self.escape = (*marks, "")[:3]
        special = _core.words(marks[1:])
        character = without(_core.ANY_CHAR, _core.choice([special, _CONTROLS]))
        if self.escape:
            character = _core.choice([character, _core.sequence([self.escape, special])])
        self.node = _core.sequence([self.opener, _core.repeat(character, 1), self.closer])
        self._special = re.compile(f"[{re.escape(self.closer + self.escape)}]")
        self._escaped = re.compile(f"{re.escape(self.escape)}(.)")

    def write(self, name: str) -> str | None:
        if re.search("[\0-\x1f\x7f]", name) or (self.closer in name and not self.escape):
            return None
        return self.opener + self._special.sub(lambda m: self.escape + m[0], name) + self.closer

    def read(self, text: str) -> str:
        inner = text[len(self.opener) : -1]
        return self._escaped.sub(r"\1", inner) if self.escape else inner


class NameSpelling:
    """`patterns` are all that the language uses, its default first.

    Without a quote, any name stands as it is.
    """

    def __init__(
        self,
        patterns: Sequence[Node],
        reserved: Sequence[str],
        quote: Quote | None,
        ignore_case: bool,
    ) -> None:
        self.default, self._ignore_case = patterns[0], ignore_case
        self._reserved = _any_case(reserved) if ignore_case else _core.words(reserved)
        self._quote = quote
        self._new = {node: without(node, self._reserved) for node in patterns}
        if not quote and any(node.is_nothing for node in self._new.values()):
            raise GrammarError("a pattern for names matches only reserved words; widen it")
        self._bare = _core.choice(list(self._new.values()))
        self._fitting = _core.choice(list(patterns))
        # Without quotes, a seeded name stands bare even if it is reserved.
        self._spelled = _core.choice([self._bare, quote.node] if quote else list(patterns))
        if quote and overlap(self._bare, _core.sequence([quote.opener, _core.ANY_TEXT])):
            raise GrammarError(f"a bare name may begin with the quote {quote.opener}; bar that")

    def new(self, names: Node) -> Node:
        """The texts of the new names of a pattern."""
        bare = self._new[names]
        return _core.choice([bare, self._quote.node]) if self._quote else bare

    def any_use(self, names: Node) -> Node:
        """The texts that refer to them: one declared in quotes may be bare by another pattern."""
        if self._quote is None:
            return self._bare if self._ignore_case else self.new(names)
        return _core.choice([self._bare, self._quote.node])

    def spellable(self, names: Iterable[str]) -> list[str]:
        """Those that fit a pattern, reserved or not, or that can be quoted."""
        return list(names if self._quote else filter(self._fitting.matches, names))

    def any_name(self, *, reserved: bool) -> Node:
        """The texts of the names of every pattern."""
        quoted = [self._quote.node] if self._quote else []
        return _core.choice([self._fitting if reserved else self._bare, *quoted])

    def is_inexhaustible(self, names: Node) -> bool:
        """Whether a name that no output has used is always left."""
        return self._quote is not None or _core.count_texts(names, _INEXHAUSTIBLE) >= _INEXHAUSTIBLE

    def texts(self, name: str) -> list[str]:
        if self._quote is None:
            return [name]
        quoted = self._quote.write(name)
        return ([name] if self._bare.matches(name) else []) + ([quoted] if quoted else [])

    def words(self, names: Collection[str]) -> Node:
        """Every text of these names."""
        compile_budget.spend(len(names) // 4 if self._quote is None else 2 * len(names))
        texts = list(names) if self._quote is None else [t for n in names for t in self.texts(n)]
        if not self._ignore_case:
            return _core.words(texts)
        respelled = _core.intersection([_any_case([*names, *texts]), self._spelled])
        return _core.choice([_core.words(texts), respelled])

    def read(self, text: str) -> str:
        quote = self._quote
        return quote.read(text) if quote and text.startswith(quote.opener) else text


def _any_case(texts: Iterable[str]) -> Node:
    options = []
    for text in set(texts):
        compile_budget.spend(len(text))
        options.append(_core.sequence([_core.words(sorted(cases(each))) for each in text]))
    return _core.choice(options)
