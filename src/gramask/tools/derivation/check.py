"""Tries a format on turns that a chat template writes."""

from __future__ import annotations

from collections.abc import Sequence

from gramask._util import compile_budget
from gramask.errors import GrammarError
from gramask.grammar import Grammar
from gramask.tools.arguments import ArgumentOptions
from gramask.tools.definitions import read_tools
from gramask.tools.derivation.diffs import common_prefix
from gramask.tools.derivation.probes import (
    BARE,
    FIRST,
    PROSE,
    SECOND,
    THOUGHT,
    TOOLS,
    TYPED,
    Call,
    Prober,
)
from gramask.tools.markup import MARKER, Markup
from gramask.tools.reply import Reply
from gramask.tools.reply_grammar import reply_grammar
from gramask.tools.selection import Selection
from gramask.tools.turn_start import is_open, turn_start

_IDS = ("Zq1234567", "7654321Zq")
_TURNS: dict[str, tuple[str, str | None, Sequence[Call]]] = {
    "a call": ("", None, [SECOND]),
    "values of each type": ("", None, [TYPED]),
    "a call without arguments": ("", None, [BARE]),
    "two calls": ("", None, [TYPED, FIRST]),
    "a call after empty prose": ("", "", [FIRST]),
    "a call with prose": ("", PROSE, [FIRST]),
    "a call after thinking": (THOUGHT, "", [FIRST]),
    "an answer": ("", PROSE, []),
    "an answer after thinking": (THOUGHT, PROSE, []),
}


def check(form: Markup, prober: Prober) -> Markup:
    """The format, if it accepts each turn that the template can write and reads it back."""
    prompt = prober.prompt
    for label, (thought, prose, calls) in _TURNS.items():
        whole = prober.attempt(thought, prose, calls, _IDS)
        if not whole or any(call.name not in whole for call in calls):
            continue
        if calls and MARKER.match(prober.end):  # some templates add an empty turn
            over = whole.find(prober.end, whole.rfind(calls[-1].name))
            whole = whole if over < 0 else whole[: over + len(prober.end)]
        given = common_prefix(prompt, whole)
        text = whole[len(given) :]
        is_thinking = form.thinking and is_open(given, *form.thinking)
        if is_thinking and prose and form.thinking and form.thinking[1] not in text:
            continue  # the template takes the prose for thinking that the model is to continue
        grammar = _grammar(form, given)
        if not grammar.accepts(text):
            taken = grammar.viable_prefix(text)
            place = f"{taken[-60:]!r} and {text[len(taken) :][:40]!r}"
            raise GrammarError(f"in {label}, the best guess fails between {place}")
        if not _is_read_back(grammar.parse(text), text, calls):
            raise GrammarError(f"the best guess misreads {label}: {text[:300]!r}")
    return form


@compile_budget.with_budget
def _grammar(form: Markup, prompt: str) -> Grammar:
    offered, _ = read_tools(TOOLS)
    options = dict.fromkeys(offered, ArgumentOptions(form.style, form.any_order or None))
    start = turn_start(form, prompt, "auto", None)
    node, reader, _ = reply_grammar(start, offered, options, Selection(offered))
    return Grammar(node, (), reader)


def _is_read_back(reply: Reply, text: str, calls: Sequence[Call]) -> bool:
    if [(call.name, call.arguments) for call in reply.calls if call.is_safe] != list(calls):
        return False
    if not calls:  # a template may put a label before an answer
        return PROSE in reply.content and THOUGHT not in reply.content
    said = [words for words in (THOUGHT, PROSE) if words in text]
    return f"{reply.reasoning} {reply.content}".split() == said and len(reply.calls) == len(calls)
