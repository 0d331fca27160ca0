"""Classifying by the probability of each whole label.

Decoding under a choice commits to a first token, which says little where labels begin alike.
"""

from __future__ import annotations

import enum
import math
import typing
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import torch

from gramask._util.labels import LabelList
from gramask.errors import UsageError
from gramask.model.prompts import Encoded
from gramask.model.result import Classification
from gramask.model.runner import Runner
from gramask.vocabulary import Vocabulary

_MAX_ROWS = 32
_FLOOR = -1e4  # a log probability that stands for none, and can still be subtracted


class Labels:
    """The values that a user gave, and the text that stands for each."""

    def __init__(self, labels: Any) -> None:
        if typing.get_origin(labels) is typing.Literal:
            labels = typing.get_args(labels)
        if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
            raise UsageError(
                "labels must be a list, an Enum, a Literal, or a mapping to descriptions, not "
                f"{labels!r:.60}"
            )
        self.values = list(labels)
        self.texts = [_text_of(value) for value in self.values]
        if len(self.texts) < 2 or "" in self.texts:
            raise UsageError("classify needs at least two labels, and no empty one")
        if len(set(self.texts)) < len(self.texts):
            twice = next(text for text in self.texts if self.texts.count(text) > 1)
            raise UsageError(f"the label {twice!r} is given twice")
        notes = labels.values() if isinstance(labels, Mapping) else ()
        meanings = dict(zip(self.texts, notes, strict=False))
        self.describer = LabelList(self.texts, meanings)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The label of each text that counts for one: as given, in lower case and capitalised."""
        found = {text: place for place, text in enumerate(self.texts)}
        for place, text in enumerate(self.texts):
            for other in (text.lower(), text[0].upper() + text[1:]):
                found.setdefault(other, place)
        return found

    def classification(self, scores: Any, prior: Any | None) -> Classification:
        """`prior` holds the scores of an empty input, which are divided out."""
        shares = (scores if prior is None else scores - prior).softmax(dim=0).tolist()
        ranked = sorted(zip(self.values, shares, strict=True), key=lambda pair: -pair[1])
        coverage = min(1.0, math.exp(scores.logsumexp(dim=0)))
        return Classification(ranked[0][0], dict(ranked), coverage)


def _text_of(label: Any) -> str:
    if isinstance(label, enum.Enum):
        label = label.value if isinstance(label.value, str) else label.name
    if not isinstance(label, str | int):
        raise UsageError(f"a label is a string, an integer or an Enum's member, not {label!r:.60}")
    return str(label).strip()


class Scorer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # A label has ended if the next token does not go on with its last word.
        self._enders = torch.tensor(
            [
                token in vocabulary.special_ids or not _begins_in_a_word(data)
                for token, data in enumerate(vocabulary.tokens)
            ]
        )

    @torch.inference_mode()
    def scores(
        self, runner: Runner, prompt: Encoded, labels: Labels, *, spaced: bool, room: int
    ) -> Any:
        """The log probability that the answer begins with each label, as a whole word."""
        stem, endings = self._endings(prompt, labels, spaced)
        if max(map(len, endings)) + len(stem) - len(prompt.ids) > room:
            raise UsageError("the prompt leaves no room for the labels in this model's context")
        onward: dict[tuple[int, ...], list[int]] = {ending: [] for ending in endings}
        for ending in endings:
            for length in range(1, len(ending)):
                if ending[:length] in onward:  # one label begins another
                    onward[ending[:length]].append(ending[length])
        found: list[list[float]] = [[_FLOOR] for _ in labels.values]
        listed, size = list(endings), 1 if runner.is_recurrent else _MAX_ROWS
        for first in range(0, len(listed), size):
            group = listed[first : first + size]
            counts = [len(ending) + 1 for ending in group]
            rows = [[*stem, *ending] for ending in group]
            runner.begin(rows)
            logits = runner.run(rows, counts)
            lines = logits[:, : len(self._enders)].log_softmax(dim=1).cpu().split(counts)
            for ending, line in zip(group, lines, strict=True):
                line[-1, onward[ending]] = -math.inf
                written = line[range(len(ending)), list(ending)].sum()
                found[endings[ending]].append(float(written + line[-1, self._enders].logsumexp(0)))
        return torch.stack([torch.tensor(each).logsumexp(dim=0) for each in found]).double()

    def _endings(
        self, prompt: Encoded, labels: Labels, spaced: bool
    ) -> tuple[list[int], dict[tuple[int, ...], int]]:
        """The part of the prompt that no label changes, and the label of each way to go on."""
        stem, tail = prompt.ids, b""
        if not prompt.is_chat and len(stem) > 1 and stem[-1] not in self._vocabulary.special_ids:
            stem, tail = stem[:-1], self._vocabulary.tokens[stem[-1]]  # it may join the label
        endings: dict[tuple[int, ...], int] = {
            tuple(self._vocabulary.encode(tail + space + text.encode(), stem)): label
            for text, label in labels.spellings.items()
            for space in (b"", b" ")[: 1 + spaced]
        }
        if tail and all(ending[0] == prompt.ids[-1] for ending in endings):
            return prompt.ids, {ending[1:]: label for ending, label in endings.items()}
        return stem, endings


def _begins_in_a_word(data: bytes) -> bool:
    return data[:1] == b"_" or data.decode(errors="ignore")[:1].isalnum()
