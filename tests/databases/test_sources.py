"""Every way to read a server gives what the server has, and leaves its connection as it was."""

import subprocess
import traceback
from contextlib import closing
from importlib import import_module

import psycopg
import pytest
import sqlalchemy
from typer.testing import CliRunner

import gramask as gm
from gramask.cli import app
from gramask.languages import sql
from gramask.languages.sql import sources
from tests.databases.schemas import FOLDER, calls, outline
from tests.databases.servers import program

both = pytest.mark.parametrize("dialect", ["postgres", "mysql"])
postgres = pytest.mark.parametrize("dialect", ["postgres"])
mysql = pytest.mark.parametrize("dialect", ["mysql"])


def run(command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def mysql_options(login):
    given = (f"--{key}={value}" for key, value in login.items() if key != "database")
    return ["--no-defaults", "--default-character-set=utf8mb4", *given, login["database"]]


def names(database):
    return {table.name for table in database.tables if not table.is_system}


@pytest.fixture
def url(dialect, request):
    return request.getfixturevalue(f"{dialect}_url")


@pytest.mark.parametrize("options", [["--schema-only"], ["--clean"], ["--inserts", "--create"]])
def test_postgres_its_ddl_and_its_dumps_agree(postgres_url, options):
    path = FOLDER / "postgres.sql"
    run([program("psql"), "--set=ON_ERROR_STOP=1", f"--file={path}", postgres_url])
    live = sources.read(postgres_url)
    assert outline(live)["public", "drafts"][2] == [(("author",), "public", "people", ("user_id",))]
    assert live.types == {"mood", "address", "price"}
    for text in (path.read_text(), run([program("pg_dump"), *options, postgres_url])):
        database = sources.read_untrusted(text)
        assert outline(database) == outline(live)
        for each in (live, database):
            assert calls(each, "taxed", "purge", "touch") == {
                ("taxed", "scalar", n) for n in (1, 2)
            }
            (best,) = (f for f in each.table_functions if f.name == "best")
            assert [column.name for column in best.columns] == ["who", "spent"]
        assert database.search_path == live.search_path == ("pg_catalog", "public")
        assert (database.types, database.warnings) == (live.types, live.warnings)


@pytest.mark.parametrize("options", [["--no-data"], ["--databases"], ["--compact"]])
def test_mysql_its_ddl_and_its_dumps_agree(mysql_url, mysql_login, options):
    ddl, login = (FOLDER / "mysql.sql").read_text(), mysql_options(mysql_login)
    run([program("mariadb"), *login], ddl)
    live = sources.read(mysql_url)
    assert outline(live)[None, "orders"][2] == [(("user_id",), None, "People", ("id",))]
    for text in (ddl, run([program("mariadb-dump"), *login, "--routines", *options])):
        database = sources.read_untrusted(text)
        assert outline(database) == outline(live)
        assert calls(database, "taxed", "purge_all") == {("taxed", "scalar", 1)}
        assert calls(live, "taxed", "purge_all") == {("taxed", "scalar", 1)}
        assert database.warnings == live.warnings


def connect(driver, request):
    """With a cursor that gives dicts, where the driver has one."""
    module = pytest.importorskip(driver)
    if driver == "psycopg":
        return module.connect(request.getfixturevalue("url"), row_factory=module.rows.dict_row)
    if driver == "psycopg2":
        factory = import_module("psycopg2.extras").RealDictCursor
        return module.connect(request.getfixturevalue("url"), cursor_factory=factory)
    url = sqlalchemy.make_url(request.getfixturevalue("url"))
    login = url.translate_connect_args(username="user")
    if driver in ("pymysql", "MySQLdb"):
        login["cursorclass"] = import_module(f"{driver}.cursors").DictCursor
    return module.connect(**login)


@pytest.mark.parametrize(
    ("dialect", "driver"),
    [("postgres", driver) for driver in ("psycopg", "psycopg2", "pg8000")]
    + [("mysql", driver) for driver in ("pymysql", "MySQLdb", "mysql.connector")],
)
def test_each_driver_keeps_its_transaction(dialect, driver, connection, url, request):
    def count(own):
        cursor = own.cursor()
        cursor.execute("SELECT * FROM t")
        return len(cursor.fetchall())

    connection.cursor().execute("CREATE TABLE t (größe int PRIMARY KEY)")
    with closing(connect(driver, request)) as own:
        assert sources.read(own) == sources.read(connection)
        if dialect == "postgres":
            idle = "SELECT FROM pg_stat_activity WHERE state ~ 'idle in' AND datname = %s"
            assert not connection.execute(idle, [connection.info.dbname]).fetchall()
        own.cursor().execute("INSERT INTO t VALUES (1)")
        assert sql.grammar(own).accepts("SELECT größe FROM t")
        assert (count(own), count(connection)) == (1, 0)
        own.rollback()
        assert count(own) == 0
        own.rollback()
    with pytest.raises(gm.GrammarError, match="cannot read the database's schema"):
        sql.grammar(own)


def test_postgres_shows_uncommitted_tables_and_survives_a_failed_read(postgres_url):
    with psycopg.connect(postgres_url) as own:
        own.execute("CREATE TABLE t (a int); CREATE TEMP TABLE t (b int)")
        grammar = sql.grammar(own)
        assert grammar.accepts("SELECT b FROM t") and grammar.accepts("SELECT a FROM public.t")
        assert not grammar.accepts("SELECT a FROM t")
        own.execute("CREATE ROLE blind; REVOKE SELECT ON pg_proc FROM PUBLIC; SET ROLE blind")
        with pytest.raises(gm.GrammarError, match="permission denied"):
            sql.grammar(own)
        own.execute("RESET ROLE; SELECT b FROM t")
        own.rollback()


def test_postgres_shows_what_a_role_may_read(postgres_url):
    with psycopg.connect(postgres_url) as own:
        own.execute(
            """CREATE TABLE t (a int, pay int); CREATE TABLE u (b int); CREATE ROLE guest;
            CREATE SCHEMA s; CREATE TABLE s.v (c int); GRANT SELECT ON s.v TO guest;
            GRANT SELECT (a) ON t TO guest; SET ROLE guest"""
        )
        assert outline(sources.read(own)) == {("public", "t"): ([("a", False, "number")], (), [])}
        own.rollback()


@postgres
def test_postgres_follows_the_search_path_and_its_users_operators(connection):
    connection.execute(
        """CREATE SCHEMA s; CREATE TABLE s.t (a text, n int); CREATE TABLE t (b text);
        SET search_path = s, public; CREATE EXTENSION pg_trgm"""
    )
    database = sources.read(connection)
    assert database.search_path == ("pg_catalog", "s", "public")
    assert outline(database)["s", "t"][0] == [("a", False, ""), ("n", False, "number")]
    assert calls(database, "similarity", "set_limit") == {("similarity", "scalar", 2)}


@mysql
def test_mysql_has_its_own_settings_and_leaves_out_a_broken_view(connection):
    cursor = connection.cursor()
    for statement in ("TABLE t (a int)", "TABLE u (b int)", "VIEW v AS SELECT b FROM u"):
        cursor.execute(f"CREATE {statement}")
    cursor.execute("DROP TABLE u")
    assert sources.read(connection).double_quoted_strings
    cursor.execute("SET sql_mode = 'ANSI'")
    database = sources.read(connection)
    assert not database.double_quoted_strings
    assert names(database) == {"t"}
    assert "'v' is left out" in database.warnings[0]


@both
def test_sqlalchemy_urls_and_the_command_line(dialect, connection, url):
    connection.cursor().execute("CREATE TABLE t (a int)")
    expected = sources.read(connection)
    driver = "postgresql+psycopg" if dialect == "postgres" else "mysql+pymysql"
    address = sqlalchemy.make_url(url).set(drivername=driver)
    engine = sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool)
    assert sources.read(url) == sources.read(address) == sources.read(engine) == expected
    with engine.connect() as own:
        own.exec_driver_sql("INSERT INTO t VALUES (1)")
        assert sources.read(own) == expected
        assert own.exec_driver_sql("SELECT a FROM t").all() == [(1,)]
    command = ["check", "--language", "sql", "--context", url, "-"]
    for query, status in (("SELECT now(), a FROM t", 0), ("SELECT b FROM t", 1)):
        assert CliRunner().invoke(app, command, input=query).exit_code == status


@both
def test_a_wrong_password_is_not_repeated(url):
    wrong = sqlalchemy.make_url(url).set(password="hunter2").render_as_string(hide_password=False)
    with pytest.raises(gm.GrammarError, match=r"authentication failed|Access denied") as raised:
        sql.grammar(wrong)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
