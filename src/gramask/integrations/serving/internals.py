"""Checks that a server's internal names still mean what a backend relies on."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Mapping
from fnmatch import fnmatchcase
from importlib import metadata
from pkgutil import resolve_name
from typing import Any

from gramask.errors import UsageError

logger = logging.getLogger("gramask")


class Internals:
    """Those of one server. `tested` are the versions that they were tested with, oldest first."""

    def __init__(self, package: str, *tested: str) -> None:
        self._package = package
        self._tested = tested

    def require(self, parameters: Mapping[str, str | None]) -> None:
        """Each `module:name` must exist and, if its parameters are given, take exactly those.

        A list that ends in `...` gives only the first ones.
        """
        for name, expected in parameters.items():
            try:
                found = resolve_name(name)
            except (ImportError, AttributeError) as error:
                raise self.unrecognised(f"{name} is missing: {error}") from error
            if expected is not None and not fnmatchcase(
                actual := _parameters(found), expected.replace("...", "*")
            ):
                raise self.unrecognised(f"{name} takes ({actual}), not ({expected})")

    def require_overrides(self, ours: type, base: type, *methods: str) -> None:
        """`ours` must define all that is abstract in `base`, and `methods` as `base` calls them."""
        if missing := sorted(getattr(ours, "__abstractmethods__", ())):
            raise self.unrecognised(f"{base.__name__} has a new method {missing[0]}")
        for method in methods:
            theirs = getattr(base, method, None)
            if theirs is None or _parameters(theirs) != _parameters(getattr(ours, method)):
                raise self.unrecognised(f"{base.__name__}.{method} has changed")

    def warn_if_untested(self) -> None:
        if self._version() not in self._tested:
            message = "gramask was tested with %s %s; this is %s, whose internals look the same"
            logger.warning(message, self._package, " and ".join(self._tested), self._version())

    def unrecognised(self, reason: str) -> UsageError:
        return UsageError(
            f"gramask does not recognise the internals of {self._package} {self._version()}: "
            f"{reason}. Install {self._package}=={self._tested[-1]} or a newer gramask, or start "
            "the server without gramask"
        )

    def _version(self) -> str:
        try:
            return metadata.version(self._package).partition("+")[0]
        except metadata.PackageNotFoundError:
            return "(version unknown)"


def _parameters(function: Any) -> str:
    return ", ".join(name for name in inspect.signature(function).parameters if name != "self")
