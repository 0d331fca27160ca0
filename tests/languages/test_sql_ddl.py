"""The DDL of PostgreSQL, MySQL and DuckDB. `tests/databases` compares it with real servers."""

from pathlib import Path

import pytest

import gramask as gm
from gramask.languages import sql
from gramask.languages.sql import sources
from gramask.languages.sql.sources.ddl import definitions
from tests.databases.schemas import FOLDER, outline


def columns(text, dialect):
    database = sources.read_untrusted(text, dialect)
    own = (table for table in database.tables if not table.is_system)
    return {table.name: " ".join(column.name for column in table.columns) for table in own}


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("SET statement_timeout = 0; CREATE TABLE t (a int);", "postgres"),
        ("CREATE TABLE public.t (a int);", "postgres"),
        ("CREATE TABLE t (a timestamp(3) with time zone DEFAULT now());", "postgres"),
        ("CREATE TABLE t (a int GENERATED ALWAYS AS IDENTITY);", "postgres"),
        ("CREATE TYPE m AS ENUM ('a'); CREATE TABLE t (a m);", "postgres"),
        ("CREATE TABLE t (a int AUTO_INCREMENT, PRIMARY KEY (a)) ENGINE=InnoDB;", "mysql"),
        ("CREATE DATABASE d; USE d; CREATE TABLE t (a int);", "mysql"),
        ("CREATE DATABASE d;\n\\c d\nCREATE TABLE t (a int);", "postgres"),
        ("CREATE TABLE t (a ENUM('x', 'y'));", "mysql"),
        ("CREATE TABLE t (a STRUCT(x INT, y ENUM('x')[]));", "duckdb"),
        ("CREATE TABLE t (a TEXT[]);", "sqlite"),
    ],
)
def test_the_dialect_follows_from_the_text(text, dialect):
    database = sources.read_untrusted(text)
    assert (database.dialect, database.tables[0].columns[0].name) == (dialect, "a")


def test_ddl_that_sqlite_reads_but_that_looks_like_anothers_has_a_warning():
    text = "CREATE TABLE t (id SERIAL PRIMARY KEY)"
    assert "looks like postgres" in sql.from_schema(text).warnings[0]
    assert not sql.from_schema(text, dialect="sqlite").warnings


@pytest.mark.parametrize("dialect", ["postgres", "mysql", "duckdb"])
def test_what_several_dialects_share_needs_the_dialect(dialect):
    text = "CREATE TABLE t (a date DEFAULT now()); ALTER TABLE t ADD CONSTRAINT k PRIMARY KEY (a);"
    with pytest.raises(gm.GrammarError, match=r"line 1, column 1: .*\n.*name its dialect"):
        sql.from_schema(text)
    assert sources.read(text, dialect).tables[0].primary_key == ("a",)
    assert sql.from_schema(text, dialect=dialect).accepts("SELECT a, now() FROM t")


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_a_dump_reads_as_the_schema_that_it_was_made_from(dialect):
    dump = (Path(__file__).parent / "dumps" / f"{dialect}.sql").read_text(encoding="utf-8")
    expected = outline(sources.read(FOLDER / f"{dialect}.sql", dialect))
    for text in (dump, dump.replace("\n", "\r\n")):
        database = sources.read_untrusted(text, dialect)
        assert outline(database) == expected
        assert ["left out: it may have effects" in each for each in database.warnings] == [True]


@pytest.mark.parametrize(
    ("dialect", "query", "expected"),
    [
        ("postgres", 'SELECT A, "B", a + 1, b::text, MAX(a) FROM t', "a B b max"),
        ("postgres", "SELECT * FROM t JOIN u USING (b)", "b a c"),
        ("postgres", "SELECT * FROM (t NATURAL JOIN u) UNION SELECT 1, 2, 3", "b a c"),
        ("postgres", "(SELECT x.* FROM t AS x (y), u)", "y b"),
        ("postgres", "TABLE u", "b c"),
        ("postgres", "VALUES (1, 2)", "column1 column2"),
        ("postgres", "WITH t AS (SELECT 1 AS n) SELECT * FROM t WITH LOCAL CHECK OPTION", "n"),
        ("duckdb", "SELECT * EXCLUDE (A) RENAME (c AS d) FROM t JOIN u USING (b)", "b d"),
        ("duckdb", "SELECT * FROM t SEMI JOIN u ON true", "a b"),
        ("mysql", "SELECT max(a), b AS 'x y' FROM t", "x y"),
        ("duckdb", "SELECT * FROM read_csv('x.csv')", None),
        ("postgres", "SELECT * FROM generate_series(1, 2) g (n)", "n"),
        ("mysql", "SELECT a + 1 FROM t", None),
        ("postgres", "SELECT a FROM", None),
        ("postgres", "SELECT " + "(" * 400 + "1" + ")" * 400, None),
        ("mysql", "SELECT a FROM t JOIN u USING (1)", None),
        ("duckdb", "SELECT " + "ARRAY<" * 40 + " AS a", None),
    ],
)
def test_a_view_has_the_columns_of_its_query(dialect, query, expected):
    text = f"CREATE TABLE t (a int, b int); CREATE TABLE u (b int, c int); CREATE VIEW v AS {query}"
    assert columns(text, dialect).get("v") == expected
    assert bool(sources.read(text, dialect).warnings) == (expected is None)


def test_a_file_may_have_any_line_ends_and_spaces(tmp_path):
    (tmp_path / "t.sql").write_bytes("-- t\rCREATE TABLE public.t (a\xa0int NOT NULL);".encode())
    assert sources.read(tmp_path / "t.sql").tables[0].columns == (("a", "int", "number", False),)


def test_schemas_and_the_search_path():
    text = "CREATE TABLE t (a int); SET search_path = 's', public; CREATE TABLE t (b int);"
    grammar = sql.from_schema(text + "CREATE TABLE other.u (c int)", dialect="postgres")
    assert grammar.accepts("SELECT b FROM t") and grammar.accepts("SELECT a FROM public.t")
    assert grammar.accepts("SELECT c FROM other.u")
    assert not grammar.accepts("SELECT a FROM t") and not grammar.accepts("SELECT c FROM u")


def test_only_postgres_keeps_a_view_of_a_table_that_is_renamed():
    text = "CREATE TABLE t (a int); CREATE VIEW v AS SELECT a FROM t; ALTER TABLE t RENAME TO u"
    assert columns(text, "postgres") == {"u": "a", "v": "a"}
    assert columns(text, "mysql") == columns(text, "duckdb") == {"u": "a"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("CREATE TABLE t (a int NOT NULL\nb text)", "line 2, column 1: expected a comma"),
        (
            "CREATE TABLE t (a int)\nCREATE TABLE u (b int)",
            "line 2, column 1: expected a semicolon",
        ),
        ("DROP TABLE t\nCREATE TABLE t (a int)", "line 2, column 1: expected a semicolon"),
        ("CREATE TABLE t (a int,)", "column 23: expected a name"),
        ("CREATE TABLE t (a)", "'a' needs a type"),
        ("CREATE TABLE t (a int, A int)", "column 24: the table has the column 'a' twice"),
        ("CREATE TABLE t (a int); CREATE TABLE T (b int)", "'t' already exists"),
        ("CREATE TABLE t (a int", "column 16: this bracket is never closed"),
        ("CREATE TABLE t (a text DEFAULT 'x)", "column 32: this quote is never closed"),
        ("CREATE TABLE t (a int) /* /* */", "column 24: this comment is never closed"),
        ("CREATE TABEL t (a int)", "column 8: expected what is defined"),
        ("ALTER TABLE t ADD a int", "column 13: there is no table 't'"),
        ("CREATE TABLE t (a int); ALTER TABLE t DROP b", "'t' has no column 'b'"),
        ("\\i other.sql", "cannot include another file"),
        ("postgresql://ada:hunter2@db.invalid/shop", "expected a definition"),
        ("CREATE ROLE bob PASSWORD 'hunter2'; CREATE TABLE t (", "never closed"),
    ],
)
def test_bad_ddl_is_explained(text, message):
    with pytest.raises(gm.GrammarError, match=message) as raised:
        sql.from_schema(text, dialect="postgres")
    assert "hunter2" not in str(raised.value)


_WIDE = "CREATE TABLE t (" + ", ".join(f"c{n} int" for n in range(100)) + ");"


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"CREATE TABLE t{n} (a int);" for n in range(2000)),
        _WIDE + "".join(f"CREATE TABLE t{n} (LIKE t);" for n in range(200)),
        _WIDE
        + "CREATE VIEW v AS WITH c0 AS (SELECT * FROM t)"
        + "".join(f", c{n + 1} AS (SELECT *, * FROM c{n})" for n in range(40))
        + " SELECT * FROM c40",
        "INSERT INTO t VALUES " + "(1)," * 10_000,
    ],
    ids=["tables", "copies", "doubling", "rows"],
)
def test_the_work_of_reading_is_counted(text):
    with pytest.raises(gm.LimitError, match="too large to read"):
        definitions.read(text, "postgres", 50_000)
