"""Patterns for numbers, strings, words and free text, as wide as the examples suggest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from gramask.induce.generalize.patterns import Verbatim, choice, named, regex_literal
from gramask.induce.parse.tree import Token
from gramask.syntax.expression import Expression


def _bound(found: Sequence[Token], minimum: int) -> int:
    """A length that stops a model from looping, the same for most holes."""
    while minimum < 1.5 * max((len(token.text) for token in found), default=0):
        minimum *= 4
    return minimum


def number(found: Sequence[Token]) -> Expression:
    """Digits, with a fraction, an exponent, a hex form or other letters if any were seen."""
    bound, texts = _bound(found, 12), {token.text for token in found}
    digits = f"[0-9]{{1,{bound}}}"
    if all(text.isascii() and text.isdigit() for text in texts):
        return named("integer", Verbatim(f"/{digits}/"))
    if all(re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) for text in texts):
        return named("number", Verbatim(rf"/{digits}(?:\.{digits})?/"))
    hexadecimal = r"0[xX][0-9A-Fa-f_]+"
    others = {c for text in texts for c in re.sub(rf"{hexadecimal}|[eE][+-]", "", text)}
    pieces = [f"[0-9{regex_literal(''.join(sorted(others - set('0123456789'))))}]"]
    digit = "[0-9]" if "".join(texts).isascii() else r"\p{N}"
    starts = [r"\.?" * any(text[0] == "." for text in texts) + digit]
    if any(re.search(hexadecimal, text) for text in texts):
        starts.append(f"0[xX][0-9A-Fa-f_]{{1,{bound}}}")
        pieces.append(starts[-1])
    pieces += ["[eE][+-][0-9]"] * any(re.search("[eE][+-]", text) for text in texts)
    return named("number", Verbatim(f"/(?:{'|'.join(starts)})(?:{'|'.join(pieces)}){{0,{bound}}}/"))


def string(found: Sequence[Token]) -> Expression:
    bound = _bound(found, 100)
    quotes = {'"""' if token.text.startswith('"""') else token.text[0] for token in found}
    return choice(named("string", Verbatim(f"/{_string(q, bound)}/")) for q in sorted(quotes))


def _string(quote: str, bound: int) -> str:
    if quote == '"""':
        return f'"""(?:"{{0,2}}[^"]){{0,{bound}}}"""'
    return rf"{quote}(?:[^{quote}\\\n]|\\.){{0,{bound}}}{quote}"


def identifier(found: Sequence[Token], hyphens: bool) -> str:
    is_ascii = all(token.text.isascii() for token in found)
    first, later = ("A-Za-z_", "A-Za-z0-9_") if is_ascii else (r"\p{L}_", r"\p{L}\p{M}\p{N}_")
    letter = f"(?:-?[{later}])" if hyphens else f"[{later}]"
    return f"/[{first}]{letter}{{0,{_bound(found, 64)}}}/"


def word(found: Sequence[Token], hyphens: bool) -> Expression:
    return named("word", Verbatim(identifier(found, hyphens)))


def argument(found: Sequence[Token], may_lead_with_dash: bool) -> Expression:
    """One word of a command line. It cannot pass for an option, and starts no other command."""
    bound = _bound(found, 100)
    used = {c for token in found for c in re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", token.text)}
    barred = regex_literal("".join(c for c in "|;&<>`$()#" if c not in used))
    quoted = _string('"', bound) + rf"|'[^'\n]{{0,{bound}}}'|\\."
    piece = rf"""(?:[^\s"'\\{barred}%s]|{quoted})"""
    negative = "|-[0-9]" if any(re.match(r"-\d", token.text) for token in found) else ""
    first = piece % "" if may_lead_with_dash else (piece % r"\-")[:-1] + negative + ")"
    return named("argument", Verbatim(f"/{first}{piece % ''}{{0,{bound}}}/"))


def setting(found: Sequence[Token], shaping: Iterable[str], is_keyed: bool) -> Expression:
    """A value among unspaced settings, with none of the `shaping` symbols that part them.

    Unless it has a key, a `=` may come only after a symbol that came before one, so that a misspelt
    key is no value.
    """
    bound = _bound(found, 100)
    bare = [re.sub(r"""\\.|"[^"]*"|'[^']*'""", "_", token.text) for token in found]
    barred = r"""\s"'\\=\[\]""" + regex_literal("".join(sorted(set("".join(shaping)))))
    pieces = [f"[^{barred}]", r"\\.", _string('"', bound), _string("'", bound)]
    for opener, closer in ("()", "{}"):
        if any(re.search(rf"\{opener}[^{closer}]*[,:;=]", text) for text in bare):
            pieces.append(rf"\{opener}[^\n\{closer}]{{0,{bound}}}\{closer}")
    piece = "|".join(pieces)
    later = f" ?(?:{piece})" if any(" " in text for text in bare) else piece
    if is_keyed:
        return named("setting", Verbatim(f"/(?:{piece})(?:{later}|=){{0,{bound}}}/"))
    shape = f"(?:{piece})(?:{later}){{0,{bound}}}"
    marks = (re.search(r"\W", text) for text in bare if "=" in text)
    if triggers := "".join(sorted({mark[0] for mark in marks if mark} - {"="})):
        shape += f"(?:[{regex_literal(triggers)}](?:{later}|=){{1,{bound}}})?"
    return named("setting", Verbatim(f"/{shape}/"))
