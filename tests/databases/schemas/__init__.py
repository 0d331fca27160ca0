"""A schema of each dialect, and what two readings of one must agree on."""

from pathlib import Path

FOLDER = Path(__file__).parent


def outline(database):
    """Each table's columns with their families, and its keys. A view's types may be unknown."""
    schema = database.search_path[:1] if database.dialect == "mysql" else ()

    def place(name):
        return None if name in schema else name

    return {
        (place(table.schema), table.name): (
            sorted(
                (c.name, c.is_hidden, "" if table.name in _VIEWS else c.family)
                for c in table.columns
            ),
            table.primary_key,
            [key._replace(schema=place(key.schema)) for key in table.foreign_keys],
        )
        for table in database.tables
        if not table.is_system
    }


def calls(database, *names):
    """Each number of arguments that these functions take."""
    return {
        (f.name, f.kind, count)
        for f in database.functions
        if f.name in names
        for count in range(f.min_arguments, f.max_arguments + 1)
    }


_VIEWS = {"spending", "totals"}
