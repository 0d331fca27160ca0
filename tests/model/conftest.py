import copy
from collections import Counter

import pytest
import torch
import transformers

import gramask as gm
from gramask.model.runner import Runner
from gramask.model.sampling import Sampling

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
_SMALL = {"vocab_size": 49152, "hidden_size": 16, "num_hidden_layers": 2, "eos_token_id": 2}
_ATTENTION = {**_SMALL, "num_attention_heads": 2, "initializer_range": 0.5, "bos_token_id": 1}
_LLAMA = {**_ATTENTION, "intermediate_size": 16, "num_key_value_heads": 2}
_CONFIGS = {
    "llama": _LLAMA,
    "gpt2": _ATTENTION,
    "bloom": _ATTENTION,  # takes no positions
    "mistral": {**_LLAMA, "sliding_window": 6},
    "mamba": {**_SMALL, "state_size": 4, "initializer_range": 0.5},
}


@pytest.fixture(scope="session")
def llm():
    return gm.load(NAME, device="cpu")


@pytest.fixture(scope="session")
def make_tiny(llm):
    """Makes a model of some architecture with random weights, and the real tokenizer."""

    def make(kind="llama"):
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            config = transformers.AutoConfig.for_model(kind, **_CONFIGS[kind])
            tiny = copy.copy(llm)
            tiny.model = transformers.AutoModelForCausalLM.from_config(config).eval()
        return tiny

    return make


@pytest.fixture
def tiny(make_tiny):
    return make_tiny()


@pytest.fixture
def with_template(tiny):
    def set_template(template):
        tiny.tokenizer = copy.copy(tiny.tokenizer)
        tiny.tokenizer.chat_template = template
        return tiny

    return set_template


@pytest.fixture
def reciting(tiny, monkeypatch):
    """Makes the tiny model go on with a text, in the longest tokens it may, and then stop."""
    vocabulary, real = tiny.engine.vocabulary, Sampling.choose
    ids = {data: token for token, data in enumerate(vocabulary.tokens)}

    def recite(text):
        wanted = text.encode()

        def choose(self, logits, seen, generators):
            for line, tokens in zip(logits, seen, strict=True):
                written = vocabulary.decode(tokens)
                done = max(n for n in range(len(wanted) + 1) if written.endswith(wanted[:n]))
                rest = wanted[done:]
                for length in range(1, len(rest) + 1):
                    if rest[:length] in ids:
                        line[ids[rest[:length]]] += 100 * length
                line[vocabulary.eos_ids[0]] += 50
            return real(self, logits, seen, generators)

        monkeypatch.setattr(Sampling, "choose", choose)
        return tiny

    return recite


@pytest.fixture
def wanting(tiny, monkeypatch):
    """Makes a model that writes one of some texts, byte by byte, with the odds given for each.

    Off those texts it wants to close what is open. `noise` is the chance of each digit.
    """
    vocabulary = tiny.engine.vocabulary
    ids = {data: token for token, data in enumerate(vocabulary.tokens) if len(data) == 1}
    ids[b""] = vocabulary.eos_ids[0]

    def want(texts, after="assistant\n", noise=0):
        def logits(row):
            written = vocabulary.decode(row).rpartition(after.encode())[2]
            odds = Counter()
            for text, weight in texts.items():
                if text.encode().startswith(written):
                    odds[text.encode()[len(written) :][:1]] += weight
            line = torch.full([vocabulary.size], 1e-12)
            line[[ids[b"%d" % digit] for digit in range(10)]] += noise
            for data, weight in (odds or Counter([b'"', b"}", b"]", b"", b"", b""])).items():
                line[ids[data]] += weight / (odds.total() or 6)
            return line.log()

        def run(_, rows, counts):
            tiny.rows_per_pass.append(len(rows))
            ends = zip(rows, counts, strict=True)
            return torch.stack([logits(r[: len(r) - n + 1 + i]) for r, n in ends for i in range(n)])

        tiny.rows_per_pass = []
        monkeypatch.setattr(Runner, "run", run)
        monkeypatch.setattr(Runner, "peek", lambda _, row: logits(row))
        # Forced text would come in the tokenizer's longer tokens, which this model never writes.
        monkeypatch.setattr(
            gm.Vocabulary, "encode", lambda _, d, __=(): [ids[bytes([b])] for b in d]
        )
        return tiny

    return want
