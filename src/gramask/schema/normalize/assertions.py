"""The normal form of the keywords that each speak of one JSON type."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from gramask._core import (
    ANY_CHAR,
    ANY_TEXT,
    NOTHING,
    Node,
    choice,
    complement,
    intersection,
    repeat,
)
from gramask._util.text import has_surrogate
from gramask.errors import GrammarError, LimitError
from gramask.schema.errors import error_at
from gramask.schema.exact import exact
from gramask.schema.formats.standard import format_node, left_out_of
from gramask.schema.normalize.algebra import Algebra
from gramask.schema.normalize.forms import (
    ANY_ARRAY,
    ANY_OBJECT,
    ANY_STRING,
    ANY_VALUE,
    BOOLEANS,
    FALSE,
    NO_VALUE,
    NULL,
    TRUE,
    UNBOUNDED,
    ArrayShape,
    Count,
    Form,
    KeyRule,
    ObjectShape,
    Strings,
    Uniqueness,
    both,
)
from gramask.schema.normalize.intervals import (
    ANY_NUMBER,
    AS_DECIMAL,
    AS_DOUBLE,
    Interval,
    meet_intervals,
)
from gramask.schema.normalize.subschemas import Subschemas
from gramask.schema.normalize.values import form_of_values
from gramask.schema.options import UNORDERED_KEYWORD
from gramask.schema.resolve.keywords import NUMBER_KEYWORDS, TYPES, is_names
from gramask.schema.resolve.references import Target
from gramask.syntax.regex import search

_OBJECT_KEYWORDS = frozenset(
    [
        "properties",
        "patternProperties",
        "additionalProperties",
        "propertyNames",
        "required",
        "minProperties",
        "maxProperties",
    ]
)
_ARRAY_KEYWORDS = frozenset(
    ["items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"]
)


def _count(found: dict[str, Any], keyword: str, default: int) -> int:
    return min(int(found[keyword]), UNBOUNDED) if keyword in found else default


def _all_of(parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else intersection(parts)


def _unordered(raw: dict[str, Any]) -> Any:
    names = raw.get(UNORDERED_KEYWORD)
    return names if is_names(names) else ()


def text_of_length(minimum: int, maximum: int) -> Node:
    return repeat(ANY_CHAR, minimum, maximum if maximum < UNBOUNDED else None)


def tuple_keywords(found: dict[str, Any]) -> tuple[str, str]:
    """The keywords for an array's first items and for the others."""
    if isinstance(found.get("items"), (list, tuple)):
        return "items", "additionalItems"
    return "prefixItems", "items"


class Assertions:
    """Each method takes a subschema and its keywords in force."""

    def __init__(self, subschemas: Subschemas, algebra: Algebra, bare_integers: bool) -> None:
        self._subschemas = subschemas
        self._algebra = algebra
        self._bare_integers = bare_integers

    def form(self, source: Target, found: dict[str, Any]) -> Form:
        types = found.get("type", TYPES)
        types = (types,) if isinstance(types, str) else types
        is_nullable = "null" in types or found.get("nullable", False)
        form = Form(
            NULL * is_nullable | BOOLEANS * ("boolean" in types),
            self._numbers(source, found, types),
            self._strings(source, found) if "string" in types else NO_VALUE.strings,
            self._arrays(source, found) if "array" in types else (),
            self._objects(source, found) if "object" in types else (),
        )
        if "type" not in found and form == ANY_VALUE:
            form = ANY_VALUE
        for keyword in ("enum", "const"):
            if keyword in found:
                try:
                    listed = form_of_values(
                        found["enum"] if keyword == "enum" else [found["const"]]
                    )
                except GrammarError as error:
                    raise error_at((source.path, keyword), error.reason, error) from None
                # Beside 1.5, a model that is barred from `1.0` would be driven on to the other.
                is_whole = all(isinstance(interval.low, int) for interval in listed.numbers)
                if self._bare_integers and is_whole and "number" not in found.get("type", ()):
                    bare = tuple(
                        interval._replace(prefers_bare=True) for interval in listed.numbers
                    )
                    listed = listed._replace(numbers=bare)
                form = self._algebra.meet(form, listed)
        return form

    def pattern(self, source: Target, keyword: str, pattern: str) -> Node | None:
        try:
            return search(pattern)
        except (GrammarError, LimitError) as error:
            self._subschemas.give_up(source, keyword, error)
            return None

    def _numbers(self, source: Target, found: dict[str, Any], types: Any) -> tuple[Interval, ...]:
        interval: Interval | None = ANY_NUMBER
        if "number" not in types:
            if "integer" not in types:
                return ()
            bare = True if source.scope.draft.number == 4 else None
            interval = Interval(step=1, bare=bare, prefers_bare=self._bare_integers)
        elif found.get("format") in (AS_DECIMAL, AS_DOUBLE):
            interval = Interval(read_as=found["format"])
        for keyword in NUMBER_KEYWORDS:
            value = exact(found[keyword]) if keyword in found else None
            if value is None or interval is None:
                continue
            if keyword == "multipleOf":
                limit = Interval(step=value)
            elif keyword.endswith("inimum"):
                is_open = keyword != "minimum" or found.get("exclusiveMinimum") is True
                limit = Interval(value, math.inf, low_open=is_open)
            else:
                is_open = keyword != "maximum" or found.get("exclusiveMaximum") is True
                limit = Interval(-math.inf, value, high_open=is_open)
            interval = meet_intervals(interval, limit)
        return () if interval is None else (interval,)

    def _strings(self, source: Target, found: dict[str, Any]) -> Strings:
        minimum, maximum = _count(found, "minLength", 0), _count(found, "maxLength", UNBOUNDED)
        parts = [self.pattern(source, "pattern", found["pattern"])] if "pattern" in found else []
        if minimum > maximum:
            return NO_VALUE.strings
        if minimum or maximum < UNBOUNDED:
            parts.append(text_of_length(minimum, maximum))
        known = [part for part in parts if part is not None]
        if "format" in found and (formatted := self._format(source, found, known)):
            return formatted
        return Strings((), _all_of(known)) if known else ANY_STRING

    def _format(self, source: Target, found: dict[str, Any], limits: list[Node]) -> Strings | None:
        """The texts of the format within the other limits; None if it is only an annotation."""
        name = found["format"]
        texts, cause = format_node(name), "is unknown"
        if texts is not None:
            texts, patterns = _all_of([*limits, texts]), self._patterns_in_all_of(found)
            if not (patterns or "pattern" in found) or not _all_of([texts, *patterns]).is_nothing:
                return Strings((), texts, left_out_of(name), name == "regex" and not limits)
            cause = "contradicts the pattern beside it"
        message = f"format {name!r} {cause}, so it is only an annotation"
        self._subschemas.warn((source.path, "format"), message)
        return None

    def _patterns_in_all_of(self, found: dict[str, Any]) -> list[Node]:
        """A string with several patterns has to list them there."""
        parts = (part for part in found.get("allOf", ()) if isinstance(part, dict))
        with suppress(GrammarError, LimitError):  # reported when that subschema is read
            return [search(p["pattern"]) for p in parts if isinstance(p.get("pattern"), str)]
        return []

    def _arrays(self, source: Target, found: dict[str, Any]) -> tuple[ArrayShape, ...]:
        if _ARRAY_KEYWORDS.isdisjoint(found):
            return (ANY_ARRAY,)
        subschemas = self._subschemas
        first, others = tuple_keywords(found)
        if first == "items" and "prefixItems" in found:
            raise error_at((source.path, "items"), "beside prefixItems, items must be one schema")
        prefix = tuple(subschemas.children(source, first)) if first in found else ()
        additional = subschemas.child(source, others) if others in found else TRUE
        minimum, maximum = _count(found, "minItems", 0), _count(found, "maxItems", UNBOUNDED)
        if additional == FALSE:
            maximum = min(maximum, len(prefix))
        counts: tuple[Count, ...] = ()
        if "contains" in found:
            bounds = _count(found, "minContains", 1), _count(found, "maxContains", UNBOUNDED)
            if bounds[0] > bounds[1]:
                return ()
            if bounds != (0, UNBOUNDED):
                counts = (Count(subschemas.child(source, "contains"), *bounds),)
        unique = Uniqueness(True, source) if found.get("uniqueItems") else None
        return (
            (ArrayShape(prefix, additional, minimum, maximum, counts, unique),)
            if minimum <= maximum
            else ()
        )

    def _objects(self, source: Target, found: dict[str, Any]) -> tuple[ObjectShape, ...]:
        if _OBJECT_KEYWORDS.isdisjoint(found):
            return (ANY_OBJECT,)
        term, (_, scope, path) = self._subschemas.term, source
        patterns, is_complete = self.key_patterns(source, found)
        rules = list(patterns)
        requested_keys = [rule.keys for rule in patterns]
        # Without all the patterns, which keys are additional is not known.
        if "additionalProperties" in found and is_complete:
            others = complement(choice(requested_keys)) if requested_keys else ANY_TEXT
            rules.append(KeyRule(others, self._subschemas.child(source, "additionalProperties")))
            if rules[-1].term != FALSE:
                requested_keys.append(others)

        listed = found.get("properties", {})
        properties = {n: term(raw, scope, (path, "properties", n)) for n, raw in listed.items()}
        required = found.get("required", ())
        if has_surrogate("".join([*properties, *required])):
            raise error_at(path, "a property name holds half of a surrogate pair")
        for keys, value in patterns:
            for name in filter(keys.matches, listed):
                properties[name] = both(properties[name], value)
        unlisted = ObjectShape(rules=tuple(rules))
        for name in required:
            if name not in properties:
                properties[name] = unlisted.term(name)
        shape = ObjectShape(
            properties,
            frozenset(required),
            tuple(rule for rule in rules if rule.term),
            (),
            _count(found, "minProperties", 0),
            _count(found, "maxProperties", UNBOUNDED),
            tuple(listed) if listed or patterns else None,
            tuple(requested_keys),
            frozenset(required).difference(_unordered(source.raw)),
        )
        if "propertyNames" in found:
            shape = self._with_names(shape, source)
        is_empty = any(shape.properties[name] == FALSE for name in required)
        return (
            () if is_empty or shape.maximum < max(shape.minimum, len(shape.required)) else (shape,)
        )

    def key_patterns(self, source: Target, found: dict[str, Any]) -> tuple[list[KeyRule], bool]:
        """The rules of `patternProperties`, and whether none was dropped."""
        rules = []
        patterns = found.get("patternProperties", ())
        for pattern in patterns:
            keys = self.pattern(source, "patternProperties", pattern)
            if keys is not None:
                value = self._subschemas.child(source, "patternProperties", pattern)
                rules.append(KeyRule(keys, value))
        return rules, len(rules) == len(patterns)

    def _with_names(self, shape: ObjectShape, source: Target) -> ObjectShape:
        names = self._algebra.form(self._subschemas.child(source, "propertyNames")).strings
        allowed = names.as_node()
        properties = {
            name: shape.term(name) if allowed.matches(name) else FALSE
            for name in (*shape.properties, *names.constants)
        }
        barred = ANY_TEXT if names.language == NOTHING else complement(names.language)
        rules = shape.rules if barred.is_nothing else (*shape.rules, KeyRule(barred, FALSE))
        return shape._replace(properties=properties, rules=rules)
