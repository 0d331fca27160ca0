"""P4-16 programs in which every type, field, state, action and table exists."""

from __future__ import annotations

from gramask._util.text import as_text
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.languages.p4.declarations import EMPTY
from gramask.languages.p4.entities import P4Environment
from gramask.languages.p4.syntax import open_program, scoped_program
from gramask.runtime.bytewise import byte_matcher
from gramask.scope import seeded

__all__ = ["Environment", "grammar"]

Environment = P4Environment  # its public name


def grammar(context: str | P4Environment | None = None, *, open_names: bool = False) -> Grammar:
    """A P4-16 program, for core.p4 and v1model.p4.

    `context` is the P4 text that comes before the output, such as includes and headers, or the
    `matcher.environment` after such a text. With `open_names`, any identifier may stand for a name.
    """
    if isinstance(context, str):
        context = _after(as_text(context, "the context"))
    elif context is None:
        context = EMPTY
    elif not isinstance(context, P4Environment):
        raise GrammarError(f"a P4 context must be P4 text, not {type(context).__name__}")
    if context.heads or len(context.scopes) > 1:
        raise GrammarError("the P4 context ends inside a declaration; finish that first")
    return open_program() if open_names else seeded(scoped_program(), context)


def _after(source: str) -> P4Environment:
    """The environment at the end of a text, found by matching it."""
    program, text = seeded(scoped_program(), EMPTY), f"{source.rstrip()}\n"
    viable = program.viable_prefix(text)
    matcher = byte_matcher(program, viable)
    if not matcher.is_complete:
        matcher.accept(ord(";"))  # the empty declaration completes a text that has only includes
    if viable != text or not matcher.is_complete:
        offset = min(len(viable), len(source))
        reason = "the P4 context has an unknown name, or is unfinished or unsupported, here"
        raise GrammarError(reason, source=source, offset=offset)
    environment: P4Environment = matcher.environment
    return environment
