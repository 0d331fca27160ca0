"""`gramask.lark`: the Lark front end, joined to the JSON Schema one for `%json`."""

from __future__ import annotations

from gramask.grammar import Grammar
from gramask.schema import json_schema
from gramask.syntax.lark import read_lark

__all__ = ["lark"]


def lark(text: str, start: str = "start") -> Grammar:
    """The texts that the rule `start` of a Lark grammar derives."""
    return read_lark(text, start, json_schema)
