"""Turns terms into nodes, by way of their normal forms."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import partial

from gramask._core import NOTHING, Node, choice, ref, rules, words
from gramask.errors import LimitError
from gramask.schema.errors import Path, TooComplexError, UnenforceableError
from gramask.schema.formats.regex import nested_patterns
from gramask.schema.lower.arrays import ArrayLowering
from gramask.schema.lower.notation import Notation
from gramask.schema.lower.numbers import number_node
from gramask.schema.lower.objects import ObjectLowering
from gramask.schema.lower.required import all_required
from gramask.schema.normalize.applicators import Normalizer
from gramask.schema.normalize.forms import (
    FALSE_VALUE,
    NULL,
    TRUE_VALUE,
    ArrayShape,
    ObjectShape,
    Term,
)
from gramask.schema.options import Options
from gramask.schema.resolve.references import Target

_MAX_DEPTH = 16  # terms nested deeper wait in a queue, to spare Python's stack
_BRANCHING = ("oneOf", "not", "if", "dependencies", "dependentSchemas", "anyOf", "pattern")


class Lowering(ABC):
    def __init__(self, normalizer: Normalizer, options: Options) -> None:
        self.subschemas, self.options = normalizer.subschemas, options
        self.algebra = normalizer.algebra
        # None marks a term that is being lowered and has no rule yet.
        self._nodes: dict[tuple[Term, Notation], Node | None] = {}
        self._rules: dict[tuple[Term, Notation], int] = {}
        self._bodies: list[Node] = []
        self._waiting: list[tuple[Term, Notation]] = []
        self._depth = 0
        self._place: Path = ""
        self._filled: dict[Term, tuple[ObjectShape, ...]] = {}  # under `require_all`
        # The subschema whose `uniqueItems` is being lowered, and the nodes that each relies on.
        self._unique: Target | None = None
        self._assumed: dict[Node, Target | None] = {}

    def close(self, node: Node) -> Node:
        """Resolves the recursion in a node that this lowering made."""
        while self._waiting:
            key = self._waiting.pop()
            self._bodies[self._rules[key]] = self._define(*key)
        if not (node.is_open or self._assumed):
            return node
        *assumed, node = rules([*self._bodies, *self._assumed, node])[len(self._bodies) :]
        for part, source in zip(assumed, self._assumed.values(), strict=True):
            if part.is_nothing and source and not node.is_nothing:
                raise not_unique(source, "a part of its items recurs without end")
        return node

    def node(self, term: Term, notation: Notation) -> Node:
        key = term, notation
        if key in self._nodes:
            node = self._nodes[key]
            return self._rule(key) if node is None else node
        if self._depth >= _MAX_DEPTH:
            self._waiting.append(key)
            return self._rule(key)
        self._nodes[key] = None
        self._depth += 1
        node = self._define(term, notation)
        self._depth -= 1
        if not node.is_open and key not in self._rules:
            self._nodes[key] = node
            return node
        # Every term on a cycle is a rule, so the group is the same wherever it is entered.
        reference = self._rule(key)
        self._bodies[self._rules[key]] = node
        return reference

    def _rule(self, key: tuple[Term, Notation]) -> Node:
        if key not in self._rules:
            self._rules[key] = len(self._bodies)
            self._bodies.append(NOTHING)
        node = self._nodes[key] = ref(self._rules[key])
        return node

    def _define(self, term: Term, notation: Notation) -> Node:
        outer = self._place
        self._place = next((atom.source.path for atom in term if atom.source), outer)
        try:
            return self._form_node(term, notation)
        except (TooComplexError, LimitError) as error:
            suspects = error.suspects if isinstance(error, TooComplexError) else ()
            culprit = self.subschemas.blame(term, suspects) or self.subschemas.blame(
                term, _BRANCHING
            )
            if culprit is None:
                raise
            source, keyword = culprit
            raise UnenforceableError(source.raw, source.path, keyword, error) from None
        finally:
            self._place = outer

    def _form_node(self, term: Term, notation: Notation) -> Node:
        form = self.algebra.form(term)
        typed, parts = notation.typed, []
        if form.literals & NULL:
            parts.append(typed("null", words(["null"])))
        spellings = (TRUE_VALUE, "true"), (FALSE_VALUE, "false")
        if booleans := [text for bit, text in spellings if form.literals & bit]:
            parts.append(typed("boolean", words(booleans)))
        if form.numbers:
            parts.append(typed("number", number_node(form.numbers, self.options.max_digits)))
        constants, language, _, is_regex_format = form.strings
        if constants:
            parts.append(typed("string", notation.string(constants)))
        if is_regex_format:
            parts.append(typed("string", notation.nested_string(nested_patterns, language)))
        elif language != NOTHING:
            parts.append(typed("string", notation.string(language)))
        if form.arrays:
            arrays = self.arrays(notation)
            parts += [typed("array", arrays.node(shape)) for shape in form.arrays]
        if form.objects:
            objects, shapes = self.objects(notation), self.object_shapes(term, notation)
            parts += [typed("object", objects.node(shape)) for shape in shapes]
        return parts[0] if len(parts) == 1 else choice(parts)

    def arrays(self, notation: Notation) -> ArrayLowering:
        lower = partial(self.node, notation=notation.inner)
        unique = partial(self._unique_items, notation)
        return ArrayLowering(self.algebra, notation, lower, notation.item_separator, unique)

    def objects(self, notation: Notation) -> ObjectLowering:
        lower = partial(self.node, notation=notation.inner)
        warn = partial(self.subschemas.warn, self._place)
        return ObjectLowering(self.algebra, self.options, notation, lower, warn)

    def object_shapes(self, term: Term, notation: Notation) -> tuple[ObjectShape, ...]:
        shapes = self.algebra.form(term).objects
        if not self.options.extra_keys and all(shape.existentials for shape in shapes):
            # With no way round a negation but another key, the schema asks for that key.
            shapes = tuple(map(_with_needed_keys, shapes))
        if not self.options.require_all:
            return shapes
        if term not in self._filled:
            can_end = partial(self._can_end, notation.inner)
            self._filled[term] = tuple(all_required(shape, can_end) for shape in shapes)
        return self._filled[term]

    def _can_end(self, notation: Notation, term: Term) -> bool:
        """Rules still being lowered count as empty."""
        node = self.node(term, notation)
        return not (rules([*self._bodies, node])[-1] if node.is_open else node).is_nothing

    def has_text(self, node: Node) -> bool:
        """A node that awaits its rules is taken to have some text, and `close` checks that."""
        if node.is_open:
            self._assumed.setdefault(node, self._unique)
        return not node.is_nothing

    @abstractmethod
    def _unique_items(self, notation: Notation, shape: ArrayShape) -> Node:
        """The separated list of an array with `uniqueItems`, or with its negation."""


def _with_needed_keys(shape: ObjectShape) -> ObjectShape:
    names = [*(shape.declared or ()), *sorted(shape.required)]
    unmet = (keys for keys, _ in shape.existentials if not any(map(keys.matches, names)))
    return shape._replace(requested_keys=(*shape.requested_keys, *unmet))


def not_unique(source: Target, cause: str | Exception) -> UnenforceableError:
    return UnenforceableError(source.raw, source.path, "uniqueItems", cause)
