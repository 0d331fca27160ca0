"""The ways to give a schema, trusted or not."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import accepts

import gramask as gm
from gramask.languages import sql
from gramask.languages.sql import sources
from gramask.languages.sql.sources.sqlite import loading

DDL = "-- a shop; really\r\nCREATE TABLE items (name, größe);\r\n"


def test_a_database_file_is_read_and_left_alone(tmp_path):
    path = tmp_path / "a shop?mode=rw#1.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(DDL)
    before = path.read_bytes()
    for source in (path, str(path)):
        assert accepts(sql.grammar(source), "SELECT größe FROM items")
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_file_is_not_created(tmp_path):
    with pytest.raises(gm.GrammarError, match=r"cannot read .*none\.db: No such file"):
        sql.grammar(str(tmp_path / "none.db"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("data", [b"SQLite format 3\x00broken" * 9, b"\x89PNG\xff", b""])
def test_a_file_of_another_kind_is_refused(tmp_path, data):
    (tmp_path / "x").write_bytes(data)
    with pytest.raises(gm.GrammarError):
        sql.grammar(tmp_path / "x")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_of_ddl_reads_in_any_encoding(tmp_path, encoding):
    (tmp_path / "shop.sql").write_bytes(DDL.encode(encoding))
    assert sql.grammar(tmp_path / "shop.sql") == sql.grammar(DDL)


def test_a_dump_is_read_without_its_data():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            """CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, old);
            INSERT INTO a VALUES (1, 'x; CREATE TABLE ghost (g);');
            CREATE TRIGGER t AFTER INSERT ON a BEGIN DELETE FROM a; END;"""
        )
        dump = "\n".join(db.iterdump())
    grammar = sql.from_schema(dump + "/* ; */ ALTER TABLE a RENAME old TO new -- the end")
    assert accepts(grammar, "SELECT new FROM a")
    assert not accepts(grammar, "SELECT old FROM a")
    assert not accepts(grammar, "SELECT g FROM ghost")


def test_a_connection_gives_its_own_functions_collations_and_databases():
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            """CREATE TABLE t (a); CREATE TEMP TABLE t (b); CREATE VIEW v AS SELECT gone FROM t;
            ATTACH ':memory:' AS other; CREATE TABLE other.u (c);"""
        )
        db.create_function("regexp", 2, lambda *_: True)
        db.create_collation("reversed", lambda *_: 0)
        db.row_factory, db.text_factory = lambda *_: None, bytes
        grammar = sql.grammar(db)
    assert accepts(grammar, "SELECT b COLLATE reversed FROM t, u WHERE c REGEXP 'x'")
    assert accepts(grammar, "SELECT a, c FROM main.t, other.u")
    assert not accepts(grammar, "SELECT a FROM t")
    assert not accepts(grammar, "SELECT load_extension('x')")
    assert grammar.warnings == ("the view 'v' is left out: no such column: gone",)
    with pytest.raises(gm.GrammarError, match="closed database"):
        sql.grammar(db)


def test_sqlite_gives_its_keys_as_the_tables_spell_them():
    database = sources.read(
        """CREATE TABLE Users (b, Id, PRIMARY KEY (id, b)); CREATE TABLE t (x, y, z REFERENCES gone,
        FOREIGN KEY (X, y) REFERENCES users, FOREIGN KEY (y) REFERENCES USERS (ID));"""
    )
    assert database.tables[0].primary_key == ("Id", "b")
    assert database.tables[1].foreign_keys == (
        (("x", "y"), "main", "Users", ("Id", "b")),
        (("y",), "main", "Users", ("Id",)),
    )


def test_sqlite_gives_its_catalogue_but_no_function_about_itself():
    grammar = sql.grammar(DDL)
    assert accepts(
        grammar, "SELECT tbl_name, p.pk FROM sqlite_master, pragma_table_info('items') p"
    )
    for function in ("last_insert_rowid", "changes", "sqlite_version"):
        assert not accepts(grammar, f"SELECT {function}()")


def test_hidden_columns_can_be_named_but_are_not_in_a_star():
    grammar = sql.from_schema("CREATE VIRTUAL TABLE notes USING fts5 (body)")
    assert accepts(grammar, "SELECT bm25(notes) FROM notes WHERE notes MATCH 'a' ORDER BY rank")
    assert not accepts(grammar, "SELECT rank FROM (SELECT * FROM notes)")


def test_the_names_of_a_mapping_stay_names():
    name = 'a"); DROP TABLE t; --'
    grammar = sql.from_schema({"t": ("x",), name: [name]})
    assert accepts(grammar, f"SELECT x, [{name}] FROM t, [{name}]")
    assert not accepts(grammar, "SELECT rowid FROM t")


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"t": "abc"}, "'t' needs a list of column names"),
        ({"t": []}, "'t' needs a list of column names"),
        ({"t": ["a", "A"]}, "'t': duplicate column name"),
        ({"t": ["a\0"]}, "the table 't'"),
        ({1: ["a"]}, "must be a string"),
        ({}, "no table or view"),
        (["t"], "not list"),
        ("CREATE TABLE a (x);\nCREATE TABLE b (y,);", "line 2, column 1: near"),
        ("CREATE TABLE a (x);\nCREATE TABLE b ('y", "line 2, column 1: unrecognized"),
        ("CREATE TABLE a (\ud800)", "line 1"),
        ("CREATE VIRTUAL TABLE a USING dbstat", "must use one of"),
    ],
)
def test_a_bad_schema_is_explained(schema, message):
    with pytest.raises(gm.GrammarError, match=message):
        sql.from_schema(schema)


def test_untrusted_text_touches_no_file(tmp_path):
    (tmp_path / "shop.sql").write_text(DDL, encoding="utf-8")
    for text in (str(tmp_path / "shop.sql"), f"{DDL} ATTACH '{tmp_path / 'new.db'}' AS other"):
        with pytest.raises(gm.GrammarError, match="expected a definition"):
            sql.from_schema(text)
    skipped = f"VACUUM INTO '{tmp_path / 'copy.db'}'; PRAGMA query_only = ON; {DDL}"
    assert accepts(sql.from_schema(skipped), "SELECT name FROM items")
    assert [path.name for path in tmp_path.iterdir()] == ["shop.sql"]


def test_untrusted_views_are_read_and_their_errors_keep_their_place():
    view = DDL + "CREATE VIEW v AS SELECT name AS n FROM items;"
    assert sql.from_schema(view) == sql.grammar(view)
    with pytest.raises(gm.GrammarError) as raised:
        sql.from_schema(view + "\nCREATE VIEW w AS SELECT FROM")
    assert raised.value.line == 4


def test_a_long_mapping_is_one_schema_and_is_limited_by_its_size():
    tables = {f"t{n}": [f"c{n}"] for n in range(210)}
    grammar = sql.from_schema({**tables, "json_each": ["x"]})
    assert accepts(grammar, "SELECT c0, c209, x FROM t0, main.t209, json_each")
    assert not accepts(grammar, "SELECT 1 FROM json_each('[]')")
    with pytest.raises(gm.GrammarError, match='table "T0" already exists'):
        sql.from_schema({**tables, "T0": ["x"]})
    with pytest.raises(gm.LimitError, match="too many tables"):
        sql.from_schema({f"t{n}": ["x"] for n in range(8000)})


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"


@pytest.mark.parametrize(
    "text",
    [
        f"CREATE TABLE t AS {ENDLESS}",
        f'create /* as */ temp table if not exists temp."t"as {ENDLESS} ORDER BY 1; -- end',
        f"CREATE TABLE t AS SELECT (SELECT count(*) FROM ({ENDLESS})) AS i",
        f"CREATE VIEW v AS {ENDLESS}; CREATE TABLE t AS SELECT * FROM v",
        f"CREATE TABLE t (i); INSERT INTO t {ENDLESS}",
        f"CREATE TABLE t (i); CREATE TRIGGER g AFTER INSERT ON t BEGIN {ENDLESS}; END;"
        "INSERT INTO t VALUES (1)",
        "CREATE TABLE t AS SELECT hex(zeroblob(2000000000)) AS i",
        "CREATE TABLE t (i); CREATE TABLE IF NOT EXISTS t AS SELECT j FROM gone",
    ],
)
def test_no_query_in_a_schema_is_run(text):
    database = loading.from_text(text, 3.0)
    assert [column.name for column in database.tables[0].columns] == ["i"]


def test_a_table_made_from_a_query_has_the_columns_that_sqlite_gives_it():
    text = DDL + "CREATE TABLE t AS SELECT *, items.name, (größe), 1 + 1, true, rowid FROM items;"
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(text)
        made, real = (sources.read(source).tables[1].columns for source in (text, db))
    assert [column.name for column in made] == [column.name for column in real]
    with pytest.raises(gm.GrammarError, match="line 3, column 1: no such column: gone"):
        sql.grammar(DDL + "CREATE TABLE t AS SELECT gone FROM items")


@pytest.mark.skipif(sys.version_info < (3, 11), reason="sqlite3 has no setlimit")
def test_an_index_cannot_compute_a_huge_value():
    notes = "CREATE VIRTUAL TABLE notes USING fts5 (body);"
    with pytest.raises(gm.GrammarError, match="too big"):
        sql.from_schema(notes + "CREATE INDEX i ON notes_data (zeroblob(id + 99000000))")


@pytest.mark.parametrize("read", [sql.grammar, sql.from_schema])
def test_a_view_that_doubles_at_each_level_is_stopped(read):
    levels = "".join(f", c{n + 1} AS (SELECT 1 FROM c{n} a, c{n} b)" for n in range(50))
    with pytest.raises(gm.LimitError, match="takes more than"):
        read(f"CREATE VIEW v AS WITH c0 AS (SELECT 1){levels} SELECT 1 FROM c50")


@pytest.mark.parametrize(
    "source",
    [
        "oracle+oracledb://ada:hunter2@db.invalid/shop",
        "postgresql://ada:a@b/c;d hunter2@db.invalid/shop",
        "redshift://db.invalid/shop?user=ada&password=a@hunter2",
        "mssql:///?odbc_connect=UID%3Dada%3BPWD%3Dhunter2",
        "jdbc:sqlserver://db.invalid;user=ada;password=hunter2",
        "jdbc:oracle:thin:ada/hunter2@db.invalid",
        "ada:hunter2@tcp(db.invalid)/shop",
        "ada/hunter2@db.invalid",
        "file:shop.db?key=hunter2",
        "host=db.invalid password = 'a hunter2' dbname=shop",
        "Server=db.invalid;Uid=ada;Pwd={a;hunter2};",
        "DATABASE_URL=mysql://ada:hunter2@db.invalid/shop\n",
        DDL + "CREATE USER ada WITH PASSWORD 'hunter2';",
        DDL + "CREATE USER ada IDENTIFIED BY hunter2;",
        "CREATE ROLE bob PASSWORD E'hunter2';",
        "CREATE ROLE bob PASSWORD $$hunter2$$;",
        "CREATE ROLE bob PASSWORD 'a''b hunter2';",
        "CREATE TABLE t(a) 'mysql://bob:hunter2@db.invalid/x';",
        "CREATE TABLE t(a) PASSWORD 'hunter2';",
        DDL + "PRAGMA key = 'hunter2'; CREATE TABLE (",
    ],
)
def test_an_error_repeats_no_password(source):
    for read in (sql.grammar, sql.from_schema, lambda text: sql.grammar(Path(text))):
        with pytest.raises(gm.GrammarError) as raised:
            read(source)
        assert "hunter2" not in str(raised.value)
        assert (raised.value.__cause__, raised.value.__context__) == (None, None)


def test_an_error_keeps_what_is_no_password():
    with pytest.raises(gm.GrammarError, match=r"mssql://\*+@db\.invalid/shop: a URL must begin"):
        sql.grammar("mssql://ada:hunter2@db.invalid/shop")
    with pytest.raises(gm.GrammarError, match=r"/none/ada@home/day=1/shop\.db: No such file"):
        sql.grammar("/none/ada@home/day=1/shop.db")
    with pytest.raises(gm.GrammarError, match=r"password TEXT PRIMARY KEY,\)"):
        sql.grammar("CREATE TABLE users (password TEXT PRIMARY KEY,)")
    ddl = """CREATE TABLE t ("password" TEXT, "token" TEXT, PRIMARY KEY "a", b)"""
    with pytest.raises(gm.GrammarError) as raised:
        sql.grammar(ddl)
    assert ddl in str(raised.value)
