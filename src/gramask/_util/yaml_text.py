"""Loads YAML, in which a few lines of aliases can stand for a huge or an endless document."""

from __future__ import annotations

from itertools import chain
from typing import Any

from gramask._util.json_text import repeated
from gramask.errors import GrammarError, GrammarLimitError
from gramask.limits import current

_CHARACTERS_PER_VALUE = 20  # of `source_size`, for each value that aliases add


def load_yaml(text: str, loader_class: Any) -> Any:
    """Counts the values before it builds them, since building copies what `<<` merges."""
    loader = loader_class(text)
    root = loader.get_single_node()
    if root is None:
        return None
    most = len(text) + 2 + current().source_size // _CHARACTERS_PER_VALUE
    nodes = [root]
    for node in nodes:
        if node.id == "mapping":
            _refuse_repeated_keys(node, text)
        if node.id != "scalar":
            nodes += chain.from_iterable(node.value) if node.id == "mapping" else node.value
            if len(nodes) > most:
                raise GrammarLimitError(
                    "the YAML aliases expand too far; use $ref, or raise the limit `source_size`"
                )
    return loader.construct_document(root)


def _refuse_repeated_keys(mapping: Any, text: str) -> None:
    """Before `<<` is merged, since a key may override one that it brings."""
    seen = set()
    for key, _ in mapping.value:
        if key.id == "scalar" and not key.tag.endswith(":merge"):
            if key.value in seen:
                raise GrammarError(repeated(key.value), source=text, offset=key.start_mark.index)
            seen.add(key.value)
