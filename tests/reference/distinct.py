"""The meaning of distinct parts and their scopes, as a search over explicit stacks.

A prefix is viable if the search finds a whole text that begins with it. A part's value is what
Python's `json` reads in its text. An expression is made by `expr`, from one of:

    ("text", str)  ("marker", str)  ("class", bytes)  ("blanks",)  ("quoted", (str) or None)
    ("seq", *x)  ("alt", *x)  ("rep", x, low, high)  ("call", x)
    ("members", (required x), (optional x), counted x or None, separator, high)
    ("distinct", x, syntax)  ("scope", x, at_least, scarce)
    ("slot", function)  ("update", x, function)

A syntax is "key", "verbatim", or the way in which a JSON item's numbers are compared. The hints
`at_least` and `scarce` mean nothing here.
"""

import json
from collections import Counter
from decimal import Decimal
from functools import cache

from reference.alphabet import FORBIDDEN, SHORT


class _Interned(tuple):
    """Hashed by identity, so that a cache need not read a whole grammar or place."""

    __hash__ = object.__hash__


@cache
def expr(*parts):
    return _Interned(parts)


def text(string):
    return expr("text", string)


def seq(*parts):
    return expr("seq", *parts)


def alt(*parts):
    return expr("alt", *parts)


def rep(part, low=0, high=None):
    return expr("rep", part, low, high)


def one_of(characters):
    return expr("class", characters.encode())


def _span(first, last):
    return expr("class", bytes(range(first, last + 1)))


def _any_spelled_character():
    """RFC 3629's table of UTF-8, and the escapes of JSON less the lone surrogates."""
    more, digit, u = _span(0x80, 0xBF), one_of("0123456789abcdefABCDEF"), text("\\u")
    high = seq(u, one_of("dD"), one_of("89abAB"), digit, digit)
    return alt(
        expr("class", bytes(b for b in range(0x80) if chr(b) not in FORBIDDEN)),
        seq(_span(0xC2, 0xDF), more),
        seq(_span(0xE0, 0xE0), _span(0xA0, 0xBF), more),
        seq(alt(_span(0xE1, 0xEC), _span(0xEE, 0xEF)), more, more),
        seq(_span(0xED, 0xED), _span(0x80, 0x9F), more),
        seq(_span(0xF0, 0xF0), _span(0x90, 0xBF), more, more),
        seq(_span(0xF1, 0xF3), more, more, more),
        seq(_span(0xF4, 0xF4), _span(0x80, 0x8F), more, more),
        seq(text("\\"), one_of("".join(SHORT))),
        seq(u, one_of("0123456789abcefABCEF"), digit, digit, digit),
        seq(u, one_of("dD"), one_of("01234567"), digit, digit),
        seq(high, u, one_of("dD"), one_of("cdefCDEF"), digit, digit),
    )


def _spellings(char):
    escaped = "\\u" + char.encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")
    return alt(
        *[text(char)] * (char not in FORBIDDEN),
        *(text("\\" + key) for key, meant in SHORT.items() if meant == char),
        seq(*(one_of(c + c.upper()) if c in "abcdef" else text(c) for c in escaped)),
    )


@cache
def value_of(spelled, syntax):
    """Equal, with an equal hash, exactly for equal values. An item may begin with its comma."""
    source = '"' + spelled.decode() if syntax == "key" else spelled.decode().lstrip(", ")
    if syntax == "verbatim":
        return source
    integer, fraction = {"double": (int, float), "decimal": (Decimal, Decimal)}.get(
        syntax, (lambda digits: ("number", digits),) * 2
    )

    def frozen(value):
        if isinstance(value, list):
            return "list", *map(frozen, value)
        return ("word", value) if isinstance(value, bool) else value

    def as_map(pairs):
        return frozenset(Counter((key, frozen(value)) for key, value in pairs).items())

    return frozen(
        json.loads(source, parse_int=integer, parse_float=fraction, object_pairs_hook=as_map)
    )


@cache
def expansions(expression):
    """What may take its place on a stack. An empty one comes first, which ends the search soon."""
    match expression:
        case ("text" | "marker" as kind, string):
            leaf = "class" if kind == "text" else "special"
            return [tuple(expr(leaf, bytes([byte])) for byte in string.encode())]
        case ("blanks",):
            return [(), (text(" "), expression)]
        case ("quoted", None):
            return [(rep(_any_spelled_character()), text('"'))]
        case ("quoted", strings):
            return [(*map(_spellings, string), text('"')) for string in strings]
        case ("seq" | "call", *parts):
            return [tuple(parts)]
        case ("alt", *parts):
            return [(part,) for part in parts]
        case ("rep", part, low, high):
            again = rep(part, max(low - 1, 0), high and high - 1)
            return [()] * (low == 0) + [(part, again)] * (high != 0)
        case ("members", *arguments):
            return _members(*arguments)
        case ("distinct", part, syntax):
            return [(part, ("end of part", b"", syntax))]
        case ("update", part, function):
            return [(part, ("end of update", b"", function))]
        case ("scope", body, _, _):
            return [(body, ("end of scope", frozenset()))]
    raise ValueError(expression)


def _members(required, optional, counted, separator, high, count=0):
    found = [] if required else [()]
    for element in [*required, *optional, *[counted] * (counted is not None)]:
        left = [tuple(x for x in xs if x is not element) for xs in (required, optional)]
        if high is None or count + 1 + len(left[0]) <= high:
            rest = expr("members", *left, counted, separator, high, count + 1 if high else 1)
            found.append((separator,) * bool(count) + (element, rest))
    return found


def _steps(config):
    """The configurations that follow without a byte. Each is (environment, stack)."""
    environment, (top, *rest) = config
    match top:
        case ("end of part", spelled, syntax):
            at = next(i for i, frame in enumerate(rest) if frame[0] == "end of scope")
            value, values = value_of(spelled, syntax), rest[at][1]
            rest[at] = "end of scope", values | {value}
            return [] if value in values else [(environment, tuple(rest))]
        case ("end of scope", _):
            return [(environment, tuple(rest))]
        case ("end of update", spelled, function):
            return [(function(environment, spelled.decode()), tuple(rest))]
        case ("slot", function):
            return [(environment, (function(environment), *rest))]
    return [(environment, (*front, *rest)) for front in expansions(top)]


def _needs_byte(stack):
    return stack[0][0] in ("class", "special")


def _scanned(config, byte):
    environment, stack = config
    return environment, tuple(
        (frame[0], frame[1] + bytes([byte]), frame[2])
        if frame[0] in ("end of part", "end of update")
        else frame
        for frame in stack[1:]
    )


def _closed(configs):
    """Those that follow without a byte, and need one next or have an empty stack."""
    seen, pending = {}, list(configs)  # a set's order would differ between processes
    while pending:
        if (config := pending.pop()) not in seen:
            seen[config] = None
            if config[1] and not _needs_byte(config[1]):
                pending += _steps(config)
    return tuple(config for config in seen if not config[1] or _needs_byte(config[1]))


class DistinctReference:
    """A place in the output is a tuple of its configurations, and empty if it is not viable."""

    def __init__(self, root):
        self.place = cache(_Interned)
        self.start = self.place(_closed([(None, (root,))]))
        self.can_finish = cache(self._can_finish)
        self.after_byte = cache(self._after_byte)

    def _can_finish(self, config):
        """Tries every continuation, less optional blanks and optional repeats outside all parts.

        Neither can make a value new. An endless part soon finds a new value, and so ends the
        search, as long as the rest of the grammar has some text.
        """
        stack = config[1]
        if not stack:
            return True
        if _needs_byte(stack):
            return any(self.can_finish(_scanned(config, byte)) for byte in reversed(stack[0][1]))
        steps, kind = _steps(config), stack[0][0]
        if kind == "blanks" or (kind == "rep" and all(f[0] != "end of part" for f in stack)):
            steps = steps[:1]
        return any(map(self.can_finish, steps))

    def _after_byte(self, place, byte, is_special):
        scanned = [
            _scanned((environment, stack), byte)
            for environment, stack in place
            if stack and byte in stack[0][1] and (stack[0][0] == "special" or not is_special)
        ]
        if not scanned:
            return ()
        return self.place(_closed(filter(self.can_finish, scanned)))

    def after(self, place, token, is_special=False):
        for byte in token:
            if not (place := self.after_byte(place, byte, is_special)):
                break
        return place

    def is_complete(self, place):
        return any(not stack for _, stack in place)

    def forced_bytes(self, place):
        if self.is_complete(place):
            return b""
        forced = b""
        for byte in {byte for _, stack in place for byte in stack[0][1]}:
            if self.after_byte(place, byte, False):
                if forced:
                    return b""
                forced = bytes([byte])
        return forced + self.forced_bytes(self.after(place, forced))
