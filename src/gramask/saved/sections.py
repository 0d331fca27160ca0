"""The body of a saved file: a vocabulary's fingerprint, a grammar, and cached tables."""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gramask.classes import TokenClasses
from gramask.errors import VocabularyError
from gramask.grammar import Grammar
from gramask.saved import envelope
from gramask.saved.nodes import flatten, rebuild
from gramask.vocabulary import Vocabulary

# Raise this when the tables' layout changes, or when older classes may no longer be used.
TABLES_VERSION = 1

_INDEX = struct.Struct("<32sIQI")  # fingerprint, tokens, the grammar's length, the tables' version
_NUMBER = np.dtype("<u4")


@dataclass(frozen=True)
class Tables:
    classes: TokenClasses
    outputs: Sequence[bytes]  # the mask after each is worth having, the costliest first


class _Sections(NamedTuple):
    fingerprint: bytes
    token_count: int
    grammar: Grammar
    tables: bytes | None  # None if they are of another version


def write(path: Path, grammar: Grammar, vocabulary: Vocabulary, tables: Tables) -> None:
    document = {
        "nodes": flatten(grammar.node),
        "warnings": grammar.warnings,
        "value": "json" if _is_json(grammar) else "text",
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    index = _INDEX.pack(_fingerprint(vocabulary), vocabulary.size, len(text), TABLES_VERSION)
    classes = tables.classes.class_of.astype(_NUMBER).tobytes()
    lengths = _numbers([len(tables.outputs), *map(len, tables.outputs)])
    envelope.write(path, b"".join([index, text, classes, lengths, *tables.outputs]))


def read(path: Path, vocabulary: Vocabulary) -> tuple[Grammar, Tables | None]:
    """The grammar, and its tables unless they are of another version."""
    sections = _split(path)
    if sections.fingerprint != _fingerprint(vocabulary):
        ours = "other" if sections.token_count == vocabulary.size else vocabulary.size
        raise VocabularyError(
            f"{path} was compiled for a vocabulary of {sections.token_count} tokens, and this one "
            f"has {ours} tokens; compile it for this model"
        )
    if sections.tables is None:
        return sections.grammar, None
    try:
        return sections.grammar, _tables(sections.tables, vocabulary)
    except ValueError as error:
        raise envelope.damaged(path, "its tables are malformed") from error


def read_grammar(path: str | os.PathLike[str]) -> Grammar:
    """The grammar of a saved file, whatever vocabulary it was compiled for."""
    return _split(envelope.path_of(path)).grammar


def _is_json(grammar: Grammar) -> bool:
    """A Python type is code, and is not saved; that Pydantic reads its values as JSON is."""
    name = getattr(grammar.reader, "__name__", None)
    return grammar.reader is json.loads or name == "validate_json"


def _split(path: Path) -> _Sections:
    body = envelope.read(path)
    try:
        fingerprint, token_count, length, tables_version = _INDEX.unpack_from(body)
        end = _INDEX.size + length
        grammar = _grammar(json.loads(body[_INDEX.size : end].decode()))
    except (struct.error, ValueError, RecursionError) as error:
        raise envelope.damaged(path, f"its grammar is malformed ({error})") from error
    tables = body[end:] if tables_version == TABLES_VERSION else None
    return _Sections(fingerprint, token_count, grammar, tables)


def _grammar(document: object) -> Grammar:
    match document:
        case {"nodes": nodes, "warnings": [*warnings], "value": "json" | "text" as value} if all(
            isinstance(warning, str) for warning in warnings
        ):
            return Grammar(rebuild(nodes), tuple(warnings), json.loads if value == "json" else None)
    raise ValueError("it needs nodes, warnings and a kind of value")


def _tables(data: bytes, vocabulary: Vocabulary) -> Tables:
    numbers = np.frombuffer(data, _NUMBER, vocabulary.size + 1)
    class_of, count = numbers[:-1], int(numbers[-1])
    highest = np.maximum.accumulate(class_of.astype(np.int64))
    if np.diff(highest, prepend=-1).max() > 1:
        raise ValueError("classes are numbered in order of their first token")
    lengths = np.frombuffer(data, _NUMBER, count, numbers.nbytes)
    offsets = list(accumulate(lengths.tolist(), initial=numbers.nbytes + lengths.nbytes))
    if offsets[-1] != len(data):
        raise ValueError("the outputs fill the rest")
    return Tables(TokenClasses(vocabulary, class_of), [data[a:b] for a, b in pairwise(offsets)])


def _fingerprint(vocabulary: Vocabulary) -> bytes:
    """Leaves out which of the special tokens stop, on which a model's own files may disagree."""
    special = sorted(vocabulary.special_ids)
    numbers = _numbers([vocabulary.size, len(special), *special, *map(len, vocabulary.tokens)])
    return sha256(numbers + b"".join(vocabulary.tokens)).digest()


def _numbers(values: Sequence[int]) -> bytes:
    return np.array(values, _NUMBER).tobytes()
