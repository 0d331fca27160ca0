"""Each database judges what its reader says of its functions and of its catalogue's tables."""

import re

import pytest

from gramask.languages.sql import sources
from gramask.languages.sql.database import MAX_ARGUMENTS
from gramask.languages.sql.sources import builtin

_TYPES = {
    "text": ["text", "varchar"],
    "number": ["smallint", "int", "bigint", "decimal(4, 1)", "real", "double precision"],
    "time": ["date", "timestamp", "timestamptz"],
    "boolean": ["boolean"],
}
_SUFFIXES = {
    "window": " OVER ()",
    "aggregate": " OVER ()",
    "ordered": " WITHIN GROUP (ORDER BY 1.5)",
}
_NO_SUCH_CALL = re.compile(
    "does not exist|syntax|no such|wrong number|parameter count|not a window|is not an aggregate",
    re.IGNORECASE,
)


def fault(connection, query):
    try:
        connection.cursor().execute(f"EXPLAIN {query}")
    except Exception as error:
        return str(error)
    return ""


def call(function, arguments):
    return f"SELECT {function.name}({', '.join(arguments)}){_SUFFIXES.get(function.kind, '')}"


def test_each_function_exists_with_its_arguments_and_kind(dialect, connection):
    wrong = {}
    for function in sources.read(connection).functions:
        least, most = function.min_arguments, function.max_arguments
        for count in {least, least if most == MAX_ARGUMENTS else most}:
            arguments = ["1" if dialect == "mysql" else "NULL"] * count
            query = call(function, arguments or ["*"] * (function.name == "count"))
            if _NO_SUCH_CALL.search(message := fault(connection, query)):
                wrong[query] = message
    assert {query: why for query, why in wrong.items() if "enum_" not in query} == {}  # not NULL


@pytest.mark.parametrize("dialect", ["postgres", "duckdb"])
def test_no_function_takes_what_is_refused_for_it(connection):
    taken = []
    for function in sources.read(connection).functions:
        for at, families in enumerate(function.refused):
            for type_name in (name for family in families for name in _TYPES[family]):
                arguments = ["NULL"] * max(function.min_arguments, at + 1)
                arguments[at] = "c"
                query = f"{call(function, arguments)} FROM (SELECT NULL::{type_name} AS c) t"
                if not fault(connection, query):
                    taken.append(query)
    assert taken == []


def test_the_catalogue_can_be_queried_and_holds_no_credentials(dialect, connection):
    database = sources.read(connection)
    names, mark = (
        {table.name.lower() for table in database.tables},
        "`" if dialect == "mysql" else '"',
    )
    assert names & {"sqlite_master", "tables"}
    assert not names & {"pg_authid", "pg_shadow", "pg_user_mappings", "pg_settings", "processlist"}
    assert not names & {"user_mapping_options", "duckdb_secrets", "user"}
    for table in database.tables:
        columns = ", ".join(f"t.{mark}{column.name}{mark}" for column in table.columns)
        assert fault(connection, f"SELECT {columns} FROM {table.schema}.{table.name} t") == ""


@pytest.mark.parametrize("dialect", ["postgres", "duckdb", "mysql"])
def test_the_shipped_functions_exist(dialect, connection):
    shipped = builtin.empty_database(dialect, is_mariadb=True).functions
    assert {f.name for f in shipped} <= {f.name for f in sources.read(connection).functions}
