"""The values of settings that have named constants."""

from __future__ import annotations

import re
from collections.abc import Sequence

import gramask as gm
from gramask.languages.combinators import optional
from gramask.languages.ffmpeg.help import Setting

_NUMERIC = ("int", "int64", "uint64", "unsigned", "float", "double", "flags")
_NUMBER = gm.regex(r"[-+]?\.?\d[\w./+-]{0,24}")
_PLAIN = re.compile(r"[\w.+/-]+")
_SIGN = gm.choice(["+", "-"])


def named_values(settings: Sequence[Setting]) -> gm.Grammar | None:
    """A constant or a number, for settings that share a name; None if any text may do."""
    constants = [name for setting in settings for name in setting.constants]
    if not constants or not all(map(_PLAIN.fullmatch, constants)):
        return None
    if not all(setting.type in _NUMERIC for setting in settings):
        return None
    name = gm.choice([*constants, "default", "none", "all", "min", "max"])
    if any(setting.type == "flags" for setting in settings):
        return _NUMBER | optional(_SIGN) + name + gm.repeat(_SIGN + name)
    return _NUMBER | name + gm.repeat("+" + name)
