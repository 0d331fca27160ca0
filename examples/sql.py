"""Answers a question about a SQLite database with a query that can only name what exists.

python examples/sql.py "List the names of the customers whose city is Oslo."
"""

import sqlite3
import sys

import gramask as gm

DDL = """\
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, city TEXT);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, total REAL);
"""
ROWS = """\
INSERT INTO customers VALUES (1, 'Ada', 'Oslo'), (2, 'Bo', 'Lima'), (3, 'Cy', 'Oslo');
INSERT INTO orders VALUES (1, 1, 30.0), (2, 1, 12.5), (3, 2, 99.0);
"""


def main(question: str) -> None:
    db = sqlite3.connect(":memory:")
    db.executescript(DDL + ROWS)
    llm = gm.load("HuggingFaceTB/SmolLM2-135M-Instruct")
    try:
        query = llm.generate(question, gm.languages.sql.grammar(db), max_tokens=80).value
    except gm.TruncatedOutputError as error:
        sys.exit(f"{error.text}\nThe model did not finish this query: {error}")
    except gm.OverruledError as error:
        sys.exit(f"{error.text}\nThe model meant another query: {error}")
    print(query)
    db.set_progress_handler(lambda: True, 10_000_000)  # a valid query can still run for ever
    for row in db.execute(query):
        print(row)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]) or "List the names of the customers whose city is Oslo.")
