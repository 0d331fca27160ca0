"""One schema document during one compilation: its subschemas as terms, and its warnings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gramask._util import compile_budget
from gramask.errors import without_logins
from gramask.schema.errors import Path, UnenforceableError, describe, error_at
from gramask.schema.normalize.forms import FALSE, TRUE, Atom, Form, Term
from gramask.schema.options import GUIDANCE_KEYWORD
from gramask.schema.resolve.keywords import ASSERTIONS, KEYWORDS, REFERENCES, Draft
from gramask.schema.resolve.misspellings import KNOWN_KEYS, misspellings
from gramask.schema.resolve.references import Resolver, Scope, Target

# Subschemas with just these need no place of their own, so equal ones share an atom; the algebra
# then sees at a glance that two branches say the same of a property.
INFALLIBLE = frozenset(["type", "enum", "minimum", "maximum", "minLength", "maxLength"])
# Go and some SDKs write an empty list or map as null.
_NULL_IF_EMPTY = ("properties", "required")


def text_of(raw: dict[str, Any], keywords: frozenset[str]) -> str:
    """Equal for two subschemas only if they have the same values for these keywords."""
    return repr([item for item in raw.items() if item[0] in keywords])


class Subschemas:
    def __init__(
        self,
        document: Any,
        registry: Mapping[str, Any] | None,
        read: Callable[[Target], Form],
        dropped: Mapping[int, set[str]],
        lenient: bool,
    ) -> None:
        self.resolver = Resolver(document, registry)
        self.dropped = dropped  # by the id of the subschema
        self.warnings: list[tuple[Path, str]] = []
        self._read = read
        self._lenient = lenient
        self._terms: dict[tuple[int, Scope], Term] = {}
        self._leaves: dict[tuple[str, Draft], Term] = {}
        self._references: dict[tuple[str, str, Scope], Term] = {}

    def warn(self, path: Path, message: str) -> None:
        self.warnings.append((path, message))

    def check_spelling(self, raw: dict[str, Any], path: Path) -> None:
        for key, message in misspellings(raw):
            self.warn((path, key), message)
        if path and GUIDANCE_KEYWORD in raw:
            self.warn((path, GUIDANCE_KEYWORD), "ignored, since it is not at the top of the schema")

    def warning_texts(self) -> list[str]:
        return [f"at {describe(path)}: {message}" for path, message in self.warnings]

    def is_dropped(self, source: Target, keyword: str) -> bool:
        return keyword in self.dropped.get(id(source.raw), ())

    def give_up(self, source: Target, keyword: str, reason: str | Exception) -> None:
        """Returns only if the caller is to carry on as if the keyword were absent."""
        if not self._lenient:
            raise UnenforceableError(source.raw, source.path, keyword, reason)
        compile_budget.spend(0)  # a spent budget is no fault of this keyword
        self.warn((source.path, keyword), without_logins(f"not enforced: {reason}"))

    def term(self, raw: Any, scope: Scope, path: Path) -> Term:
        if not isinstance(raw, dict):
            if isinstance(raw, bool):
                return TRUE if raw else FALSE
            raise error_at(path, f"a schema must be an object or a boolean, not {raw!r:.60}")
        if scope.draft.id_keyword in raw:
            scope = self.resolver.enter(raw, scope, path)
        key = id(raw), scope
        term = self._terms.get(key)
        if term is None:
            if not KNOWN_KEYS.issuperset(raw):
                self.check_spelling(raw, path)
            present = ASSERTIONS.intersection(raw)
            source = Target(raw, scope, path)
            if not present:
                term = TRUE
            elif present <= INFALLIBLE:
                leaf = text_of(raw, present), scope.draft
                term = self._leaves[leaf] = self._leaves.get(leaf) or self.new_term(source)
            else:
                term = self.new_term(source)
            self._terms[key] = term
            may_be_alias = "$ref" in present and (
                len(present) == 1 or scope.draft.ref_hides_siblings
            )
            if may_be_alias and self.keywords(source):
                term = self._terms[key] = self.follow(source, "$ref")
        return term

    def new_term(self, source: Target) -> Term:
        return (Atom(partial(self._read, source), source),)

    def child(self, source: Target, keyword: str, *steps: str | int) -> Term:
        raw = source.raw[keyword]
        for step in steps:
            raw = raw[step]
        return self.term(raw, source.scope, (source.path, keyword, *steps))

    def children(self, source: Target, keyword: str) -> list[Term]:
        return [self.child(source, keyword, i) for i in range(len(source.raw[keyword]))]

    def follow(self, source: Target, keyword: str) -> Term:
        reference = source.raw[keyword]
        key = keyword, reference, source.scope
        term = self._references.get(key)
        if term is None:
            target = self.resolver.resolve(keyword, reference, source.scope, source.path)
            if target is None:
                self.give_up(
                    source,
                    keyword,
                    f"{reference!r} names another document; pass that in `registry`, "
                    "or begin with '#' to point into this one",
                )
                return TRUE
            term = self._references[key] = self.term(*target)
        return term

    def keywords(self, source: Target) -> dict[str, Any]:
        """The keywords in force, in the order written, with their values checked."""
        raw, (draft, *_), path = source
        # A dropped oneOf stays; it only stops being exclusive.
        dropped = self.dropped.get(id(raw), ())
        found = {
            keyword: value
            for keyword, value in raw.items()
            if keyword in ASSERTIONS and (keyword not in dropped or keyword == "oneOf")
        }
        if "$ref" in found and draft.ref_hides_siblings and len(found) > 1:
            ignored = ", ".join(keyword for keyword in found if keyword != "$ref")
            self.warn(path, f"{draft.name} ignores {ignored} beside $ref; join them with allOf")
            found = {"$ref": found["$ref"]}
        for keyword, value in list(found.items()):
            _, is_valid, wanted = KEYWORDS[keyword]
            if value is None and keyword in _NULL_IF_EMPTY:
                del found[keyword]
            elif keyword not in draft.keywords:
                self.warn((path, keyword), f"ignored, since {draft.name} has no such keyword")
                del found[keyword]
            elif not is_valid(value):
                raise error_at((path, keyword), f"{keyword} must be {wanted}, not {value!r:.60}")
        return found

    def blame(self, term: Term, suspects: tuple[str, ...]) -> tuple[Target, str] | None:
        """The nearest of these keywords that applies to the same value as the term."""
        pending = [atom if atom.build else atom.negation for atom in term]
        seen = set(pending)
        for atom in pending:
            if atom.source is None:
                continue
            found = self.keywords(atom.source)
            for keyword in suspects:
                if keyword in found and not self.is_dropped(atom.source, keyword):
                    return atom.source, keyword
            for keyword in found:
                terms = []
                if keyword in REFERENCES:
                    terms = [self.follow(atom.source, keyword)]
                elif keyword in ("allOf", "anyOf", "oneOf"):
                    terms = self.children(atom.source, keyword)
                elif keyword in ("not", "if", "then", "else"):
                    terms = [self.child(atom.source, keyword)]
                pending += [inner for each in terms for inner in each if inner not in seen]
                seen.update(pending)
        return None
