"""What each of a model's tokens spells, read from the usual kinds of tokenizer."""

from gramask.vocabulary.vocabulary import Vocabulary

__all__ = ["Vocabulary"]
