"""What a prompt says of a database."""

from __future__ import annotations

from gramask.languages.sql.database import Database, Table
from gramask.languages.sql.dialect import Dialect


def describe(database: Database, dialect: Dialect) -> str:
    """The users' tables in their own letter case, with the columns' types and the foreign keys."""
    column = dialect.columns.written

    def name_of(schema: str | None, table: str) -> str:
        is_found = schema is None or schema in database.search_path
        return ".".join(map(dialect.tables.written, [table] if is_found else [schema or "", table]))

    def lines(table: Table) -> list[str]:
        name = name_of(table.schema, table.name)
        shown = [f"{column(c.name)} {c.type}".rstrip() for c in table.columns if not c.is_hidden]
        keys = [
            f"  {name}.{column(own)} references {name_of(key.schema, key.table)}.{column(other)}"
            for key in table.foreign_keys
            for own, other in zip(key.columns, key.references, strict=False)
        ]
        return [f"{name}({', '.join(shown)})", *keys]

    tables = [line for table in database.tables if not table.is_system for line in lines(table)]
    return "\n".join([f"Answer with one {dialect.title} query over these tables:", *tables])
