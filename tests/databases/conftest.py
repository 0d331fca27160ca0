"""Empty databases of each dialect.

The servers are started when a test first needs them, unless GRAMASK_TEST_POSTGRES or
GRAMASK_TEST_MYSQL holds the URL of a scratch server that is already running.
"""

import os
import secrets
import sqlite3
from contextlib import closing, nullcontext
from urllib.parse import urlsplit

import duckdb
import psycopg
import pymysql
import pytest

from tests.databases import servers


def _server(variable, start):
    return nullcontext(os.environ[variable]) if variable in os.environ else start()


def _mysql_login(url):
    parts = urlsplit(url)
    login = {"host": parts.hostname, "port": parts.port, "database": parts.path[1:] or None}
    return {**login, "user": parts.username, "password": parts.password}


def _scratch(server_url, connection, dropping=""):
    name = f"scratch_{secrets.token_hex(4)}"
    with closing(connection):
        connection.cursor().execute(f"CREATE DATABASE {name}")
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        connection.cursor().execute(f"DROP DATABASE {name} {dropping}")


@pytest.fixture(scope="session")
def postgres_server():
    with _server("GRAMASK_TEST_POSTGRES", servers.postgres) as url:
        yield url


@pytest.fixture(scope="session")
def mysql_server():
    with _server("GRAMASK_TEST_MYSQL", servers.mariadb) as url:
        yield url


@pytest.fixture
def postgres_url(postgres_server):
    connection = psycopg.connect(postgres_server, autocommit=True)
    yield from _scratch(postgres_server, connection, "WITH (FORCE)")


@pytest.fixture
def mysql_url(mysql_server):
    yield from _scratch(mysql_server, pymysql.connect(**_mysql_login(mysql_server)))


@pytest.fixture
def mysql_login(mysql_url):
    """The keywords of a driver's `connect`."""
    return _mysql_login(mysql_url)


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mysql"])
def dialect(request):
    """Parametrise a test by `dialect` to choose among them."""
    return request.param


@pytest.fixture
def connection(dialect, request):
    """To an empty database. It commits each statement, so an error spoils no later one."""
    match dialect:
        case "sqlite":
            made = sqlite3.connect(":memory:", isolation_level=None)
        case "duckdb":
            made = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
        case "postgres":
            made = psycopg.connect(request.getfixturevalue("postgres_url"), autocommit=True)
        case "mysql":
            made = pymysql.connect(**request.getfixturevalue("mysql_login"), autocommit=True)
    with closing(made):
        yield made
