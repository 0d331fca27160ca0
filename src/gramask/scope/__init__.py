"""Decode-time grammars: languages in which only names that exist can be written."""

from gramask._util.tenancy import memoised
from gramask.scope import parts
from gramask.scope.checking import DeadEndError, check_language
from gramask.scope.compiler.layout import current_margin
from gramask.scope.environment import Environment, Symbol
from gramask.scope.fragments import Fragment, reference
from gramask.scope.frames import current_call, current_type, with_current_type, with_signature
from gramask.scope.hooks import AnyName, Hooks
from gramask.scope.languages import Language
from gramask.scope.nodes import Action, Policy, effect, guard, rules, seeded, slot, update
from gramask.scope.parser import language
from gramask.scope.types import ANY, PLAIN, Signature, Type, TypeVariable

__all__ = [
    "ANY",
    "PLAIN",
    "Action",
    "AnyName",
    "DeadEndError",
    "Environment",
    "Fragment",
    "Hooks",
    "Language",
    "Policy",
    "Signature",
    "Symbol",
    "Type",
    "TypeVariable",
    "check_language",
    "current_call",
    "current_margin",
    "current_type",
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
    "with_current_type",
    "with_signature",
]
