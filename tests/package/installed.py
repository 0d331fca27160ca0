"""What a plain install must do, with no torch and no checkout. Writes output.json."""

import json
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

import gramask as gm

vocabulary = gm.Vocabulary([bytes([byte]) for byte in range(256)] + [b"<end>"], eos_ids=[256])
engine, rng = gm.Engine(vocabulary), np.random.default_rng(0)


def generate(grammar: gm.Grammar) -> str:
    """Random logits stand in for a model."""
    matcher, mask = engine.matcher(grammar, max_tokens=200), gm.allocate_mask(1, vocabulary.size)
    output: list[int] = []
    while not matcher.is_finished:
        logits = rng.random(vocabulary.size)
        matcher.fill_mask(mask)
        gm.apply_mask(logits, mask)
        output.append(int(logits.argmax()))
        assert matcher.accept(output[-1])
    return bytes(output[:-1]).decode()


schema = json.loads(Path(__file__).with_name("person.schema.json").read_text(encoding="utf-8"))
person = generate(gm.json_schema(schema))
assert json.loads(person).keys() >= set(schema["required"])
Path("output.json").write_text(person, encoding="utf-8")

for name in gm.__all__:
    getattr(gm, name)
for grammar in (
    gm.languages.sql.grammar({"orders": ["id", "total"]}),
    gm.languages.p4.grammar(),
    gm.languages.tilelang.grammar(),
):
    assert engine.matcher(grammar).fill_mask(gm.allocate_mask(1, vocabulary.size)) is None
for name in ("py.typed", "_core.pyi", "grammars/json.gbnf"):
    assert files("gramask").joinpath(name).is_file(), name
assert "torch" not in sys.modules
