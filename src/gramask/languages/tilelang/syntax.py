"""Joins the EBNF to the environment, which holds the indentation even with open names."""

from __future__ import annotations

from functools import partial
from importlib.resources import files
from keyword import kwlist

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.grammar import Grammar
from gramask.languages.tilelang import bindings
from gramask.languages.tilelang.library import built_in
from gramask.languages.tilelang.references import (
    PATH,
    WORD,
    TileLangPolicies,
    indexables,
    variables,
)
from gramask.scope import Environment, effect, guard, rules, slot

_INDENTS = ("  ", "    ", " " * 8, "\t")

_OPEN_NAMES = r"""
reference      ::= name trailers
variable       ::= name
indexable      ::= name
attribute      ::= name
module-name    ::= name ("." name)*
imported-names ::= module-name gap "import" gap (name alias? (sp "," sp name alias?)*
                   | "(" ws name alias? ws ("," ws name alias? ws)* ("," ws)? ")")
"""


def _source() -> str:
    statements, expressions = (
        files(__package__).joinpath(f"{name}.gbnf").read_text("utf-8")
        for name in ("statements", "expressions")
    )
    return statements + expressions.replace("$", "") + expressions.replace("$", "inner-")


def _indent(env: Environment) -> str:
    return "".join(env.noted("indents", ()))


def _layout() -> dict[str, Grammar]:
    reserved = "|".join([*kwlist, "__debug__"])
    return {
        "name": gm.regex(f"(?!(?:{reserved})$)[A-Za-z_][A-Za-z0-9_]*"),
        "indent": slot(_indent, gm.regex(r"[ \t]*")),
        # An effect for each width, as an update would end inside every token with a leading space.
        "deeper": gm.choice(s + effect(partial(bindings.push, "indents", s)) for s in _INDENTS),
        "dedent": effect(partial(bindings.pop, "indents")),
    }


@built_once
def open_program() -> Grammar:
    skipped = ("in-loop", "is-new", "enter-block", "leave-block", "leave-function", "leave-lambda")
    parts = _layout() | dict.fromkeys(skipped, gm.sequence())
    return rules(_source() + _OPEN_NAMES, **parts)["program"]


@built_once
def scoped_program() -> Grammar:
    """Expects the environment to be `library.outermost(...)` or to come from it."""
    references = TileLangPolicies()
    attributes = {name for names in built_in()["attributes"].values() for name in names}
    parts = _layout() | {
        "reference": slot(references.reference, PATH),
        "variable": slot(variables, WORD),
        "indexable": slot(indexables, WORD),
        "attribute": gm.choice(attributes),
        "module-name": slot(lambda env: references.importable(env.noted("modules"))[0], PATH),
        "imported-names": slot(lambda env: references.importable(env.noted("modules"))[1], PATH),
        "in-loop": guard(bindings.in_loop),
        "is-new": guard(bindings.is_new_parameter),
        "enter-block": effect(lambda env: bindings.enter(env, bindings.in_loop(env))),
        "leave-block": effect(bindings.leave_block),
        "leave-function": effect(bindings.leave_function),
        "leave-lambda": effect(Environment.leave),
    }
    updates = {
        "binding": bindings.bind,
        "import": bindings.bind,
        "for-head": bindings.enter_for,
        "while-head": bindings.enter_loop,
        "with-item": bindings.bind_with_item,
        "signature": bindings.enter_function,
        "parameter": bindings.note_parameter,
        "lambda-head": bindings.enter_lambda,
    }
    references.rules = rules(_source(), **parts, **updates)
    return references.rules["program"]
