"""What the SQL language accepts and blocks. SQLite confirms each case."""

import sqlite3

import pytest
from sql_checks import ended
from support import ENGINE, accepts, allowed, is_viable

from gramask.languages import sql

DDL = """
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, "first name", age, boss);
CREATE TABLE orders (id, user_id, total, "order", "Größe");
CREATE TABLE user (key PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX by_total ON orders (total);
CREATE VIEW big AS SELECT user_id, sum(total) AS spent, count(*) FROM orders GROUP BY 1;
"""
DB = sqlite3.connect(":memory:")
DB.executescript(DDL)
GRAMMAR, OPEN = sql.grammar(DB), sql.grammar(DB, open_names=True)

VALID = """
SELECT 1
select NAME from USERS;
SELECT*  FROM users
SELECT DISTINCT(name), [first name], `age`, "boss" AS 'the boss' FROM main.users
SELECT "order", größe, rowid FROM orders INDEXED BY by_total WHERE total>-1e3 AND NOT(id IS NULL)
SELECT spent, "count(*)" FROM big
SELECT T2.total, t1.* FROM users AS T1 LEFT OUTER JOIN orders t2 ON T1.id = T2.user_id
SELECT t3.spent FROM users t1 JOIN orders t2 JOIN big t3
SELECT id, users.id, orders.id FROM users JOIN orders USING (id)
SELECT id, name, total FROM users NATURAL JOIN orders
SELECT u.name FROM (users u FULL JOIN orders USING (id)) JOIN users b ON b.id = u.boss
SELECT "left".name, "my table".total FROM users AS "left", orders AS [my table]
SELECT name, (SELECT max(total) FROM orders o WHERE o.user_id = u.id) FROM users u
SELECT (SELECT name FROM orders) FROM users
SELECT name FROM users WHERE EXISTS (SELECT 1 FROM orders WHERE user_id = users.id AND age > 3)
SELECT s.name, s.total FROM (SELECT name, total FROM users, orders) AS s WHERE s.total > 1
SELECT * FROM (SELECT count(*) AS n FROM users) WHERE n > 1
WITH a (x, y) AS (VALUES (1, 2), (3, 4)), b AS MATERIALIZED (SELECT x+y z FROM a) SELECT z FROM b
WITH users AS (SELECT total FROM orders) SELECT total FROM users
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9) SELECT sum(i) FROM n
WITH t AS (SELECT id, 0 AS d FROM users UNION SELECT u.id, d + 1 FROM users u, t) SELECT * FROM t
SELECT name FROM users EXCEPT VALUES (1) UNION SELECT total FROM orders ORDER BY total, 1
SELECT u.name FROM users u INTERSECT SELECT key FROM user ORDER BY name COLLATE nocase LIMIT 1, 2
SELECT age, count(*) AS n FROM users GROUP BY 1 HAVING n > 1 ORDER BY n DESC NULLS LAST, max(id)
SELECT users.id AS id FROM users, orders ORDER BY id LIMIT 3 OFFSET (SELECT count(*) FROM user)
SELECT age + 1 AS older FROM users WHERE older BETWEEN 1 AND 2 AND name NOT LIKE 'a''%' ESCAPE '!'
SELECT rank() OVER (PARTITION BY boss ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM users
SELECT sum(age) FILTER (WHERE id) OVER v FROM users WINDOW w AS (), v AS (w ORDER BY age)
SELECT sum(count(*)) OVER (), count(DISTINCT age), max(age, id) FROM users GROUP BY boss
SELECT CASE name WHEN "x" THEN TRUE ELSE x'00' END, CAST(age AS DECIMAL(5, 2)) || 'a' FROM users
SELECT name FROM users WHERE name IN ("Ann", 'Bo') OR name = "total" OR id NOT IN user
SELECT name FROM users WHERE (id, age) IN (SELECT id, total FROM orders) OR (id, age) < (1, 2)
SELECT name FROM users WHERE EXISTS (SELECT 1 FROM json_each(name) j WHERE j.value = name ->> '$.a')
""".strip().splitlines()

GHOSTS = """
SELECT name FROM orders
SELECT name FROM orders WHERE 1
SELECT name FROM people
SELECT nam FROM users
SELECT "nam" FROM users
SELECT grÖße FROM orders
SELECT * FROM users WHERE total
SELECT u.total FROM users u
SELECT u.total FROM users AS [u]
SELECT users.name FROM users AS u
SELECT "left".name FROM users LEFT JOIN user
SELECT id FROM users, orders
SELECT name FROM users a JOIN users b ON 1
SELECT 1 FROM users JOIN user ON id = key JOIN orders
SELECT 1 FROM users JOIN orders USING (name)
SELECT 1 FROM users, orders WHERE id = 1
SELECT 1 FROM users, orders WHERE name = "id"
SELECT name = "id" FROM users, orders
SELECT * FROM users FULL JOIN orders USING (id), users b
SELECT rowid FROM user
SELECT (SELECT total FROM user) FROM users
SELECT 1 FROM users u, (SELECT u.id FROM orders)
SELECT name FROM (SELECT name AS n FROM users)
SELECT age AS a, a FROM users
SELECT age FROM users LIMIT age
SELECT (WITH c AS (SELECT 1) SELECT 1 FROM c) FROM c
WITH users AS (SELECT 1 AS x) SELECT name FROM users
WITH a AS (SELECT name FROM users), users AS (SELECT 1) SELECT * FROM a
SELECT x.* FROM users
SELECT median2(age) FROM users
SELECT name COLLATE klingon FROM users ORDER BY 1
SELECT name FROM users WHERE name REGEXP 'a'
SELECT rank() OVER w FROM users
SELECT age--1 FROM users
""".strip().splitlines()

OTHER_ERRORS = """
SELECT abs(age, 1) FROM users
SELECT substr(name) FROM users
SELECT rank(), name FROM users
SELECT name FROM users WHERE count(*) > 1
SELECT count(*) AS total FROM users WHERE total > 1
SELECT sum(count(*)) + 1 FROM users
SELECT name FROM users ORDER BY count(*)
SELECT name FROM users ORDER BY 2
SELECT count(*) FROM users GROUP BY 1
SELECT name FROM users HAVING 1
SELECT name FROM users UNION SELECT id, total FROM orders
SELECT name FROM users UNION SELECT total FROM orders ORDER BY age
SELECT 1 IN (SELECT id, total FROM orders)
VALUES (1, 2), (3)
SELECT FROM users
SELECTname FROM users
""".strip().splitlines()


def error_of(query):
    try:
        DB.execute(f"EXPLAIN {query}")
    except sqlite3.ProgrammingError:  # it was prepared, but has parameters
        pass
    except sqlite3.Error as error:
        return str(error)
    return None


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 39), reason="FULL JOIN is newer")
@pytest.mark.parametrize("query", VALID)
def test_valid_queries_are_accepted(query):
    assert error_of(query) is None
    assert accepts(GRAMMAR, query)
    assert accepts(OPEN, query)


@pytest.mark.parametrize("query", GHOSTS)
def test_ghosts_are_blocked(query):
    assert not accepts(GRAMMAR, query)
    if '"nam"' not in query:  # which SQLite takes for a string
        assert error_of(query) is not None


@pytest.mark.parametrize("query", OTHER_ERRORS)
def test_other_errors_are_blocked(query):
    assert not accepts(GRAMMAR, query)
    assert error_of(query) is not None


def test_open_names_admit_ghosts_but_no_bad_syntax():
    assert accepts(OPEN, "SELECT median2(p.salary) FROM people q")
    assert not accepts(OPEN, "SELECT name FROM users WHERE")


def test_the_select_list_narrows_which_table_can_take_an_alias():
    assert is_viable(GRAMMAR, "SELECT u.total FROM orders u ")
    assert not is_viable(GRAMMAR, "SELECT u.total FROM users u ")
    assert is_viable(GRAMMAR, "SELECT u.total FROM users u2 ")


def test_long_lists_deep_indents_comments_and_parameters():
    idle = "".join(f"user u{n}, " for n in range(20))
    assert accepts(GRAMMAR, f"SELECT x.total FROM {idle}orders x")
    assert accepts(GRAMMAR, f"SELECT name -- all\r\n{' ' * 120}FROM/**/users; -- done")
    assert accepts(GRAMMAR, "SELECT name FROM users WHERE id IN (?, ?2, :id, @id, $id)")


BENT = [
    "SELECT name FROM users GROPBy",
    "SELECT name FROM users WHERе",
    "SELECT name FROM users wher",
    "SELECT name FROM users whereedits",
    "SELECT name FROM users INNERJOI_ALL",
    "SELECT name FROM users USING_ALL",
    "SELECT name FROM users nameofeachuser",
    "SELECT name FROM users ORDER_1",
    "SELECT name FROM users ORRDE",
    "SELECT name FROM users WHITE",
    "SELECT name AS nаme FROM users",
    "SELECT name FULLName FROM users",
    "SELECT UserName1111111.name FROM users AS UserName1111111",
    "SELECT LENGTh(name) FROM users",
    "SELECT name FROm users",
]


@pytest.mark.parametrize("query", BENT)
def test_a_refused_word_cannot_be_bent_into_another(query):
    assert error_of(query) is None and not accepts(GRAMMAR, query)
    assert accepts(sql.grammar(DB, any_spelling=True), query)


def test_the_usual_spellings_are_left():
    assert accepts(GRAMMAR, "Select Group_Concat(User1.name) all_names From users User1")
    assert accepts(GRAMMAR, 'SELECT name AS FullNameOf, 1 "é", T1.id FROM users T1, user AS Keys')


def test_an_alias_of_the_greatest_length_is_no_dead_end():
    alias = "a" * 63
    assert not is_viable(GRAMMAR, f"SELECT 1 FROM users AS {alias}, orders AS {alias}")
    assert is_viable(GRAMMAR, f"SELECT 1 FROM users AS {alias}, orders AS {alias[1:]}")


def test_a_table_with_a_long_name_or_no_letter_is_a_qualifier():
    long = "t" * 70
    grammar = sql.grammar({long: ["a"], "#": ["b"]})
    assert accepts(grammar, f'SELECT {long}.a, "#".b FROM {long}, "#"')


def test_the_instructions_list_the_tables():
    assert 'orders(id, user_id, total, "order", Größe)' in GRAMMAR.instructions().splitlines()


def test_a_clause_that_cannot_begin_yet_does_not_begin_an_alias():
    assert not is_viable(GRAMMAR, "SELECT total FROM users WHERE")
    assert accepts(GRAMMAR, "SELECT 1 FROM users AS ORDERED, orders order_list")


def test_the_environment_reads_as_text():
    matcher = ENGINE.matcher(GRAMMAR)
    assert all(map(matcher.accept, b"SELECT u.name, total FROM user k,"))
    expected = "<in FROM; results u.name, total; sources k(key); needs total, u.name>"
    assert repr(matcher.environment) == expected


@pytest.mark.parametrize(
    "wanted",
    [
        "SELECT name, total, spent, a.age, b.total, c.key, id, ",
        "SELECT u.name, u.total, u.key, u.spent, u.id, u.age, ",
        "SELECT rank() OVER one, rank() OVER two, name, name, ",
        "SELECT `名前`, `a$b`, name, name, name, ",
    ],
)
def test_a_token_budget_meets_every_obligation(wanted):
    matcher, output = ENGINE.matcher(GRAMMAR, max_tokens=200), bytearray()
    for byte in (wanted + "1, " * 100).encode():
        options = allowed(matcher)
        if options == [256]:
            break
        output.append(byte if byte in options else options[0])
        assert matcher.accept(output[-1])
    assert matcher.is_complete and matcher.was_cut_short
    assert output.decode().startswith(wanted[:24])
    assert error_of(output.decode()) is None


@pytest.mark.parametrize("joined", ["(a", "a JOIN (b", "a JOIN (b JOIN c"])
def test_a_token_budget_closes_a_bracketed_join(joined):
    grammar = sql.grammar({"a": ["x"], "b": ["y"], "c": ["z"]}, dialect="postgres")
    prefix = f"SELECT x, q.x, z FROM {joined} "
    assert ended(grammar, prefix.encode(), len(prefix) + 160).startswith(prefix)
