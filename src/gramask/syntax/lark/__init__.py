"""Lark grammars, without a greedy lexer, and with the extensions that llguidance made common."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.lark.lowering import lower
from gramask.syntax.lark.parser import SchemaLowering, parse
from gramask.syntax.source import clean, depth_guarded
from gramask.syntax.special_tokens import SpecialTokens

__all__ = ["read_lark"]


@depth_guarded
def read_lark(
    text: str, start: str, lower_schema: SchemaLowering, special_tokens: Iterable[str]
) -> Grammar:
    """`lower_schema` gives the grammar of a `%json` schema, which is a higher layer's business."""
    if not isinstance(start, str):
        raise GrammarError(f"start must be the name of a rule, not {type(start).__name__}")
    source = clean(text, "a Lark grammar")
    return lower(parse(source, lower_schema), start, SpecialTokens(special_tokens, source))
