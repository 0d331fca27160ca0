"""Turns terms into nodes, by way of their normal forms."""

from __future__ import annotations

from functools import lru_cache, partial

from gramask._core import NOTHING, Node, choice, ref, rules, words
from gramask.errors import LimitError
from gramask.schema.applicators import Reader
from gramask.schema.arrays import ArrayLowering
from gramask.schema.forms import FALSE_VALUE, NULL, TRUE, TRUE_VALUE, Form, Term
from gramask.schema.notation import Notation
from gramask.schema.number_text import number_node
from gramask.schema.objects import ObjectLowering
from gramask.schema.options import Options
from gramask.schema.places import Path, TooComplexError, UnenforceableError
from gramask.schema.regex_format import is_regex_format, nested_patterns

_MAX_DEPTH = 16  # terms nested deeper wait in a queue, to spare Python's stack
_BRANCHING = ("oneOf", "not", "if", "dependencies", "dependentSchemas", "anyOf", "pattern")


class Lowering:
    def __init__(self, reader: Reader, options: Options) -> None:
        self.subschemas, self.options = reader.subschemas, options
        self._algebra = reader.algebra
        # None marks a term that is being lowered and has no rule yet.
        self._nodes: dict[tuple[Term, Notation], Node | None] = {}
        self._rules: dict[tuple[Term, Notation], int] = {}
        self._bodies: list[Node] = []
        self._waiting: list[tuple[Term, Notation]] = []
        self._depth = 0
        self._place: Path = ""

    def close(self, node: Node) -> Node:
        """Resolves the recursion in a node that this lowering made."""
        while self._waiting:
            key = self._waiting.pop()
            self._bodies[self._rules[key]] = self._define(*key)
        return rules([*self._bodies, node])[-1] if node.is_open else node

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
            return self._form_node(self._algebra.form(term), notation)
        except (TooComplexError, LimitError) as error:
            suspects = error.suspects if isinstance(error, TooComplexError) else ()
            culprit = self.subschemas.blame(term, suspects) or self.subschemas.blame(
                term, _BRANCHING
            )
            if culprit is None:
                raise
            source, keyword = culprit
            raise UnenforceableError(source.raw, source.path, keyword, str(error)) from None
        finally:
            self._place = outer

    def _form_node(self, form: Form, notation: Notation) -> Node:
        typed, parts = notation.typed, []
        if form.literals & NULL:
            parts.append(typed("null", words(["null"])))
        spellings = (TRUE_VALUE, "true"), (FALSE_VALUE, "false")
        if booleans := [text for bit, text in spellings if form.literals & bit]:
            parts.append(typed("boolean", words(booleans)))
        if form.numbers:
            parts.append(typed("number", number_node(form.numbers, self.options.max_digits)))
        constants, language = form.strings
        if constants:
            parts.append(typed("string", notation.string(constants)))
        if is_regex_format(language):
            parts.append(typed("string", notation.nested_string(nested_patterns, language)))
        elif language != NOTHING:
            parts.append(typed("string", notation.string(language)))
        if form.arrays:
            lower = partial(self.node, notation=notation.inner)
            arrays = ArrayLowering(self._algebra, self.subschemas, notation, lower)
            parts += [typed("array", arrays.node(shape)) for shape in form.arrays]
        if form.objects:
            lower = partial(self.node, notation=notation.inner)
            warn = partial(self.subschemas.warn, self._place)
            objects = ObjectLowering(self._algebra, self.options, notation, lower, warn)
            parts += [typed("object", objects.node(shape)) for shape in form.objects]
        return parts[0] if len(parts) == 1 else choice(parts)


@lru_cache(maxsize=256)
def any_value(notation: Notation, max_digits: int) -> Node:
    options = Options(max_digits=max_digits)
    lowering = Lowering(Reader(True, None, options, {}), options)
    return lowering.close(lowering.node(TRUE, notation))
