"""Random GraphQL documents for a schema, made with no help from gramask. Most are valid."""

from __future__ import annotations

from random import Random
from typing import Any

import graphql as gql

_SCALARS = {
    "Int": ["0", "-7", "2147483647"],
    "Float": ["1.5", "3", "-2e3"],
    "Boolean": ["true", "false"],
    "ID": ['"id-1"', "42"],
}
_STRINGS = ['"x"', '""', '"é \\" \\u00e9"', '"""two\n "lines" """']


def valid_documents(schema: gql.GraphQLSchema, count: int, seed: int) -> list[str]:
    """graphql-core is the judge. Half are laid out by its printer."""
    rng, found = Random(seed), list[str]()
    while len(found) < count:
        tree = gql.parse(text := _Writer(schema, rng).document())
        if not gql.validate(schema, tree):
            found.append(gql.print_ast(tree) if rng.random() < 0.5 else text)
    return found


class _Writer:
    def __init__(self, schema: gql.GraphQLSchema, rng: Random) -> None:
        self.schema, self.rng = schema, rng
        self.variables: list[str] = []
        self.fragments: list[str] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def document(self) -> str:
        kinds = [
            kind for kind in ("mutation", "subscription") if getattr(self.schema, f"{kind}_type")
        ]
        kind = self.rng.choice(["query"] * 3 + kinds)
        root = getattr(self.schema, f"{kind}_type")
        body = (
            f"{{ {self.field(root, 3)} }}" if kind == "subscription" else self.selections(root, 3)
        )
        header = kind + self.rng.choice(["", " Named"])
        header += f"({', '.join(self.variables)})" if self.variables else ""
        definitions = [body if header == "query" else f"{header} {body}", *self.fragments]
        if self.chance(0.5):
            self.rng.shuffle(definitions)
        return "\n".join(definitions)

    def selections(self, owner: Any, depth: int) -> str:
        items = [self.selection(owner, depth) for _ in range(self.rng.randint(1, 3))]
        return "{ " + self.rng.choice([" ", ", ", " # why\n"]).join(items) + " }"

    def selection(self, owner: Any, depth: int) -> str:
        if depth == 0 or not self.chance(0.6 if gql.is_abstract_type(owner) else 0.15):
            return self.field(owner, depth)
        is_abstract = gql.is_abstract_type(owner)
        others = self.schema.get_possible_types(owner) if is_abstract else owner.interfaces
        on = self.rng.choice([owner, *others])
        inside = self.selections(on, depth - 1)
        if self.chance(0.5):
            return f"... on {on}{self.directives()} {inside}"
        name = self.name("Part")
        self.fragments.append(f"fragment {name} on {on} {inside}")
        return f"...{name}{self.directives()}"

    def field(self, owner: Any, depth: int) -> str:
        fields = [
            (name, field)
            for name, field in getattr(owner, "fields", {}).items()
            if depth or gql.is_leaf_type(gql.get_named_type(field.type))
        ]
        name, field = self.rng.choice(fields or [("__typename", gql.TypeNameMetaFieldDef)])
        text = f"{self.name('alias')}: {name}" if self.chance(0.2) else name
        text += f"({entries})" if (entries := self.entries(field.args, 2)) else ""
        text += self.directives()
        named = gql.get_named_type(field.type)
        return text if gql.is_leaf_type(named) else f"{text} {self.selections(named, depth - 1)}"

    def directives(self) -> str:
        if not self.chance(0.1):
            return ""
        return f" @include(if: {self.value(gql.GraphQLNonNull(gql.GraphQLBoolean), 0)})"

    def entries(self, entries: dict[str, Any], depth: int, is_constant: bool = False) -> str:
        chosen = [
            f"{name}: {self.value(entry.type, depth - 1, is_constant)}"
            for name, entry in entries.items()
            if gql.is_required_argument(entry) or (depth > 0 and self.chance(0.25))
        ]
        self.rng.shuffle(chosen)
        return ", ".join(chosen)

    def value(self, wanted: Any, depth: int, is_constant: bool = False) -> str:
        nullable = gql.get_nullable_type(wanted)
        if not is_constant and self.chance(0.25):
            name, own = self.name("$v"), self.rng.choice([wanted, nullable, f"{nullable}!"])
            needs_default = own is nullable and nullable is not wanted
            default = (
                f" = {self.value(wanted, 0, True)}" if needs_default or self.chance(0.2) else ""
            )
            self.variables.append(f"{name}: {own}{default}")
            return name
        if nullable is wanted and self.chance(0.1):
            return "null"
        if gql.is_list_type(nullable):
            count = self.rng.randint(0, 2 if depth > 0 else 0)
            items = [self.value(nullable.of_type, depth, is_constant) for _ in range(count)]
            return items[0] if count == 1 and self.chance(0.3) else f"[{', '.join(items)}]"
        if gql.is_input_object_type(nullable) and nullable.is_one_of:
            name, field = self.rng.choice(list(nullable.fields.items()))
            return f"{{{name}: {self.value(gql.GraphQLNonNull(field.type), depth - 1, True)}}}"
        if gql.is_input_object_type(nullable):
            return f"{{{self.entries(nullable.fields, depth, is_constant)}}}"
        if gql.is_enum_type(nullable):
            return str(self.rng.choice(list(nullable.values)))
        return self.rng.choice(_SCALARS.get(nullable.name, _STRINGS))
