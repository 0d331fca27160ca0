"""The operator's choices. They come from the environment, which every server process inherits."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, fields

from gramask.errors import UsageError
from gramask.io.languages import module_names
from gramask.limits import Limits
from gramask.tools.fields import unknown

_SWITCH = {"1": True, "true": True, "0": False, "false": False, "": False}


@dataclass(frozen=True)
class Settings:
    languages: tuple[str, ...] = ()
    lenient: bool = False
    limits: Limits = field(default_factory=Limits)
    threads: int = 1
    any_order: bool | None = None
    modules: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls) -> Settings:
        threads = os.environ.get("GRAMASK_THREADS", "").strip() or "1"
        return cls(
            languages=_entries("GRAMASK_LANGUAGES"),
            lenient=is_on("GRAMASK_LENIENT"),
            limits=_limits(),
            threads=_count("GRAMASK_THREADS", threads),
            any_order=is_on("GRAMASK_ANY_ORDER") if _entries("GRAMASK_ANY_ORDER") else None,
            modules=module_names(os.environ.get("GRAMASK_PYTHON_MODULES", "")),
        )


def is_on(variable: str) -> bool:
    value = os.environ.get(variable, "")
    if (switch := _SWITCH.get(value.strip().lower())) is None:
        raise UsageError(f"{variable} must be 1 or 0, not {value!r}")
    return switch


def _entries(variable: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, os.environ.get(variable, "").split(","))))


def _limits() -> Limits:
    names, given = [limit.name for limit in fields(Limits)], {}
    for entry in _entries("GRAMASK_LIMITS"):
        name, _, value = map(str.strip, entry.partition("="))
        if name not in names:
            raise UsageError(f"GRAMASK_LIMITS: {unknown('limit', name, names)}")
        given[name] = _count(f"{name} in GRAMASK_LIMITS", value)
    return Limits(**given)


def _count(name: str, value: str) -> int:
    if not value.isdecimal() or not int(value):
        raise UsageError(f"{name} must be a whole number from 1 up, not {value!r}")
    return int(value)
