"""Labels as a model likes to write them, and the way back to the label as it was given."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from gramask import _core
from gramask.errors import GrammarError

_MAX_LISTED = 100  # a longer list is a dictionary, which would crowd out the prompt


def in_any_case(label: str) -> _core.Node:
    """The label with each letter in either case. All its texts have one `casefold`."""
    return _core.sequence([_core.words(_cases(letter)) for letter in label])


def _cases(letter: str) -> list[str]:
    cases = {letter, letter.lower(), letter.upper(), letter.title()}
    return sorted(case for case in cases if case.casefold() == letter.casefold())


class LabelReader:
    """From any spelling to the label. Text that is no label loses only its leading space."""

    def __init__(self, labels: Sequence[str], leading_space: bool, ignore_case: bool) -> None:
        self.labels, self.leading_space, self.ignore_case = labels, leading_space, ignore_case
        self._canonical: dict[str, str] = {}
        for label in labels:
            if (twin := self._canonical.setdefault(self._key(label), label)) != label:
                raise GrammarError(
                    f"with ignore_case, {twin!r} and {label!r} are one option; drop one"
                )

    def __call__(self, text: str) -> str:
        if self.leading_space and self._key(text) not in self._canonical:
            text = text.removeprefix(" ")
        return self._canonical.get(self._key(text), text)

    def _key(self, text: str) -> str:
        return text.casefold() if self.ignore_case else text


class LabelList:
    """The describer of a choice. Of `meanings`, only the strings are kept."""

    def __init__(self, labels: Sequence[str], meanings: Mapping[str, object] | None) -> None:
        self.labels = labels
        self.meanings = {a: b for a, b in (meanings or {}).items() if isinstance(b, str)}

    def __call__(self) -> str:
        if not 1 < len(self.labels) <= _MAX_LISTED:
            return ""
        entries = self._entries()
        if not any(note or "," in label for label, note in entries):
            return f"Answer with only one of: {', '.join(label for label, _ in entries)}."
        lines = (f"- {label}: {note}" if note else f"- {label}" for label, note in entries)
        return "\n".join(["Answer with only one of:", *lines])

    def is_in(self, prompt: str) -> bool:
        """Whether a prompt says all this already. Saying it twice biases a small model."""
        said = (text for entry in self._entries() for text in entry if text)
        return all(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", prompt, re.I) for text in said)

    def _entries(self) -> list[tuple[str, str]]:
        notes = ((label, self.meanings.get(label, "")) for label in self.labels)
        return [(label.strip(), " ".join(note.split())) for label, note in notes]
