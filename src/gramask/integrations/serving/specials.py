"""Lets special tokens spell a grammar's literals, as the servers' own grammars expect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gramask._util.node_list import flatten, rebuild
from gramask.grammar import Grammar
from gramask.vocabulary import Vocabulary

# The other kinds of node need regular parts, which a marker is not, or are parts of JSON.
_MAY_HOLD_MARKERS = frozenset({"sequence", "choice", "repeat", "call", "group", "rule"})


class SpecialSpellings:
    def __init__(self, vocabulary: Vocabulary) -> None:
        spellings = (vocabulary.tokens[token] for token in vocabulary.special_ids)
        self._spellings = [text.decode(errors="replace") for text in spellings if text]

    def admitted(self, grammar: Grammar, source: str) -> Grammar:
        """`grammar`, with a marker for each literal that holds a special token's spelling."""
        present = [spelling for spelling in self._spellings if spelling in source]
        if not present or grammar.node.is_scoped:
            return grammar
        plain = flatten(grammar.node)
        entries = list(plain)
        marked: list[int] = []  # for each plain entry, the position of its counterpart

        def add(*entry: Any) -> int:
            entries.append(list(entry))
            return len(entries) - 1

        def spelled(text: str) -> int:
            return add("marker" if any(each in text for each in present) else "literal", [], text)

        for position, (kind, parts, *arguments) in enumerate(plain):
            if kind == "literal":
                marked.append(spelled(arguments[0]))
            elif kind == "words":
                marked.append(add("choice", [spelled(text) for text in arguments[0]]))
            elif kind in _MAY_HOLD_MARKERS:
                marked.append(add(kind, [marked[part] for part in parts], *arguments))
            else:
                marked.append(position)
        add("sequence", [marked[-1]])
        return replace(grammar, node=rebuild(entries))
