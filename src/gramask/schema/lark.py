"""`gramask.lark`: the Lark front end, joined to the JSON Schema one for `%json`."""

from __future__ import annotations

from collections.abc import Iterable

from gramask.grammar import Grammar
from gramask.schema import json_schema
from gramask.syntax.lark import read_lark

__all__ = ["lark"]


def lark(text: str, start: str = "start", *, special_tokens: Iterable[str] = ()) -> Grammar:
    """The texts that the rule `start` of a Lark grammar derives.

    `special_tokens` are the texts of special tokens that may spell the literals which hold them.
    """
    return read_lark(text, start, json_schema, special_tokens)
