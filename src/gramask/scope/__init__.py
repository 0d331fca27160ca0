"""Decode-time grammars: languages in which only names that exist can be written."""

from gramask._util.tenancy import memoised
from gramask.scope import parts
from gramask.scope.environment import Environment, Symbol
from gramask.scope.fragments import Fragment, reference
from gramask.scope.languages import Language
from gramask.scope.nodes import Action, Policy, effect, guard, rules, seeded, slot, update
from gramask.scope.parser import language
from gramask.scope.types import ANY, PLAIN, Signature, Type, TypeVariable

__all__ = [
    "ANY",
    "PLAIN",
    "Action",
    "Environment",
    "Fragment",
    "Language",
    "Policy",
    "Signature",
    "Symbol",
    "Type",
    "TypeVariable",
    "effect",
    "guard",
    "language",
    "memoised",
    "parts",
    "reference",
    "rules",
    "seeded",
    "slot",
    "update",
]
