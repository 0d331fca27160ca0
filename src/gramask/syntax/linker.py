"""Ties named rules together, and says which of them are missing or never end."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from itertools import islice

from gramask import _core
from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, LimitError
from gramask.syntax.expression import Name
from gramask.syntax.source import placed

_MAX_CANDIDATES, _MAX_NAME_LENGTH = 1000, 48  # a comparison is worse than quadratic


def closest(name: str, known: Iterable[str]) -> str | None:
    """The known name that was probably meant."""
    if len(name) > _MAX_NAME_LENGTH:
        return None
    return next(iter(get_close_matches(name, list(islice(known, _MAX_CANDIDATES)), 1)), None)


def undefined(source: str, name: Name, known: Iterable[str], advice: str) -> GrammarError:
    close = closest(name.text, known)
    advice = f"did you mean {close!r}?" if close else advice
    return GrammarError(
        f"{name.text!r} is not defined; {advice}", source=source, offset=name.offset
    )


class Linker:
    """Lowers the rules that a root reaches, one after another, so a long chain needs no stack."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._indices: dict[object, int] = {}
        self._rules: list[tuple[Name, Callable[[], Node]]] = []
        self._uses: list[list[int]] = [[]]  # by the root reference, then by each rule so far

    def refer(self, key: object, name: Name, body: Callable[[], Node]) -> Node:
        """A stand-in for the rule `key`, defined at `name`. The first one asked for is the root."""
        index = self._indices.setdefault(key, len(self._rules))
        if index == len(self._rules):
            self._rules.append((name, body))
        self._uses[-1].append(index)
        return _core.ref(index)

    def resolve(self) -> list[Node]:
        """The node of each rule, in the order that they were first asked for."""
        bodies = []
        for _, body in self._rules:  # which grows as bodies refer to further rules
            compile_budget.spend(8)
            self._uses.append([])
            bodies.append(body())
        try:
            return _core.rules(bodies)
        except GrammarError as error:
            if not isinstance(error, LimitError):
                self._blame_token_limit(bodies)
            raise

    def link(self) -> tuple[Node, tuple[str, ...]]:
        """The root's node, and a warning for each rule that it can do without but never ends."""
        nodes = self.resolve()
        dead = [index for index, node in enumerate(nodes) if node.is_nothing]
        if nodes[0].is_nothing:
            raise self._blame(set(dead))
        # A rule that is lowered for many arguments need not match text with all of them.
        alive = {
            rule[0] for rule, node in zip(self._rules, nodes, strict=True) if not node.is_nothing
        }
        names = dict.fromkeys(
            self._rules[i][0].text for i in dead if self._rules[i][0] not in alive
        )
        return nodes[0], tuple(
            f"rule {name!r} matches no text, so it is left out" for name in names
        )

    def _blame_token_limit(self, bodies: list[Node]) -> None:
        """Only a token limit can make linking fail, so each is tried without the others."""
        described = list(map(_core.describe, bodies))
        limited = {i: parts[0] for i, (kind, parts, _) in enumerate(described) if kind == "metered"}
        for index in limited:
            others = [b if i == index else limited.get(i, b) for i, b in enumerate(bodies)]
            with placed(self._source, self._rules[index][0].offset):
                _core.rules(others)

    def _blame(self, dead: set[int]) -> GrammarError:
        """Follows dead rules from the root, to one that needs itself or is dead on its own."""
        index, seen = 0, set()
        reason = "never ends: each alternative needs it again; add one that does not"
        while index not in seen:
            seen.add(index)
            causes = [used for used in self._uses[index + 1] if used in dead]
            if not causes:
                reason = "matches no text; loosen it"
            index = next((cause for cause in causes if cause != index), index)
        name = self._rules[index][0]
        return GrammarError(f"rule {name.text!r} {reason}", source=self._source, offset=name.offset)
