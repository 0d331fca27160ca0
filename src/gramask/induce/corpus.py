"""Runs the passes that annotate the examples, in their order."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gramask.errors import GrammarError, UsageError
from gramask.induce.bind.commands import mark_commands, mark_outputs, merge_settings
from gramask.induce.bind.declarations import mark_declarations
from gramask.induce.bind.listed import OWNER, read_listed
from gramask.induce.bind.places import mark_accessors, places
from gramask.induce.bind.references import bind, mark_open_words
from gramask.induce.bind.sorts import (
    VARIABLE,
    attributes,
    fuse_types,
    is_varied,
    refine_sorts,
    value_sorts,
)
from gramask.induce.examples import Example
from gramask.induce.parse.lexer import Lexer
from gramask.induce.parse.phrases import Phrasing
from gramask.induce.parse.structure import bracket, join_continuations, read_block, structure_of
from gramask.induce.parse.tree import (
    Block,
    Item,
    Role,
    Token,
    TokenKind,
    first_token,
    statements,
    tokens,
)
from gramask.scope import Environment, Symbol


class Corpus:
    """The examples as annotated trees, and the conventions that they share."""

    def __init__(
        self,
        examples: Sequence[Example],
        names: Iterable[str],
        modules: Iterable[str],
        comments: Sequence[str] | None,
    ) -> None:
        self.examples = examples
        self.unread: dict[int, GrammarError] = {}
        self.lexer = Lexer.of([example.text for example in examples], comments)
        lexed = [self.lexer.tokens(example.text, at) for at, example in enumerate(examples)]
        self.listed = read_listed(names, modules, {x.text for each in lexed for x in each})
        self.roots = self._read(lexed)
        roots = list(self.roots.values())
        join_continuations(roots)
        self.statements = [statement for root in roots for statement in statements(root)]
        mark_accessors(roots)
        self.added: list[str] = []
        self._find_commands(unlisted=False)
        for statement in self.statements:
            merge_settings(statement, examples[first_token(statement.items[0]).example].text)
        self.has_settings = not self.lexer.commands and any(
            token.kind is TokenKind.TEXT for token in tokens(roots)
        )
        self.places = [place for root in roots for place in places(root)]
        self._find_roles()
        self.tokens = tokens(roots)
        self.arguments = [token for token in self.tokens if token.kind is TokenKind.TEXT]
        self.phrasing = Phrasing(self.lexer.commands)
        self.phrasing.apply(self.statements)
        self.is_varied = is_varied(self.statements) and not self.has_commands
        refine_sorts(self.statements, self.scoping, self.is_varied)
        fuse_types(self.statements)
        self.special_sorts = {token.sort for token in self.scoping.declared_at} - {VARIABLE}
        self.value_sorts = value_sorts(self.statements) if self.is_varied else frozenset()
        self.numbers = [token for token in self.tokens if token.kind is TokenKind.NUMBER]
        self.attributes = self.listed.attributes | attributes(self.statements, self.value_sorts)

    def _read(self, lexed: list[list[Token]]) -> dict[int, Block]:
        bracketed: dict[int, list[Item]] = {}
        for at, found in enumerate(lexed):
            try:
                if not found:
                    raise GrammarError("it has nothing but comments")
                bracketed[at] = bracket(found, self.examples[at].text)
            except GrammarError as error:
                self.unread[at] = error
        self.structure = structure_of(list(bracketed.values()), self.listed.members)
        roots = {}
        for at, items in bracketed.items():
            try:
                roots[at] = read_block(items, self.structure, self.examples[at].text)
            except GrammarError as error:
                self.unread[at] = error
        if not roots:
            raise UsageError(f"no example can be read; {self.examples[0].name}: {self.unread[0]}")
        return roots

    def _find_roles(self) -> None:
        if self.has_settings:
            for statement in self.statements:
                mark_outputs(statement)
        mark_declarations(self.places, lambda token: self.given(token) is not None)
        if self.lexer.commands and all(p.token.role is not Role.DECLARATION for p in self.places):
            self._find_commands(unlisted=True)
        self.scoping = bind(self.places, self.given)
        self.scoping.shadows |= self.has_commands  # a new name may be spelled like a command
        if self.lexer.commands and self.has_commands:
            for place in self.places:
                if place.token.is_literal_word:
                    place.token.kind = TokenKind.TEXT
        mark_open_words(self.places)

    def _find_commands(self, unlisted: bool) -> None:
        self.added += mark_commands(self.statements, self.listed, unlisted)
        self.seed = Environment(self.listed.seed())
        self.has_commands = any(x.role is Role.COMMAND for x in tokens(self.roots.values()))

    def given(self, token: Token) -> Symbol | None:
        """What the token's word means before its example begins."""
        symbol: Symbol | None = self.examples[token.example].environment.get(token.text)
        if symbol is not None:
            return symbol
        symbol = self.seed.get(token.text)
        # A command's name means nothing in the middle of a statement.
        return None if symbol and self.has_commands and symbol.sort == OWNER else symbol

    def undeclared(self) -> list[str]:
        """The words that stand where names do, though nothing declares or lists them."""
        contexts = {place.context for place in self.scoping.uses}
        found = (place.token for place in self.places if place.context in contexts)
        keywords = {statement.head for statement in self.statements}
        return sorted({x.text for x in found if x.is_literal_word and not x.is_key} - keywords)
