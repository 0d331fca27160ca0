"""Joins p4.gbnf to the environment, or to open identifiers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib.resources import files

import gramask as gm
from gramask._util.compile_budget import built_once
from gramask.grammar import Grammar
from gramask.languages.p4 import declarations
from gramask.languages.p4.entities import P4Environment, visible
from gramask.languages.p4.references import PLACES, P4Policies, field_names, match_kinds
from gramask.scope import effect, guard, rules, slot, update

_KEYWORDS = """_ abstract action bit bool break const continue control default else enum error exit
    extern false for header header_union if in inout int match_kind out package parser return select
    string struct switch table this transition true tuple typedef value_set varbit void"""

_EFFECTS: dict[str, Callable[[P4Environment], P4Environment]] = {
    "declare": declarations.declare,
    "define": declarations.define,
    "enter": declarations.enter,
    "leave": declarations.leave,
    "enter-loop": declarations.enter_loop,
    "leave-loop": declarations.leave_loop,
    "enter-state": declarations.enter_state,
    "leave-parser": declarations.leave_parser,
    "reopen-errors": partial(declarations.reopen, "error"),
    "reopen-kinds": partial(declarations.reopen, "match_kind"),
    "include-core": partial(declarations.include, "core.p4"),
    "include-v1model": partial(declarations.include, "v1model.p4"),
}

_GUARDS: dict[str, Callable[[P4Environment], object]] = {
    "is-new": declarations.is_new,
    "is-new-state": declarations.is_new_state,
    "may-lead": declarations.may_lead,
    "in-loop": declarations.in_loop,
    "has-errors": lambda env: visible(env.scopes[:1])["error"].type.members,
    "has-match-kinds": match_kinds,
    "has-actions": lambda env: any(each.sort == "action" for each in visible(env.scopes).values()),
    "has-listed": lambda env: env.scopes[-1],
    "can-include-core": partial(declarations.can_include, "core.p4"),
    "can-include-v1model": partial(declarations.can_include, "v1model.p4"),
}

_DECLARE = effect(declarations.declare)

_OPEN_NAMES = r"""
path           ::= "."? name ("." name | subscript)*
call           ::= path invocation
target         ::= path
value          ::= (path | "error." name) (invocation ("." name | subscript)*)*
invocation     ::= (ws type-arguments)? arguments
arguments      ::= ws "(" ws (positional | by-name ("," ws by-name)*) ")"
by-name        ::= name ws "=" ws argument
constant       ::= "."? name
type-name      ::= "."? name
generic-name   ::= "."? name
construction   ::= "."? name invocation
action-use     ::= "."? name arguments?
own-action     ::= action-use
table-switch   ::= name ".apply().action_run" ws ")" ws "{" ws ((name | "default") case-body)* "}"
own-name       ::= name
parser-end     ::= "}"
generics-end   ::= ">"
match-kind     ::= name
field-name     ::= name
"""


def _source() -> str:
    return files(__package__).joinpath("p4.gbnf").read_text("utf-8")


def _name() -> Grammar:
    return gm.regex(f"(?!(?:{'|'.join(_KEYWORDS.split())})$)[A-Za-z_][A-Za-z0-9_]*")


# A bracket closes only once every forward reference is declared. These two give a token budget the
# shortest such declarations.


def _parser_end(env: P4Environment) -> str:
    return "".join(f"state {name}{{}}" for name in sorted(env.awaited)) + "}"


def _generics_end(env: P4Environment) -> Grammar | str:
    name = declarations.missing_result(env)
    if name is None:
        return ">"
    return "," + update(name, declarations.type_variable) + _DECLARE + ">"


@built_once
def open_program() -> Grammar:
    skipped = dict.fromkeys([*_EFFECTS, *_GUARDS], gm.sequence())
    return rules(_source() + _OPEN_NAMES, name=_name(), **skipped)["program"]


@built_once
def scoped_program() -> Grammar:
    """Expects a `P4Environment` as the environment."""
    references = P4Policies()
    word = gm.regex(r"[A-Za-z_][A-Za-z0-9_]*")
    path, dotted = gm.regex(r"[A-Za-z_][\s\S]*"), gm.regex(r"\.[\s\S]+")
    parts = {
        place: slot(partial(references.local, place), path)
        | slot(partial(references.top_level, place), dotted)
        for place in PLACES
    }
    parts |= {name: effect(action) for name, action in _EFFECTS.items()}
    parts |= {name: guard(test) for name, test in _GUARDS.items()}
    parts |= {
        "name": _name(),
        "own-action": slot(references.own_action, path | dotted),
        "own-name": slot(lambda env: env.heads[-1].name, word),
        "parser-end": slot(
            lambda env: None if env.awaited else "}", gm.regex("[}]"), completion=_parser_end
        ),
        "generics-end": slot(
            lambda env: None if declarations.missing_result(env) else ">",
            gm.regex(">"),
            completion=_generics_end,
        ),
        "match-kind": slot(match_kinds, word),
        "field-name": slot(field_names, word),
    }
    references.rules = rules(_source(), **parts, **declarations.UPDATES)
    return references.rules["program"]
