"""The slots that call hooks, and the checks of what the hooks answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from gramask import _core
from gramask._core import Node
from gramask._util.tenancy import memoised
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.scope import nodes
from gramask.scope.environment import Environment
from gramask.scope.hooks import AnyName
from gramask.scope.spelling import NameSpelling, without
from gramask.scope.tree import Guard, Hook, Offer, OfferedText, Static


def guard(part: Guard) -> Node:
    hooks = [nodes.slot(partial(_completed, part.completion)).node] if part.completion else []
    return _core.slot(partial(_passes, part.test), _core.EMPTY, *hooks)


def offer(part: Offer | OfferedText, spelling: NameSpelling) -> Node:
    if isinstance(part, OfferedText):
        assert isinstance(part.item, Static)
        return _core.slot(answer(part, spelling), part.item.node)
    return _core.slot(answer(part, spelling), spelling.any_name(reserved=True))


def answer(part: Offer | OfferedText, spelling: NameSpelling) -> Callable[[Environment], Node]:
    if isinstance(part, Offer):
        return partial(_answer, part.find, spelling)
    return partial(_answer, part.function, None)


def has_text(find: Callable[[Environment], Node]) -> Hook:
    """The test of whether a slot's function has some text."""
    return lambda env: not find(env).is_nothing


def passes(test: Hook) -> Node:
    return _core.slot(partial(_passes, test), _core.EMPTY)


def _completed(completion: Callable[[Environment], Any], env: Environment) -> Any:
    """A completion's text is not parsed, so it may come with the Γ that it leads to."""
    if not isinstance(found := completion(env), tuple):
        return found
    text, after = found
    return nodes.update(text, lambda *_: after)


def _passes(test: Callable[[Environment], object], env: Environment) -> Node:
    return _core.EMPTY if test(env) else _core.NOTHING


def _answer(find: Callable[[Any], Any], spelling: NameSpelling | None, env: Environment) -> Node:
    """Without a spelling, the answer is texts and not names."""
    found = find(env)
    if found is None:
        return _core.NOTHING
    if type(found) is frozenset:  # the usual answer
        return _words(spelling, found)
    if isinstance(found, Grammar):
        return found.node
    if isinstance(found, AnyName) and spelling:
        return _any_name(spelling, found.but)
    if isinstance(found, Iterable):
        return _words(spelling, frozenset([found] if isinstance(found, str) else found))
    wanted = "names, AnyName" if spelling else "texts"
    name = getattr(find, "__name__", find)
    raise GrammarError(f"the hook {name} must give {wanted}, a Grammar or None, not {found!r}")


@memoised(4096)
def _words(spelling: NameSpelling | None, names: frozenset[str]) -> Node:
    for name in names:
        if not isinstance(name, str):
            raise GrammarError(f"a hook offered {name!r}, which is not a string")
    return spelling.words(spelling.spellable(names)) if spelling else _core.words(list(names))


@memoised(1024)
def _any_name(spelling: NameSpelling, but: frozenset[str]) -> Node:
    """As a rule, so that its masks are cached apart from what surrounds it."""
    return _core.call(without(spelling.new(spelling.default), spelling.words(but)))
