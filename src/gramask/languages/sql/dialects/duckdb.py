"""DuckDB."""

from __future__ import annotations

from gramask.languages.sql.dialect import Dialect, words
from gramask.languages.sql.dialects.postgres import CONTINUING, RESERVED, TYPED_RULES
from gramask.languages.sql.names import Naming

_NAMING = Naming(
    reserved=RESERVED
    | words(
        """anti asof at by describe glob lambda pivot pivot_longer pivot_wider positional qualify
        semi show summarize unpack unpivot"""
    ),
    continuing=CONTINUING,
    quotes='"',
)

DUCKDB = Dialect(
    title="DuckDB",
    columns=_NAMING,
    tables=_NAMING,
    rule_files=("standard", "postgres", "duckdb"),
    collation="nocase",
    patterns={
        "other-operator": r"[%&|^]|\|\||<<|>>|->>?|!?~|!?~~\*?|//|\*\*|@>|<@|&&|\^@",
        "comparison": "[<>=!]=|<>|[<>=]",
        "parameter": r"\?|\$(?:[1-9][0-9]{0,2}|[A-Za-z_]\w{0,62})",
    },
    alias_clauses=frozenset({"select", "where", "having", "qualify", "order"}),
    has_keyword_fields=True,
    has_keyword_labels=True,
    needs_as=words(
        """centuries century day days decade decades exclude hour hours ignore microsecond
        microseconds millennia millennium millisecond milliseconds minute minutes month months
        precision quarter quarters rename replace respect second seconds varying week weeks without
        year years"""
    ),
    label_quotes="'",
    rowids=words("rowid"),
    has_row_values=True,
    has_window_modifiers=True,
    renames_repeats=True,
    values_column=("col", 0),
    typed_rules=TYPED_RULES,
)
