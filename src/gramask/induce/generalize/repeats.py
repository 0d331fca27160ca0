"""Folds the stretches of a statement that repeat a varying number of times."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from gramask.induce.parse.shapes import VALUE, keys
from gramask.induce.parse.tree import Item, Repetition, Role, Row, Token, TokenKind, first_token

_MAX_UNIT_LENGTH = 6
Keys = tuple[str, ...]


@dataclass(frozen=True)
class _Unit:
    body: Keys
    separator: str | None


def fold(rows: Sequence[Row]) -> list[Row]:
    result = list(rows)
    tried: set[_Unit] = set()
    while True:
        spelled = [keys(row) for row in result]
        unique = dict(zip(spelled, result, strict=True))
        units = (unit for each, row in unique.items() for unit in _units(each, row))
        unit = min((x for x in units if x not in tried), key=lambda x: len(x.body), default=None)
        if unit is None:
            return result
        tried.add(unit)
        spans = {each: _spans(each, unit) for each in unique}
        # A lone value is a round only beside what the longer runs stand beside.
        sides = {_sides(each, span) for each in unique for span in spans[each] if span[2] > 1}
        if unit.body == (VALUE,):
            lefts, rights = {left for left, _ in sides}, {right for _, right in sides}
            for each in unique:
                spans[each] = [
                    span
                    for span in spans[each]
                    if _sides(each, span)[0] in lefts
                    and (unit.separator or _sides(each, span)[1] in rights)
                ]
        if len({span[2] for each in spans.values() for span in each}) > 1 or any(
            span[2] > 3 for each in spans.values() for span in each
        ):
            result = [_folded(row, spans[k], unit) for row, k in zip(result, spelled, strict=True)]


def _is_fixed(item: Item) -> bool:
    return isinstance(item, Token) and (item.kind is TokenKind.SYMBOL or item.is_literal_word)


def _units(spelled: Keys, row: Row) -> list[_Unit]:
    found = []
    for size in range(1, _MAX_UNIT_LENGTH + 1):
        for at in range(len(spelled) - 2 * size + 1):
            body = spelled[at : at + size]
            if isinstance(row[at], Repetition) or (size > 1 and _is_fixed(row[at + size - 1])):
                continue
            is_symbol = (
                _is_fixed(row[at + size]) and first_token(row[at + size]).kind is TokenKind.SYMBOL
            )
            if is_symbol and body == spelled[at + size + 1 : at + 2 * size + 1]:
                if size == 1 or spelled[at + size] == ",":
                    found += [_Unit(body, spelled[at + size])] * (spelled[at + size][-1] != "=")
            elif (
                body == spelled[at + size : at + 2 * size]
                and first_token(row[at]).role is not Role.COMMAND
            ):
                found += [_Unit(body, None)] * (size == 1 or _is_fixed(row[at]))
    return found


def _spans(spelled: Keys, unit: _Unit) -> list[tuple[int, int, int]]:
    """The start, the end and the rounds of each longest run."""
    again = unit.body if unit.separator is None else (unit.separator, *unit.body)
    found, at = [], 0
    while at < len(spelled):
        if spelled[at : at + len(unit.body)] != unit.body:
            at += 1
            continue
        end, rounds = at + len(unit.body), 1
        while spelled[end : end + len(again)] == again:
            end, rounds = end + len(again), rounds + 1
        found.append((at, end, rounds))
        at = end
    return found


def _sides(spelled: Keys, span: tuple[int, int, int]) -> tuple[Keys, Keys]:
    return spelled[max(span[0] - 1, 0) : span[0]], spelled[span[1] : span[1] + 1]


def _folded(row: Row, spans: list[tuple[int, int, int]], unit: _Unit) -> Row:
    row = list(row)
    size, step = len(unit.body), len(unit.body) + (unit.separator is not None)
    for start, end, _ in reversed(spans):
        rounds = [row[at : at + size] for at in range(start, end, step)]
        separators = [first_token(row[at]) for at in range(start + size, end, step) if step > size]
        row[start:end] = [Repetition(rounds, separators, (*unit.body, unit.separator or ""))]
    return row
