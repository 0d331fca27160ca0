"""Resolves references. URIs and the index of anchors are worked out only when one is needed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from gramask._util import json_pointer
from gramask.errors import GrammarError
from gramask.schema.errors import Path, error_at
from gramask.schema.resolve.documents import load
from gramask.schema.resolve.keywords import DEFAULT_DRAFT, Draft, draft_named

DATA_KEYWORDS = frozenset(["const", "enum", "default", "examples", "example"])
MAP_KEYWORDS = frozenset(
    ["properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas"]
)
# `$recursiveAnchor: true` acts as a dynamic anchor whose name no fragment can spell.
_RECURSIVE = "#"
_is_index = re.compile("[0-9]{1,9}").fullmatch


class Resource:
    """A document, or a subschema with an id of its own."""

    def __init__(self, raw: Any, path: Path, parent: Resource | None, draft: Draft) -> None:
        self.raw, self.path, self.parent, self.draft = raw, path, parent, draft
        if isinstance(raw, dict) and "$schema" in raw:
            named = draft_named(raw["$schema"], draft)
            if named is None:
                raise error_at(
                    (path, "$schema"),
                    f"{raw['$schema']} is not supported; use draft 4, 6, 7, 2019-09 or 2020-12",
                )
            self.draft = named
        self.is_indexed = False
        self.children: list[Resource] = []
        self.anchors: dict[str, tuple[Any, Path]] = {}
        self.dynamic_anchors: dict[str, tuple[Any, Path]] = {}

    @cached_property
    def uri(self) -> str:
        base = self.parent.uri if self.parent else str(self.path)
        own = None
        if isinstance(self.raw, dict):
            own = self.raw.get(self.draft.id_keyword, self.raw.get("$id", self.raw.get("id")))
        return _join(base, own.partition("#")[0]) if isinstance(own, str) else base


class Scope(NamedTuple):
    """What a subschema's meaning depends on, besides its own text."""

    draft: Draft
    resource: Resource
    # For each dynamic anchor, the outermost resource below the root that has it.
    dynamic: tuple[tuple[str, Resource], ...] = ()


class Target(NamedTuple):
    raw: Any
    scope: Scope
    path: Path


def _join(base: str, relative: str) -> str:
    """As `urljoin`, for any scheme."""
    try:
        if not relative or urlsplit(relative).scheme:
            return relative or base
        scheme = urlsplit(base).scheme
        if not scheme:
            return urljoin(base, relative)
        return scheme + urljoin("http" + base[len(scheme) :], relative).removeprefix("http")
    except ValueError:
        return relative


def _meta_schema(uri: str) -> Any:
    """The specification's own document at this address, under either scheme; or None."""
    address = uri.partition("://")[2]
    if not address.startswith("json-schema.org/"):
        return None
    from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]

    known = (REGISTRY.get(f"{scheme}://{address}") for scheme in ("http", "https"))
    return next((resource.contents for resource in known if resource is not None), None)


def _subschemas(raw: dict[str, Any], path: Path) -> Iterator[tuple[Any, Path]]:
    for key, value in raw.items():
        if key in DATA_KEYWORDS:
            continue
        if isinstance(value, (list, tuple)):
            yield from ((child, (path, key, i)) for i, child in enumerate(value))
        elif key in MAP_KEYWORDS and isinstance(value, dict):
            yield from ((child, (path, key, name)) for name, child in value.items())
        else:
            yield value, (path, key)


class Resolver:
    def __init__(self, document: Any, registry: Mapping[str, Any] | None) -> None:
        self._root = Resource(document, "", None, DEFAULT_DRAFT)
        self._registry = registry or {}
        self._embedded: dict[tuple[int, Resource], Resource] = {}
        self._by_uri: dict[str, Resource] = {}
        self.root_scope = Scope(self._root.draft, self._root)

    def enter(self, raw: dict[str, Any], scope: Scope, path: Path) -> Scope:
        """The scope inside `raw`, a subschema met in `scope`."""
        resource = self._resource(raw, scope.resource, path)
        return scope if resource is scope.resource else self._move(scope, resource)

    def resolve(self, keyword: str, reference: str, scope: Scope, path: Path) -> Target | None:
        """What a reference points to; None if that is in a document we were not given."""
        address, _, fragment = reference.partition("#")
        fragment = unquote(fragment)
        resource = self._find(address, scope.resource) if address else scope.resource
        if resource is None:
            return None
        if keyword != "$ref":
            name = _RECURSIVE if keyword == "$recursiveRef" else fragment
            if name in self._index(resource).dynamic_anchors:
                if name in self._index(self._root).dynamic_anchors:
                    resource = self._root
                else:
                    resource = dict(scope.dynamic).get(name, resource)
        # Generated schemas often give each subschema an id, yet mean "#/..." from the top.
        while resource is not None:
            target = self._look_up(fragment, resource, scope)
            if target is not None:
                return target
            resource = None if address else resource.parent
        raise error_at((path, keyword), f"{reference!r} points to nothing; check its spelling")

    def _look_up(self, fragment: str, resource: Resource, scope: Scope) -> Target | None:
        raw, path = resource.raw, resource.path
        if fragment and fragment[0] != "/":
            if fragment not in self._index(resource).anchors:
                return None
            raw, path = resource.anchors[fragment]
            return Target(raw, self._move(scope, resource), path)
        for step in json_pointer.steps(fragment):
            if isinstance(raw, dict) and step in raw:
                raw = raw[step]
            elif isinstance(raw, (list, tuple)) and _is_index(step) and int(step) < len(raw):
                raw = raw[int(step)]
            else:
                return None
            path = (path, step)
            if isinstance(raw, dict) and resource.draft.id_keyword in raw:
                resource = self._resource(raw, resource, path)
        return Target(raw, self._move(scope, resource), path)

    def _resource(self, raw: dict[str, Any], outer: Resource, path: Path) -> Resource:
        own = raw.get(outer.draft.id_keyword)
        if raw is outer.raw or not isinstance(own, str) or own[:1] in "#":
            return outer
        if outer.draft.ref_hides_siblings and "$ref" in raw:
            return outer
        key = id(raw), outer
        if key not in self._embedded:
            self._embedded[key] = Resource(raw, path, outer, outer.draft)
        return self._embedded[key]

    def _move(self, scope: Scope, resource: Resource) -> Scope:
        if resource is scope.resource:
            return scope
        dynamic = scope.dynamic
        if resource.draft.number >= 2019:
            bound = dict(dynamic)
            anchors = self._index(resource).dynamic_anchors
            dynamic += tuple((name, resource) for name in anchors if name not in bound)
        return Scope(resource.draft, resource, dynamic)

    def _find(self, address: str, base: Resource) -> Resource | None:
        uri = _join(base.uri, address)
        if uri not in self._by_uri:
            self._name_resources(self._root)
        if uri not in self._by_uri:
            # The document may be listed under this URI, or hold a subschema with it as its id.
            listed = [key for key in (uri, uri + "#", address) if key in self._registry]
            for key in listed[:1] or self._registry:
                name = uri if listed else str(key).removesuffix("#")
                if name not in self._by_uri:
                    self._add(Resource(self._load(key), name, None, self._root.draft), name)
        if uri not in self._by_uri and (standard := _meta_schema(uri)) is not None:
            self._add(Resource(standard, uri, None, self._root.draft), uri)
        return self._by_uri.get(uri)

    def _add(self, document: Resource, uri: str) -> None:
        self._by_uri[uri] = document
        self._name_resources(document)

    def _load(self, key: str) -> Any:
        document = self._registry[key]
        try:
            # A `referencing.Registry` wraps each document in a resource.
            return load(getattr(document, "contents", document))
        except GrammarError as error:
            raise error.restated(f"in the registry's {key}: {error}") from None

    def _name_resources(self, document: Resource) -> None:
        pending = [document]
        while pending:
            resource = self._index(pending.pop())
            self._by_uri.setdefault(resource.uri, resource)
            pending += reversed(resource.children)

    def _index(self, resource: Resource) -> Resource:
        """Finds the anchors of a resource, and the resources directly inside it."""
        if resource.is_indexed:
            return resource
        resource.is_indexed = True
        pending, seen = [(resource.raw, resource.path)], set()
        while pending:
            raw, path = place = pending.pop()
            if not isinstance(raw, dict) or id(raw) in seen:
                continue
            seen.add(id(raw))
            owner = self._resource(raw, resource, path)
            if owner is not resource:
                resource.children.append(owner)
                continue
            own = raw.get(resource.draft.id_keyword, raw.get("id"))
            if isinstance(own, str) and "#" in own:
                resource.anchors.setdefault(own.partition("#")[2], place)
            if isinstance(raw.get("$anchor"), str):
                resource.anchors[raw["$anchor"]] = place
            if isinstance(name := raw.get("$dynamicAnchor"), str):
                resource.anchors[name] = resource.dynamic_anchors[name] = place
            if raw is resource.raw and raw.get("$recursiveAnchor") is True:
                resource.dynamic_anchors[_RECURSIVE] = place
            pending += reversed(list(_subschemas(raw, path)))
        return resource
