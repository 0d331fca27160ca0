"""Exact, fast constrained decoding for language models."""

from gramask.classes import TokenClasses
from gramask.engine import Engine
from gramask.errors import GramaskError, GrammarError, LimitError, UsageError, VocabularyError
from gramask.grammar import Grammar, choice, repeat, sequence
from gramask.integrations import apply_mask
from gramask.lark_grammar import lark
from gramask.matcher import Matcher, allocate_mask
from gramask.model import Model, Result, load
from gramask.schema import json_schema
from gramask.syntax.ebnf import ebnf
from gramask.syntax.regex import regex

# The function `tools` takes its package's name here; `from gramask.tools import ...` still works.
from gramask.tools import (
    Reasoned,
    Reply,
    ToolCall,
    ToolFormat,
    structural_tag,
    tools,
    with_reasoning,
)
from gramask.vocabulary import Vocabulary

__all__ = [
    "Engine",
    "GramaskError",
    "Grammar",
    "GrammarError",
    "LimitError",
    "Matcher",
    "Model",
    "Reasoned",
    "Reply",
    "Result",
    "TokenClasses",
    "ToolCall",
    "ToolFormat",
    "UsageError",
    "Vocabulary",
    "VocabularyError",
    "allocate_mask",
    "apply_mask",
    "choice",
    "ebnf",
    "json_schema",
    "lark",
    "load",
    "regex",
    "repeat",
    "sequence",
    "structural_tag",
    "tools",
    "with_reasoning",
]
