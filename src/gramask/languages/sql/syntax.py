"""SQLite's SELECT as EBNF, with holes wherever the environment has a say.

A word in capitals is that keyword in any case. `W` is white space, and `w` optional white space.
`@name` changes the environment and matches no text. A rule ending in `#` exists once for each
level, that is, with and without aggregates and windows. The holes are the rules of `_OPEN_HOLES`,
which gives each its widest filling. Precedence changes no name, so expressions are flat.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import gramask as gm
from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.sql import names
from gramask.languages.sql.state import LEVELS
from gramask.scope import Action

MAX_ALIAS_LENGTH, MAX_NAME_LENGTH = 32, 64
ROW_WIDTHS = range(2, 5)
# No two minus signs touch: they would begin a comment.
_SIGNS = r"(?:[-+~] ?){0,3}"
_SPACE = r"[ \t\r\n]{0,40}"

_STATEMENT = r"""
statement ::= w query w (";" [ \r\n]{0,2})?
query ::= (WITH (W RECURSIVE)? W cte (comma cte)* @select w)? arm
cte ::= cte-name (w "(" w cte-column (comma cte-column)* w ")" w | W)
        AS (W (NOT W)? MATERIALIZED)? w "(" w query @close-cte w ")"
cte-column ::= new-name
arm ::= SELECT (W (DISTINCT | ALL))? results after-results
      | VALUES @where w "(" w first-row w ")" later-rows (union | union-all | other-arm)?
value ::= expression0

any-results ::= first-entry (comma (result | star))*
first-entry ::= first-result | first-star
first-result ::= W result | bracketed-result alias?
first-star ::= W star | "*" @star
result ::= result-expression alias?
result-expression ::= expression3
bracketed-result ::= group3 tail3*
alias ::= W unmarked-result-name | as result-name
result-name ::= new-name | new-string
unmarked-result-name ::= unmarked-name
star ::= (qualifier ".")? "*" @star
qualifier ::= new-qualifier | odd-table

from ::= W FROM @from (W first-source | derived | bracketed-join) after-from
first-source ::= source | bracketed-join
bracketed-join ::= "(" w first-source w ")" @constrained after-source
source ::= table naming hint? after-source | derived
derived ::= "(" w @open-any query @close-derived w ")" naming after-source
table-arguments ::= w "(" w expression0 (comma expression0)? w ")"
joined ::= JOIN (W source | derived)
join ::= comma source | W left-kind? joined
left-kind ::= (INNER | CROSS | LEFT (W OUTER)?) W
right-kind ::= (RIGHT | FULL) @right (W OUTER)? W
right-join ::= W right-kind joined
natural-join ::= W NATURAL @natural W left-kind? joined
natural-right-join ::= W NATURAL @natural W right-kind joined
on ::= W ON @on spaced0 @constrained after-source
using ::= W USING w "(" w using-column using-next
using-more ::= comma using-column using-next
using-end ::= w ")" @constrained after-source
as ::= W AS W
not-indexed ::= W NOT W INDEXED
indexed-by ::= W INDEXED W BY W

where ::= W WHERE spaced0
group-by ::= W GROUP W BY @group (W group-term | group0 tail0*) (comma group-term)*
group-term ::= sorted0 | group-position collated?
having ::= W HAVING @having spaced1
clauses ::= @close-from where? (group-by having?)? after-arm
aggregate-clauses ::= @close-from where? group-by? having? after-arm
recursive-clauses ::= @close-from where? after-arm
windows ::= W WINDOW @window W definition after-window
more-windows ::= comma definition after-window
definition ::= defined-window W AS w window1
defined-window ::= new-window
forward-window ::= new-window

union ::= W union-word W arm
union-all ::= W union-all-word W arm
other-arm ::= W other-word W arm
union-word ::= UNION
union-all-word ::= UNION W ALL
other-word ::= INTERSECT | EXCEPT
direction ::= (W (ASC | DESC))? (W NULLS W (FIRST | LAST))?
collated ::= W COLLATE W collation
ordered-by ::= W ORDER W BY @order
compound-order ::= ordered-by W (
    compound-key direction (comma compound-key direction)*
  | first-arm-key collated? direction (comma first-arm-key collated? direction)*) limit?
limit ::= W LIMIT @limit spaced0 (W OFFSET spaced0 | comma expression0)?

closing-from ::= "\nFROM " closing-sources
closing-join ::= " CROSS JOIN " closing-sources
closing-windows ::= " WINDOW " closing-definitions
closing-more-windows ::= ", " closing-definitions

comma ::= w "," w
one-column ::= @open-1 query @close
type ::= (INTEGER | INT | BIGINT | SMALLINT | REAL | FLOAT | DOUBLE (W PRECISION)? | NUMERIC
  | DECIMAL | NUMBER | TEXT | STRING | CHAR | VARCHAR | BLOB | BOOLEAN | DATE | TIME | DATETIME
  | TIMESTAMP | SIGNED | UNSIGNED) (w "(" w count (comma count)? w ")")?
literal ::= string | blob | NULL | CURRENT_DATE | CURRENT_TIME | CURRENT_TIMESTAMP
no-arguments ::= w "(" w ("*" w)? ")"
quantified ::= w "(" w (DISTINCT | ALL) spaced0 w ")"
filter ::= w FILTER w "(" w WHERE spaced0 w ")"
frame ::= (ROWS | RANGE | GROUPS) W (preceding | current | BETWEEN W (
    preceding W AND W (count W PRECEDING | current | following)
  | current W AND W (current | following)
  | count W FOLLOWING W AND W following))
  (W EXCLUDE W (NO W OTHERS | current | GROUP | TIES))?
preceding ::= (UNBOUNDED | count) W PRECEDING
following ::= (UNBOUNDED | count) W FOLLOWING
current ::= CURRENT W ROW
"""

_EXPRESSIONS = r"""
expression# ::= term# tail#*
spaced# ::= spaced-term# tail#*
spaced-term# ::= W term# | group#
term# ::= signs atom# | NOT spaced-term# | rows#
atom# ::= number | nonnumber#
nonnumber# ::= literal | column# | call# | group# | case#
  | CAST w "(" w expression# W AS W type w ")" | EXISTS w "(" w @open-any query @close w ")"
group# ::= "(" w (expression# | one-column) w ")"
case# ::= CASE (spaced# (W WHEN compared-word# tail#* W THEN spaced#)+
  | (W WHEN spaced# W THEN spaced#)+) (W ELSE spaced#)? W END
arithmetic# ::= operator atom#
compared# ::= signs atom# | quoted-string
compared-word# ::= W compared# | group#
tail# ::= collated | binary#
binary# ::= arithmetic# | comparison compared# | W (AND | OR) spaced-term#
  | W IS (W NOT)? (W DISTINCT W FROM)? compared-word# | W (ISNULL | NOTNULL | NOT W NULL)
  | W (NOT W)? (
      BETWEEN compared-word# arithmetic#* W AND compared-word#
    | LIKE compared-word# (arithmetic#* W ESCAPE compared-word#)?
    | matching compared-word#
    | IN (w "(" w (listed# (comma listed#)* w | one-column w)? ")" | listed-table))
listed# ::= expression# | quoted-string
sorted# ::= (signs nonnumber# | signs number binary# | NOT spaced-term# | rows#) tail#*
order-term# ::= (sorted# | order-position collated?) direction
order# ::= ordered-by (W order-term# | group# tail#* direction) (comma order-term#)* limit?
partition# ::= PARTITION W BY spaced# (comma expression#)*
window-order# ::= ORDER W BY spaced# direction (comma expression# direction)*
ordered-frame# ::= window-order# (W frame)? | frame
window# ::= "(" w ((window-name (W ordered-frame#)? | partition# (W ordered-frame#)?
  | ordered-frame#) w)? ")"
over# ::= w OVER (w window# | named-window) @windowed
"""

_ROW = """
row{width}-# ::= "(" w expression# (comma expression#){{{others}}} w ")"
row-query{width}-# ::= "(" w @open-{width} query @close w ")"
row-test{width}-# ::= row{width}-# (
    (comparison | W IS (W NOT)? w) (row{width}-# | row-query{width}-#)
  | W (NOT W)? IN w row-query{width}-#)
"""

_OPEN_HOLES = r"""
name ::= known-name
cte-name ::= new-name
results ::= any-results
first-row ::= value (comma value)*
later-rows ::= (comma "(" w first-row w ")")*
after-results ::= from | aggregate-clauses
table ::= (name ".")? name table-arguments?
naming ::= ((as | W) new-name)?
hint ::= not-indexed | indexed-by name
after-source ::= (on | using | join | right-join | natural-join | natural-right-join)?
after-from ::= aggregate-clauses
using-column ::= name
using-next ::= using-more | using-end
after-arm ::= windows | after-windows
after-window ::= more-windows | after-windows
after-windows ::= (union | union-all | other-arm | order3 | limit)?
window-name ::= new-window
named-window ::= W new-window
group-position ::= count
order-position ::= count
compound-key ::= name
first-arm-key ::= name
collation ::= name
matching ::= GLOB | REGEXP | MATCH
listed-table ::= W name
odd-table ::= name
closing-sources ::= name
closing-definitions ::= name
quoted-string ::= any-quoted-string
"""

_OPEN_EXPRESSIONS = """
column# ::= (name ".")? name
call# ::= name w "(" w (("*" | (expression# | (DISTINCT | ALL) spaced#) (comma expression#)*) w)?
  ")" filter? over#?
"""


@built_once
def terminals() -> dict[str, gm.Grammar]:
    digits = "[0-9]{1,20}"
    return {
        "W": gm.regex(r"[ \t\r\n]{1,40}"),
        "w": gm.regex(_SPACE),
        "signs": gm.regex(f"(?![^]*--){_SIGNS}"),
        "operator": gm.regex(rf"(?![^]*--){_SPACE}(?:[-+*/%&|]|\|\||<<|>>|->>?){_SPACE}{_SIGNS}"),
        "comparison": gm.regex(f"{_SPACE}(?:[<>=!]=|<>|[<>=]){_SPACE}"),
        "count": gm.regex("[0-9]{1,9}"),
        "number": gm.regex(
            rf"(?:{digits}(?:\.(?:{digits})?)?|\.{digits})(?:[eE][-+]?[0-9]{{1,3}})?"
            "|0[xX][0-9a-fA-F]{1,15}"
        ),
        "string": gm.regex(r"'(?:[^'\x00]|'')*'"),
        "blob": gm.regex("[xX]'(?:[0-9a-fA-F]{2})*'"),
        "new-name": names.new_name(MAX_NAME_LENGTH),
        "unmarked-name": names.new_name(MAX_NAME_LENGTH, unmarked=True),
        "new-qualifier": names.new_name(MAX_ALIAS_LENGTH),
        "new-string": names.new_unclosed("'", MAX_NAME_LENGTH) + "'",
        "new-window": names.new_bare(MAX_ALIAS_LENGTH, window=True),
    }


def build(
    parts: Mapping[str, gm.Grammar | Action],
    effects: Mapping[str, gm.Grammar] | None,
    holes: str = "",
    level_holes: str = "",
) -> dict[str, gm.Grammar]:
    """Every rule by name. Without `effects`, each is the empty text."""
    rows = "".join(_ROW.format(width=width, others=width - 1) for width in ROW_WIDTHS)
    rows += "rows# ::= " + " | ".join(f"row-test{width}-#" for width in ROW_WIDTHS)
    leveled = _EXPRESSIONS + level_holes + rows + "\n"
    text = _STATEMENT + holes + "".join(leveled.replace("#", str(level)) for level in LEVELS)
    given: dict[str, gm.Grammar | Action] = {**terminals(), **parts}
    for word in set(re.findall(r"\b[A-Z][A-Z_]+\b", text)):
        given[word] = names.any_case(word.lower())
    for name in set(re.findall(r"@([\w-]+)", text)):
        given[f"do-{name}"] = gm.sequence() if effects is None else effects[name]
    built = scope.rules(text.replace("@", "do-"), **given)
    return {**terminals(), **built}


@built_once
def open_grammar() -> gm.Grammar:
    """The same syntax, in which any identifier is a name."""
    parts = {"known-name": names.any_name(), "any-quoted-string": gm.regex(names.QUOTED_STRING)}
    return build(parts, None, _OPEN_HOLES, _OPEN_EXPRESSIONS)["statement"]
