"""Lowers plain subschemas straight from their text, to the nodes that the algebra would give.

Whatever is unusual or malformed is left to the algebra, which also words the errors.
"""

from __future__ import annotations

from functools import partial
from typing import Any, TypeAlias

from gramask._core import (
    ANY_TEXT,
    COUNTED,
    NOTHING,
    REPEATED,
    Node,
    choice,
    complement,
    distinct_scope,
    members,
    words,
)
from gramask._util.compile_budget import Recorded, free, paid_for, recorded, spend
from gramask._util.tenancy import memoised
from gramask._util.text import has_surrogate
from gramask.limits import cache_key
from gramask.schema.errors import Path
from gramask.schema.lower.arrays import uniform_items
from gramask.schema.lower.key_order import key_order
from gramask.schema.lower.notation import Notation
from gramask.schema.lower.unique_items import UniqueItemsLowering
from gramask.schema.normalize.applicators import Normalizer
from gramask.schema.normalize.assertions import text_of_length
from gramask.schema.normalize.forms import TRUE, UNBOUNDED, Term
from gramask.schema.normalize.subschemas import INFALLIBLE, text_of
from gramask.schema.options import UNORDERED_KEYWORD, Options
from gramask.schema.resolve.keywords import (
    ASSERTIONS,
    NUMBER_KEYWORDS,
    REFERENCES,
    STRING_KEYWORDS,
    TYPES,
    Draft,
    is_names,
    is_schema,
)
from gramask.schema.resolve.misspellings import KNOWN_KEYS
from gramask.schema.resolve.references import Scope, Target

_LEAF = frozenset(["type", "nullable", "enum", "const", *NUMBER_KEYWORDS, *STRING_KEYWORDS])
_OBJECT = frozenset(["type", "properties", "required", "additionalProperties"])
_ARRAY = frozenset(["type", "items", "additionalItems", "uniqueItems", "minItems", "maxItems"])
_ENUM = frozenset(["type", "enum"])
_INHERITING = frozenset(["allOf", *REFERENCES])
_SIZED_STRING = frozenset(["type", "minLength", "maxLength"])
# Without `$schema`, since the draft decides what an integer is.
_TYPE_AND_ANNOTATIONS = KNOWN_KEYS - ASSERTIONS - {"$schema"} | {"type"}
_ALL_TYPES = list(TYPES)
_MAX_LEAVES = 4096
_MAX_LEAF_TEXT = 1000

# A leaf's node, and its warnings with the steps from the leaf to the place of each.
_Leaf: TypeAlias = tuple[Node, list[tuple[tuple[str, ...], str]]]


@memoised(16)
def _leaf_cache(
    options: Options, limits: bytes
) -> dict[tuple[str, Draft, Notation], Recorded[_Leaf]]:
    return {}


class FastPathLowering(UniqueItemsLowering):
    def __init__(self, normalizer: Normalizer, options: Options) -> None:
        super().__init__(normalizer, options)
        self._leaves = _leaf_cache(options, cache_key())
        self._dropped = normalizer.subschemas.dropped
        self._as_branch = normalizer.branch

    def schema(self, raw: Any, scope: Scope, path: Path, notation: Notation) -> Node:
        node = None
        if type(raw) is dict:
            kind = _bare_type(raw)
            if kind and (known := self._leaves.get((kind, scope.draft, notation))):
                return known[0][0]
            if not KNOWN_KEYS.issuperset(raw):
                self.subschemas.check_spelling(raw, path)
            node = self._plain(raw, scope, path, notation)
        return self.node(self.subschemas.term(raw, scope, path), notation) if node is None else node

    def _define(self, term: Term, notation: Notation) -> Node:
        if not term:
            return any_value(notation, self.options.max_digits, self.options.unique_keys)
        source = term[0].source if len(term) == 1 else None
        # A bare reference is its target's term, unless it leads back to itself.
        if source and "$ref" not in source.raw:
            node = self._plain(*source, notation)
            if node is not None:
                return node
        return super()._define(term, notation)

    def _plain(
        self, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node | None:
        present = ASSERTIONS.intersection(raw)
        if self._dropped and id(raw) in self._dropped:
            return None
        is_leaf = present <= _LEAF
        # A leaf holds no reference, so its id matters only as the place to name a draft.
        if scope.draft.id_keyword in raw and (not is_leaf or "$schema" in raw):
            scope = self.subschemas.resolver.enter(raw, scope, path)
        kind = raw.get("type")
        if is_leaf:
            if len(present) == 1 and kind in TYPES:
                return self._leaf(kind, raw, scope, path, notation)
            if present <= _ENUM and ("type" not in present or kind == "string"):
                texts = _texts(raw.get("enum"))
                if texts:
                    return notation.typed("string", notation.string(texts))
            if kind == "string" and present <= _SIZED_STRING:
                bounds = _bounds(raw, "minLength", "maxLength")
                if bounds:
                    return notation.typed("string", notation.string(text_of_length(*bounds)))
            return self._leaf(text_of(raw, present), raw, scope, path, notation)

        if present <= _OBJECT:
            if kind == "object":
                return self._object(raw, scope, path, notation)
            return self._beside_other_types("object", raw, scope, path, notation)
        if present <= _ARRAY:
            if kind == "array":
                return self._array(raw, scope, path, notation)
            return self._beside_other_types("array", raw, scope, path, notation)
        if len(present) == 1:
            if type(raw.get("$ref")) is str:
                return self.node(self.subschemas.follow(Target(raw, scope, path), "$ref"), notation)
            if type(raw.get("anyOf")) is list:
                spend(3 * len(raw["anyOf"]))
                branches = enumerate(raw["anyOf"])
                return choice(
                    [self._branch(b, scope, (path, "anyOf", i), notation) for i, b in branches]
                )
            if _are_infallible(raw.get("oneOf")):
                return self._one_of_leaves(text_of(raw, present), raw, scope, path, notation)
        return None

    def _branch(self, raw: Any, scope: Scope, path: Path, notation: Notation) -> Node:
        """Unlike other subschemas, a branch gives no place to a key that it only requires."""
        if self.options.any_order is None and _may_require_undeclared(raw):
            term = self.subschemas.term(raw, scope, path)
            source = term[0].source if term else None  # of a bare reference, its target
            if source and _may_require_undeclared(source.raw):
                return self.node(self._as_branch(term), notation)
        return self.schema(raw, scope, path, notation)

    def _one_of_leaves(
        self, text: str, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node:
        """Lowered apart, or its recorded cost would depend on what its schema had normalised."""
        normalizer = Normalizer(True, None, self.options, {})
        try:
            apart = FastPathLowering(normalizer, self.options)
            return apart.close(apart._leaf(text, raw, scope, path, notation))
        finally:
            normalizer.release()

    def _beside_other_types(
        self, kind: str, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node | None:
        """A subschema that says something of one `kind` of container, and has a list of types."""
        listed = raw.get("type", _ALL_TYPES)
        if type(listed) is not list or kind not in listed:
            return None
        others = [name for name in listed if name != kind]
        if not all(name in TYPES for name in others):
            return None
        node = (self._object if kind == "object" else self._array)(raw, scope, path, notation)
        if node is None or not others:
            return node
        return choice([self._leaf(" ".join(others), {"type": others}, scope, path, notation), node])

    def _leaf(
        self, text: str, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node:
        """A subschema without references, remembered across schemas by a text that fixes it.

        Only its own keywords may cause a warning.
        """
        key = text, scope.draft, notation
        known = self._leaves.get(key)
        if known is None:
            lower = partial(self._lower_leaf, Target(raw, scope, path), notation)
            if len(text) > _MAX_LEAF_TEXT:
                known = lower(), None
            else:
                known = recorded(
                    (self.options, key), free(lower) if text in TYPES else lower, _is_closed
                )
                self._remember(key, known)
        node, warnings = paid_for(known)
        for steps, message in warnings:
            self.subschemas.warnings.append(((path, *steps), message))
        return node

    def _remember(self, key: tuple[str, Draft, Notation], known: Recorded[_Leaf]) -> None:
        if _is_closed(known[0]):
            if len(self._leaves) >= _MAX_LEAVES:
                self._leaves.clear()
            self._leaves[key] = known

    def _lower_leaf(self, source: Target, notation: Notation) -> _Leaf:
        """The algebra counts its work apart, since a hit would not add it to the schema's."""
        spend(30)
        warnings, work = self.subschemas.warnings, self.algebra.work
        before, self.algebra.work = len(warnings), 0
        try:
            node = super()._define(self.subschemas.new_term(source), notation)
        finally:
            self.algebra.work = work
        own = [(tuple(at[1:]), message) for at, message in warnings[before:]]
        del warnings[before:]
        return node, own

    def _array(
        self, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node | None:
        items, bounds = raw.get("items", True), _bounds(raw, "minItems", "maxItems")
        if not bounds or (type(items) is not dict and items is not True):
            return None
        if raw.get("uniqueItems", False) is not False:
            return None
        # Beside one schema for all items, `additionalItems` only has to be well formed.
        if "additionalItems" in raw and not is_schema(raw["additionalItems"]):
            return None
        spend(6)
        kind = None if items is True else _bare_type(items)
        if kind is None:
            return self._array_of(items, *bounds, scope, path, notation)
        key = f"{bounds} of {kind}", scope.draft, notation
        known = self._leaves.get(key)
        if known is None:
            known = (self._array_of(items, *bounds, scope, path, notation), []), None
            self._remember(key, known)
        return known[0][0]

    def _array_of(
        self, items: Any, minimum: int, maximum: int, scope: Scope, path: Path, notation: Notation
    ) -> Node:
        item = notation.item(self.schema(items, scope, (path, "items"), notation.inner))
        listed = uniform_items(item, minimum, maximum, notation.item_separator)
        return notation.typed("array", notation.array(listed, not minimum))

    def _object(
        self, raw: dict[str, Any], scope: Scope, path: Path, notation: Notation
    ) -> Node | None:
        if self.options.require_all or UNORDERED_KEYWORD in raw:
            return None
        properties, required = raw.get("properties", {}), raw.get("required", [])
        if type(properties) is not dict or type(required) is not list:
            return None
        try:
            names, needed = "".join(properties), set(required)
        except TypeError:
            return None
        if not needed <= properties.keys() or (not names.isascii() and has_surrogate(names)):
            return None

        spend(8 + 4 * len(properties))
        member, schema, inner = notation.member, self.schema, notation.inner
        keys_in_order, modes, ordered = key_order(
            properties, (), needed, needed, self.options.any_order
        )
        values = [
            schema(properties[name], scope, (path, "properties", name), inner)
            for name in keys_in_order
        ]
        items = notation.declared_members(keys_in_order, values)
        has_new_keys = False
        extra = raw.get("additionalProperties", self.options.extra_keys or not properties)
        if extra is not False:
            if extra is True:
                value = any_value(inner, self.options.max_digits, self.options.unique_keys)
            else:
                value = schema(extra, scope, (path, "additionalProperties"), inner)
            keys = complement(words(list(properties))) if properties else ANY_TEXT
            has_new_keys = self.options.unique_keys or notation.needs_unique_keys
            items.append((notation.new_member if has_new_keys else member)(keys, value))
            modes.append(COUNTED if has_new_keys else REPEATED)
        separator = notation.member_separator
        listed = members(items, modes, separator, ordered, int(not needed)) if items else NOTHING
        if has_new_keys:
            listed = distinct_scope(listed, 1)
        return notation.typed("object", notation.object(listed, not needed))


def _bare_type(raw: dict[str, Any]) -> str | None:
    """The one type that a subschema names, if it says no more. Most subschemas are like this."""
    kind = raw.get("type")
    return kind if _TYPE_AND_ANNOTATIONS.issuperset(raw) and kind in TYPES else None


def _may_require_undeclared(raw: Any) -> bool:
    if not isinstance(raw, dict):
        return False
    if not _INHERITING.isdisjoint(raw):
        return True
    if "required" not in raw:
        return False
    required, properties = raw["required"], raw.get("properties")
    return not (
        is_names(required) and isinstance(properties, dict) and properties.keys() >= set(required)
    )


def _are_infallible(branches: Any) -> bool:
    return type(branches) is list and all(
        type(branch) is dict and INFALLIBLE.issuperset(branch) for branch in branches
    )


def _is_closed(leaf: _Leaf) -> bool:
    return not leaf[0].is_open


def _bounds(raw: dict[str, Any], lower: str, upper: str) -> tuple[int, int] | None:
    """The values of a pair of keywords, if they are ordinary counts in order."""
    minimum, maximum = raw.get(lower, 0), raw.get(upper, UNBOUNDED)
    is_plain = type(minimum) is type(maximum) is int and 0 <= minimum <= maximum <= UNBOUNDED
    return (minimum, maximum) if is_plain else None


def _texts(values: Any) -> tuple[str, ...] | None:
    """The values, if they are a list of strings that can be written."""
    if type(values) is not list:
        return None
    try:
        joined = "".join(values)
    except TypeError:
        return None
    return tuple(values) if joined.isascii() or not has_surrogate(joined) else None


@memoised(256)
@free
def any_value(notation: Notation, max_digits: int, unique_keys: bool) -> Node:
    options = Options(max_digits=max_digits, unique_keys=unique_keys)
    lowering = UniqueItemsLowering(Normalizer(True, None, options, {}), options)
    return lowering.close(lowering.node(TRUE, notation))
