"""The columns of a view, or of a table that is made from a query."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

from gramask._util.optional import require
from gramask.languages.sql.database import Column
from gramask.languages.sql.sources.ddl.schema import Name, Relation, Schema
from gramask.languages.sql.sources.ddl.tokens import Tokens, stored_name

_UNITS_PER_TOKEN = 40
_NODES_PER_TOKEN = 4  # with those that sqlglot makes and drops as it backtracks

# The columns of each name in scope, or None where they are not known.
_Scope: TypeAlias = dict[str, list[Column] | None]


class UnknownColumnsError(Exception):
    """It says why."""


def results(query: Tokens, schema: Schema) -> tuple[list[Column], list[Relation]]:
    """Its columns, of which one that the database would name has "", and the tables it reads."""
    sqlglot = require("sqlglot", "DDL with a view or a query", "gramask[sql]")
    text = str(query)
    query.script.spend(_UNITS_PER_TOKEN * len(query) + len(text))
    if query.take("table"):
        text = f"SELECT * FROM {query}"
    dialect = sqlglot.Dialect.get_or_raise(schema.dialect)
    parser = dialect.parser(max_nodes=_NODES_PER_TOKEN * len(query) + 100)
    reader = _Reader(sqlglot.exp, query, text, schema)
    try:
        return reader.query(parser.parse(dialect.tokenize(text), text)[0], {}), reader.sources
    except (sqlglot.errors.SqlglotError, RecursionError):
        raise UnknownColumnsError("its query cannot be read") from None


def renamed(columns: list[Column], names: list[str]) -> list[Column]:
    """The first columns take the names."""
    padded = columns + [Column("")] * (len(names) - len(columns))
    first = [column._replace(name=name) for column, name in zip(padded, names, strict=False)]
    return first + columns[len(names) :]


class _Reader:
    def __init__(self, exp: Any, query: Tokens, text: str, schema: Schema) -> None:
        self._exp, self._script, self._text, self._schema = exp, query.script, text, schema
        self.sources: list[Relation] = []

    def query(self, node: Any, ctes: _Scope) -> list[Column]:
        exp = self._exp
        for cte in getattr(node, "ctes", ()):
            self._script.spend(len(ctes))
            ctes = {**ctes, self._key(cte.args["alias"].this): self._source(cte, ctes)}
        if isinstance(node, exp.Subquery):
            return self.query(node.this, ctes)
        if isinstance(node, exp.SetOperation):  # whose types are those of both sides
            return [Column(column.name) for column in self.query(node.this, ctes)]
        if isinstance(node, exp.Values):
            prefix, first = ("column", 1) if self._schema.dialect == "postgres" else ("col", 0)
            count = len(node.expressions[0].expressions)
            return [Column(f"{prefix}{first + at}") for at in range(count)]
        if not isinstance(node, exp.Select) or not node.expressions:
            raise UnknownColumnsError("its query cannot be read")
        scope: _Scope = {}
        start = node.args.get("from_")
        star = self._joined(start.this, node.args.get("joins"), ctes, scope) if start else []
        return [column for item in node.expressions for column in self._item(item, scope, star)]

    def _item(self, item: Any, scope: _Scope, star: list[Column] | None) -> Iterator[Column]:
        exp, value = self._exp, item.unalias()
        is_column = isinstance(value, exp.Column)
        columns = scope.get(self._key(value.args["table"])) if is_column and value.table else star
        self._script.spend(len(columns or ()) // 4)
        if isinstance(value, exp.Star) or (is_column and value.is_star):
            yield from self._starred(value.this if is_column else value, columns)
        elif isinstance(value, exp.Columns):
            raise UnknownColumnsError("COLUMNS cannot be expanded")
        else:
            name = self._name(item.args["alias"]) if item is not value else self._default(value)
            key = self._key(value.this) if is_column else None
            same = [column for column in columns or () if self._schema.fold(column.name) == key]
            yield same[0]._replace(name=name, is_hidden=False) if len(same) == 1 else Column(name)

    def _starred(self, star: Any, columns: list[Column] | None) -> Iterator[Column]:
        if columns is None or star.args.get("ilike"):
            raise UnknownColumnsError("the columns that * stands for are not known")
        excluded, replaced, new_names = (
            star.args.get(part) or () for part in ("except_", "replace", "rename")
        )
        names = {self._schema.fold(each.this.name): each.alias for each in new_names}
        left_out = {self._schema.fold(each.name) for each in excluded}
        untyped = {self._schema.fold(each.alias) for each in replaced}
        for column in columns:
            key = self._schema.fold(column.name)
            if not column.is_hidden and key not in left_out:
                name = names.get(key, column.name)
                yield Column(name) if key in untyped else column._replace(name=name)

    def _default(self, value: Any) -> str:
        """The name of a result without an alias, where that is a plain name."""
        exp = self._exp
        value = value.unnest() if isinstance(value, exp.Paren) else value
        if isinstance(value, exp.Column):
            return self._name(value.this)
        if self._schema.dialect != "postgres":
            return ""
        if isinstance(value, exp.Cast | exp.Window | exp.Filter | exp.WithinGroup):
            return self._default(value.this)
        place = value.meta if isinstance(value, exp.Func) else {}
        name = self._text[place["start"] : place["end"] + 1] if "start" in place else ""
        return name.lower() if name.isidentifier() else ""

    def _joined(self, first: Any, joins: Any, ctes: _Scope, scope: _Scope) -> list[Column] | None:
        """What `*` stands for. Each table is added to `scope`."""
        left = self._table(first, ctes, scope)
        for join in joins or ():
            right = self._table(join.this, ctes, scope)
            if left is None or right is None:
                left = None
                continue
            self._script.spend(len(left) + len(right))
            fold = self._schema.fold
            using = join.args.get("using") or ()
            shared = {self._key(each.find(self._exp.Identifier)) for each in using}
            if join.method == "NATURAL":
                shared = {fold(c.name) for c in left} & {fold(c.name) for c in right}
            if self._schema.dialect != "duckdb":
                left = sorted(left, key=lambda column: fold(column.name) not in shared)
            if join.kind not in ("SEMI", "ANTI"):
                left = left + [column for column in right if fold(column.name) not in shared]
        return left

    def _table(self, node: Any, ctes: _Scope, scope: _Scope) -> list[Column] | None:
        exp, alias = self._exp, node.args.get("alias")
        inner = node.this if isinstance(node, exp.Subquery) else None
        if inner and not alias and isinstance(inner, exp.Table | exp.Subquery):  # joins in brackets
            return self._joined(inner, inner.args.get("joins"), ctes, scope)
        columns = self._source(node, ctes)
        name = alias.this if alias else node.this
        if isinstance(name, exp.Identifier):
            scope[self._key(name)] = columns
        return columns

    def _source(self, node: Any, ctes: _Scope) -> list[Column] | None:
        exp, alias = self._exp, node.args.get("alias")
        columns = None
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            name: Name = self._name(node.args["db"]) if node.db else None, self._name(node.this)
            if not node.db and self._key(node.this) in ctes:
                columns = ctes[self._key(node.this)]
            elif relation := self._schema.find(name):
                self.sources.append(relation)
                columns = None if relation.fault else relation.columns
        elif isinstance(node, exp.Subquery | exp.CTE | exp.Lateral | exp.Values):
            try:
                columns = self.query(node if isinstance(node, exp.Values) else node.this, ctes)
            except UnknownColumnsError:
                return None
        names = [self._name(each) for each in alias.columns] if alias else []
        if (columns is None and not names) or node.args.get("pivots"):
            return None
        return renamed(columns or [], names)

    def _name(self, identifier: Any) -> str:
        if not isinstance(identifier, self._exp.Expression):
            raise UnknownColumnsError("its query cannot be read")
        return stored_name(identifier.name, identifier.args.get("quoted"), self._schema.dialect)

    def _key(self, identifier: Any) -> str:
        return self._schema.fold(self._name(identifier))
