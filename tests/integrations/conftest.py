import sys
from types import ModuleType

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers


@pytest.fixture
def fake_host(monkeypatch):
    """Installs modules, given as {name: {attribute: value}}, in place of a real host's."""
    known = set(sys.modules)

    def module(name):
        if name not in sys.modules:
            monkeypatch.setitem(sys.modules, name, ModuleType(name))
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(module(parent), child, sys.modules[name])
        return sys.modules[name]

    def install(modules):
        for name, attributes in modules.items():
            vars(module(name)).update(attributes)

    yield install
    for name in sys.modules.keys() - known:  # these subclass the fakes
        if name.startswith(("gramask.integrations.vllm.", "gramask.integrations.sglang.")):
            del sys.modules[name]
            parent, _, child = name.rpartition(".")
            delattr(sys.modules[parent], child)


@pytest.fixture(scope="session")
def tokenizer():
    """Token 0 is the stop token and 1 another special one, and every other is a byte."""
    from transformers import PreTrainedTokenizerFast

    letters = ["</s>", "<call>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>", pad_token="<call>")
