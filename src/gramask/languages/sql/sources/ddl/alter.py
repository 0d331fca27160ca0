"""ALTER TABLE, RENAME TABLE and DROP TABLE, as far as they change names, types and keys."""

from __future__ import annotations

from gramask.languages.sql.sources.ddl import tables
from gramask.languages.sql.sources.ddl.schema import Name, Relation, Schema
from gramask.languages.sql.sources.ddl.tokens import Tokens


def alter(tokens: Tokens, schema: Schema) -> None:
    is_optional = tokens.take("if exists")
    tokens.take("only")
    target, relation = tokens.copy(), schema.find(tokens.qualified_name())
    tokens.take("*")
    for action in tokens.split():
        # A dump also says ALTER TABLE of a sequence, and drops keys before it makes their tables.
        if relation is None and not is_optional and action.peek().key in ("add", "change"):
            relation = tables.existing(target, schema)
        if relation is not None:
            _alter_table(action, schema, relation)


def rename(tokens: Tokens, schema: Schema) -> None:
    for pair in tokens.split():
        relation = tables.existing(pair, schema)
        pair.take("to")
        _move(pair, schema, relation, pair.qualified_name())


def drop(tokens: Tokens, schema: Schema) -> None:
    tokens.take("if exists")
    for item in tokens.split():
        if relation := schema.find(item.qualified_name()):
            remove(item, schema, relation)


def remove(tokens: Tokens, schema: Schema, relation: Relation) -> None:
    """With the children and views that PostgreSQL cannot keep without it."""
    doomed = [relation]
    for each in doomed:
        if schema.remove(each):
            tokens.script.spend(len(schema.relations) // 4)
            views = (view for view in schema.relations.values() if each in view.sources)
            doomed += [*each.children, *views]


def _alter_table(action: Tokens, schema: Schema, relation: Relation) -> None:
    if action.take("set schema"):
        _move(action, schema, relation, (action.name(), relation.name))
    elif action.take("rename to", "rename as") or (len(action) == 2 and action.take("rename")):
        _move(action, schema, relation, action.qualified_name())
    elif action.take("attach partition"):
        if child := schema.find(action.qualified_name()):
            child.is_partition = True
            relation.children.append(child)
    elif action.take("drop primary key"):
        relation.primary_key = ()
    elif action.take("drop constraint", "drop foreign key"):
        action.take("if exists")
        name = action.name()
        action.script.spend(len(relation.references))
        relation.references = [each for each in relation.references if each.constraint != name]
        default = f"{relation.name}_pkey" if relation.primary_key_name == tables.PRIMARY else None
        if name in (relation.primary_key_name, default):
            relation.primary_key = ()
    elif action.peek().key in ("add", "drop", "rename", "change", "modify", "alter"):
        verb = action.peek().key
        action.skip()
        if action.take("column") or not tables.is_constraint(action, schema.dialect):
            for each in _with_children(relation):
                action.script.spend(4 * len(action))
                _alter_column(verb, action.copy(), schema, each, each is not relation)
        elif verb == "add":
            tables.read_constraint(action, schema, relation)


def _with_children(relation: Relation) -> list[Relation]:
    found, seen = [relation], {relation}
    for each in found:
        found += [child for child in each.children if child not in seen]
        seen.update(each.children)
    return found


def _alter_column(
    verb: str, tokens: Tokens, schema: Schema, relation: Relation, is_optional: bool
) -> None:
    is_optional |= tokens.take("if exists", "if not exists")
    columns = relation.columns
    if verb == "add":
        for item in tokens.group() if tokens.peek().key == "(" else [tokens]:
            start, column = item.peek().start, tables.read_column(item, schema, relation)
            if not is_optional or tables.position(item, schema, relation, column.name) is None:
                tables.add_column(item, schema, relation, column, start)
        return
    whole, name = tokens.copy(), tokens.name()
    at = tables.position(tokens, schema, relation, name)
    if at is None:
        if is_optional or relation.fault:
            return
        raise whole.error(f"the table {relation.name!r} has no column {name!r}")
    old = columns[at]
    if verb == "drop":
        del columns[at]
        return
    if verb in ("change", "modify"):
        columns[at] = tables.read_column(whole if verb == "modify" else tokens, schema, relation)
    elif verb == "rename":
        tokens.take("to")
        columns[at] = old._replace(name=tokens.name())
    elif tokens.take("type", "set data type"):
        columns[at] = schema.column(old.name, str(tokens.until(*tables.AFTER_TYPE)))
    elif tokens.take("set visible") or tokens.peek(1).key == "invisible":
        columns[at] = old._replace(is_hidden=bool(tokens))
    if columns[at].name != old.name:
        tokens.script.spend(sum(1 + len(each.references) for each in schema.relations.values()))
        _rename_in_keys(schema, relation, old.name, columns[at].name)


def _rename_in_keys(schema: Schema, relation: Relation, old: str, new: str) -> None:
    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new if schema.fold(name) == schema.fold(old) else name for name in names)

    relation.primary_key = renamed(relation.primary_key)
    relation.references = [r._replace(columns=renamed(r.columns)) for r in relation.references]
    for other in schema.relations.values():
        other.references = [
            r._replace(references=renamed(r.references)) if schema.find(r.table) is relation else r
            for r in other.references
        ]


def _move(tokens: Tokens, schema: Schema, relation: Relation, name: Name) -> None:
    name = name[0] or relation.schema, name[1]
    if schema.relations.get(schema.key(*name), relation) is not relation:
        raise tokens.script.error(f"the table {name[1]!r} already exists", tokens.start)
    for other in schema.relations.values():
        tokens.script.spend(1 + len(other.references))
        other.references = [
            r._replace(table=name) if schema.find(r.table) is relation else r
            for r in other.references
        ]
    schema.remove(relation)
    relation.schema, relation.name = name
    schema.add(relation)
