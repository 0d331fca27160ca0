"""The generator's part for sets and the keys of dicts, whose members must differ once read."""

from __future__ import annotations

from typing import Any

from gramask.errors import GrammarError
from gramask.schema.compiler import schema_node
from gramask.schema.options import SET_KEYWORD
from gramask.schema.pydantic import spellings
from gramask.schema.pydantic.core_schemas import Core, definitions_of
from gramask.schema.pydantic.generator import TRIMMED, Generator, add_limit, add_pattern
from gramask.schema.pydantic.keys import Schema
from gramask.schema.pydantic.members import MEMBER, Members

_LARGEST_EXACT = 2**53  # past this, different integers round to one double


class SetGenerator(Generator):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._core_definitions: dict[str, Core] = {}

    def definitions_schema(self, schema: Any) -> Schema:
        self._core_definitions.update(definitions_of(schema))
        return super().definitions_schema(schema)

    def set_schema(self, schema: Any) -> Schema:
        is_counted = schema.get("min_length", 0) > 1
        items = self._members(schema.get("items_schema", {"type": "any"}), is_counted, "items")
        if items is None:
            self._refuse("its items cannot be hashed; use a tuple or a frozen class, or a list")
        else:
            schema = {**schema, "items_schema": items}
        result: Schema = super().set_schema(schema)
        if not is_counted and "enum" not in self._resolved(result["items"]):
            result[SET_KEYWORD] = True
        return result

    frozenset_schema = set_schema

    def _keys(self, schema: Any) -> Schema:
        keys = self._members(schema["keys_schema"], True, "keys")
        return self.generate_inner(keys or schema["keys_schema"])

    def _members(self, schema: Core, is_counted: bool, what: str) -> Core | None:
        members = Members(self._core_definitions, is_counted)
        narrowed = members.narrowed(schema)
        if narrowed and members.gaps:
            self._warn(f"two {what} may be equal once read, since {members.gaps[0]}")
        return narrowed

    def _narrow(self, schema: Any, result: Schema) -> None:
        form = result.get("format")
        super()._narrow(schema, result)
        if MEMBER in schema:
            self._spell_once(schema, form, result)

    def _spell_once(self, schema: Core, form: str | None, result: Schema) -> None:
        kind = schema["type"]
        if pattern := spellings.spelling(schema, form):
            add_pattern(result, pattern)
        elif kind == "str":
            self._spell_string(schema, result)
        elif kind in ("any", "custom-error") and isinstance(result.get("type", []), list):
            result["type"] = ["string", "number", "null"]
        elif kind == "fraction" and "anyOf" in result:
            result["anyOf"][1]["pattern"] = f"^{spellings.ratios()}$"
        elif kind == "function-after" and schema["schema"].get("custom_error_type") == "byte_size":
            result.update(result.pop("anyOf")[1])
        elif kind in ("float", "decimal") and schema[MEMBER]:
            add_limit(result, _LARGEST_EXACT)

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
        if MEMBER in schema:
            add_pattern(result, spellings.url(schema))
        return result

    multi_host_url_schema = url_schema


def _has_text(schema: Schema) -> bool:
    try:
        schema_node({"type": "string", **schema})
    except GrammarError:
        return False
    return True
