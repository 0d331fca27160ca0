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
from typing import Any, NamedTuple

import numpy as np

from gramask._util import compile_budget, node_list
from gramask.errors import GrammarError, GrammarLimitError, LimitError, VocabularyError
from gramask.grammar import Grammar
from gramask.runtime.prefetch import MAX_STATES
from gramask.runtime.token_classes import TokenClasses
from gramask.saved import envelope, readers, recalls
from gramask.vocabulary import Vocabulary

# The two layouts of the tables. Give them new numbers when they change, or when older classes may
# no longer be used: tables of an unknown layout are computed again on loading.
_TABLES_WITH_CLASSES = 1
_TABLES_WITHOUT_CLASSES = 2

_INDEX = struct.Struct("<32sIQI")  # fingerprint, tokens, the grammar's length, the tables' layout
_NUMBER = np.dtype("<u4")


@dataclass(frozen=True)
class MaskTables:
    classes: TokenClasses | None  # a template has none, nor has a grammar with distinct parts
    outputs: Sequence[bytes]  # the mask after each is worth having, the costliest first


class TemplateText(NamedTuple):
    text: str
    root: str


class _Sections(NamedTuple):
    fingerprint: bytes
    token_count: int
    content: Grammar | TemplateText
    tables_layout: int
    tables: bytes


def _document(content: Grammar | TemplateText) -> dict[str, Any]:
    if isinstance(content, TemplateText):
        return {"template": content.text, "root": content.root}
    return {
        "nodes": node_list.flatten(content.node),
        "warnings": content.warnings,
        "reader": readers.dump_reader(content.reader),
        "instructions": readers.dump_describer(content.describer),
    }


def write(
    path: Path, content: Grammar | TemplateText, vocabulary: Vocabulary, tables: MaskTables
) -> None:
    text = json.dumps(_document(content), separators=(",", ":")).encode()
    tables_layout, classes = _TABLES_WITHOUT_CLASSES, b""
    if tables.classes is not None:
        tables_layout, classes = (
            _TABLES_WITH_CLASSES,
            tables.classes.class_of.astype(_NUMBER).tobytes(),
        )
    index = _INDEX.pack(_fingerprint(vocabulary), vocabulary.size, len(text), tables_layout)
    lengths = _numbers([len(tables.outputs), *map(len, tables.outputs)])
    envelope.write(path, b"".join([index, text, classes, lengths, *tables.outputs]))


def read(path: Path, vocabulary: Vocabulary) -> tuple[Grammar | TemplateText, MaskTables | None]:
    """The grammar or template, and its tables unless they are of an unknown layout."""
    sections = _split(path)
    if sections.fingerprint != _fingerprint(vocabulary):
        ours = "other" if sections.token_count == vocabulary.size else vocabulary.size
        raise VocabularyError(
            f"{path} was compiled for a vocabulary of {sections.token_count} tokens, and this one "
            f"has {ours} tokens; compile it for this model"
        )
    try:
        if sections.tables_layout == _TABLES_WITH_CLASSES:
            classes = _classes(sections.tables, vocabulary)
            rest = sections.tables[vocabulary.size * _NUMBER.itemsize :]
            return sections.content, MaskTables(classes, _outputs(rest))
        if sections.tables_layout == _TABLES_WITHOUT_CLASSES:
            return sections.content, MaskTables(None, _outputs(sections.tables))
        return sections.content, None
    except ValueError as error:
        raise envelope.damaged(path, "its tables are malformed") from error


def read_content(path: str | os.PathLike[str]) -> Grammar | TemplateText:
    """What a saved file holds, whatever vocabulary it was compiled for."""
    return _split(envelope.path_of(path)).content


def read_grammar(path: str | os.PathLike[str]) -> Grammar:
    """The grammar of a saved file, whatever vocabulary it was compiled for."""
    content = read_content(path)
    if isinstance(content, TemplateText):
        raise GrammarError(f"{path} holds a template; open it with Engine.load, and bind it")
    return content


@compile_budget.with_budget
def _split(path: Path) -> _Sections:
    body = envelope.read(path)
    try:
        fingerprint, token_count, length, tables_layout = _INDEX.unpack_from(body)
        end = _INDEX.size + length
        text = body[_INDEX.size : end].decode()
        compile_budget.spend((sum(map(text.count, "[{")) + text.count(",") // 2) // 2)
        content = _content(json.loads(text))
    except LimitError as error:
        raise GrammarLimitError(f"{path}: {error}", limit=error.limit) from error
    except (struct.error, ValueError, RecursionError) as error:
        raise envelope.damaged(path, f"its grammar is malformed ({error})") from error
    return _Sections(fingerprint, token_count, content, tables_layout, body[end:])


def _content(document: object) -> Grammar | TemplateText:
    match document:
        case {"template": str(text), "root": str(root)}:
            return TemplateText(text, root)
        case {"nodes": nodes, "warnings": warnings, "value": "json" | "text" as value}:
            return _grammar(nodes, warnings, [value], None)  # formats 1 and 2
        case {"nodes": nodes, "warnings": warnings, "reader": reader, "instructions": describer}:
            return _grammar(nodes, warnings, reader, describer)
    raise ValueError("it needs nodes, warnings and a kind of value")


def _grammar(nodes: Any, warnings: Any, reader: Any, describer: Any) -> Grammar:
    if not isinstance(warnings, list) or not all(isinstance(each, str) for each in warnings):
        raise ValueError("its warnings are no list of strings")
    return Grammar(
        recalls.migrated(nodes) if recalls.has_recalls(nodes) else node_list.rebuild(nodes),
        tuple(warnings),
        readers.load_reader(reader),
        readers.load_describer(describer),
    )


def _classes(data: bytes, vocabulary: Vocabulary) -> TokenClasses:
    class_of = np.frombuffer(data, _NUMBER, vocabulary.size)
    highest = np.maximum.accumulate(class_of.astype(np.int64))
    if np.diff(highest, prepend=-1).max() > 1:
        raise ValueError("classes are numbered in order of their first token")
    return TokenClasses(vocabulary, class_of)


def _outputs(data: bytes) -> list[bytes]:
    count = np.frombuffer(data, _NUMBER, 1)
    lengths = np.frombuffer(data, _NUMBER, int(count[0]), count.nbytes)
    start = count.nbytes + lengths.nbytes
    if start + int(lengths.sum(dtype=np.uint64)) != len(data):
        raise ValueError("the outputs fill the rest")
    offsets = accumulate(lengths[:MAX_STATES].tolist(), initial=start)
    return [data[a:b] for a, b in pairwise(offsets)]


def _fingerprint(vocabulary: Vocabulary) -> bytes:
    """Leaves out which of the special tokens stop, on which a model's own files may disagree."""
    special = sorted(vocabulary.special_ids)
    numbers = _numbers([vocabulary.size, len(special), *special, *map(len, vocabulary.tokens)])
    return sha256(numbers + b"".join(vocabulary.tokens)).digest()


def _numbers(values: Sequence[int]) -> bytes:
    return np.array(values, _NUMBER).tobytes()
