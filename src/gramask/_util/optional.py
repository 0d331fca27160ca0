"""Importing the packages that only some features need."""

from __future__ import annotations

import importlib
from typing import Any

from gramask.errors import UsageError


def require(module: str, purpose: str, install: str) -> Any:
    """The module, or an error that says what to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module:
            raise
        raise UsageError(f"{purpose} needs {module}; run: pip install '{install}'") from None
