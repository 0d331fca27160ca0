"""What a server's structural tag may hold beyond XGrammar's formats."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from gramask._util.text import as_text
from gramask.errors import GrammarLimitError
from gramask.grammar import Grammar

_NAMED = re.compile(r"\s*\{")
_SCHEMA_FORMATS = ("json_schema", "qwen_xml_parameter")
_MAX_NAMED = 8  # reading DDL is outside the compile budget


def is_named(source: str) -> bool:
    """No EBNF or Lark starts with a brace, so a server without gramask refuses such a request."""
    return _NAMED.match(as_text(source, "the grammar")) is not None


def resolve_names(tag: Any, read: Callable[[str], Grammar]) -> None:
    """Replaces the text of each named grammar by its `Grammar`, in place."""
    grammars: dict[str, Grammar] = {}
    for form in _formats(tag):
        source = form.get("grammar")
        if form.get("type") == "grammar" and isinstance(source, str) and is_named(source):
            if source not in grammars:
                if len(grammars) == _MAX_NAMED:
                    raise GrammarLimitError(f"a tag can hold at most {_MAX_NAMED} named grammars")
                grammars[source] = read(source)
            form["grammar"] = grammars[source]


def fill_absent_schemas(tag: Any) -> None:
    """SGLang leaves out the schema of a tool that is not strict, and means any value by that."""
    for form in _formats(tag):
        if form.get("type") in _SCHEMA_FORMATS and form.get("json_schema") is None:
            form["json_schema"] = {}


def _formats(tag: Any) -> Iterator[dict[str, Any]]:
    """Every object outside the schemas. The lowering says what is wrong with a malformed one."""
    pending = [tag]
    for item in pending:
        if isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            yield item
            pending += [part for key, part in item.items() if key not in ("json_schema", "schema")]
