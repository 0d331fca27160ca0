"""From a schema's data to a node, or to an error that says where and why not."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gramask._core import Node
from gramask._util import compile_budget
from gramask.errors import GrammarError, LimitError
from gramask.limits import out_of_stack
from gramask.schema.errors import (
    Path,
    TooComplexError,
    UnenforceableError,
    describe,
    error_at,
    pointer_of,
)
from gramask.schema.guidance import with_guidance
from gramask.schema.lenient_parts import has_lenient_parts, lenient_part_at, without_lenient_parts
from gramask.schema.lower.fast_path import FastPathLowering
from gramask.schema.lower.notation import Notation, json_notation
from gramask.schema.normalize.algebra import CycleError
from gramask.schema.normalize.applicators import Normalizer
from gramask.schema.normalize.forms import Term
from gramask.schema.options import FOR_VALIDATION, GUIDANCE_KEYWORD, SET_KEYWORD, Options
from gramask.schema.resolve.references import Target
from gramask.schema.resolve.rewriting import with_required_lists

# Dropping a keyword late starts the compilation again, so those starts share a budget too.
_RETRY_BUDGET = 1.5  # times that of one start
_MAX_RETRIES = 64


@compile_budget.with_budget
def schema_node(
    schema: Any,
    options: Options = FOR_VALIDATION,
    notation: Notation | None = None,
    registry: Mapping[str, Any] | None = None,
) -> tuple[Node, tuple[str, ...]]:
    """The node of a schema given as data, and its warnings. Raises `GrammarError`.

    The caller has measured the data, with `limits.check_data`.
    """
    notation = notation or json_notation()
    if isinstance(schema, dict) and schema.get(GUIDANCE_KEYWORD) is not None:
        options, notation = with_guidance(schema[GUIDANCE_KEYWORD], options, notation)
    refusals: list[str] = []
    may_be_draft_3 = True
    while True:
        try:
            node, warnings = _lower(schema, options, notation, registry)
            return node, (*refusals, *warnings)
        except GrammarError as error:
            if may_be_draft_3 and (error.pointer or "").endswith("/required"):
                schema, may_be_draft_3 = with_required_lists(schema), False
            elif has_lenient_parts(schema):
                compile_budget.spend(0)  # a spent budget is no fault of one part
                # A fault outside them all may still come from how they combine.
                loosened = without_lenient_parts(schema, lenient_part_at(schema, error.pointer))
                if loosened == schema:
                    raise
                schema = loosened
                refusals.append(f"a lenient part is not enforced, since it was refused: {error}")
            else:
                raise


def _lower(
    schema: Any, options: Options, notation: Notation, registry: Mapping[str, Any] | None
) -> tuple[Node, tuple[str, ...]]:
    dropped: dict[int, set[str]] = {}
    warnings: list[str] = []
    work = 0
    while True:
        compile_budget.spend(25)
        normalizer = Normalizer(schema, registry, options, dropped)
        try:
            lowering = FastPathLowering(normalizer, options)
            scope = normalizer.subschemas.resolver.root_scope
            node = lowering.close(lowering.schema(schema, scope, "", notation))
            if node.is_nothing:
                raise _why_nothing(
                    lowering, normalizer.subschemas.term(schema, scope, ""), notation
                )
        except UnenforceableError as error:
            place = error.path, error.keyword
            gone = dropped.setdefault(id(error.schema), set())
            is_choice = error.keyword == "oneOf"
            budget = int(_RETRY_BUDGET * normalizer.algebra.max_work)
            work += max(normalizer.algebra.work, budget // _MAX_RETRIES)
            is_set = error.keyword == "uniqueItems" and error.schema.get(SET_KEYWORD) is True
            is_lenient = options.lenient or lenient_part_at(schema, pointer_of(error.path))
            if not (is_lenient or is_set) or error.keyword in gone or work > budget:
                message = f"cannot enforce {error.keyword}: {error.reason}"
                remedy = "reads it as anyOf" if is_choice else "drops just this keyword"
                hint = "" if options.lenient else f"lenient=True {remedy}"
                raise error_at(place, message, error.cause, hint) from None
            gone.add(error.keyword)
            outcome = "read as anyOf" if is_choice else "not enforced"
            warnings.append(f"at {describe(place)}: {outcome}: {error.reason}")
        except CycleError as error:
            path = error.atom.source.path if error.atom.source else ""
            raise error_at(path, "this schema is defined by itself; break the $ref cycle") from None
        except (TooComplexError, LimitError) as error:
            raise error_at("", f"cannot enforce this schema: {error}", error) from None
        except ValueError as error:
            if type(error) is not ValueError:
                raise
            # Python will not print a huge integer, which only data, not text, can hold.
            raise error_at("", f"the schema holds a value that cannot be read: {error}") from None
        except RecursionError:
            raise out_of_stack("the schema", pointer="") from None
        else:
            if not normalizer.subschemas.warnings:
                return node, tuple(warnings)
            return node, tuple(dict.fromkeys(warnings + normalizer.subschemas.warning_texts()))
        finally:
            normalizer.release()


def _why_nothing(lowering: FastPathLowering, term: Term, notation: Notation) -> GrammarError:
    """Descends to the innermost subschema that is needed and that no value satisfies."""
    path: Path = ""
    reason = "it is `false`"
    seen = set()
    while term[0].source:
        if term in seen:
            reason = "every value would have to contain another, without end"
            break
        seen.add(term)
        source = term[0].source
        found = lowering.subschemas.keywords(source)
        path, reason = source.path, f"no value meets its {', '.join(found)}"
        for part, is_inside in _needed_parts(lowering, source, found):
            inner = notation.inner if is_inside else notation
            if part and lowering.close(lowering.node(part, inner)).is_nothing:
                term, notation = part, inner
                break
        else:
            break
    return error_at(path, f"nothing satisfies this schema: {reason}")


def _needed_parts(
    lowering: FastPathLowering, source: Target, found: dict[str, Any]
) -> list[tuple[Term, bool]]:
    """Subschemas that every value needs, and whether each is about a member or an item."""
    subschemas, parts = lowering.subschemas, []
    if "$ref" in found:
        parts.append((subschemas.follow(source, "$ref"), False))
    if "allOf" in found:
        parts += [(term, False) for term in subschemas.children(source, "allOf")]
    for name in found.get("required", ()):
        if name in found.get("properties", ()):
            parts.append((subschemas.child(source, "properties", name), True))
    if found.get("minItems") and isinstance(found.get("items"), dict):
        parts.append((subschemas.child(source, "items"), True))
    return parts
