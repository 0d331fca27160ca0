"""MySQL and MariaDB."""

from __future__ import annotations

from gramask.languages.sql.dialect import Dialect, words
from gramask.languages.sql.names import Naming

_NAMING = Naming(
    reserved=words(
        """accessible add all alter analyze and as asc asensitive before between bigint binary blob
        both by call cascade case change char character check collate column condition constraint
        continue convert create cross cube cume_dist current_date current_role current_time
        current_timestamp current_user cursor database databases day_hour day_microsecond day_minute
        day_second dec decimal declare default delayed delete dense_rank desc describe deterministic
        distinct distinctrow div double drop dual each else elseif empty enclosed escaped except
        exists exit explain false fetch first_value float float4 float8 for force foreign from
        fulltext function generated get grant group grouping groups having high_priority
        hour_microsecond hour_minute hour_second if ignore in index infile inner inout insensitive
        insert int int1 int2 int3 int4 int8 integer intersect interval into is iterate join
        json_table key keys kill lag last_value lateral lead leading leave left like limit linear
        lines load localtime localtimestamp lock long longblob longtext loop low_priority match
        maxvalue mediumblob mediumint mediumtext middleint minute_microsecond minute_second mod
        modifies natural not nth_value ntile null numeric of offset on optimize option optionally or
        order out outer outfile over partition percent_rank precision primary procedure purge range
        rank read reads real recursive references regexp release rename repeat replace require
        resignal restrict return returning revoke right rlike row row_number rows schema schemas
        second_microsecond select sensitive separator set show signal smallint spatial specific sql
        sqlexception sqlstate sqlwarning ssl starting stored straight_join system table terminated
        then tinyblob tinyint tinytext to trailing trigger true undo union unique unlock unsigned
        update usage use using utc_date utc_time utc_timestamp values varbinary varchar varcharacter
        varying virtual when where while window with write xor year_month zerofill"""
    ),
    continuing=words("escape full sounds"),
    quotes="`",
)

MYSQL = Dialect(
    title="MySQL",
    columns=_NAMING,
    tables=_NAMING,
    rule_files=("standard", "mysql"),
    collation="utf8mb4_bin",
    patterns={
        "line-comment": "--[ \t]|#",
        "string": r"""'(?:[^'\\\x00]|''|\\[^\x00])*'|"(?:[^"\\\x00]|""|\\[^\x00])*" """.strip(),
        "other-operator": r"[%&|^]|\|\||&&|<<|>>|->>?",
        "comparison": "[<>!]=|<>|<=>|[<>=]",
        "parameter": r"\?|%(?:\([A-Za-z_]\w{0,62}\))?s|:[A-Za-z_]\w{0,62}",
        "other-number": "0x[0-9a-fA-F]{1,15}",
    },
    takes_constraint=frozenset({"cross", "inner", "outer"}),
    needs_constraint=frozenset({"outer"}),
    needs_subquery_alias=True,
    has_correlated_sources=False,
    needs_join_in_brackets=False,
    alias_clauses=frozenset({"group", "having", "order"}),
    has_narrow_having=True,
    has_keyword_fields=True,
    label_quotes="'\"",
)
