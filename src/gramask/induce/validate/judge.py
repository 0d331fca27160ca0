"""Draws texts under the masks, and has the user's command judge them."""

from __future__ import annotations

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from gramask._util.bytewise import END
from gramask.errors import UsageError
from gramask.runtime.matcher import Matcher, allocate_mask

_PLACEHOLDER = "{}"
_CLOSERS = b"\0)]}"


@dataclass(frozen=True)
class Judge:
    """A command that exits with 0 for a valid text. It runs without a shell.

    `{}` in an argument stands for a file that holds the text, and whose name ends in `suffix`.
    Without it, the text is the command's standard input.
    """

    command: str | Sequence[str]
    samples: int = 20
    timeout: float = 10.0  # seconds for each text
    suffix: str = ".txt"

    def __post_init__(self) -> None:
        if not self.arguments():
            raise UsageError("the judge's command is empty")
        if self.samples < 1 or not self.timeout > 0:
            raise UsageError("the judge needs at least one sample and a time-out above zero")

    def arguments(self) -> list[str]:
        try:
            given = shlex.split(self.command) if isinstance(self.command, str) else self.command
            return list(map(str, given))
        except (TypeError, ValueError) as error:
            raise UsageError(f"cannot read the judge's command: {error}") from None

    def objection(self, text: str) -> str | None:
        """Why the command refuses the text; None if it does not."""
        arguments = self.arguments()
        takes_file = any(_PLACEHOLDER in argument for argument in arguments[1:])
        with tempfile.TemporaryDirectory(prefix="gramask-") as folder:
            path, log = Path(folder, f"sample{self.suffix}"), Path(folder, "log")
            path.write_bytes(text.encode())
            arguments[1:] = [each.replace(_PLACEHOLDER, str(path)) for each in arguments[1:]]
            # Files, not pipes: a child of the command could hold a pipe open past the time-out.
            with path.open("rb") as source, log.open("wb") as sink:
                try:
                    code = subprocess.run(
                        arguments,
                        stdin=subprocess.DEVNULL if takes_file else source,
                        stdout=sink,
                        stderr=sink,
                        timeout=self.timeout,
                        check=False,
                    ).returncode
                except subprocess.TimeoutExpired:
                    return f"no answer within {self.timeout:g} s"
                except OSError as error:
                    reason = f"cannot run the judge {arguments[0]!r}: {error.strerror}"
                    raise UsageError(reason) from error
            said = log.read_bytes()[-2000:].decode(errors="replace").replace(f"{folder}/", "")
        if code == 0:
            return None
        return said.strip().rpartition("\n")[2][:200] or f"exit code {code}"


def draw(matcher: Matcher, examples: Sequence[bytes], rng: Random) -> str | None:
    """A text under the masks, or None if it does not end.

    Evenly random bytes would spend a text on one name, so each byte follows what came after the
    last few in the examples, where the mask allows any of that.
    """
    corpus = b"\0".join([b"", *examples, b""])
    limit = 200 + 2 * max(map(len, examples))
    min_length = len(rng.choice(examples)) * (0.5 + rng.random())
    mask, out = allocate_mask(1, END + 1), bytearray(b"\0")
    while len(out) < 2 * limit:
        matcher.fill_mask(mask)
        bits = np.unpackbits(mask.astype("<i4").view(np.uint8), count=END + 1, bitorder="little")
        if not bits.any():
            return None
        if bits[END] and len(out) > limit:
            break
        # A short memory between words mixes the examples, and a long one spells whole words.
        memory = 6 if out[-1:].isalnum() else rng.choice((1, 2, 6))
        contexts = [out[max(len(out) - order, 0) :] for order in range(memory, -1, -1)]
        if out[-1:] == b"\n" and rng.random() < 0.3:
            contexts.insert(0, bytearray(1))  # as an example begins
        bits[0] = bits[END] and len(out) > min_length  # a zero byte parts the examples
        followers = ([x for x in _after(corpus, context) if bits[x]] for context in contexts)
        options = next(filter(None, followers), None) or np.flatnonzero(bits).tolist()
        closers = [x for x in _CLOSERS if bits[x] and (x in options or out[-1:] == b"\n")]
        if closers and len(out) > min_length and rng.random() < 0.6:
            options = closers
        byte = rng.choice(sorted(set(options)) if memory == 1 else options)
        if byte in (0, END):
            break
        matcher.accept(byte)
        out.append(byte)
    return out[1:].decode() if matcher.is_complete else None


def _after(corpus: bytes, context: bytearray) -> bytes:
    """The bytes that follow the context somewhere."""
    if not context:
        return corpus[:4000]
    return bytes(piece[0] for piece in corpus.split(context, 200)[1:] if piece)
