"""DuckDB, SQLAlchemy and URLs as sources, and the dialect through each entry point."""

import socket
import traceback
from contextlib import closing

import duckdb
import pytest
import sqlalchemy as sa
from typer.testing import CliRunner

import gramask as gm
from gramask.cli import app
from gramask.integrations.serving.registry import Registry
from gramask.languages import sql
from gramask.languages.sql import sources
from tests.databases.schemas import FOLDER, calls, outline


def test_a_duckdb_file_and_its_ddl_agree(tmp_path):
    path, ddl = tmp_path / "shop.db", (FOLDER / "duckdb.sql").read_text(encoding="utf-8")
    with closing(duckdb.connect(path)) as connection:
        connection.execute(ddl)
    before = path.read_bytes()
    live, declared = sources.read(f"duckdb:///{path}"), sources.read(ddl, "duckdb")
    assert path.read_bytes() == before
    assert outline(live) == outline(declared)
    assert outline(live)["main", "orders"][2] == [(("user_id",), "main", "Users", ("id",))]
    assert live.types == declared.types == {"mood"}
    for database in (live, declared):
        assert calls(database, "spread", "nextval", "version") == {("spread", "group", 1)}
        assert calls(database, "taxed") == {("taxed", "scalar", 1), ("taxed", "scalar", 2)}
        assert not any("read" in function.name for function in database.table_functions)


def test_duckdb_keeps_its_transaction_and_follows_its_search_path():
    with closing(duckdb.connect()) as connection:
        connection.execute(
            """CREATE TABLE gone (a INT); CREATE VIEW v AS FROM gone; DROP TABLE gone;
            ATTACH ':memory:' AS other; CREATE TABLE other.u (a INT); CREATE SCHEMA s;
            SET search_path = 's'"""
        )
        assert "'v' is left out" in sources.read(connection).warnings[0]
        connection.execute("BEGIN; CREATE TABLE t (b INT); CREATE TEMP TABLE w (c INT)")
        connection.execute("SELECT 1").fetchone()
        grammar = sql.grammar(connection)
        assert grammar.accepts("SELECT a, b, c FROM other.u, t, w")
        assert not grammar.accepts("SELECT a FROM u")
        connection.execute("SELECT b FROM t; ROLLBACK")
        with pytest.raises(duckdb.CatalogException):
            connection.execute("SELECT b FROM t")
    with pytest.raises(gm.GrammarError, match="cannot read the database's schema"):
        sql.grammar(connection)


@pytest.fixture
def metadata():
    made = sa.MetaData()
    sa.Table(
        "users", made, sa.Column("id", sa.Integer, primary_key=True), sa.Column("Name", sa.Text)
    )
    sa.Table("orders", made, sa.Column("user_id", sa.ForeignKey("users.id")))
    return made


@pytest.mark.parametrize("dialect", sources.DIALECTS)
def test_metadata_gives_types_and_keys(metadata, dialect):
    users, orders, *_ = sources.read(metadata, dialect).tables
    family = "text" if dialect in ("postgres", "duckdb") else ""
    assert (users.primary_key, users.columns[1]) == (("id",), ("Name", "TEXT", family, False))
    assert orders.foreign_keys == ((("user_id",), users.schema, "users", ("id",)),)


@pytest.mark.parametrize("pool", [sa.StaticPool, sa.SingletonThreadPool])
def test_an_engine_with_one_connection_keeps_its_transaction(metadata, pool):
    engine = sa.create_engine("sqlite://", poolclass=pool)
    metadata.create_all(engine)
    with engine.connect() as connection:
        connection.exec_driver_sql("INSERT INTO users VALUES (1, 'a')")
        assert sources.read(engine) == sources.read(connection)
        assert connection.exec_driver_sql("SELECT id FROM users").all() == [(1,)]
    with pytest.raises(gm.UsageError, match="is sqlite, not mysql"):
        sql.grammar(engine, dialect="mysql")
    engine.dispose()


@pytest.mark.parametrize("scheme", ["postgres", "mysql", "postgresql+none"])
@pytest.mark.parametrize("password", ["hunter2", "a@hunter2", "hunter2/b", "a%40hunter2"])
def test_a_url_that_fails_repeats_no_password(scheme, password):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"{scheme}://ada:{password}@127.0.0.1:{deaf.getsockname()[1]}/shop"
        with pytest.raises(gm.GrammarError, match="cannot read") as raised:
            sql.grammar(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
    assert raised.value.__context__ is None


def test_a_mapping_takes_a_dialect_in_the_library_and_the_command_line(tmp_path):
    grammar = sql.from_schema({"t": ["a", "A"]}, dialect="postgresql")
    assert grammar.accepts('SELECT a::text, "A" FROM t')
    with pytest.raises(gm.GrammarError, match="duplicate column"):
        sql.from_schema({"t": ["a", "A"]}, dialect="mysql")
    with pytest.raises(gm.UsageError, match="not 'oracle'"):
        sql.grammar({"t": ["a"]}, dialect="oracle")
    (tmp_path / "t.yaml").write_text("t: [a]", encoding="utf-8")
    command = ["check", "--language", "sql", "--context", str(tmp_path / "t.yaml"), "-"]
    for options, status in (([], 1), (["--dialect", "mysql"], 0)):
        result = CliRunner().invoke(app, command + options, input="SELECT year(a) FROM t")
        assert result.exit_code == status


def test_a_request_takes_a_dialect_and_opens_no_url(tmp_path):
    registry = Registry(None, [])
    request = {"language": "sql", "environment": "CREATE TABLE t (a date)"}
    assert registry.grammar({**request, "dialect": "mysql"}).accepts("SELECT year(a) FROM t")
    with pytest.raises(gm.GrammarError, match="at #/dialect"):
        registry.grammar({**request, "dialect": "oracle"})
    with pytest.raises(gm.GrammarError, match="expected a definition"):
        registry.grammar({**request, "environment": f"sqlite:///{tmp_path}/a.db"})
