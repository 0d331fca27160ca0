"""EBNF: llama.cpp's GBNF, and XGrammar's spelling of it."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.ebnf.lowering import lower
from gramask.syntax.ebnf.parser import parse
from gramask.syntax.source import clean, depth_guarded
from gramask.syntax.special_tokens import SpecialTokens

__all__ = ["ebnf", "lower", "parse"]


@depth_guarded
def ebnf(text: str, root: str = "root", *, special_tokens: Iterable[str] = ()) -> Grammar:
    """The texts that the rule `root` of an EBNF grammar derives.

    `special_tokens` are the texts of special tokens that may spell the literals which hold them.
    """
    if not isinstance(root, str):
        raise GrammarError(f"root must be the name of a rule, not {type(root).__name__}")
    source = clean(text, "an EBNF grammar")
    return lower(parse(source), root, {}, SpecialTokens(special_tokens, source))
