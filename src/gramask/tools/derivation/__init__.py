"""Derives a tool format from a chat template, by comparing the turns that it writes."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from gramask.errors import GrammarError
from gramask.tools.chat_template import ChatTemplate
from gramask.tools.derivation.calls import derive_calls
from gramask.tools.derivation.check import check
from gramask.tools.derivation.frame import Frame
from gramask.tools.derivation.probes import FIRST, Prober
from gramask.tools.markup import Markup


def derive(template: ChatTemplate, named: Mapping[str, Markup]) -> Markup:
    """A format that accepts further turns of the template, and reads them back.

    One of `named` is preferred, since it knows spellings that the model uses and history lacks.
    """
    prober = Prober(template)
    frame = Frame(prober)
    alike = {form: name for name, form in named.items() if _starts_like(form, prober.one_call)}
    for form in alike:
        with suppress(GrammarError):
            return check(frame.adapted(form), prober)
    try:
        return check(frame.around(derive_calls(prober)), prober)
    except GrammarError as error:
        guess = " or ".join(map(repr, alike.values()))
        hint = f"the format {guess} begins like it" if alike else "write a ToolFormat for it"
        message = f"no tool format fits this chat template: {error.reason}"
        raise error.restated(message, hint=hint) from None


def _starts_like(form: Markup, call: str) -> bool:
    starts = (text + each.head for text in form.openings for each in form.call_templates)
    return any(start + FIRST.name in call for start in starts)
