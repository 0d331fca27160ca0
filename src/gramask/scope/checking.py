"""Looks for dead ends that hooks leave, by random walks under a language's own masks."""

from __future__ import annotations

from collections.abc import Iterable
from random import Random
from typing import Any

from gramask.errors import GrammarError, LimitError, UsageError
from gramask.grammar import Grammar
from gramask.runtime.bytewise import byte_matcher, next_bytes, pick_byte
from gramask.runtime.matcher import Matcher
from gramask.scope.languages import Language

_SLACKS = (32, 128, 512, 2048)  # the bytes that an ending may take, in the order tried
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
                if not (options := next_bytes(matcher)):
                    raise _dead_end("nothing may follow", output)
                output.append(self.rng.choice([b for b in options if b < 0x7F] or options))
                matcher.accept(output[-1])
        except (LimitError, UsageError):  # no ending is known to fit
            return None
        return output.decode()

    def step(self, matcher: Matcher, output: bytearray) -> bool:
        if not (options := next_bytes(matcher)):
            if matcher.is_complete:
                return False
            raise _dead_end("nothing may follow", output)
        output.append(pick_byte(matcher, options, self.rng))
        return matcher.accept(output[-1])


def _dead_end(cause: str, output: bytearray) -> DeadEndError:
    text = output.decode(errors="replace")
    shown = "..." * (len(text) > _SHOWN) + text[-_SHOWN:]
    advice = "begin the construct that cannot end with a @when, or give it a completion"
    return DeadEndError(f"{cause} after {shown!r}; {advice}", text)
