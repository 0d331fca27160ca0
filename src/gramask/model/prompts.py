"""From what a user asks to the tokens that the model sees."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias, TypeVar

from gramask._util.json_numbers import rounded
from gramask._util.labels import LabelList
from gramask._util.text import has_surrogate
from gramask.errors import UsageError
from gramask.tools.prompt import ToolList

Messages: TypeAlias = Sequence[Mapping[str, Any]]
Prompt: TypeAlias = str | Messages
Made = TypeVar("Made")

PLACEHOLDER = "{text}"
_FORMS = 'a string, or a list of messages like {"role": "user", "content": "..."}'


class Encoded(NamedTuple):
    ids: list[int]
    is_chat: bool


class PromptError(UsageError):
    """Some prompts of a batch cannot be answered; `reasons` says why, by index."""

    def __init__(self, reasons: dict[int, str]) -> None:
        super().__init__(reasons)
        self.reasons = reasons

    def __str__(self) -> str:
        (index, reason), *others = self.reasons.items()
        return f"prompt {index}: {reason}" + f" (and {len(others)} more prompts fail)" * bool(
            others
        )


def for_each(make: Callable[[int], Made], indexes: Iterable[int], is_batch: bool) -> list[Made]:
    """What `make` gives for each prompt's index. In a batch, an error names all that fail."""
    made, reasons = [], {}
    for index in indexes:
        try:
            made.append(make(index))
        except UsageError as error:
            if not is_batch:
                raise
            reasons[index] = str(error)
    if reasons:
        raise PromptError(reasons)
    return made


def as_batch(prompt: Any) -> tuple[list[Prompt], bool]:
    """The prompts, and whether they were given as a batch."""
    if isinstance(prompt, str):
        return [prompt], False
    if not isinstance(prompt, Iterable) or isinstance(prompt, Mapping | bytes | set | frozenset):
        raise UsageError(f"prompt must be {_FORMS}, or a list of such prompts")
    items = list(prompt)
    is_batch = not (items and isinstance(items[0], Mapping))
    prompts = items if is_batch else [items]
    for index, each in enumerate(prompts):
        if not is_prompt(each):
            raise UsageError(f"{f'prompt {index}' if is_batch else 'prompt'} must be {_FORMS}")
    return prompts, is_batch


def is_prompt(prompt: object) -> bool:
    if not isinstance(prompt, list | tuple) or not prompt:
        return isinstance(prompt, str)
    return all(isinstance(message, Mapping) and "role" in message for message in prompt)


def filled(template: str, prompt: Prompt, is_empty: bool = False) -> Prompt:
    """The template around a string, or around the last message; if `is_empty`, around nothing."""
    if not isinstance(prompt, str):
        *earlier, last = prompt
        return [*earlier, {**last, "content": filled(template, _text_of(last), is_empty)}]
    template = template if PLACEHOLDER in template else f"{template}\n\n{PLACEHOLDER}"
    return template.replace(PLACEHOLDER, "" if is_empty else prompt)


class Prompter:
    """Encodes prompts for one tokenizer, and for a context of `window` tokens if there is one."""

    def __init__(self, tokenizer: Any, window: int | None) -> None:
        self._tokenizer, self._window = tokenizer, window
        self.has_template = bool(getattr(tokenizer, "chat_template", None))

    def encode(
        self,
        prompt: Prompt,
        describer: Callable[[], str] | None,
        *,
        chat: bool,
        instructions: bool | None,
    ) -> Encoded:
        """The prompt with the instructions. By default they give way if the context is tight."""
        by_default = chat or not isinstance(prompt, str)
        is_wanted = by_default if instructions is None else instructions
        encoded = self._encode(prompt, describer if is_wanted else None, chat)
        if self._window is None:
            return encoded
        if instructions is None and describer and len(encoded.ids) > self._window * 3 // 4:
            bare = self._encode(prompt, None, chat)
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

    def render(self, messages: Messages, **options: Any) -> str | None:
        """The text that the chat template makes; None if it refuses."""
        try:
            return str(self._tokenizer.apply_chat_template(messages, tokenize=False, **options))
        except Exception:  # a template is a program, which may raise anything
            return None

    def _encode(self, prompt: Prompt, describer: Callable[[], str] | None, chat: bool) -> Encoded:
        note = describer() if describer else ""
        texts = [prompt] if isinstance(prompt, str) else [_text_of(each) for each in prompt]
        whole = "\n".join(texts)
        if has_surrogate(whole):
            raise UsageError("the prompt holds half of a surrogate pair, which is no text")
        is_listed = note and isinstance(describer, LabelList) and describer.is_in(whole)
        if is_listed or all(line in whole for line in note.splitlines()):  # by the caller
            note = ""
        if note:
            note = self._defused(
                note, repr(describer.form) if isinstance(describer, ToolList) else ""
            )
        if isinstance(prompt, str):
            if not (chat and self.has_template):
                return Encoded(self._plain(f"{note}\n\n{prompt}" if note else prompt), False)
            prompt = [{"role": "user", "content": prompt}]
        if not self.has_template:
            raise UsageError("this model has no chat template; pass the prompt as a string")
        messages = list(prompt)
        options: dict[str, Any] = {}
        if note and isinstance(describer, ToolList):
            messages, options = self._with_tools(messages, describer, note)
        elif note:
            messages = _with_note(messages, note, "user")
        try:
            encoded = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=True, **options
            )
        except Exception as error:
            raise UsageError(f"the chat template refuses these messages: {error}") from error
        return Encoded(list(encoded["input_ids"]), True)

    def _defused(self, note: str, markers: str) -> str:
        """A description that spells a special token stays text, unless `markers` hold it."""
        for special in self._tokenizer.all_special_tokens:
            if special not in markers:
                note = note.replace(special, f"{special[0]} {special[1:]}")
        return note

    def _plain(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text)
        if not ids and self._tokenizer.bos_token_id is None:
            raise UsageError("this model needs a prompt that is not empty")
        return list(ids) or [self._tokenizer.bos_token_id]

    def _with_tools(
        self, messages: list[Any], tools: ToolList, note: str
    ) -> tuple[list[Any], dict[str, Any]]:
        """The template's own place for tools, else the system message, else the user's."""
        definitions = tools.definitions()
        with suppress(TypeError, ValueError):  # a template's `tojson` takes no Decimal
            definitions = rounded(definitions)
        text = self.render(messages, tools=definitions) or ""
        if text != self.render(messages) and all(tool.name in text for tool in tools.tools):
            return messages, {"tools": definitions}
        with_system = _with_note(messages, note, "system")
        if note in (self.render(with_system) or ""):
            return with_system, {}
        return _with_note(messages, note, "user"), {}


def _with_note(messages: list[Any], note: str, role: str) -> list[Any]:
    """The messages with the note at the end of the role's last one, or in a new first one."""
    for place in reversed(range(len(messages))):
        if messages[place]["role"] == role:
            content = messages[place].get("content") or ""
            if isinstance(content, list):
                content = [*content, {"type": "text", "text": f"\n\n{note}"}]
            else:
                content = f"{content}\n\n{note}" if content else note
            changed = {**messages[place], "content": content}
            return [*messages[:place], changed, *messages[place + 1 :]]
    if role != "system":
        return _with_note(messages, note, "system")
    return [{"role": role, "content": note}, *messages]


def _text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "\n".join(str(part.get("text", "")) for part in content if isinstance(part, Mapping))
    return str(content or "")
