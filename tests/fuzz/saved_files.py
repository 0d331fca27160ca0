"""Fuzzing below a saved file's checksum. An input is a body, which is sealed before it is loaded.

One that begins with the magic is a whole file, and tests the envelope.
"""

import json
import struct
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import gramask as gm
from gramask.saved.envelope import MAGIC
from tests.fuzz.mutation import JsonMutator, MutateBytes

# That of the files under tests/.
VOCABULARY = gm.Vocabulary([*(bytes([byte]) for byte in range(256)), b"<stop>"], eos_ids=[256])

_BODY = slice(20, -32)
_LENGTH, _TEXT = slice(36, 44), 48  # of the JSON document, within the body


def seeds(tests: Path) -> Iterator[bytes]:
    for path in sorted(tests.glob("*.gramask")):
        yield path.read_bytes()
        yield path.read_bytes()[_BODY]
    small = [gm.regex("(?=a)[ab]{1,3}"), gm.ebnf('root ::= "(" root* ")"')]
    small.append(
        gm.json_schema({"items": {"enum": [1, "a"]}, "uniqueItems": True, "type": "array"})
    )
    with TemporaryDirectory() as folder:
        for grammar in small:
            gm.Engine(VOCABULARY).save(grammar, path := Path(folder, "seed"))
            yield path.read_bytes()[_BODY]


def load(engine: gm.Engine, data: bytes) -> gm.Grammar | gm.Template:
    if not data.startswith(MAGIC):
        data = MAGIC + struct.pack("<IQ", 2, len(data)) + data
        data += sha256(data).digest()
    with TemporaryDirectory() as folder:
        Path(folder, "input").write_bytes(data)
        return engine.load(Path(folder, "input"))


class BodyMutator:
    """Changes the document or the tables, and keeps the index true."""

    def __init__(self, bodies: list[bytes]) -> None:
        documents = [json.loads(_split(body)[1]) for body in bodies if not body.startswith(MAGIC)]
        kinds = {entry[0] for document in documents for entry in document.get("nodes", [])}
        self._json = JsonMutator(documents, sorted(kinds))

    def __call__(self, body: bytes, rng: Random, mutate_bytes: MutateBytes) -> bytes:
        if body.startswith(MAGIC):
            return mutate_bytes(body)
        index, text, tables = _split(body)
        if rng.random() < 0.2:
            return index + text + mutate_bytes(tables)
        text = self._json(text, rng, mutate_bytes)
        length = struct.pack("<Q", len(text))
        return index[: _LENGTH.start] + length + index[_LENGTH.stop :] + text + tables


def _split(body: bytes) -> tuple[bytes, bytes, bytes]:
    end = _TEXT + int.from_bytes(body[_LENGTH], "little")
    return body[:_TEXT], body[_TEXT:end], body[end:]
