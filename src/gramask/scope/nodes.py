"""The parts of a scoped grammar that read and extend Γ, the environment.

Γ is any immutable, hashable value, and `None` at the start of the output. It flows from left to
right, and each parse of an ambiguous prefix has its own. The functions given here must be pure:
the engine calls them late, in any order, from several threads at once, and remembers their answers
by the equality of Γ. They may use the engine, but not the matcher that is calling them.

Masks are free of dead ends if whatever the grammar offers can be completed. So a slot that may be
empty needs a `guard` before the construct that holds it, and an update cannot refuse its text.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

from gramask import _core
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.ebnf.lowering import lower_every_rule
from gramask.syntax.ebnf.parser import parse
from gramask.syntax.source import clean, depth_guarded

Policy: TypeAlias = Callable[[Any], Grammar | str | None]
Action: TypeAlias = Callable[[Any, str], Hashable]


def slot(
    policy: Policy, like: Grammar | None = None, *, completion: Policy | None = None
) -> Grammar:
    """The texts of `policy(Γ)`: a grammar, which may be scoped too, literal text, or None for none.

    `like` is a plain grammar that matches at least those texts, such as any identifier. It spares
    the calls for tokens that cannot begin it, and tells a token budget what to expect.

    `completion(Γ)` tells a token budget what to write here, or is None to let it search. That is
    no part of the language, which must allow the same text anyway, with the same endings after it.
    """
    _require_function(policy, "a slot")
    if like is not None and (not isinstance(like, Grammar) or like.node.is_scoped):
        raise GrammarError("`like` must be a grammar with no slot or update in it")
    hooks = [] if completion is None else [slot(completion).node]
    likeness = like.node if like else _core.ANY_TEXT
    return Grammar(_core.slot(partial(_answer, policy), likeness, *hooks))


def guard(test: Callable[[Any], object]) -> Grammar:
    """The empty text where `test(Γ)` holds, and no text elsewhere."""
    _require_function(test, "a guard")
    return Grammar(_core.slot(lambda env: _core.EMPTY if test(env) else _core.NOTHING, _core.EMPTY))


def update(part: Grammar | str, action: Action) -> Grammar:
    """`part`, after which Γ is `action(Γ, the text that it matched)`."""
    _require_function(action, "an update")
    if isinstance(part, str):
        return Grammar(_core.update(action, part))
    if not isinstance(part, Grammar):
        raise GrammarError(f"an update needs a Grammar or a string, not {type(part).__name__}")
    return Grammar(_core.update(action, part.node), part.warnings)


def effect(action: Callable[[Any], Hashable]) -> Grammar:
    """The empty text, after which Γ is `action(Γ)`."""
    _require_function(action, "an effect")
    return Grammar(_core.update(lambda env, _: action(env), _core.EMPTY))


def seeded(
    grammar: Grammar, environment: Hashable, *, reserve: Callable[[Any], str] | None = None
) -> Grammar:
    """`grammar`, beginning with this Γ. After it, the Γ of what surrounds it holds again.

    `reserve(Γ)` is a text as long as what one more token could make the functions ask for. A token
    budget holds that back too. It is given `environment` in place of a Γ of another class.
    """
    hooks = []
    if reserve is not None:
        _require_function(reserve, "`reserve`")
        hook = slot(lambda env: reserve(env if isinstance(env, type(environment)) else environment))
        hooks.append(hook.node)
    node = _core.seed(lambda *_: environment, _core.call(grammar.node), *hooks)
    return replace(grammar, node=node)


@depth_guarded
def rules(text: str, /, **parts: Grammar | Action) -> dict[str, Grammar]:
    """The grammar of each rule of an EBNF text, by name.

    A grammar among `parts` stands for a name that the text leaves undefined. A function makes the
    rule of its name an `update`.
    """
    given = {name: part.node for name, part in parts.items() if isinstance(part, Grammar)}
    actions = {name: part for name, part in parts.items() if not isinstance(part, Grammar)}
    for name, action in actions.items():
        _require_function(action, f"the part {name!r}, which is no Grammar,")
    nodes = lower_every_rule(parse(clean(text, "an EBNF grammar")), given, actions)
    return {name: Grammar(node) for name, node in nodes.items() if not node.is_nothing}


def _answer(policy: Policy, environment: Any) -> _core.Node:
    answer = policy(environment)
    if isinstance(answer, Grammar):
        return answer.node
    if answer is None:
        return _core.NOTHING
    if isinstance(answer, str):
        return _core.literal(answer)
    raise GrammarError(f"a slot's policy must give a Grammar, a string or None, not {answer!r}")


def _require_function(function: object, what: str) -> None:
    if not callable(function):
        raise GrammarError(f"{what} needs a function, not {type(function).__name__}")
