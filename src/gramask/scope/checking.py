"""Looks for dead ends that hooks leave, by random walks under a language's own masks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from random import Random
from typing import Any

from gramask.errors import GrammarError, LimitError, UsageError
from gramask.grammar import Grammar
from gramask.runtime.bytewise import byte_matcher, next_bytes
from gramask.runtime.matcher import Matcher
from gramask.scope.languages import Language

_SLACKS = (128, 512, 2048)  # the bytes that an ending may take, in the order tried
_SHOWN = 200


class DeadEndError(GrammarError):
    """The masks allow `text`, but nothing completes it."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text


def check_language(
    language: Language | Grammar,
    environment: Any = None,
    *,
    examples: Iterable[str] = (),
    walks: int = 50,
    steps: int = 100,
    seed: int = 0,
) -> list[str]:
    """The texts of some random walks, or a `DeadEndError` at the first that cannot be finished.

    A walk takes `steps` bytes, from the start or from a place in an example, and then looks for an
    ending. Examples lead the walks to places that chance would seldom reach.
    """
    if isinstance(language, Language):
        grammar = language.grammar(environment)
    elif isinstance(language, Grammar) and environment is None:
        grammar = language
    else:
        raise UsageError("check_language takes a Language with its environment, or a Grammar alone")
    texts = [examples] if isinstance(examples, str) else list(examples)
    for text in texts:
        if not grammar.accepts(text):
            offset = len(grammar.viable_prefix(text))
            raise GrammarError("the language refuses this example here", source=text, offset=offset)
    walker = _Walker(grammar, Random(seed))
    return [walker.walk(texts, steps) for _ in range(walks)]


class _Walker:
    def __init__(self, grammar: Grammar, rng: Random) -> None:
        self.grammar, self.rng = grammar, rng
        self.taken: Counter[tuple[bytes, int]] = Counter()  # by the options, and the choice

    def walk(self, examples: list[str], steps: int) -> str:
        example = self.rng.choice(examples) if examples else ""
        output = bytearray(example[: self.rng.randint(0, len(example))].encode())
        matcher = byte_matcher(self.grammar, output.decode())
        # These steps see no token budget, which could steer round a dead end.
        for _ in range(steps):
            if not self.step(matcher, output):
                break
        for slack in _SLACKS:
            if (finished := self.finish(bytearray(output), len(output) + slack)) is not None:
                return finished
        raise _dead_end("no ending was found", output)

    def finish(self, output: bytearray, budget: int) -> str | None:
        try:
            matcher = byte_matcher(self.grammar, max_tokens=budget)
            if not all(map(matcher.accept, output)):
                return None
            while not matcher.is_complete:
                self.step(matcher, output)
        except (LimitError, UsageError):  # no ending is known to fit
            return None
        return output.decode()

    def step(self, matcher: Matcher, output: bytearray) -> bool:
        if not (options := next_bytes(matcher)):
            if matcher.is_complete:
                return False
            raise _dead_end("nothing may follow", output)
        output.append(self.pick(options, output[-1:]))
        return matcher.accept(output[-1])

    def pick(self, options: list[int], last: bytearray) -> int:
        """Choices that were seldom made here come first. Free text is soon left."""
        place = bytes(options)
        plain = [byte for byte in options if 0x20 <= byte < 0x7F or byte == 0x0A] or options
        marks = [byte for byte in plain if not chr(byte).isalnum()]
        if len(plain) - len(marks) >= 26:
            letters = [byte for byte in plain if byte in b"abc1"] or plain
            plain = (
                marks if marks and self.rng.random() < (0.7 if last.isalnum() else 0.4) else letters
            )
        weights = [1 / (1 + self.taken[place, byte]) ** 0.5 for byte in plain]
        byte = self.rng.choices(plain, weights)[0]
        self.taken[place, byte] += 1
        return byte


def _dead_end(cause: str, output: bytearray) -> DeadEndError:
    text = output.decode(errors="replace")
    shown = "..." * (len(text) > _SHOWN) + text[-_SHOWN:]
    advice = "begin the construct that cannot end with a @when, or give it a completion"
    return DeadEndError(f"{cause} after {shown!r}; {advice}", text)
