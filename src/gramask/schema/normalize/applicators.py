"""The normal form of a whole subschema: its own assertions, combined with its applicators."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from gramask.errors import LimitError
from gramask.schema.errors import TooComplexError, UnenforceableError, error_at
from gramask.schema.normalize.algebra import Algebra, join
from gramask.schema.normalize.assertions import Assertions
from gramask.schema.normalize.forms import (
    ANY_VALUE,
    FALSE,
    NO_VALUE,
    TRUE,
    Atom,
    Form,
    ObjectShape,
    Term,
    with_keys,
)
from gramask.schema.normalize.one_of import overlapping_branches
from gramask.schema.normalize.subschemas import Subschemas
from gramask.schema.normalize.unevaluated import UNEVALUATED, Unevaluated
from gramask.schema.options import Options
from gramask.schema.resolve.keywords import DEPENDENCIES, REFERENCES, is_names
from gramask.schema.resolve.references import Target

_APPLICATORS = frozenset(
    ["allOf", "anyOf", "oneOf", "not", "if", *REFERENCES, *DEPENDENCIES, *UNEVALUATED]
)


class _Removal(NamedTuple):
    form: Form
    owner: Target
    keyword: str


class _Case(NamedTuple):
    """The values of `form` that are in none of `removed`."""

    form: Form
    removed: tuple[_Removal, ...] = ()


class Normalizer:
    def __init__(
        self,
        document: Any,
        registry: Mapping[str, Any] | None,
        options: Options,
        dropped: Mapping[int, set[str]],
    ) -> None:
        self.algebra = Algebra()
        self.subschemas = Subschemas(document, registry, self._read, dropped, options.lenient)
        self._assertions = Assertions(self.subschemas, self.algebra, options.bare_integers)
        self._coerce_one_of = options.coerce_one_of
        self._branches: dict[Term, Term] = {}

    def release(self) -> None:
        """Every atom leads back here, so without this only the cycle collector could free them."""
        del self.algebra, self.subschemas, self._assertions, self._branches

    def branch(self, term: Term) -> Term:
        """A subschema's term, with the order of keys that it has as a branch of a bare `anyOf`."""
        if term not in self._branches:
            atom = Atom(lambda: _as_branch(self.algebra.form(term), ()), term[0].source)
            self._branches[term] = (atom,)
        return self._branches[term]

    def _read(self, source: Target) -> Form:
        self.algebra.spend(25)
        forms = []
        for form, removals in self._cases(source, may_unfold=True):
            for removed, owner, keyword in removals:
                try:
                    form = self.algebra.minus(form, removed)
                except (TooComplexError, LimitError) as error:
                    raise UnenforceableError(owner.raw, owner.path, keyword, error) from None
            forms.append(form)
        return join(forms)

    def _cases(self, source: Target, may_unfold: bool) -> list[_Case]:
        """Keywords are met in the order written, which gives properties theirs.

        Subtraction is put off, since by the end most of what it would negate is ruled out.
        """
        found = self.subschemas.keywords(source)
        own = self._assertions.form(source, found)
        if _APPLICATORS.isdisjoint(found):
            return [_Case(own)]
        is_split = "properties" in found and bool(own.objects)
        cases = [_Case(own._replace(objects=ANY_VALUE.objects) if is_split else own)]
        may_unfold = may_unfold and "oneOf" not in found
        for keyword in found:
            try:
                if keyword == "properties":
                    factors = [[_Case(ANY_VALUE._replace(objects=own.objects))]]
                elif keyword == "allOf":
                    factors = self._all_of(source, may_unfold)
                else:
                    factors = self._factors(source, found, keyword)
                for factor in factors:
                    cases = self._multiply(cases, factor)
            except (TooComplexError, LimitError) as error:
                culprit = min(_APPLICATORS.intersection(found), key=lambda k: (k != keyword, k))
                raise UnenforceableError(source.raw, source.path, culprit, error) from None
        return cases

    def _all_of(self, source: Target, may_unfold: bool) -> list[list[_Case]]:
        """A base beside a oneOf often holds what tells the branches apart, so unfold one oneOf."""
        terms = self.subschemas.children(source, "allOf")
        may_unfold = may_unfold and (len(terms) > 1 or "required" in source.raw)
        factors = []
        for term in terms:
            inner = term[0].source if term else None
            if may_unfold and inner and "oneOf" in inner.raw:
                may_unfold = False
                factors.append(self._cases(inner, may_unfold))
            else:
                factors.append([_Case(self.algebra.form(term))])
        return factors

    def _multiply(self, left: list[_Case], right: list[_Case]) -> list[_Case]:
        meet = self.algebra.meet
        cases = (_Case(meet(a.form, b.form), a.removed + b.removed) for a in left for b in right)
        return [case for case in cases if case.form != NO_VALUE]

    def _factors(self, source: Target, found: dict[str, Any], keyword: str) -> list[list[_Case]]:
        """What one keyword means, as an intersection of unions."""
        subschemas, form = self.subschemas, self.algebra.form
        if keyword in REFERENCES:
            return [[_Case(form(subschemas.follow(source, keyword)))]]
        if keyword in DEPENDENCIES:
            return [[_Case(self._dependency(source, keyword, name))] for name in found[keyword]]
        if keyword in UNEVALUATED:
            unevaluated = Unevaluated(self.subschemas, self.algebra, self._assertions, keyword)
            return [[_Case(unevaluated.form(source))]]
        if keyword == "not":
            negated = form(subschemas.child(source, keyword))
            return [[_Case(ANY_VALUE, (_Removal(negated, source, keyword),))]]
        if keyword == "if":
            if "then" not in found and "else" not in found:
                return []
            condition, then, otherwise = (
                form(subschemas.child(source, part)) if part in found else ANY_VALUE
                for part in ("if", "then", "else")
            )
            passed = _conditional(self.algebra.meet(_as_test(condition), then))
            failed = _Case(_conditional(otherwise), (_Removal(condition, source, keyword),))
            return [[_Case(passed), failed]]
        if keyword not in ("anyOf", "oneOf"):
            return []
        shared = found.get("properties", ())
        branches = [_as_branch(form(term), shared) for term in subschemas.children(source, keyword)]
        if keyword == "anyOf" or self._coerce_one_of or subschemas.is_dropped(source, keyword):
            return [[_Case(join(branches))]]
        removals = [_Removal(branch, source, keyword) for branch in branches]
        pairs = zip(branches, overlapping_branches(self.algebra, branches), strict=True)
        return [[_Case(branch, tuple(removals[i] for i in others)) for branch, others in pairs]]

    def _dependency(self, source: Target, keyword: str, name: str) -> Form:
        needs = source.raw[keyword][name]
        if isinstance(needs, (list, tuple)) and keyword != "dependentSchemas":
            if not is_names(needs):
                raise error_at((source.path, keyword, name), "property names must be strings")
            names = dict.fromkeys([name, *needs], TRUE)
            present = Form(objects=(ObjectShape(names, frozenset(names)),))
        else:
            has_key = Form(objects=(ObjectShape({name: TRUE}, frozenset([name])),))
            schema = self.algebra.form(self.subschemas.child(source, keyword, name))
            present = _conditional(self.algebra.meet(has_key, schema))
        return join([with_keys(properties={name: FALSE}), present])


def _as_test(condition: Form) -> Form:
    """A condition only tests a value. It declares no property, and chooses no spelling."""
    return condition._replace(
        numbers=tuple(interval._replace(prefers_bare=False) for interval in condition.numbers),
        objects=tuple(
            shape._replace(declared=None, requested_keys=()) for shape in condition.objects
        ),
    )


def _conditional(form: Form) -> Form:
    """A key that only a condition requires keeps no order: it may come after what decides that."""
    return _with_order(form, lambda shape: frozenset())


def _as_branch(form: Form, shared: Collection[str]) -> Form:
    """A branch orders its own properties, and not those that it shares with other branches."""
    return _with_order(
        form, lambda shape: shape.in_order.intersection(shape.declared or ()).difference(shared)
    )


def _with_order(form: Form, in_order: Callable[[ObjectShape], frozenset[str]]) -> Form:
    if all(in_order(shape) == shape.in_order for shape in form.objects):
        return form
    return form._replace(objects=tuple(s._replace(in_order=in_order(s)) for s in form.objects))
