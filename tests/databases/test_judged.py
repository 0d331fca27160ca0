"""Listed and random queries, with the database servers as judges."""

import pytest
import sql_checks


@pytest.fixture
def judge(dialect, connection):
    return sql_checks.Judge(dialect, connection)


class TestServers(sql_checks.Tests):
    pass
