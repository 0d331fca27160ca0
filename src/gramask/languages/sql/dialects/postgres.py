"""PostgreSQL."""

from __future__ import annotations

from gramask.languages.sql.database import TypeFamily
from gramask.languages.sql.dialect import Dialect, words
from gramask.languages.sql.names import Naming

# DuckDB's parser descends from PostgreSQL's, and shares these.
RESERVED = words(
    """all analyse analyze and any array as asc asymmetric authorization binary both case cast check
    collate collation column concurrently constraint create cross current_date current_time
    current_timestamp default deferrable desc distinct do else end except false fetch for foreign
    freeze from full group having ilike in initially inner intersect into is isnull join lateral
    leading left like limit localtime localtimestamp natural not notnull null offset on only or
    order outer overlaps placing primary references returning right select similar some symmetric
    table tablesample then to trailing true union unique using variadic verbose when where window
    with"""
)
CONTINUING = words("between escape exists filter over values within")
TYPED_RULES: dict[str, frozenset[TypeFamily]] = {
    "arithmetic": frozenset({"text", "boolean"}),
    "matches": frozenset({"number", "time", "boolean"}),
}

_NAMING = Naming(
    reserved=RESERVED
    | words(
        """current_catalog current_role current_schema current_user grant session_user system_user
        user"""
    ),
    continuing=CONTINUING,
    quotes='"',
    folds_quoted=False,
)

POSTGRES = Dialect(
    title="PostgreSQL",
    columns=_NAMING,
    tables=_NAMING,
    rule_files=("standard", "postgres", "postgres_only"),
    collation="C",
    patterns={
        "other-operator": r"[%&|^#]|\|\||<<|>>|->>?|#>>?|#-(?!-)|!?~~?\*?|@[>@?]|<@|&&|\?[|&]?"
        "|<[-=#]>",
        "parameter": r"\$[1-9][0-9]{0,2}|%(?:\([A-Za-z_]\w{0,62}\))?s|:[A-Za-z_]\w{0,62}",
    },
    has_keyword_fields=True,
    has_keyword_labels=True,
    needs_as=words("char character day hour minute month precision second varying without year"),
    has_row_values=True,
    expression_names="function",
    typed_rules=TYPED_RULES,
)
