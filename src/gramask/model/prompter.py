"""From what a user asks to the tokens that the model sees."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gramask._util.json_numbers import rounded
from gramask._util.labels import LabelList
from gramask._util.text import has_surrogate
from gramask._util.worked_examples import WorkedExamples
from gramask.errors import UsageError
from gramask.grammar import Grammar
from gramask.model.chat import Chat
from gramask.model.history import for_template, with_plain_turns
from gramask.model.messages import History, read_history, text_of
from gramask.model.prompts import Encoded, Prompt
from gramask.model.thinking import up_to_answer
from gramask.tools.prompt import ToolList
from gramask.tools.reading import ReplyReader

_QUESTION = {"role": "user", "content": "?"}


class Prompter:
    """Encodes prompts for one tokenizer, and for a context of `window` tokens if there is one."""

    def __init__(self, chat: Chat, window: int | None) -> None:
        self._chat, self._tokenizer, self._window = chat, chat.tokenizer, window

    def encode(
        self,
        prompt: Prompt,
        describer: Callable[[], str] | None,
        *,
        chat: bool,
        instructions: bool | None,
        grammar: Grammar | None = None,
        is_left_open: bool = False,
    ) -> Encoded:
        """The prompt with the instructions. By default they give way if the context is tight.

        Thinking that the template opens is closed, unless `grammar` ends it or it `is_left_open`.
        """
        is_chat = not isinstance(prompt, str) or (chat and bool(self._chat.template))
        if is_chat and not self._chat.template:
            raise UsageError("this model has no chat template; pass the prompt as a string")
        is_wanted = (chat or is_chat) if instructions is None else instructions
        history = read_history(
            [{**_QUESTION, "content": prompt}] if isinstance(prompt, str) else prompt
        )
        history = with_plain_turns(history, self._chat)

        def described(describer: Callable[[], str] | None) -> Encoded:
            note = self._note(history, describer)
            examples = describer.examples if note and isinstance(describer, WorkedExamples) else ()
            turns = self._chat.defuser()([text for example in examples for text in example])
            if not is_chat:
                pairs = map("\n".join, zip(turns[::2], turns[1::2], strict=True))
                note = "\n\n".join([note, *pairs])
                return self._plain(f"{note}\n\n{prompt}" if note else str(prompt))
            if note and isinstance(describer, ToolList):
                noted, options = self._with_tools(history, describer, note)
            elif turns:
                noted, options = _with_turns(history, [f"{note} {turns[0]}", *turns[1:]]), {}
            else:
                noted, options = _with_note(history, note, "user") if note else history, {}
            return self._in_template(noted, options, grammar, is_left_open)

        encoded = described(describer if is_wanted else None)
        if self._window is None:
            return encoded
        if instructions is None and describer and len(encoded.ids) > self._window * 3 // 4:
            bare = described(None)
            if self.room(encoded) < self.room(bare) // 2:
                encoded = bare
        if len(encoded.ids) >= self._window:
            raise UsageError(
                f"the prompt takes {len(encoded.ids)} tokens, and this model's context holds "
                f"{self._window}; shorten it"
            )
        return encoded

    def room(self, prompt: Encoded) -> int:
        """How many tokens the context holds after the prompt."""
        return (self._window or 1 << 62) - len(prompt.ids)

    def _note(self, history: History, describer: Callable[[], str] | None) -> str:
        """The instructions, unless the caller has put them in the prompt."""
        note = describer() if describer else ""
        whole = "\n".join(
            text_of(each if isinstance(each, dict) else each.message) for each in history
        )
        if has_surrogate(whole):
            raise UsageError("the prompt holds half of a surrogate pair, which is no text")
        is_listed = note and isinstance(describer, LabelList) and describer.is_in(whole)
        if is_listed or all(line in whole for line in note.splitlines()):
            return ""
        kept = repr(describer.form) if isinstance(describer, ToolList) else ""
        return str(self._chat.defuser(kept=kept)(note))

    def _plain(self, text: str) -> Encoded:
        ids = self._tokenizer.encode(text)
        if not ids and self._tokenizer.bos_token_id is None:
            raise UsageError("this model needs a prompt that is not empty")
        return Encoded(list(ids) or [self._tokenizer.bos_token_id], False, text)

    def _in_template(
        self, history: History, options: dict[str, Any], grammar: Grammar | None, is_left_open: bool
    ) -> Encoded:
        chat, reader, added = self._chat, grammar.reader if grammar else None, ""
        markup = reader.form if isinstance(reader, ReplyReader) else chat.markup
        messages = for_template(history, chat, markup, **options)
        if not is_left_open:
            options, added = up_to_answer(chat, messages, options, grammar)
        ids = chat.encode(messages, added, **options)
        return Encoded(ids, True, chat.render(messages, **options) + added)

    def _with_tools(
        self, history: History, tools: ToolList, note: str
    ) -> tuple[History, dict[str, Any]]:
        """The template's own place for tools, else the system message, else the user's."""
        definitions = tools.definitions()
        with suppress(TypeError, ValueError):  # a template's `tojson` takes no Decimal
            definitions = rounded(definitions)
        definitions = self._chat.defuser()(definitions)
        render = self._chat.try_render
        system = [
            each for each in history[:1] if isinstance(each, dict) and each["role"] == "system"
        ]
        text = render([*system, _QUESTION], tools=definitions) or ""
        is_listed = text != render([*system, _QUESTION]) and all(
            t.name in text for t in tools.tools
        )
        # A template may list the tools, and yet have no way to call them that the model could know.
        if is_listed and (self._chat.writes_calls or any(t in text for t in tools.form.triggers)):
            return history, {"tools": definitions}
        has_system = note in (render([{"role": "system", "content": note}, _QUESTION]) or "")
        return _with_note(history, note, "system" if has_system else "user"), {}


def _with_turns(history: History, texts: list[str]) -> History:
    """The history with these turns before the user's first, so that all questions share them."""
    roles = [each["role"] if isinstance(each, dict) else None for each in history]
    first = roles.index("user") if "user" in roles else len(roles)
    turns = [
        {"role": "assistant" if place % 2 else "user", "content": text}
        for place, text in enumerate(texts)
    ]
    return [*history[:first], *turns, *history[first:]]


def _with_note(history: History, note: str, role: str) -> History:
    """The history with the note at the end of the role's last message, or in a new first one."""
    for place, message in reversed(list(enumerate(history))):
        if isinstance(message, dict) and message["role"] == role:
            content = message["content"]
            if isinstance(content, list):
                content = [*content, {"type": "text", "text": f"\n\n{note}"}]
            else:
                content = f"{content}\n\n{note}" if content else note
            return [*history[:place], {**message, "content": content}, *history[place + 1 :]]
    if role != "system":
        return _with_note(history, note, "system")
    return [{"role": role, "content": note}, *history]
