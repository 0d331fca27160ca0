"""Reads the DDL of PostgreSQL, MySQL and DuckDB, as people write it and as their tools dump it.

sqlglot reads the queries in it. The definitions around them are read here, for names, types and
keys alone, since sqlglot refuses a whole table for any one option that it does not know.
"""
