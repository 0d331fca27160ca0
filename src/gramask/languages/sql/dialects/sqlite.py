"""SQLite."""

from __future__ import annotations

from gramask.languages.sql.dialect import Dialect, words
from gramask.languages.sql.names import Naming

# SQLite reads its other keywords as names wherever the keyword would make no sense.
_NAMING = Naming(
    reserved=words(
        """add all alter and as autoincrement between case cast check collate commit constraint
        create current_date current_time current_timestamp default deferrable delete distinct drop
        else escape except exists foreign from group having in index insert intersect into is isnull
        join limit not nothing notnull null on or order primary raise recursive references returning
        select set table then to transaction union unique update using values when where window
        with"""
    ),
    continuing=words(
        "cross filter full glob indexed inner left like match natural outer over regexp right"
    ),
    quotes='"`[',
)

SQLITE = Dialect(
    title="SQLite",
    columns=_NAMING,
    tables=_NAMING,
    rule_files=("sqlite",),
    collation="binary",
    patterns={
        "other-operator": r"[%&|]|\|\||<<|>>|->>?",
        "comparison": "[<>=!]=|<>|[<>=]",
        "parameter": r"\?(?:[1-9][0-9]{0,2})?|[:@$][A-Za-z_][A-Za-z0-9_]{0,62}",
        "other-number": "0[xX][0-9a-fA-F]{1,15}",
    },
    takes_constraint=frozenset({"comma", "cross", "inner", "outer"}),
    needs_constraint=frozenset(),
    has_column_lists=False,
    has_loose_scopes=True,
    needs_join_in_brackets=False,
    alias_clauses=frozenset({"where", "group", "having", "order"}),
    needs_recursive=False,
    label_quotes="'",
    rowids=words("rowid oid _rowid_"),
    expression_names="text",
    renames_repeats=True,
)
