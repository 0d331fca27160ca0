"""The specification's formats, as regular nodes."""

from __future__ import annotations

from collections.abc import Callable

from gramask._core import ANY_CHAR, NOTHING, Node, intersection, repeat
from gramask._util.compile_budget import built_once
from gramask.schema.formats.regex import shallow_patterns
from gramask.syntax.regex import full_match

_HEX = "[0-9A-Fa-f]"
_PERCENT = f"%{_HEX}{{2}}"

# RFC 3339, less the year 0000 and leap seconds, which most date libraries reject.
_YEAR = r"(?:000[1-9]|00[1-9]\d|0[1-9]\d\d|[1-9]\d{3})"
_FOURTH = r"(?:0[48]|[2468][048]|[13579][26])"
_DAY = (
    r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])"
    r"|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
)
_DATE = rf"(?:{_YEAR}-{_DAY}|(?:\d\d{_FOURTH}|{_FOURTH}00)-02-29)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
LOCAL_TIME = rf"{_CLOCK}:[0-5]\d(?:\.\d{{1,32}})?"
OFFSET = f"(?:[Zz]|[+-]{_CLOCK})"
LOCAL_DATE_TIME = f"{_DATE}[Tt]{LOCAL_TIME}"
_AMOUNT = r"\d{1,32}"
_MINUTES = f"{_AMOUNT}M(?:{_AMOUNT}S)?"
_HOURS = f"T(?:{_AMOUNT}H(?:{_MINUTES})?|{_MINUTES}|{_AMOUNT}S)"
_MONTHS = f"{_AMOUNT}M(?:{_AMOUNT}D)?"
_DURATION = (
    f"P(?:(?:{_AMOUNT}Y(?:{_MONTHS})?|{_MONTHS}|{_AMOUNT}D)(?:{_HOURS})?|{_HOURS}|{_AMOUNT}W)"
)

OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
IPV4 = rf"{OCTET}(?:\.{OCTET}){{3}}"
_LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_DOMAIN = rf"{_LABEL}(?:\.{_LABEL})*"
_MAX_HOSTNAME = 253

_NON_ASCII = "\u00a0-\ud7ff\uf900-\ufdcf\ufdf0-\uffef" + "".join(
    f"{chr(plane << 16 | (0x1000 if plane == 14 else 0))}-{chr(plane << 16 | 0xFFFD)}"
    for plane in range(1, 15)
)
_PRIVATE = "\ue000-\uf8ff\U000f0000-\U000ffffd\U00100000-\U0010fffd"
_POINTER = "(?:/(?:[^~/]|~[01])*)*"


def ipv6() -> str:
    group = f"{_HEX}{{1,4}}"
    last_two = f"(?:{group}:{group}|{IPV4})"
    forms = [f"(?:{group}:){{6}}{last_two}"]
    for after in range(8):
        before = f"(?:(?:{group}:){{0,{6 - after}}}{group})?" if after < 7 else ""
        tail = f"(?:{group}:){{{after - 2}}}{last_two}" if after >= 2 else group * after
        forms.append(f"{before}::{tail}")
    return f"(?:{'|'.join(forms)})"


def _uri(may_be_relative: bool, letters: str = "", private: str = "") -> str:
    """RFC 3986; with more `letters`, RFC 3987."""

    def char(more: str) -> str:
        return rf"(?:[A-Za-z0-9\-._~!$&'()*+,;={letters}{more}]|{_PERCENT})"

    future = rf"[Vv]{_HEX}+\.[A-Za-z0-9\-._~!$&'()*+,;=:]+"
    host = rf"(?:\[(?:{ipv6()}|{future})\]|{char('')}*)"
    steps = f"(?:/{char(':@/')}*)?"
    authority = rf"//(?:{char(':')}*@)?{host}(?::\d*)?{steps}"
    rooted = f"/(?:{char(':@')}{char(':@/')}*)?"
    start = f"[A-Za-z][A-Za-z0-9+.-]*:(?:{authority}|{rooted}|{char(':@')}{char(':@/')}*|)"
    if may_be_relative:
        start += f"|{authority}|{rooted}|{char('@')}+{steps}|"
    return rf"(?:{start})(?:\?{char(':@/?' + private)}*)?(?:#{char(':@/?')}*)?"


def _email(letters: str = "") -> str:
    """RFC 5321's mailbox; `letters` are also allowed before the @."""
    atom = rf"[A-Za-z0-9!#$%&'*+/=?^_`{{|}}~{letters}-]+"
    local = rf'(?:{atom}(?:\.{atom})*|"(?:[ !#-\[\]-~{letters}]|\\[ -~])+")'
    label = "[A-Za-z0-9]+(?:-+[A-Za-z0-9]+)*"
    return rf"{local}@(?:{label}(?:\.{label})*|\[(?:{IPV4}|IPv6:{ipv6()})\])"


def _hostname() -> Node:
    return intersection([full_match(_DOMAIN), repeat(ANY_CHAR, 1, _MAX_HOSTNAME)])


def _uri_template() -> str:
    """RFC 6570."""
    text = rf"[!#$&'(-;=?-\[\]_a-z~{_NON_ASCII}{_PRIVATE}]|{_PERCENT}"
    letter = f"(?:[A-Za-z0-9_]|{_PERCENT})"
    variable = rf"{letter}(?:\.?{letter})*(?::[1-9]\d{{0,3}}|\*)?"
    return rf"(?:{text}|\{{[+#./;?&]?{variable}(?:,{variable})*\}})*"


_FORMATS: dict[str, Callable[[], str | Node]] = {
    "date": lambda: _DATE,
    "time": lambda: LOCAL_TIME + OFFSET,
    "date-time": lambda: LOCAL_DATE_TIME + OFFSET,
    "duration": lambda: _DURATION,
    "email": _email,
    "idn-email": lambda: _email(_NON_ASCII),
    "hostname": _hostname,
    "idn-hostname": _hostname,
    "ipv4": lambda: IPV4,
    "ipv6": ipv6,
    "uri": lambda: _uri(False),
    "uri-reference": lambda: _uri(True),
    "iri": lambda: _uri(False, _NON_ASCII, _PRIVATE),
    "iri-reference": lambda: _uri(True, _NON_ASCII, _PRIVATE),
    "uri-template": _uri_template,
    "uuid": lambda: f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
    "json-pointer": lambda: _POINTER,
    "relative-json-pointer": lambda: rf"(?:0|[1-9]\d*)(?:#|{_POINTER})",
    "regex": shallow_patterns,
}


_ANY = r"[\s\S]*"
_ODD_TIME = rf"{_CLOCK}:(?:60(?:\.\d+)?|[0-5]\d\.\d{{33,}}){OFFSET}"
_HAS_NON_ASCII = rf"{_ANY}[^\x00-\x7f]{_ANY}"
# For each format above that is narrower than its RFC, at least the texts that it leaves out.
_LEFT_OUT = {
    "date": r"0000-\d\d-\d\d",
    "time": _ODD_TIME,
    "date-time": rf"0000-\d\d-\d\d[Tt].*|{_DATE}[Tt]{_ODD_TIME}",
    "duration": r"P.*\d{33}.*",
    "idn-email": f".+@{_HAS_NON_ASCII}",
    "hostname": rf"{_DOMAIN}\.",
    "idn-hostname": rf"{_DOMAIN}\.|{_HAS_NON_ASCII}",
    "uri-template": r".*\{[=,!@|].*",
    "relative-json-pointer": rf"\d+[+-]\d+(?:#|{_POINTER})",
    "regex": rf"{_ANY}(?:[\\\[{{]|\(\?){_ANY}|(?:[^(]*\(){{13}}{_ANY}",
}


def left_out_of(name: str) -> Node:
    """Texts that may have the format although `format_node` lacks them."""
    return _matching(_LEFT_OUT[name]) if name in _LEFT_OUT else NOTHING


_matching = built_once(full_match)


def format_node(name: str) -> Node | None:
    """The texts of a format; None if it is unknown."""
    return _build(name) if name in _FORMATS else None


@built_once
def _build(name: str) -> Node:
    texts = _FORMATS[name]()
    return full_match(texts) if isinstance(texts, str) else texts
