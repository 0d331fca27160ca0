import copy

import pytest
import torch
import transformers

import gramask as gm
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
