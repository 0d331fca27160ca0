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


def test_the_grammar_agrees_with_the_database(judge):
    sql_checks.check_listed_queries(judge)


@pytest.mark.parametrize("seed", sql_checks.SEEDS)
def test_no_ghost_is_accepted_and_few_valid_queries_are_not(judge, seed):
    sql_checks.check_random_queries(judge, seed)


@pytest.mark.parametrize("seed", sql_checks.SEEDS)
def test_random_words_make_no_ghost(judge, seed):
    sql_checks.check_random_walks(judge, seed)


@pytest.mark.parametrize("seed", sql_checks.SEEDS[::3])
def test_a_query_that_is_blocked_can_still_be_finished(judge, seed):
    sql_checks.check_endings(judge, seed)
