"""Templates: EBNF with parameters, read once and bound for each request. See docs/grammars.md."""

from gramask.syntax.templates.template import Template

__all__ = ["Template"]
