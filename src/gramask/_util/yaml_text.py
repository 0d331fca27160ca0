"""YAML 1.2 as JSON's kinds of value. Importing this loads ruamel.yaml."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import ScalarNode

from gramask._util.json_text import repeated
from gramask.errors import GrammarError, GrammarLimitError
from gramask.limits import current

_CHARACTERS_PER_VALUE = 20  # of `source_size`, for each value that aliases add
_TAG = "tag:yaml.org,2002:"
_JSON_TAGS = {_TAG + name for name in ("null", "bool", "int", "float", "str", "seq", "map")}
_VERSION = re.compile(r"^%YAML[ \t]+\d+\.\d+", re.MULTILINE)  # the library would obey it
_FLOAT_FROM_POINT = re.compile(r"[-+]?\.[0-9]+[eE][0-9]+")  # the library takes it for a string


class _ExactConstructor(SafeConstructor):
    pass


def _exact_float(constructor: Any, node: Any) -> Any:
    is_finite = node.value[-1] in "0123456789."
    return Decimal(node.value) if is_finite else constructor.construct_yaml_float(node)


_ExactConstructor.add_constructor(_TAG + "float", _exact_float)


def load_yaml(text: str, what: str, exact: bool) -> Any:
    loader = YAML(typ="safe", pure=True)
    loader.Constructor = _ExactConstructor if exact else SafeConstructor
    loader.composer.warn_double_anchors = False
    try:
        root = loader.compose(_VERSION.sub("%YAML 1.2", text))
        if root is None:
            return None
        _prepare(root, text)
        return loader.constructor.construct_document(root)
    except GrammarError:
        raise
    except (YAMLError, ValueError, TypeError, ArithmeticError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"{what} is neither JSON nor YAML: {getattr(error, 'problem', error)}"
        raise GrammarError(message, source=text, offset=mark.index if mark else 0) from None


def _prepare(root: Any, text: str) -> None:
    """Counts the values before they are built, since a few aliases can stand for endless ones."""
    max_nodes = len(text) + 2 + current().source_size // _CHARACTERS_PER_VALUE
    nodes, children = [root], {}
    for node in nodes:
        if id(node) not in children:
            children[id(node)] = _checked_children(node, text)
        nodes += children[id(node)]
        if len(nodes) > max_nodes:
            raise GrammarLimitError(
                "the YAML aliases expand too far; use $ref, or raise the limit `source_size`",
                limit="source_size",
            )


def _checked_children(node: Any, text: str) -> list[Any]:
    if node.id == "scalar" and _is_yaml_1_1(node):
        node.tag = _TAG + "str"
    elif node.id == "scalar" and node.style is None and _FLOAT_FROM_POINT.fullmatch(node.value):
        node.tag = _TAG + "float"
    if node.tag not in _JSON_TAGS:
        raise _error_at(node, text, f"the tag {node.tag} stands for no JSON value; remove it")
    if node.id != "mapping":
        return list(node.value) if node.id == "sequence" else []
    _keep_keys_as_text(node, text)
    return [value for _, value in node.value]


def _is_yaml_1_1(scalar: Any) -> bool:
    """The library still reads dates, `=`, `1_000` and `0b1`, which YAML 1.2 has as strings."""
    kind = scalar.tag.removeprefix(_TAG)
    is_old_number = kind in ("int", "float") and ("_" in scalar.value or "0b" in scalar.value[:3])
    return is_old_number or kind in ("timestamp", "value", "merge")


def _keep_keys_as_text(mapping: Any, text: str) -> None:
    """Runs before `<<` is merged, since a key may override one that it brings."""
    seen = set()
    for at, (key, value) in enumerate(mapping.value):
        if key.id != "scalar":
            raise _error_at(key, text, "a key must be text")
        if key.value in seen:
            raise _error_at(key, text, repeated(key.value))
        seen.add(key.value)
        if key.tag != _TAG + "merge":
            # A new node, since an alias may use the same one as a value.
            mapping.value[at] = ScalarNode(_TAG + "str", key.value, key.start_mark), value


def _error_at(node: Any, text: str, reason: str) -> GrammarError:
    return GrammarError(reason, source=text, offset=node.start_mark.index)
