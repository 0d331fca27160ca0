"""Builds a dialect's rules from `select.gbnf` and the dialect's own files.

A word in capitals is that keyword. `W` is white space or comments, and `w` is the same or nothing.
`@name` changes the environment and matches no text. A rule ending in `$` exists once for each
level, that is, with and without aggregates and windows. In a dialect's file, `::=` replaces a rule
and `|=` adds alternatives to it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from importlib import resources

import gramask as gm
from gramask import scope
from gramask._util.compile_budget import built_once
from gramask.languages.sql import names, new_names
from gramask.languages.sql.dialect import Dialect
from gramask.languages.sql.state import FAMILIES, LEVELS
from gramask.scope import Action

ROW_WIDTHS = range(2, 5)
QUOTED_STRING = r'"(?:[^"\x00]|"")*"'

LIKE_A_NAME = r"[A-Za-z_\x80-\U0010ffff\"`\[][^]*"

_RULE = re.compile(r"(?ms)^([\w$-]+) (::=|\|=) (.*?)(?=^\S|\Z)")
_BLANKS = r"[ \t\r\n]{0,200}"
# No two minus signs touch, since they would begin a comment.
_MINUS = "-(?!-)"
_SIGN = f"(?:[+~]|{_MINUS}) ?"
_DIGITS = "[0-9]{1,20}"
_PATTERNS = {
    "line-comment": "--",
    "string": r"'(?:[^'\x00]|'')*'",
    "comparison": "[<>!]=|<>|[<>=]",
    "other-number": "0",
}

_ROW = """
row{width}-$ ::= "(" w expression$ (comma expression$){{{others}}} w ")"
row-query{width}-$ ::= "(" w @open-{width} query @close w ")"
rows$ |= row{width}-$ (
    (comparison | W IS (W NOT)? w) (row{width}-$ | row-query{width}-$)
  | W (NOT W)? IN w (row-query{width}-$ | "(" w row{width}-$ (comma row{width}-$)* w ")"))
"""


def keyword(dialect: Dialect, word: str) -> gm.Grammar:
    """In one case or capitalised. In any case, a model could bend a refused word into it."""
    if dialect.any_spelling:
        return names.any_case(word.lower())
    return gm.choice(sorted({word.lower(), word.upper(), word.capitalize(), word.title()}))


def _terminals(dialect: Dialect) -> dict[str, gm.Grammar]:
    own = _PATTERNS | dict(dialect.patterns)
    line = rf"(?:{own['line-comment']})[^\x00\r\n]*"
    # Some dialects nest comments, and MySQL runs those that begin with `!` or `M!`.
    block = r"/\*(?![!+]|M!)(?:[^\x00*/]|/(?!\*)|\*(?!/))*\*/"
    gap = rf"{_BLANKS}(?:(?:{line}\r?\n|{block}){_BLANKS})*"
    signs = f"(?:{_SIGN}){{0,3}}"
    patterns = {
        "W": f"(?=[^]){gap}",
        "w": gap,
        "statement-end": rf"(?:;[ \r\n]{{0,2}}|(?:; {{0,2}})?{line}\n?)?",
        "signs": signs,
        "some-signs": f"(?:{_SIGN}){{1,3}}",
        "arithmetic-operator": rf"{gap}(?:[+*]|/(?!\*)|{_MINUS}){gap}{signs}",
        "other-operator": f"{gap}(?:{own['other-operator']}){gap}{signs}",
        "comparison": f"{gap}(?:{own['comparison']}){gap}",
        "count": "[0-9]{1,9}",
        "row-count": "[0-9]{1,19}|18446744073709551615",  # MySQL's way to say "all"
        "number": rf"(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})(?:[eE][-+]?[0-9]{{1,3}})?"
        f"|{own['other-number']}",
        "string": own["string"],
        "national-string": f"N(?=')(?:{own['string']})",
        "escaped-string": r"[eE]'(?:[^'\\\x00]|''|\\[^\x00uUx0-7])*'",
        "blob": "[xX]'(?:[0-9a-fA-F]{2})*'",
        "parameter": f"(?a){own['parameter']}",
    }
    return {
        **{name: gm.regex(pattern) for name, pattern in patterns.items()},
        "new-name": new_names.announced(dialect),
        "new-label": new_names.label(dialect),
        "new-window": new_names.window(dialect),
        "bare-result-alias": new_names.result_alias(dialect),
    }


def _read(*names: str) -> str:
    folder = resources.files(__package__)
    return "".join((folder / f"{name}.gbnf").read_text(encoding="utf-8") for name in names)


def _text(dialect: Dialect, holes: str) -> str:
    rows = "".join(_ROW.format(width=width, others=width - 1) for width in ROW_WIDTHS)
    source = _read("select", *(f"dialects/{name}" for name in dialect.rule_files)) + rows + holes
    rules: dict[str, str] = {}
    for name, operator, body in _RULE.findall(source):
        earlier = f"{rules[name]} | " if operator == "|=" and name in rules else ""
        rules[name] = earlier + " ".join(body.split())
    lines = (
        f"{name} ::= {body}\n".replace("$", str(level))
        for name, body in rules.items()
        for level in (LEVELS if "$" in name else [0])
    )
    return "".join(lines)


def build(
    dialect: Dialect,
    parts: Mapping[str, gm.Grammar | Action],
    effects: Mapping[str, gm.Grammar] | None,
    holes: str = "",
) -> dict[str, gm.Grammar]:
    """Every rule by name. Without `effects`, each is the empty text."""
    text, terminals = _text(dialect, holes), _terminals(dialect)
    given: dict[str, gm.Grammar | Action] = {**terminals, **parts}
    for word in set(re.findall(r"\b[A-Z][A-Z0-9_]+\b", text)):
        given[word] = keyword(dialect, word)
    for name in set(re.findall(r"@([\w-]+)", text)):
        given[f"do-{name}"] = gm.sequence() if effects is None else effects[name]
    return {**terminals, **scope.rules(text.replace("@", "do-"), **given)}


@built_once
def open_grammar(dialect: Dialect) -> gm.Grammar:
    """The same syntax, in which any identifier is a name."""
    holes = _read("open") + "".join(f"lead-{family}$ ::= lead$\n" for family in FAMILIES)
    own = _text(dialect, "")
    if "within-group ::=" in own:
        holes += "after-open-call$ |= within-group filter\n"
    if "ordinality ::=" in own:
        holes += "table-function |= name call-open first-row call-close ordinality\n"
    if "special-aggregate ::=" in own:
        holes += "call$ |= special-aggregate\n"
    parts = {
        "name": new_names.any_name(dialect, dialect.columns),
        "any-field": new_names.any_name(dialect, dialect.fields),
        "any-quoted-string": gm.regex(QUOTED_STRING),
    }
    return build(dialect, parts, None, holes)["statement"]
