"""Turns a file or a name into a constraint, for the command line and the servers."""

from gramask.io.languages import LanguagePlugin

__all__ = ["LanguagePlugin"]
