"""The examples that a prompt gets are queries of the grammar."""

import pytest

from gramask.languages import sql

LINKED = """
CREATE TABLE ships (id INTEGER PRIMARY KEY, "Home Port" TEXT, built DATE);
CREATE TABLE crew (name TEXT, ship INTEGER REFERENCES ships (id), age INTEGER, born DATE);
"""


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb", "mysql"])
@pytest.mark.parametrize(
    ("schema", "has_join"),
    [
        (LINKED, True),
        ({"order": ["order_id", "group"], "line": ["n", "order_id"]}, True),
        ({"a": ["id", "x"], "b": ["y", "id"]}, False),
        ("CREATE TABLE days (day DATE);", False),
    ],
)
def test_every_example_is_accepted(schema, has_join, dialect):
    if dialect == "mysql" and isinstance(schema, str):
        schema = schema.replace('"', "`")
    grammar = sql.grammar(schema, dialect=dialect)
    queries = [query for _, query in grammar.describer.examples]
    assert [query for query in queries if not grammar.accepts(query)] == []
    assert any(" JOIN " in query for query in queries) == has_join
