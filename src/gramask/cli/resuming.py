"""Which answers of an earlier run stand in this one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gramask.cli.console import say
from gramask.cli.mismatch import find_mismatch
from gramask.cli.settings import changed
from gramask.errors import GramaskError, UsageError
from gramask.grammar import Grammar

_Record = Mapping[str, Any]
_SHORT = ("length", "budget")


@dataclass(frozen=True)
class BatchRun:
    output: Path | None
    grammar: Grammar
    settings: dict[str, Any]
    max_tokens: int
    close: bool

    def stamped(self, record: _Record) -> _Record:
        """The record, with what a later run needs to judge it."""
        budget = {"max_tokens": self.max_tokens} if record["finish_reason"] in _SHORT else {}
        return {**record, **budget, "settings": self.settings}

    def kept(self, records: Mapping[int, _Record]) -> set[int]:
        """The lines that need not be asked again. Raises if another kind of run answered any."""
        for line, record in records.items():
            if differences := self._differences(record):
                raise UsageError(
                    f"{self.output}: the answer to line {line} was written under another "
                    f"{' and '.join(differences)}; resume with the same, or write to another file"
                )
        kept = {line for line, record in records.items() if self._stands(record)}
        if unknown := sum("settings" not in records[line] for line in kept):
            say(
                "warning",
                f"{self.output}: {unknown} answers do not say which constraint, model and options "
                "wrote them; they are kept, since this constraint refuses none of them",
            )
        return kept

    def _differences(self, record: _Record) -> list[str]:
        if isinstance(settings := record.get("settings"), dict):
            return changed(settings, self.settings)
        text = record.get("text")
        if record["finish_reason"] == "length" or not isinstance(text, str):
            return []
        try:
            return [] if find_mismatch(self.grammar, text) is None else ["constraint"]
        except GramaskError:  # a grammar that names tokens cannot be read byte by byte
            return []

    def _stands(self, record: _Record) -> bool:
        """An answer that ran short is asked again, unless it would run short in the same way."""
        if record["finish_reason"] not in _SHORT:
            return True
        before = record.get("max_tokens")
        has_no_more_room = isinstance(before, int) and self.max_tokens <= before
        return has_no_more_room and self.close == (record["finish_reason"] == "budget")
