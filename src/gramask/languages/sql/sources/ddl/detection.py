"""The dialect of DDL that SQLite cannot read, by what only that dialect would have."""

from __future__ import annotations

import re

_HEADERS = {"postgres": r"PostgreSQL database (cluster )?dump", "mysql": r"(MySQL|MariaDB) dump"}
# In order: DuckDB has much of what PostgreSQL has.
_MARKS = {
    "mysql": r"""/\*! | \bauto_increment\b | \bengine\s?= | \bdefault\ charset\b
        | \bset\ (names|foreign_key_checks|sql_mode)\b | (?<!\bas)\ enum\ ?\( | \bdelimiter\ [;/$]
        | ,\ ?(unique\ |fulltext\ )?(key|index)\ `?\w+`?\ ?\( | \bon\ update\ current_timestamp
        | \b(use|add\ constraint)\ ` | \bcreate\ database\ [^;]{1,200};\ ?use\ """,
    "duckdb": r"""\ (struct|map|union)\ ?\( | \ u?hugeint\b | \ u(tiny|small|big)int\b
        | \bcreate\ (or\ replace\ )?(temp\w*\ )?macro\b | \bread_(csv|parquet|json)""",
    "postgres": r"""\w\ (big|small)?serial\b | \w\ (jsonb|bytea|timestamptz)\b | :: | \bpublic\.
        | \bwith(out)?\ time\ zone\b | \bas\ (identity|enum)\b | \bsearch_path\b | \bowner\ to\b
        | \bcreate\ (extension|domain|materialized)\b | \balter\ table\ only\b | \w\[\]
        | \bset\ (statement_timeout|client_encoding)\b | \bgen_random_uuid\b | \\c(onnect)?\ """,
}
_INERT = re.compile(r"'[^']*'?|\"[^\"]*\"?|--[^\r\n]*|/\*(?!!).*?(?:\*/|\Z)", re.S)
_READ = 1 << 20  # characters


def dialect_of(text: str) -> str | None:
    for dialect, header in _HEADERS.items():
        if re.search(f"-- {header}", text[:1000]):
            return dialect
    code = " ".join(_INERT.sub(" x ", text[:_READ]).lower().split())
    found = [dialect for dialect, mark in _MARKS.items() if re.search(mark, code, re.VERBOSE)]
    # DuckDB has ENUM(...) too, but MySQL has none of DuckDB's marks.
    return "duckdb" if "duckdb" in found else next(iter(found), None)
