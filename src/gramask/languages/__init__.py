"""Scoped languages, each written with the public API alone and imported on first use."""

from importlib import import_module
from types import ModuleType

__all__ = ["commands", "ffmpeg", "git", "graphql", "p4", "python", "sql", "tilelang"]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"there is no language {name!r}; there are {', '.join(__all__)}")
    return import_module(f"{__name__}.{name}")
