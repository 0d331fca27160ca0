"""The names of a SELECT's results, and the keys by which they can be ordered."""

from __future__ import annotations

import re
from collections import Counter

from gramask.languages.sql import resolve
from gramask.languages.sql.dialect import Dialect, Reference, column_in
from gramask.languages.sql.names import BARE, fold
from gramask.languages.sql.state import ResultColumn, Select
from gramask.languages.sql.visibility import column_names

_QUOTED_OR_BRACKET = re.compile(r"""'[^']*'|"[^"]*"|[()]""")
_CAST = re.compile(r"(?is)(.*?)\s*::\s*\w+(?:\([0-9, ]*\))?|cast\s*\(\s*(.*)\sas\s[\w\s(),]*\)")
_CALL = re.compile(rf"(?i)({BARE})\s*\(\)(?:\s*(?:filter|over|within\s+group)\s*\(\))*")
# PostgreSQL names these after something other than the word that was written.
_NOT_FUNCTIONS = frozenset({"cast", "not", "trim"})


def result_names(select: Select) -> tuple[str, ...]:
    """The columns of this arm, with its stars expanded. There is at least one."""
    return tuple(name for result in select.results for name in names_of(select, result)) or ("",)


def names_of(select: Select, result: ResultColumn) -> list[str]:
    text, alias, _, excluded = result
    if text is not None:
        return [_name_of(select.dialect, text) if alias is None else alias]
    return [
        column
        for name, relation, merged in select.sources
        if alias is None or alias == name
        for column in relation.columns
        if (alias is not None or column not in merged) and column not in excluded
    ]


def _name_of(dialect: Dialect, expression: str) -> str:
    if column := column_in(dialect, expression):
        return column[1]
    if dialect.expression_names != "function":
        return fold(expression) if dialect.expression_names == "text" else ""
    outline = _without_arguments(expression)
    if (cast := _CAST.fullmatch(expression)) and (cast[1] or _CALL.fullmatch(outline)):
        return _name_of(dialect, cast[1] or cast[2].strip())
    call = _CALL.fullmatch(outline)
    return fold(call[1]) if call and fold(call[1]) not in _NOT_FUNCTIONS else ""


def _without_arguments(expression: str) -> str:
    """With nothing inside its outermost brackets."""
    kept, depth, start = [], 0, 0
    for piece in _QUOTED_OR_BRACKET.finditer(expression):
        depth += piece[0] == "("
        if depth == 1 and piece[0] == "(":
            kept.append(expression[start : piece.end()])
        elif depth == 1 and piece[0] == ")":
            start = piece.start()
        depth -= piece[0] == ")"
    return "".join(kept) + expression[start:]


def once_each(names: tuple[str, ...]) -> frozenset[str]:
    """The names that only one result has."""
    return frozenset(name for name, count in Counter(names).items() if name and count == 1)


def sort_keys(select: Select) -> tuple[frozenset[Reference], frozenset[str]]:
    """The columns and the expressions by which SQLite can order the arms up to this one."""
    keys, texts = set(select.compound.keys), set(select.compound.texts)
    found = column_names(select.sources).found
    for text, alias, *_ in select.results:
        if text is None:
            starred = (s for s in select.sources if alias is None or alias == s.name)
            keys.update((None, c) for source in starred for c in source.relation.columns if c)
            continue
        if alias is not None:
            keys.add((None, alias))
        if any(word in fold(text) for word in ("collate", "select", "values", "over(", "?")):
            continue
        column = column_in(select.dialect, text)
        if column is None:
            if any(c.isalpha() for c in text):  # a number would be a position
                texts.add(text)
        elif resolve.in_sources(select, column):
            keys.update([column, (None, column[1])] if column[1] in found else [column])
    return frozenset(keys), frozenset(texts)
