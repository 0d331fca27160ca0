"""The names that a query may declare, or use before it declares them.

A model that may not write a word will begin a name with it if it can, as in `GROPBy`. So wherever
no AS announces a name, few spellings are one.
"""

from __future__ import annotations

from collections.abc import Iterable

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.languages.combinators import as_rule, shared_texts, without
from gramask.languages.sql.dialect import Dialect, words
from gramask.languages.sql.names import BARE, CLOSERS, Naming, any_case, fold, none_of
from gramask.scope import memoised

MAX_LENGTH = 63  # PostgreSQL cuts a longer name short

# Wide ranges that hold most scripts' letters; exact classes would make each cold mask slower.
_LETTERS = r"A-Za-z\xc0-\u07ff\u1000-\u1fff\u3040-\ud7ff"
_FRAMING = frozenset({"groups", "partition", "range", "rows"})
# Words, none of which changes its case midway, and no number longer than a year.
_WORDS = "(?![^]*(?:[A-Z]{2}[a-z]|[0-9]{5}))[A-Za-z0-9_]+"
_SHORT = (
    "[A-Za-z]{1,3}[0-9]{0,2}|[A-Z][A-Z0-9_]{0,4}|[A-Z]{1,8}_[A-Z0-9_]{1,11}|[A-Z][a-z]{1,7}[0-9]?"
    "|(?![^]*(?:[0-9]{5}|[a-z]{11}))[a-z_][a-z0-9_]{0,19}"
)
_CLAUSES = words("from where group order having limit join union except intersect select using")
# The start of a clause's keyword, or that keyword with more letters; but not `orders` or `joined`.
_LIKE_A_CLAUSE = "|".join(
    sorted(
        [
            *(word[:3].upper() for word in _CLAUSES),
            *(f"(?i:{word[:length]})$" for word in _CLAUSES for length in range(4, len(word))),
            *(f"(?i:{word}(?!_|(?:s|ed|ions?)(?![a-z])))" for word in _CLAUSES),
            "(?i:inner|left|cross)_?(?i:jo)",
            "ON",
            "OR|WH",  # with which many tokenizers begin ORDER and WHERE
        ]
    )
)


@built_once
def _bare(dialect: Dialect, keywords: frozenset[str] = frozenset()) -> gm.Grammar:
    """A database takes any character past ASCII, but then tokens such as `…,` would be names."""
    letters = _LETTERS if dialect.any_spelling else "A-Za-z"
    reserved = none_of(dialect.columns.reserved | dialect.columns.continuing | keywords)
    return gm.regex(f"{reserved}[_{letters}][_0-9{letters}]{{0,{MAX_LENGTH - 1}}}")


@built_once
def quoted(opener: str) -> gm.Grammar:
    """It holds a letter or a digit. Otherwise tokens such as `","` would each declare a name."""
    closer = CLOSERS[opener]
    doubled = "" if opener == "[" else f"|{closer * 2}"
    character = rf"(?:[^\x00-\x1f\\\{closer}]{doubled})"
    inside = rf"(?=[^]*[0-9{_LETTERS}\u0800-\u0fff]){character}{{1,{MAX_LENGTH}}}"
    return gm.sequence(opener, gm.regex(inside), closer)


def _with_quoted(dialect: Dialect, bare: gm.Grammar) -> gm.Grammar:
    return gm.choice([bare, *map(quoted, dialect.columns.quotes)])


@built_once
def announced(dialect: Dialect) -> gm.Grammar:
    """After AS, or wherever else only a name can stand."""
    return _with_quoted(dialect, _bare(dialect))


@built_once
def label(dialect: Dialect) -> gm.Grammar:
    """After AS, for a result."""
    naming = dialect.columns
    keywords = (
        naming.continuing | naming.reserved if dialect.has_keyword_labels else naming.continuing
    )
    strings = map(quoted, dialect.label_quotes)
    return gm.choice([announced(dialect), *strings, *map(any_case, sorted(keywords))])


@built_once
def window(dialect: Dialect) -> gm.Grammar:
    return _bare(dialect, _FRAMING)


@built_once
def _unannounced(
    dialect: Dialect, pattern: str, keywords: frozenset[str] = frozenset()
) -> gm.Grammar:
    bare = _bare(dialect, keywords)
    shaped = None if dialect.any_spelling else shared_texts(gm.regex(pattern), bare)
    return _with_quoted(dialect, shaped or bare)


def result_alias(dialect: Dialect) -> gm.Grammar:
    """Without AS. Unlike a source's, it cannot stand in for a clause, as FROM is never refused."""
    return _unannounced(dialect, _WORDS, dialect.needs_as)


def subquery_alias(dialect: Dialect) -> gm.Grammar:
    """Without AS."""
    return _unannounced(dialect, f"(?!{_LIKE_A_CLAUSE}){_WORDS}")


def table_aliases(dialect: Dialect, tables: frozenset[str]) -> list[gm.Grammar]:
    """Without AS: short, or like a table's name."""
    short = _unannounced(dialect, f"(?!{_LIKE_A_CLAUSE})(?:{_SHORT})")
    derived = _derived(dialect, tables)
    return [short, *filter(None, [derived and shared_texts(derived, subquery_alias(dialect))])]


def qualifiers(dialect: Dialect, tables: frozenset[str]) -> list[gm.Grammar]:
    """That nothing has bound yet."""
    return [_unannounced(dialect, f"{_WORDS}|{_SHORT}"), *filter(None, [_derived(dialect, tables)])]


@memoised(256)
def _derived(dialect: Dialect, tables: frozenset[str]) -> gm.Grammar | None:
    names = {fold(name) for name in tables if name.isascii() and name.isidentifier()}
    names |= {name.replace("_", "") for name in names}
    stems = sorted({name.removesuffix("s") for name in names} - {""})
    if not stems:
        return None
    derived = gm.choice(map(any_case, stems)) + gm.regex("[sS]?(?:_?[0-9]{1,2})?")
    return shared_texts(derived, _bare(dialect))


def any_name(dialect: Dialect, naming: Naming) -> gm.Grammar:
    """Whatever could name a table, a column or a function."""
    bare = gm.regex(f"{none_of(naming.reserved)}(?=[^]{{1,128}}$){BARE}")
    return _with_quoted(dialect, bare)


def but(kinds: Iterable[gm.Grammar], naming: Naming, taken: frozenset[str]) -> gm.Grammar:
    """Names of any of these kinds, other than those taken.

    Each kind is a rule of its own, so that all schemas share the costly masks of the open ones.
    """
    return gm.choice(_but(kind, naming, taken) for kind in kinds)


@memoised(1024)
def _but(kind: gm.Grammar, naming: Naming, taken: frozenset[str]) -> gm.Grammar:
    return as_rule(without(kind, naming.one_of(taken)) if taken else kind)


@memoised(256)
def odd(naming: Naming, names: frozenset[str]) -> frozenset[str]:
    """The names of which `announced` may lack some spelling."""
    return frozenset(
        name
        for name in names
        if not (name.isascii() and name.isidentifier() and name.strip("_"))
        or len(name) > MAX_LENGTH
        or fold(name) in naming.continuing
    )
