"""EBNF: llama.cpp's GBNF, and XGrammar's spelling of it."""

from __future__ import annotations

from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.syntax.ebnf.lowering import lower
from gramask.syntax.ebnf.parser import parse
from gramask.syntax.source import clean, depth_guarded

__all__ = ["ebnf", "lower", "parse"]


@depth_guarded
def ebnf(text: str, root: str = "root") -> Grammar:
    """The texts that the rule `root` of an EBNF grammar derives."""
    if not isinstance(root, str):
        raise GrammarError(f"root must be the name of a rule, not {type(root).__name__}")
    return lower(parse(clean(text, "an EBNF grammar")), root, {})
