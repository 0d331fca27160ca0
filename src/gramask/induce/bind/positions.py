"""The positions that a word can have in most notations, such as being called or assigned to.

A position says nothing of its words' role: that is learnt, for each position by itself. So what
the examples show of operands is never applied to a declaration of a form that they lack.
"""

from __future__ import annotations

from collections.abc import Hashable

from gramask.induce.bind.decisions import Decisions, Test
from gramask.induce.bind.words import QUOTE


def _where(**features: Hashable) -> tuple[Test, ...]:
    return tuple(Test(feature, value) for feature, value in features.items())


# The first that fits a word is its position. In the pictures, `x` is the word.
POSITIONS = Decisions(
    "operand",
    (
        (_where(bracket=QUOTE), "quoted"),  # "x"
        (_where(is_accessed=True), "member"),  # a.x
        (_where(has_sigil=True), "after-sigil"),  # $x
        (_where(adjoins=True, after="("), "function"),  # a x(
        (_where(adjoins=True, after_kind="word"), "middle"),  # a x b
        (_where(adjoins=True, after="="), "initialised"),  # a x =
        (_where(adjoins=True), "adjoining"),  # a x
        *((_where(after_kind=x), "leading") for x in ("word", "number", "string")),  # x a
        (_where(after="::"), "leading"),
        (_where(after="("), "called"),  # x(
        (_where(after="=", before_kind="edge", bracket=""), "target"),  # x = at a start
        (_where(after="="), "assigned"),  # x =
        *((_where(after=x), "label") for x in (":", ":=")),  # x:
        (_where(after_kind="block"), "label"),
        (_where(before_kind="edge", after_kind="edge", bracket=""), "alone"),
        (_where(before=",", bracket=""), "listed"),  # a, x
        (_where(after=",", before_kind="edge", bracket=""), "listed"),
        (_where(is_header=True), "parameter"),  # a b(x)
        (_where(bracket="{"), "in-braces"),
        (_where(before="=", is_attached=True, bracket=""), "setting"),  # a=x
        (_where(is_prefixed=True), "prefixed"),  # a *x
    ),
)

_BRACKETED = (_where(bracket="[", is_suffix=True), "index"), (_where(bracket="["), "in-brackets")
WITH_BRACKETS = Decisions(POSITIONS.default, POSITIONS.rules + _BRACKETED)

_USES = {"quoted", "member", "after-sigil", "leading", "called", "setting", "operand"}
MAY_DECLARE = set(POSITIONS.answers()) - _USES  # unless the examples show that they do not

ANYWHERE = Decisions("")
