"""What an extra must do when it is the only one installed: extras.py NAME. Needs no network."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import gramask as gm

BYTES = {f"<0x{byte:02X}>": byte for byte in range(256)}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True}
METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"}
TO_MARK = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
TO_SPACE = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
FALLBACK = {"type": "Sequence", "decoders": [TO_SPACE, {"type": "ByteFallback"}, {"type": "Fuse"}]}
PREPEND = {"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, TO_MARK]}
# The space's mark, and the stages. Each kind adds a space of its own before a text.
KINDS = [
    ("Ġ", {"pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL}),
    ("▁", {"pre_tokenizer": METASPACE, "decoder": FALLBACK}),
    ("▁", {"normalizer": PREPEND, "decoder": FALLBACK}),
]


def write_tokenizer(folder: Path, space: str, stages: dict) -> dict[str, int]:
    """Merges never make `ab`, so only the longest match, which is the fallback, would write it."""
    unprintable = [byte for byte in range(256) if not chr(byte).isprintable() or byte == 0x20]
    letters = [chr(256 + unprintable.index(b) if b in unprintable else b) for b in range(256)]
    pieces = letters if space == "Ġ" else [*BYTES, space, "a", "b"]
    vocab = {piece: at for at, piece in enumerate([*pieces, "ab", space + "a", "<end>"])}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    model = {"type": "BPE", "vocab": vocab, "merges": [f"{space} a"], "byte_fallback": space == "▁"}
    end = {"id": vocab["<end>"], "content": "<end>", "special": True, **flags}
    spec = {"version": "1.0", "added_tokens": [end], "model": model, **stages}
    (folder / "tokenizer.json").write_text(json.dumps(spec), encoding="utf-8")
    settings = {"eos_token": "<end>", "tokenizer_class": "PreTrainedTokenizerFast"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings), encoding="utf-8")
    return vocab


def hub(folder: Path) -> None:
    import huggingface_hub.errors
    import tokenizers

    for space, stages in KINDS:
        ids = write_tokenizer(folder, space, stages)
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        objects = [tokenizer, tokenizer.compile()] if hasattr(tokenizer, "compile") else [tokenizer]
        made = [gm.Vocabulary.from_tokenizer(each, eos_ids=ids["<end>"]) for each in objects]
        for vocabulary in (gm.Vocabulary.from_pretrained(folder), *made):
            assert vocabulary.special_ids == {ids["<end>"]}
            assert vocabulary.encode(b"ab a") == [ids["a"], ids["b"], ids[space + "a"]]
            assert vocabulary.encode(b"ab<end>")[:2] == [ids["a"], ids["b"]]
            assert vocabulary.decode(vocabulary.encode(" é".encode())) == " é".encode()
    assert issubclass(huggingface_hub.errors.LocalEntryNotFoundError, Exception)
    assert "torch" not in sys.modules
    print("tokenizers", tokenizers.__version__)


def transformers(folder: Path) -> None:
    """A model with random weights answers, from Python and from the command line."""
    from transformers import LlamaConfig, LlamaForCausalLM

    ids = write_tokenizer(folder, *KINDS[0])
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = LlamaConfig(
        vocab_size=len(ids), eos_token_id=ids["<end>"], num_hidden_layers=1, **sizes
    )
    LlamaForCausalLM(config).save_pretrained(folder)
    assert type(gm.load(folder).generate("a", gm.json_schema(bool)).value) is bool
    options = ["--model", str(folder), "--regex", "[0-9]{3}", "--prompt", "a"]
    answer = subprocess.check_output([sys.executable, "-m", "gramask", "generate", *options])
    assert answer.strip().isdigit(), answer


with tempfile.TemporaryDirectory() as scratch:
    {"hub": hub, "transformers": transformers}[sys.argv[1]](Path(scratch))
