"""What a tokenizer's chat template writes, and what follows from that."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from gramask.errors import GrammarError, UsageError
from gramask.model.messages import Message
from gramask.model.prompts import common_length
from gramask.tools import FORMATS, NoToolCallsError, ToolFormat
from gramask.tools.formats import DEFAULT_FORMAT

_STAND_IN = "qzzq"


class Chat:
    """A model keeps one, so that each thing is found out once."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.template = getattr(tokenizer, "chat_template", None)

    def render(self, messages: Sequence[Message], **options: Any) -> str:
        return str(self._apply(messages, tokenize=False, **options))

    def try_render(self, messages: Sequence[Message], **options: Any) -> str | None:
        try:
            return self.render(messages, **options)
        except UsageError:
            return None

    def encode(self, messages: Sequence[Message], added: str, **options: Any) -> list[int]:
        """The template's own tokens, with the last ones written again where `added` joins them."""
        ids = list(self._apply(messages, return_dict=True, **options)["input_ids"])
        if not added:
            return ids
        text = self.render(messages, **options)
        plain, longer = self.tokenizer([text, text + added], add_special_tokens=False)["input_ids"]
        shared = common_length([plain, longer])
        return [*ids[: len(ids) - len(plain) + shared], *longer[shared:]]

    def _apply(self, messages: Sequence[Message], **options: Any) -> Any:
        try:
            return self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, **options
            )
        except Exception as error:  # a template is a program, which may raise anything
            raise UsageError(f"the chat template refuses these messages: {error}") from error

    def tool_format(self, option: str = "model=") -> ToolFormat:
        """The template's, or the default if it writes no calls. `option` lets a user name one."""
        if isinstance(self._derived, GrammarError) and self.writes_calls:
            hint = f"pass {option} to name the format"
            raise self._derived.restated(self._derived.cause, hint=hint)
        return self.markup

    @property
    def markup(self) -> ToolFormat:
        """The best guess at the model's markers, for a request that offers no tools."""
        return self._derived if isinstance(self._derived, ToolFormat) else FORMATS[DEFAULT_FORMAT]

    @property
    def writes_calls(self) -> bool:
        return not isinstance(self._derived, NoToolCallsError)

    @cached_property
    def _derived(self) -> ToolFormat | GrammarError:
        try:
            return ToolFormat.from_chat_template(self.tokenizer)
        except GrammarError as error:
            return error.with_traceback(None)

    @cached_property
    def has_tool_role(self) -> bool:
        return self._knows("tool", ["user", "assistant", "tool"])

    @cached_property
    def has_developer_role(self) -> bool:
        return self._knows("developer", ["developer", "user"])

    @cached_property
    def needs_parts(self) -> bool:
        """Some templates of vision models read a list of parts, and no string."""
        as_string, as_parts = (
            self.try_render([{"role": "user", "content": content}]) or ""
            for content in (_STAND_IN, [{"type": "text", "text": _STAND_IN}])
        )
        return _STAND_IN in as_parts and _STAND_IN not in as_string

    def _knows(self, role: str, roles: list[str]) -> bool:
        """Whether it knows this one of the roles, and does not merely print the name of any."""
        known, unknown = (
            self.try_render([{"role": r.replace(role, name), "content": "?"} for r in roles])
            for name in (role, _STAND_IN)
        )
        return known != (unknown and unknown.replace(_STAND_IN, role))

    def defuser(self, markers: Iterable[str] = (), kept: str = "") -> Callable[[Any], Any]:
        """A function that splits each control token or marker in JSON data with a space.

        Text from outside then cannot end a turn or begin a call. Tokens in `kept` stay whole.
        """
        split = {each for each in (*self._control_tokens, *markers) if each not in kept}
        start = re.compile(f"(?s)(?={'|'.join(map(re.escape, split)) or '(?!)'}).")

        def defuse(data: Any) -> Any:
            if isinstance(data, str):  # half of a surrogate pair is no text
                return start.sub(r"\g<0> ", data.encode(errors="backslashreplace").decode())
            if isinstance(data, dict):
                return {defuse(key): defuse(value) for key, value in data.items()}
            return list(map(defuse, data)) if isinstance(data, list) else data

        return defuse

    @cached_property
    def _control_tokens(self) -> set[str]:
        """The special tokens, and the other added markers that the template writes."""
        added = getattr(self.tokenizer, "added_tokens_decoder", {}).values()
        source = str(self.template)
        tokens = {
            each.content
            for each in added
            if each.special or (each.content in source and not each.content.isalnum())
        }
        return {each for each in (*tokens, *self.tokenizer.all_special_tokens) if each.strip()[1:]}
