"""`unevaluatedProperties` and `unevaluatedItems`.

What counts as evaluated depends on which branches a value passes. Evaluating more only loosens
the keyword, so it is enough that *some* set of passed branches leaves nothing invalid over.
"""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

from gramask._core import ANY_TEXT, Node, choice, complement
from gramask.schema.errors import TooManyError
from gramask.schema.normalize.algebra import Algebra, CycleError, join, max_shapes
from gramask.schema.normalize.assertions import Assertions, tuple_keywords
from gramask.schema.normalize.forms import (
    ANY_VALUE,
    FALSE,
    TRUE,
    ArrayShape,
    Atom,
    Form,
    KeyRule,
    ObjectShape,
    Term,
    both,
    term_of,
    violations,
    with_keys,
)
from gramask.schema.normalize.subschemas import Subschemas
from gramask.schema.resolve.keywords import REFERENCES, is_schema
from gramask.schema.resolve.references import Target

UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


class _Evaluated(NamedTuple):
    """What a schema evaluates in a value that also satisfies `condition`."""

    condition: Term = TRUE
    everything: bool = False
    names: tuple[str, ...] = ()
    patterns: tuple[Node, ...] = ()
    prefix: int = 0
    contained: tuple[Term, ...] = ()

    def plus(self, other: _Evaluated) -> _Evaluated:
        return _Evaluated(
            both(self.condition, other.condition),
            self.everything or other.everything,
            self.names + other.names,
            self.patterns + other.patterns,
            max(self.prefix, other.prefix),
            self.contained + other.contained,
        )


_NOTHING_MORE = _Evaluated()


class Unevaluated:
    def __init__(
        self, subschemas: Subschemas, algebra: Algebra, assertions: Assertions, keyword: str
    ) -> None:
        self._subschemas, self._algebra, self._assertions = subschemas, algebra, assertions
        self._keyword = keyword
        self._is_for_items = keyword == "unevaluatedItems"
        self._busy: set[Atom] = set()

    def form(self, source: Target) -> Form:
        """The constraint that the keyword adds to the rest of its schema."""
        leftover = self._subschemas.child(source, self._keyword)
        field = "arrays" if self._is_for_items else "objects"
        shapes = []
        for case in self._cases(source, is_outermost=True):
            limit = ANY_VALUE if case.everything else self._limit(case, leftover)
            shapes += getattr(self._algebra.meet(self._algebra.form(case.condition), limit), field)
        changes: dict[str, Any] = {field: tuple(shapes)}
        return ANY_VALUE._replace(**changes)

    def _limit(self, case: _Evaluated, leftover: Term) -> Form:
        if self._is_for_items:
            if case.contained:
                leftover = (Atom(partial(self._union, [leftover, *case.contained])),)
            return Form(arrays=(ArrayShape((TRUE,) * case.prefix, leftover),))
        others = complement(choice(case.patterns)) if case.patterns else ANY_TEXT
        return with_keys(
            properties=dict.fromkeys(case.names, TRUE),
            rules=(KeyRule(others, leftover),),
            requested_keys=() if leftover == FALSE else (others,),
        )

    def _union(self, terms: list[Term]) -> Form:
        return join([self._algebra.form(term) for term in terms])

    def _of(self, term: Term, condition: Term = TRUE) -> list[_Evaluated]:
        """The cases of a subschema, each under a further condition."""
        cases = [_NOTHING_MORE]
        if term and term[0].source:
            if term[0] in self._busy:
                raise CycleError(term[0])
            self._busy.add(term[0])
            cases = self._cases(term[0].source)
            self._busy.remove(term[0])
        return [_Evaluated(condition).plus(case) for case in cases]

    def _if_passed(self, term: Term, condition: Term) -> list[_Evaluated]:
        useful = (case for case in self._of(term, condition) if any(case[1:]))
        return [_NOTHING_MORE, *useful]

    def _cases(self, source: Target, is_outermost: bool = False) -> list[_Evaluated]:
        subschemas = self._subschemas
        found = subschemas.keywords(source)
        own = self._own(source, found)
        if own.everything or (self._keyword in found and not is_outermost):
            return [_Evaluated(everything=True)]
        factors = []
        for keyword in found:
            if keyword in REFERENCES:
                factors.append(self._of(subschemas.follow(source, keyword)))
            elif keyword == "allOf":
                factors += map(self._of, subschemas.children(source, keyword))
            elif keyword == "anyOf":
                factors += [self._if_passed(t, t) for t in subschemas.children(source, keyword)]
            elif keyword == "oneOf":
                branches = subschemas.children(source, keyword)
                factors.append([case for term in branches for case in self._of(term, term)])
            elif keyword == "if":
                test, then, otherwise = (
                    subschemas.child(source, part) if part in found else TRUE
                    for part in ("if", "then", "else")
                )
                passed = self._product(self._of(test, test), self._of(then))
                failed = [case for term in violations(test) for case in self._of(otherwise, term)]
                factors.append(passed + failed)
            elif keyword in ("dependentSchemas", "dependencies") and not self._is_for_items:
                for name in (name for name, needs in found[keyword].items() if is_schema(needs)):
                    has_key = term_of(Form(objects=(ObjectShape({name: TRUE}, frozenset([name])),)))
                    factors.append(
                        self._if_passed(subschemas.child(source, keyword, name), has_key)
                    )
        cases = [own]
        for factor in factors:
            cases = self._product(cases, factor)
        return cases

    def _product(self, left: list[_Evaluated], right: list[_Evaluated]) -> list[_Evaluated]:
        combined = dict.fromkeys(a.plus(b) for a in left for b in right)
        cases = [case for case in combined if not self._algebra.is_empty(case.condition)]
        if len(cases) > max_shapes():
            raise TooManyError(
                "too many combinations of branches decide what is evaluated; simplify it"
            )
        return cases

    def _own(self, source: Target, found: dict[str, Any]) -> _Evaluated:
        if self._is_for_items:
            first, others = tuple_keywords(found)
            counts = "contains" in found and source.scope.draft.number >= 2020
            return _Evaluated(
                everything=others in found,
                prefix=len(found.get(first, ())),
                contained=(self._subschemas.child(source, "contains"),) if counts else (),
            )
        patterns, is_complete = self._assertions.key_patterns(source, found)
        return _Evaluated(
            everything="additionalProperties" in found or not is_complete,
            names=tuple(found.get("properties", ())),
            patterns=tuple(rule.keys for rule in patterns),
        )
