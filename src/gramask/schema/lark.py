"""`gramask.lark`: the Lark front end, joined to the JSON Schema one for `%json`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from gramask.grammar import Grammar
from gramask.schema import json_schema
from gramask.syntax.lark import read_lark

__all__ = ["lark"]


def lark(
    text: str,
    start: str = "start",
    *,
    special_tokens: Iterable[str] = (),
    for_generation: bool = False,
    any_order: bool | None = None,
    extra_keys: bool | None = None,
    lenient: bool = False,
) -> Grammar:
    """The texts that the rule `start` of a Lark grammar derives.

    `special_tokens` are the texts of special tokens that may spell the literals which hold them.
    The other keywords are those of `json_schema`, and apply to each `%json` schema.
    """
    lower_schema = partial(
        json_schema,
        for_generation=for_generation,
        any_order=any_order,
        extra_keys=extra_keys,
        lenient=lenient,
    )
    return read_lark(text, start, lower_schema, special_tokens)
