"""Patterns for the strings of Pydantic's own types. Each admits only what Pydantic reads."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Sequence

from gramask.schema.formats.ranges import integers
from gramask.schema.formats.standard import IPV4, LOCAL_DATE_TIME, LOCAL_TIME, OCTET, ipv6

_NAME = "[a-z0-9]+(?:-[a-z0-9]+)*"
# Hosts that no URL parser rejects: no Punycode, and no last label that reads as a number.
_HOST = rf"(?:(?:{_NAME}\.)*[a-z][a-z0-9]*(?:-[a-z0-9]+)*|{IPV4})"
_GROUP = "[0-9a-f]{1,4}"
_DECIMAL = r"(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?"
# The formats of these names demand an offset.
LOCAL = {"datetime": LOCAL_DATE_TIME, "time": LOCAL_TIME}
COMPLEX = f"-?{_DECIMAL}(?:j|[+-]{_DECIMAL}j)?"
FRACTION = r"-?(?:0|[1-9]\d{0,14})(?:/[1-9]\d{0,14})?"
BYTE_SIZE = r"\d{1,12}(?:\.\d{1,3})? ?(?:[KMGTP]i?B|kB|B)?"


def url(schemes: Sequence[str]) -> str:
    """What must hold of a text of the format `uri`. A file has neither a user nor a port."""
    others = "|".join(re.escape(scheme) for scheme in schemes if scheme != "file")
    server = rf"://(?:\w+(?::\w+)?@)?{_HOST}(?::[1-5]?\d{{1,4}})?(?:[/?#].*)?"
    forms = [f"(?:{others or '(?!file:)[a-z]+'}){server}"] * bool(others or not schemes)
    forms += [r"file://(?:/[\w.-]+)+"] * ("file" in schemes or not schemes)
    return "|".join(forms)


def base64(is_url_safe: bool, is_text: bool) -> str:
    """With padding. For text it holds ASCII, since the bytes must be UTF-8."""
    alphabet = string.ascii_uppercase + string.ascii_lowercase + string.digits
    alphabet += "-_" if is_url_safe else "+/"

    def digit(zeros: int, for_text: int = 0) -> str:
        zeros |= for_text * is_text
        return f"[{re.escape(''.join(d for n, d in enumerate(alphabet) if not n & zeros))}]"

    first, second = digit(0, 32), digit(0, 8)
    whole = first + second + digit(0, 2) + digit(0)
    return f"(?:{whole})*(?:{first}{digit(15)}==|{first}{second}{digit(3)}=)?"


def _ipv4_network() -> str:
    """The bits past the prefix are zero."""
    forms = []
    for length in range(33):
        whole, bits = divmod(length, 8)
        part = [f"(?:{'|'.join(map(str, range(0, 256, 256 >> bits)))})"]
        forms.append(r"\.".join([*[OCTET] * whole, *part, *"000"][:4]) + f"/{length}")
    return "|".join(forms)


def _ipv6_network() -> str:
    """Groups, then `::`, and a prefix that covers their set bits."""
    forms = [f"::/{integers(0, 128)}", f"{ipv6()}/128"]
    for before in range(7):
        lasts = [f"{_GROUP}::/{integers(16 * before + 16, 128)}"]
        for length in range(1, 16):
            whole, bits = divmod(length, 4)
            part = "".join(f"{digit:x}" for digit in range(0, 16, 16 >> bits))
            lasts.append(f"[0-9a-f]{{{whole}}}[{part}]{'0' * (3 - whole)}::/{16 * before + length}")
        forms.append(f"(?:{_GROUP}:){{{before}}}(?:{'|'.join(lasts)})")
    return "|".join(forms)


def _email() -> str:
    """Within the length limits, and under no top-level domain that is kept for special use."""
    word = "[A-Za-z0-9_+'-]+"
    reserved = "(?:arpa|invalid|local|localhost|onion|test)(?![a-z])"
    domain = rf"(?:(?=[a-z0-9-]{{1,40}}\.){_NAME}\.){{1,4}}(?!{reserved})[a-z]{{2,20}}"
    return rf"(?=[^@]{{1,64}}@){word}(?:\.{word})*@{domain}"


def _python_regex() -> str:
    """A plain subset that `re` compiles without a warning, with groups two deep."""
    member = r"(?:a-z|A-Z|a-f|A-F|0-9|1-9|[A-Za-z0-9 _.,:;@#%+/]|\\[dws.-])"
    atom = rf"[A-Za-z0-9 _.,:;@#%/=<>!'-]|\\[dDwWsS.+*?()\[\]{{}}|^$\\/-]|\[\^?{member}+\]"
    count = r"(?:[*+?]\??|\{[1-9]?\d,?\}|\{[01],[1-9]\d?\}|\{[2-9],(?:9|[1-9]\d)\})?"
    body = f"(?:(?:{atom}){count}|[|^$])*"
    for _ in range(2):
        body = rf"(?:(?:{atom}|\((?:\?:)?{body}\)){count}|[|^$])*"
    return body


def _time_zones() -> str:
    import zoneinfo

    return "|".join(map(re.escape, sorted(zoneinfo.available_timezones()))) or r"[^\s\S]"


def _either(*names: str) -> Callable[[], str]:
    return lambda: "|".join(PATTERNS[name]() for name in names)


# By the name that Pydantic gives the format.
PATTERNS: dict[str, Callable[[], str]] = {
    "ipv4network": _ipv4_network,
    "ipv6network": _ipv6_network,
    "ipv4interface": lambda: f"{IPV4}(?:/{integers(0, 32)})?",
    "ipv6interface": lambda: f"{ipv6()}(?:/{integers(0, 128)})?",
    "ipvanyaddress": lambda: f"{IPV4}|{ipv6()}",
    "ipvanynetwork": _either("ipv4network", "ipv6network"),
    "ipvanyinterface": _either("ipv4interface", "ipv6interface"),
    "email": _email,
    "name-email": lambda: f"{_email()}|[A-Za-z]+(?: [A-Za-z]+)* <{_email()}>",
    "fraction": lambda: FRACTION,
    "regex": _python_regex,
    "zoneinfo": _time_zones,
}
