"""Exact, fast constrained decoding for language models."""

from gramask.errors import GramaskError, GrammarError, LimitError, UsageError, VocabularyError
from gramask.integrations import apply_mask
from gramask.vocabulary import Vocabulary

__all__ = [
    "GramaskError",
    "GrammarError",
    "LimitError",
    "UsageError",
    "Vocabulary",
    "VocabularyError",
    "apply_mask",
]
