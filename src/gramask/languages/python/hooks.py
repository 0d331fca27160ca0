"""`python.lang` with its hooks, and the state in which an output begins."""

from __future__ import annotations

from importlib import resources
from typing import Any

from gramask import limits, scope
from gramask._util import compile_budget
from gramask._util.bytewise import END, TOKENS
from gramask._util.text import as_text, has_surrogate
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.python.imports import ImportHooks
from gramask.languages.python.library import Library
from gramask.languages.python.state import (
    NEW_STATEMENT,
    NO_NAMES,
    NOTE,
    Kind,
    Program,
    Scope,
    State,
    state_of,
)
from gramask.runtime.engine import Engine
from gramask.runtime.matcher import Matcher
from gramask.scope import Environment, Language
from gramask.syntax.source import depth_guarded
from gramask.vocabulary import Vocabulary

_END_OF_CONTEXT = b"\n\0"


class PythonHooks(ImportHooks):
    """A subclass can refine types through `result`, `bind`, `entered` and `left`.

    Those take and give a `State`, whose `extra` is the subclass's own.
    """

    # The rules that python.lang leaves undefined.
    rules = resources.files(__package__).joinpath("plain.lang")

    def start(self, env: Environment, context: Any) -> Environment:
        """`context` is what `starting_state` gives."""
        return env.note(NOTE, context)


@compile_budget.built_once
def _language(hooks: PythonHooks) -> Language:
    text = resources.files(__package__).joinpath("python.lang").read_text(encoding="utf-8")
    return scope.language(text + hooks.rules.read_text(encoding="utf-8"), hooks=hooks)


@compile_budget.free
def grammar_from(
    hooks: PythonHooks, state: State, root: str = "root", open_names: bool = False
) -> Grammar:
    """The rules are compiled once, whatever the state, so no request pays for that."""
    return _language(hooks).grammar(state, root=root, policy="open" if open_names else None)


def starting_state(
    hooks: PythonHooks, library: Library, source: str | None = None, *, is_limited: bool = False
) -> State:
    """The state after some source, which is read by the same grammar but is not checked."""
    program = Program(library, frozenset(library.builtins().names()), is_limited)
    state = State(NEW_STATEMENT, Scope(Kind.MODULE), program)
    if source is None:
        return state
    if not isinstance(source, str | bytes):
        raise GrammarError(f"the context must be Python source, not {type(source).__name__}")
    source = as_text(source, "the context")
    limits.check_source(source, "the context")
    if found := has_surrogate(source):
        raise GrammarError(
            "the context has a lone surrogate", source=source[: found.start()], offset=found.start()
        )
    reader = grammar_from(hooks, state.with_program(is_context=True), "context")
    matcher = _after(reader, source)
    state = state_of(matcher.environment).with_program(is_context=False)
    return state.with_scope(owed=NO_NAMES, awaited=NO_NAMES, postponed=NO_NAMES, captured=NO_NAMES)


@depth_guarded
def _after(reader: Grammar, source: str) -> Matcher:
    """In an engine of its own, so that no cache spares the hooks a part of their cost."""
    data = source.encode()
    compile_budget.spend(len(data), "shorten the context")
    engine = Engine(Vocabulary(TOKENS, eos_ids=[END]), limits=limits.current())
    matcher = engine.matcher(reader)
    for at, byte in enumerate(data + _END_OF_CONTEXT):
        if not matcher.accept(byte) or (byte == 0 and at < len(data)):
            offset = len(data[:at].decode(errors="ignore"))
            raise GrammarError("the context is not a Python module", source=source, offset=offset)
    return matcher
