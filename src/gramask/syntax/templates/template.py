"""The public face of a template."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from gramask import _core
from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.ebnf.parser import parse
from gramask.syntax.source import clean, depth_guarded
from gramask.syntax.templates.arguments import count, mismatch, text_node
from gramask.syntax.templates.dependencies import analyse
from gramask.syntax.templates.program import SOME, Program

Argument: TypeAlias = str | Grammar | Iterable[str | Grammar] | int

_SOME_TEXT = _core.literal("x")


class Template:
    """An EBNF grammar whose undefined names are parameters. Immutable and thread-safe.

    A name between braces, as in `item{n}` or `item{1,limit}`, is a count. All that no parameter
    changes is built here, once.
    """

    __slots__ = ("_is_count", "_root", "_run", "_sample", "_text", "_warnings")

    @depth_guarded
    def __init__(self, text: str, root: str = "root") -> None:
        self._text, self._root = clean(text, "a template"), root
        rules = parse(self._text, named_counts=True)
        if not isinstance(root, str) or root not in rules.by_name:
            message = f"there is no rule {root!r} to start from; add it, or name another"
            raise GrammarError(message, source=self._text)
        dependencies = analyse(rules, root)
        self._is_count = dependencies.is_count
        program = Program(rules, root, dependencies)
        self._warnings = tuple(
            f"rule {name!r} matches no text, so it is left out" for name in program.endless
        )
        # Only these steps can cost more than their arguments are long.
        searches = dependencies.recursive or any(rule.options for rule in rules.by_name.values())
        self._run = compile_budget.with_budget(program.run) if searches else program.run
        node = self._run([SOME if c else _SOME_TEXT for c in self._is_count.values()])
        if node.is_nothing and not any(self._is_count.values()):
            name = rules.by_name[next(iter(program.endless), root)].name
            message = f"rule {name.text!r} matches no text, whatever the arguments; let it end"
            raise GrammarError(message, source=self._text, offset=name.offset)
        self._sample = node

    @property
    def text(self) -> str:
        return self._text

    @property
    def root(self) -> str:
        return self._root

    @property
    def sample_node(self) -> _core.Node:
        """A node that shares its static parts with every binding, and so can warm them."""
        return self._sample

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that `bind` needs, in order of first use."""
        return tuple(self._is_count)

    def bind(self, /, **arguments: Argument) -> Grammar:
        """The grammar with these arguments in place.

        A string is literal text, a list is any one of its strings or grammars, and a count is an
        integer. An argument that is missing, unknown or empty raises a `GrammarError` naming it.
        """
        if arguments.keys() != self._is_count.keys():
            raise mismatch(self._is_count, arguments)
        warnings: list[str] = []
        values: list[Any] = []
        for name, is_count in self._is_count.items():
            value = arguments[name]
            values.append(count(name, value) if is_count else text_node(name, value, warnings))
        node = self._run(values)
        if node.is_nothing:
            raise GrammarError(f"no text fits this template with this {', '.join(arguments)}")
        if warnings:
            return Grammar(node, tuple(dict.fromkeys([*self._warnings, *warnings])))
        return Grammar(node, self._warnings)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Template) and (self.text, self.root) == (other.text, other.root)

    def __hash__(self) -> int:
        return hash((self._text, self._root))

    def __reduce__(self) -> tuple[type[Template], tuple[str, str]]:
        return Template, (self._text, self._root)

    def __repr__(self) -> str:
        return f"<Template({', '.join(self._is_count)})>"
