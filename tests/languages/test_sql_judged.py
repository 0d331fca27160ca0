"""Listed and random queries, with the embedded databases as judges."""

import sqlite3
from contextlib import closing

import duckdb
import pytest
import sql_checks


@pytest.fixture(params=["sqlite", "duckdb"])
def judge(request):
    with closing({"sqlite": sqlite3, "duckdb": duckdb}[request.param].connect(":memory:")) as db:
        yield sql_checks.Judge(request.param, db)


class TestEmbedded(sql_checks.Tests):
    pass
