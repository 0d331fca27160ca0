"""Saved grammars: the files of `Engine.save` and `Engine.load`."""

from gramask.saved.envelope import has_magic, path_of
from gramask.saved.sections import TemplateText, read_content, read_grammar
from gramask.saved.values import Unsaved
from gramask.saved.warm import Savable, load, save

__all__ = [
    "Savable",
    "TemplateText",
    "Unsaved",
    "has_magic",
    "load",
    "path_of",
    "read_content",
    "read_grammar",
    "save",
]
