"""What the engine knows of a template, whose class lies a layer above it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from gramask._core import Node


class Parametrised(ABC):
    """A grammar that waits for arguments, and that its text and root describe in full."""

    __slots__ = ()

    # From a text and a root. The layer that implements this class sets it.
    read: ClassVar[Callable[[str, str], Parametrised]]

    @property
    @abstractmethod
    def text(self) -> str: ...

    @property
    @abstractmethod
    def root(self) -> str: ...

    @property
    @abstractmethod
    def sample_node(self) -> Node:
        """A node that shares its static parts with every binding, and so can warm them."""
