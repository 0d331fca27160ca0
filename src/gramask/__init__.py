"""Exact, fast constrained decoding for language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gramask.errors import (
    GramaskError,
    GrammarError,
    GrammarLimitError,
    LimitError,
    OverruledError,
    TruncatedOutputError,
    UsageError,
    VocabularyError,
)
from gramask.grammar import Grammar, choice, repeat, sequence
from gramask.limits import Limits
from gramask.runtime.batch import accept_batch, fill_masks
from gramask.runtime.device_masks import DeviceMasks
from gramask.runtime.engine import Engine
from gramask.runtime.logits import apply_mask
from gramask.runtime.matcher import Matcher, allocate_mask
from gramask.runtime.token_classes import TokenClasses
from gramask.schema import json_schema
from gramask.schema.lark import lark
from gramask.syntax.ebnf import ebnf
from gramask.syntax.regex import regex
from gramask.syntax.templates import Template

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

if TYPE_CHECKING:
    from gramask import induce, languages, operators, scope
    from gramask.model import Classification, Model, Result, Step, Stream, load

    __version__: str

# What not every program needs is imported on first use.
_FROM_MODEL = ("Classification", "Model", "Result", "Step", "Stream", "load")
_LATE_MODULES = ("induce", "languages", "model", "operators", "scope")

__all__ = [
    "Classification",
    "DeviceMasks",
    "Engine",
    "GramaskError",
    "Grammar",
    "GrammarError",
    "GrammarLimitError",
    "LimitError",
    "Limits",
    "Matcher",
    "Model",
    "OverruledError",
    "Reasoned",
    "Reply",
    "Result",
    "Step",
    "Stream",
    "Template",
    "TokenClasses",
    "ToolCall",
    "ToolFormat",
    "TruncatedOutputError",
    "UsageError",
    "Vocabulary",
    "VocabularyError",
    "accept_batch",
    "allocate_mask",
    "apply_mask",
    "choice",
    "ebnf",
    "fill_masks",
    "induce",
    "json_schema",
    "languages",
    "lark",
    "load",
    "operators",
    "regex",
    "repeat",
    "scope",
    "sequence",
    "structural_tag",
    "tools",
    "with_reasoning",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in _LATE_MODULES:
            return import_module(f"{__name__}.{name}")
        if name not in _FROM_MODEL:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.model"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
