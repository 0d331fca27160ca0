"""`x-guidance`, the key by which a schema written for llguidance sets its own options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gramask._core import EMPTY, Node, choice, intersection, sequence
from gramask.errors import GrammarError
from gramask.schema.errors import error_at
from gramask.schema.escapes import ESCAPE_LETTERS
from gramask.schema.lower.notation import JsonNotation, Notation, Spelling, white_space
from gramask.schema.options import GUIDANCE_KEYWORD, Options
from gramask.syntax.regex import full_match

_TYPES = {
    "item_separator": str,
    "key_separator": str,
    "whitespace_flexible": bool,
    "whitespace_pattern": str,
    "json_allowed_escapes": str,
    "json_allow_general_unicode_escapes": bool,  # they are always allowed along with `u`
    "coerce_one_of": bool,
    "lenient": bool,
    "style": str,
}


def with_guidance(settings: Any, options: Options, notation: Notation) -> tuple[Options, Notation]:
    """A layout that the caller has fixed stays, and so does a tool style that is not JSON."""
    given = _checked(settings)
    options = options._replace(
        lenient=options.lenient or given.get("lenient", False),
        coerce_one_of=given.get("coerce_one_of", False),
    )
    if not isinstance(notation, JsonNotation):
        return options, notation
    blank = None if given.get("whitespace_flexible", True) else EMPTY
    if "whitespace_pattern" in given:
        blank = choice([EMPTY, _pattern(given, "whitespace_pattern", "")])
    comma, colon = _pattern(given, "item_separator", ","), _pattern(given, "key_separator", ":")
    escapes = given.get("json_allowed_escapes", ESCAPE_LETTERS)
    return options, notation.spelled(Spelling(blank, comma, colon, escapes))


def _checked(settings: Any) -> dict[str, Any]:
    if not isinstance(settings, Mapping):
        raise error_at(("", GUIDANCE_KEYWORD), f"{GUIDANCE_KEYWORD} must be an object of options")
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        if name not in _TYPES:
            raise _error(name, f"is no option; use one of {', '.join(_TYPES)}")
        if not isinstance(value, _TYPES[name]):
            raise _error(name, f"must be {'a string' if _TYPES[name] is str else 'true or false'}")
    if given.get("style", "json") != "json":
        raise _error("style", "must be 'json'; for other styles, use gm.tools or a structural tag")
    escapes = given.get("json_allowed_escapes", ESCAPE_LETTERS)
    if not escapes or escapes.strip(ESCAPE_LETTERS):
        raise _error("json_allowed_escapes", f"must list one or more of {ESCAPE_LETTERS}")
    return given


def _pattern(given: Mapping[str, Any], name: str, mark: str) -> Node | str:
    """Those texts of the option's regex that JSON allows: `mark`, with white space around it."""
    if name not in given:
        return mark
    try:
        texts = full_match(given[name])
    except GrammarError as error:
        raise _error(name, f"cannot be used as a regex: {error.reason}") from None
    texts = intersection([texts, sequence([white_space(None), mark, white_space(None)])])
    if texts.is_nothing:
        raise _error(name, f"must match {f'{mark!r}, with or without ' * bool(mark)}white space")
    return texts


def _error(name: str, message: str) -> GrammarError:
    return error_at(("", GUIDANCE_KEYWORD, name), f"{name} {message}")
