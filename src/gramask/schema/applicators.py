"""The normal form of a whole subschema: its own assertions, combined with its applicators."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from gramask.errors import LimitError
from gramask.schema.algebra import Algebra, join
from gramask.schema.assertions import Assertions
from gramask.schema.forms import ANY_VALUE, FALSE, NO_VALUE, TRUE, Form, ObjectShape, with_keys
from gramask.schema.keywords import DEPENDENCIES, REFERENCES, is_names
from gramask.schema.options import Options
from gramask.schema.places import TooComplexError, UnenforceableError, error_at
from gramask.schema.references import Target
from gramask.schema.subschemas import Subschemas
from gramask.schema.unevaluated import UNEVALUATED, Unevaluated

_APPLICATORS = frozenset(
    ["allOf", "anyOf", "oneOf", "not", "if", *REFERENCES, *DEPENDENCIES, *UNEVALUATED]
)


class _Case(NamedTuple):
    """The values of `form` that are in none of `removed`, each tagged with its keyword."""

    form: Form
    removed: tuple[tuple[str, Form], ...] = ()


class Reader:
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

    def _read(self, source: Target) -> Form:
        found = self.subschemas.keywords(source)
        own = self._assertions.form(source, found)
        if _APPLICATORS.isdisjoint(found):
            return own

        # Keywords are met in the order written, which gives properties theirs. Subtraction
        # waits until the end, when most of what it would have to negate is ruled out anyway.
        first = own._replace(objects=ANY_VALUE.objects) if "properties" in found else own
        cases = [_Case(first if own.objects else own)]
        keyword = ""
        try:
            for keyword in found:
                if keyword == "properties":
                    factors = [[_Case(ANY_VALUE._replace(objects=own.objects))]]
                elif keyword in _APPLICATORS:
                    factors = self._factors(source, found, keyword)
                else:
                    continue
                for factor in factors:
                    cases = self._multiply(cases, factor)
            forms = []
            for form, removed in cases:
                for keyword, other in removed:  # noqa: B007 - the handler below names it
                    form = self.algebra.minus(form, other)
                forms.append(form)
        except (TooComplexError, LimitError) as error:
            if keyword == "properties":
                keyword = next(other for other in found if other in _APPLICATORS)
            raise UnenforceableError(source.raw, source.path, keyword, str(error)) from None
        return join(forms)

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
            return [[_Case(ANY_VALUE, ((keyword, form(subschemas.child(source, keyword))),))]]
        if keyword == "if":
            if "then" not in found and "else" not in found:
                return []
            condition, then, otherwise = (
                form(subschemas.child(source, part)) if part in found else ANY_VALUE
                for part in ("if", "then", "else")
            )
            # A condition only tests properties; it does not declare them.
            tested = tuple(shape._replace(declared=None, invited=()) for shape in condition.objects)
            passed = self.algebra.meet(condition._replace(objects=tested), then)
            return [[_Case(passed), _Case(otherwise, ((keyword, condition),))]]

        branches = [form(term) for term in subschemas.children(source, keyword)]
        if keyword == "allOf":
            return [[_Case(branch)] for branch in branches]
        if keyword == "anyOf":
            return [[_Case(join(branches))]]
        tagged = tuple((keyword, branch) for branch in branches)
        return [[_Case(branch, tagged[:i] + tagged[i + 1 :]) for i, branch in enumerate(branches)]]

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
            present = self.algebra.meet(has_key, schema)
        return join([with_keys(properties={name: FALSE}), present])
