"""Where a module's source and stub are, found by listing folders.

`importlib` cannot say: it imports a module's parents, and a third party's finder may run a build.
"""

from __future__ import annotations

import inspect
import json
import os
import pkgutil
import sys
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from keyword import iskeyword
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

from typeshed_client import finder as typeshed

_Stamp = tuple[int, int] | None


class Location(NamedTuple):
    """A module with neither source, stub nor folders is compiled, and so cannot be read."""

    source: Path | None = None
    stub: Path | None = None
    folders: tuple[Path, ...] = ()
    stub_folders: tuple[Path, ...] = ()
    is_compiled: bool = False


def is_name(text: str) -> bool:
    return text.isidentifier() and not iskeyword(text)


def stamp(path: Path) -> _Stamp:
    """Changes when a file is edited, or a folder's entries change."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


class Finder:
    def __init__(self, path: tuple[Path, ...]) -> None:
        self._path = path
        self._typeshed = typeshed.find_typeshed()
        self._listings: dict[Path, dict[str, Location]] = {}
        self._located: dict[str, Location | None] = {}
        self._stamps: dict[Path, _Stamp] = {}

    def seen(self, path: Path) -> _Stamp:
        """Its stamp, which `is_current` checks from now on."""
        return self._stamps.setdefault(path, stamp(path))

    def is_current(self) -> bool:
        return all(stamp(path) == known for path, known in self._stamps.copy().items())

    def submodules(self, package: str) -> frozenset[str]:
        """The top-level modules are those of the package ""."""
        if not package:
            return self._top_level
        location = self.locate(package) or Location()
        folders = location.folders + location.stub_folders
        names = {name for folder in folders for name in self._listing(folder)}
        return frozenset(n for n in names if is_name(n) and self._is_in_version(f"{package}.{n}"))

    def locate(self, module: str) -> Location | None:
        if module not in self._located:
            package, _, name = module.rpartition(".")
            if not is_name(name) or not self._is_in_version(module):
                return None
            if not package:
                found = self._locate_top_level(name)
            elif parent := self.locate(package):
                found = self._find(name, parent.folders, parent.stub_folders)
            else:
                found = None
            self._located[module] = found
        return self._located[module]

    @cached_property
    def _top_level(self) -> frozenset[str]:
        names = {name.removesuffix("-stubs") for p in self._path for name in self._listing(p)}
        names.update(sys.stdlib_module_names, self._editable, ["__main__", "_typeshed"])
        return frozenset(filter(is_name, names))

    def _locate_top_level(self, name: str) -> Location | None:
        if name == "__main__":
            return Location(is_compiled=True)
        if name in sys.stdlib_module_names or name == "_typeshed":
            found = self._find(name, (Path(os.__file__).parent,), (self._typeshed,))
            return found or Location(is_compiled=True)  # such as one of another platform
        if name == "typing_extensions":  # typeshed has it, as its other stubs need it
            return self._find(name, self._path, (self._typeshed,))
        found = self._find(name, self._path, self._path, "-stubs")
        if name in self._editable and not (found and (found.source or found.is_compiled)):
            project = self._editable[name]
            inside = (project / "src", project / "python", project / "lib", project)
            found = self._find(name, inside, ())
            return found if found and found.source else Location(is_compiled=True)
        return found

    def _find(
        self, name: str, folders: tuple[Path, ...], stub_folders: tuple[Path, ...], suffix: str = ""
    ) -> Location | None:
        code, stubs = self._first(name, folders), self._first(name + suffix, stub_folders)
        if not stubs:
            return code
        code = code or Location()
        return code._replace(stub=stubs.stub or code.stub, stub_folders=stubs.folders)

    def _first(self, name: str, folders: tuple[Path, ...]) -> Location | None:
        """The first module or regular package, or else a namespace package of all its parts."""
        parts: tuple[Path, ...] = ()
        for folder in folders:
            if entry := self._listing(folder).get(name):
                inner = entry.folders and self._listing(entry.folders[0], True).get("__init__")
                if inner:
                    return inner._replace(folders=entry.folders)
                if entry.source or entry.stub or entry.is_compiled:
                    # `_speedups.so` may have its stubs in the folder `_speedups`.
                    return entry._replace(folders=(), stub_folders=entry.folders)
                parts += entry.folders
        return Location(folders=parts) if parts else None

    def _listing(self, folder: Path, with_init: bool = False) -> dict[str, Location]:
        if (listing := self._listings.get(folder)) is None:
            self.seen(folder)
            listing = self._listings[folder] = _list(folder)
        if with_init or "__init__" not in listing:
            return listing
        return {name: entry for name, entry in listing.items() if name != "__init__"}

    def _is_in_version(self, module: str) -> bool:
        """typeshed also describes the submodules of other versions of Python."""
        span = typeshed.get_typeshed_versions(self._typeshed).get(module) if "." in module else None
        version = sys.version_info[:2]
        return span is None or span.min <= version <= (span.max or version)

    @cached_property
    def _editable(self) -> dict[str, Path]:
        """The project folder of each editable install's packages, which may be on no path."""
        projects: dict[str, Path] = {}
        for distribution in metadata.distributions(path=list(map(str, self._path))):
            with suppress(OSError, ValueError, LookupError, TypeError):
                origin = json.loads(distribution.read_text("direct_url.json") or "{}")
                if origin["dir_info"]["editable"]:
                    names = distribution.read_text("top_level.txt") or distribution.name.lower()
                    project = Path(url2pathname(urlparse(origin["url"]).path))
                    projects |= dict.fromkeys(names.replace("-", "_").split(), project)
        return projects


def _list(folder: Path) -> dict[str, Location]:
    listing: dict[str, Location] = {}
    try:
        with os.scandir(folder) as scan:
            entries = [(entry.name, os.path.isdir(entry)) for entry in scan]
    except NotADirectoryError:  # an archive
        inside = pkgutil.iter_modules([str(folder)])
        return {module.name: Location(is_compiled=True) for module in inside}
    except (OSError, ValueError):
        return listing
    for file, is_folder in entries:
        name = file if is_folder else inspect.getmodulename(file.removesuffix("i"))
        if not name or name == "__pycache__":
            continue
        known = listing.get(name, Location())
        if is_folder:
            listing[name] = known._replace(folders=(folder / file,))
        elif file.endswith(".py"):
            listing[name] = known._replace(source=folder / file)
        elif file.endswith(".pyi"):
            listing[name] = known._replace(stub=folder / file)
        else:
            listing[name] = known._replace(is_compiled=True)
    return listing
