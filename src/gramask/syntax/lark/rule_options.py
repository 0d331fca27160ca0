"""The options in brackets after a rule's name."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias

from gramask.errors import GrammarError
from gramask.syntax import expression
from gramask.syntax.expression import Expression, Name, Words
from gramask.syntax.lark.definitions import Bounded, Definition, Number, Pattern, is_terminal

OPTIONS = ("lazy", "stop", "suffix", "max_tokens", "max_chars", "capture", "stop_capture")

Option: TypeAlias = tuple[Name, Expression | None]

_NO_TEXT = Words(("",))


def apply_options(source: str, rule: Definition, written: list[Option]) -> None:
    """Captures change no mask, so they are dropped."""

    def error(message: str) -> GrammarError:
        return GrammarError(message, source=source, offset=rule.name.offset)

    options = {key.text: value for key, value in written if not key.text.endswith("capture")}
    keys = [key.text for key, value in written if value is not None]
    if len(set(keys)) < len(keys) or {"stop", "suffix"} <= options.keys():
        raise error("give each option once, and only one of stop= and suffix=")
    rule.is_lexeme = bool(options.keys() - {"max_tokens"})
    if rule.is_lexeme and rule.is_parametric:
        raise error("a parametric rule is no terminal; move its options to another rule")
    if isinstance(max_chars := options.get("max_chars"), Number):
        rule.body = Bounded(rule.body, 0, max_chars.value, rule.name.offset)
    ending = options.get("stop", options.get("suffix"))
    rule.is_lazy = "lazy" in options or ending not in (None, _NO_TEXT)
    body = rule.body
    if ending is not None:
        rule.ending = replace(ending, is_stop=True) if isinstance(ending, Pattern) else ending
        rule.body = expression.sequence([body, rule.ending])
    if ending is not None and isinstance(body, Bounded):  # a full body needs no ending
        rule.body = expression.choice([rule.body, replace(body, min_chars=body.max_chars)])
    elif "stop" in options and isinstance(ending, Words):
        rule.stop = ending.texts[0]
    if isinstance(max_tokens := options.get("max_tokens"), Number):
        if is_terminal(rule.name.text):
            raise error("a terminal cannot have max_tokens; make it a rule")
        rule.max_tokens = max_tokens.value
        if not rule.max_tokens:  # as in llguidance
            rule.body, rule.max_tokens, rule.stop, rule.is_lazy = _NO_TEXT, None, "", False
