"""Applies each statement of a script to a schema. Nothing is run."""

from __future__ import annotations

from gramask.languages.sql.database import Database, TypeFamily
from gramask.languages.sql.sources import builtin
from gramask.languages.sql.sources.ddl import alter, routines, tables
from gramask.languages.sql.sources.ddl.schema import Relation, Schema
from gramask.languages.sql.sources.ddl.tokens import Script, Tokens, stored_name
from gramask.languages.sql.sources.overloads import ALL_FAMILIES

_UNITS_PER_STATEMENT = 60
_MAX_SEARCH_PATH = 64
_ROUTINES = ("function", "macro", "aggregate")
# The first of these after CREATE, ALTER or DROP says what a statement is about.
_OBJECTS = (
    *("table", "view", "type", "domain", "schema", "database", "extension", "collation"),
    *("cast", "operator", *_ROUTINES, "procedure", "routine", "index", "sequence", "trigger"),
    *("event", "rule", "policy", "role", "user", "group", "privileges", "server", "wrapper"),
    *("publication", "subscription", "statistics", "search", "language", "conversion", "method"),
    *("tablespace", "transform", "secret", "package", "object", "system", "owned", "prepare"),
)


def read(text: str, dialect: str, units: int) -> Database:
    script = Script(text, dialect, units)
    is_mariadb = "-MariaDB" in text[:1000]  # as in the server's version at the head of a dump
    schema = Schema(dialect, builtin.empty_database(dialect, is_mariadb))
    for statement in script.statements():
        script.spend(_UNITS_PER_STATEMENT)
        _apply(statement, schema)
    return schema.database()


def _apply(tokens: Tokens, schema: Schema) -> None:
    verb = tokens.peek().key
    if verb in ("set", "use"):
        _check_semicolons(tokens)
    if tokens.take("set session", "set local", "set"):
        _set(tokens, schema)
    elif tokens.take("use"):
        schema.search_path = [tokens.qualified_name()[1]]
    elif tokens.take("rename table"):
        alter.rename(tokens, schema)
    elif tokens.take("create", "alter", "drop"):
        modifiers = _modifiers(tokens)
        kind = tokens.peek().key
        if kind not in ("function", "procedure", "trigger", "event"):  # whose bodies may define
            _check_semicolons(tokens)
        tokens.skip()
        if verb == "create":
            _create(kind, modifiers, tokens, schema)
        elif verb == "drop":
            _drop(kind, tokens, schema)
        elif kind == "view" and schema.dialect == "mysql":
            _create(kind, {"replace"}, tokens, schema)
        elif kind in ("table", "view"):
            alter.alter(tokens, schema)
        elif kind == "database":
            tokens.until("set")
            if tokens.take("set"):
                _set(tokens, schema)
    else:
        raise tokens.error("expected a definition, such as CREATE TABLE")


def _check_semicolons(statement: Tokens) -> None:
    """What is not needed of a statement is passed over, and must not hide the next one."""
    rest = statement.copy()
    rest.until("create")
    if rest.peek(1).key in ("table", "view", "or"):
        raise rest.error("expected a semicolon before this")


def _modifiers(tokens: Tokens) -> set[str]:
    start, found = tokens.peek().start, set()
    while tokens and tokens.peek().key not in _OBJECTS:
        found.add(tokens.peek().key)
        tokens.take("=", "@")  # what follows may be a user's name
        tokens.skip()
    if not tokens:
        raise tokens.script.error("expected what is defined, such as TABLE or VIEW", start)
    return found


def _set(tokens: Tokens, schema: Schema) -> None:
    if not tokens.take("search_path to", "search_path =", "schema =", "schema"):
        return
    names = []
    for item in tokens.split():
        if item.peek().kind != "string":
            names.append(item.name())
        elif schema.dialect == "duckdb":
            names += [name.strip(' "') for name in item.peek().text[1:-1].split(",")]
        else:
            names.append(stored_name(item.peek().text[1:-1], True, schema.dialect))
    path = [name for name in names if name not in ("", "$user", "pg_catalog", "default")]
    if len(path) > _MAX_SEARCH_PATH:
        raise tokens.error(f"a search path may have {_MAX_SEARCH_PATH} schemas")
    schema.search_path = [*path] or Schema(schema.dialect).search_path


def _create(kind: str, modifiers: set[str], tokens: Tokens, schema: Schema) -> None:
    is_optional = tokens.take("if not exists")
    if kind in ("table", "view"):
        start, name = tokens.peek().start, tokens.qualified_name()
        if modifiers & {"temp", "temporary"}:
            name = schema.temporary_schema, name[1]
        relation = Relation(*schema.placed(name), is_view=kind == "view")
        if schema.key(relation.schema, relation.name) in schema.relations:
            if is_optional:
                return
            if "replace" not in modifiers:
                raise tokens.script.error(f"the {kind} {name[1]!r} already exists", start)
        tables.create(tokens, schema, relation)
        schema.add(relation)
    elif kind in _ROUTINES:
        routines.create(tokens, schema, is_aggregate=kind == "aggregate")
    elif kind in ("type", "domain"):
        _create_type(kind, tokens, schema)
    elif kind == "collation":
        schema.collations.add(tokens.qualified_name()[1])
    elif kind in ("cast", "operator"):
        schema.altered_families |= ALL_FAMILIES
    elif kind == "extension" and tokens.name() == "pg_trgm":  # which gives text a `%`
        schema.altered_families.add("text")


def _create_type(kind: str, tokens: Tokens, schema: Schema) -> None:
    name = schema.placed(tokens.qualified_name())
    tokens.take("as")
    family: TypeFamily = ""
    if tokens.peek().key == "(" and schema.dialect == "postgres":
        schema.composite_types[name[1]] = [
            schema.column(item.name(), str(item.until("collate"))) for item in tokens.group()
        ]
    elif kind == "domain":
        family = schema.family(str(tokens.until(*tables.AFTER_TYPE)))
    schema.types[name] = family


def _drop(kind: str, tokens: Tokens, schema: Schema) -> None:
    if kind in ("table", "view"):
        alter.drop(tokens, schema)
    elif kind in _ROUTINES:
        routines.drop(tokens, schema)
    elif kind in ("type", "domain", "schema", "database"):
        tokens.take("if exists")
        for item in tokens.split():
            name = item.qualified_name()
            if kind in ("type", "domain"):
                schema.types.pop(schema.placed(name), None)
            elif kind == "schema" or schema.dialect == "mysql":
                tokens.script.spend(len(schema.relations))
                for relation in [r for r in schema.relations.values() if r.schema == name[1]]:
                    alter.remove(tokens, schema, relation)
