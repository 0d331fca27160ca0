"""The generator's part for sets and the keys of dicts, whose items must differ once read."""

from __future__ import annotations

from itertools import product
from typing import Any

from gramask.errors import GrammarError
from gramask.schema.compiler import schema_node
from gramask.schema.normalize.intervals import AS_DOUBLE
from gramask.schema.options import SET_KEYWORD
from gramask.schema.pydantic import spellings
from gramask.schema.pydantic.core_schemas import ANY, Core, definitions_of
from gramask.schema.pydantic.generator import SCALARS, TRIMMED, Generator, add_pattern
from gramask.schema.pydantic.keys import Schema
from gramask.schema.pydantic.set_items import EXCLUDED, IN_SET, ItemNarrower


class SetGenerator(Generator):
    def set_schema(self, schema: Any) -> Schema:
        given = schema.get("items_schema", ANY)
        items, ambiguous = self._narrowed(schema, given, "items")
        if items is None:
            # Even with `lenient`, since no item at all could be read.
            raise self._error(
                "its items cannot be hashed; use a tuple or a frozen class, or a list"
            )
        schema = {**schema, "items_schema": items}
        result: Schema = super().set_schema(schema)
        if schema.get("min_length", 0) < 2 and "enum" not in self._resolved(result["items"]):
            result[SET_KEYWORD] = True
        if ambiguous:
            # `true` equals 1, so a set does without one of them; and likewise for `false` and 0.
            ways = product(*((boolean, int(boolean)) for boolean in ambiguous))
            variants = (ItemNarrower(definitions_of(self._root), way) for way in ways)
            result["anyOf"] = [{"items": self.generate_inner(v.narrowed(given))} for v in variants]
        return result

    frozenset_schema = set_schema

    def _keys(self, schema: Any, result: Schema) -> Schema:
        keys, ambiguous = self._narrowed(schema, schema["keys_schema"], "keys")
        if keys and keys["type"] != "any":
            for boolean in ambiguous:
                pair = [str(int(boolean)), str(boolean).lower()]
                result.setdefault("allOf", []).append({"not": {"required": pair}})
        return self.generate_inner(keys or schema["keys_schema"])

    def _narrowed(self, container: Core, items: Core, what: str) -> tuple[Core | None, list[bool]]:
        """The type of the items, and the booleans in it that stand beside their equal number."""
        narrower = ItemNarrower(definitions_of(self._root))
        narrowed = narrower.narrowed(items)
        if narrowed and narrower.gaps:
            # Reading removes a repeat, which does harm only if too few items are left.
            report = self._refuse if container.get("min_length", 0) > 1 else self._warn
            report(f"two {what} may be equal once read, since {narrower.gaps[0]}")
        return narrowed, sorted(narrower.ambiguous)

    def _narrow(self, schema: Any, result: Schema) -> None:
        form = result.get("format")
        super()._narrow(schema, result)
        if IN_SET in schema:
            self._spell_once(schema, form, result)
        if EXCLUDED in schema:
            result.setdefault("allOf", []).append({"not": schema[EXCLUDED]})

    def _spell_once(self, schema: Core, form: str | None, result: Schema) -> None:
        kind = schema["type"]
        if pattern := spellings.spelling(schema, form):
            add_pattern(result, pattern)
        elif kind == "str":
            self._spell_string(schema, result)
        elif kind in ("model", "dataclass") and "properties" in result:
            result.setdefault("additionalProperties", False)  # reading would drop other keys
        elif kind == "any":
            result.setdefault("type", SCALARS)
        elif kind == "fraction" and "anyOf" in result:
            result["anyOf"][1]["pattern"] = f"^{spellings.ratios()}$"
        elif kind == "function-after" and schema["schema"].get("custom_error_type") == "byte_size":
            result.update(result.pop("anyOf")[1])
        elif kind == "float":
            result["format"] = AS_DOUBLE

    def _spell_string(self, schema: Core, result: Schema) -> None:
        if schema.get("strip_whitespace", self._config.str_strip_whitespace):
            add_pattern(result, TRIMMED)
        for case in ("lower", "upper"):
            if schema.get(f"to_{case}", getattr(self._config, f"str_to_{case}")):
                narrowed = {"allOf": [result]}
                add_pattern(narrowed, spellings.unchanged_by(case))
                # The type's own pattern is matched first, and may demand the other case.
                if "pattern" not in schema or _has_text(narrowed):
                    add_pattern(result, spellings.unchanged_by(case))
                return

    def url_schema(self, schema: Any) -> Schema:
        result = super().url_schema(schema)
        if IN_SET in schema:
            add_pattern(result, spellings.url(schema))
        return result

    multi_host_url_schema = url_schema


def _has_text(schema: Schema) -> bool:
    try:
        schema_node({"type": "string", **schema})
    except GrammarError:
        return False
    return True
