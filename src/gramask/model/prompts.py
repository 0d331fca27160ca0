"""The shapes in which users give prompts, alone and in batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from gramask.errors import UsageError
from gramask.model.messages import text_of
from gramask.tools.definitions import as_data


class MessageObject(Protocol):
    """Such as those of the package `openai`."""

    def model_dump(self) -> dict[str, Any]: ...


Messages: TypeAlias = Sequence[Mapping[str, Any] | MessageObject]
Prompt: TypeAlias = str | Messages
Made = TypeVar("Made")

PLACEHOLDER = "{text}"
_FORMS = 'a string, or a list of messages like {"role": "user", "content": "..."}'


class Encoded(NamedTuple):
    ids: list[int]
    is_chat: bool
    text: str = ""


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
    items = list(map(as_data, prompt))
    is_batch = not (items and isinstance(items[0], Mapping))
    prompts = [
        list(map(as_data, each)) if isinstance(each, list | tuple) else each
        for each in (items if is_batch else [items])
    ]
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
        *earlier, last = map(as_data, prompt)
        return [*earlier, {**last, "content": filled(template, text_of(last), is_empty)}]
    template = template if PLACEHOLDER in template else f"{template}\n\n{PLACEHOLDER}"
    return template.replace(PLACEHOLDER, "" if is_empty else prompt)


def common_length(rows: Sequence[Sequence[int]]) -> int:
    """How many tokens all the rows begin with."""
    columns = enumerate(zip(*rows, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, rows)))
