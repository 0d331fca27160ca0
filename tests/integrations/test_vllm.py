"""The vLLM plugin, against a model of the names that it relies on. tests/serving has the server."""

import enum
import sys
from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import torch

import gramask as gm
from gramask.integrations.vllm import register

PACKAGE, WIDTH = "vllm.v1.structured_output", 320
Options = enum.Enum("Options", "JSON JSON_OBJECT REGEX GRAMMAR CHOICE STRUCTURAL_TAG")


class ValidationError(Exception):
    pass


class GrammarBase:
    def accept_tokens(self, request_id, tokens): ...
    def validate_tokens(self, tokens): ...
    def rollback(self, num_tokens): ...
    def fill_bitmask(self, bitmask, batch_index): ...
    def is_terminated(self): ...


@dataclass
class BackendBase:
    vllm_config: object
    tokenizer: object
    vocab_size: int

    def compile_grammar(self, request_type, grammar_spec, stop_token_ids=None): ...


def config(backend="auto", compact=False):
    return SimpleNamespace(
        structured_outputs_config=SimpleNamespace(backend=backend, disable_any_whitespace=compact),
        model_config=SimpleNamespace(skip_tokenizer_init=False, get_vocab_size=lambda: WIDTH),
    )


@pytest.fixture
def vllm(fake_host, monkeypatch, tokenizer):
    class Manager:
        def __init__(self, vllm_config):
            self.config = vllm_config

        def _get_backend(self, backend_name):
            return sys.modules[PACKAGE].XgrammarBackend(self.config, tokenizer, WIDTH)

    class Params:
        def __init__(self, *key):
            self.structured_outputs = SimpleNamespace(key=key)

        def _validate_structured_outputs(self, model_config, structured_outputs_config, tokenizer):
            sys.modules[f"{PACKAGE}.backend_xgrammar"].validate_xgrammar_grammar(self)
            backend = structured_outputs_config.backend
            self.structured_outputs._backend = "guidance" if backend == "auto" else backend

    def refuse(sampling_params):
        raise ValidationError("not supported by xgrammar")

    stock = {"XgrammarBackend": BackendBase}
    fake_host(
        {
            PACKAGE: {**stock, "StructuredOutputManager": Manager},
            f"{PACKAGE}.backend_xgrammar": {**stock, "validate_xgrammar_grammar": refuse},
            f"{PACKAGE}.backend_types": {
                "StructuredOutputBackend": BackendBase,
                "StructuredOutputGrammar": GrammarBase,
                "StructuredOutputOptions": Options,
            },
            f"{PACKAGE}.request": {"get_structured_output_key": lambda params: params.key},
            "vllm.exceptions": {"VLLMValidationError": ValidationError},
            "vllm.sampling_params": {"SamplingParams": Params},
        }
    )
    monkeypatch.setenv("GRAMASK_VLLM", "1")
    return SimpleNamespace(Manager=Manager, Params=Params)


def backend(vllm, **options):
    register()
    return vllm.Manager(config(**options))._get_backend("xgrammar")


def test_it_is_opt_in(vllm, monkeypatch):
    monkeypatch.setenv("GRAMASK_VLLM", "0")
    assert type(backend(vllm)) is BackendBase
    monkeypatch.setenv("GRAMASK_VLLM", "perhaps")
    with pytest.raises(gm.UsageError, match="must be 1 or 0"):
        register()


def test_validation_never_turns_to_another_engine(vllm, tokenizer):
    def validate(*key):
        params, chosen = vllm.Params(*key), config()
        params._validate_structured_outputs(
            chosen.model_config, chosen.structured_outputs_config, tokenizer
        )
        return params.structured_outputs._backend

    register()
    register()
    assert validate(Options.JSON, '{"type": "integer", "multipleOf": 3}') == "xgrammar"
    with pytest.raises(ValidationError, match="gramask: at #/type"):
        validate(Options.JSON, '{"type": "text"}')
    with pytest.raises(ValidationError, match="<absent>"):
        validate(Options.STRUCTURAL_TAG, '{"type": "token", "token": "<absent>"}')


def test_a_draft_is_filled_accepted_and_rolled_back(vllm, tokenizer):
    a, b = tokenizer.encode("ab")
    grammar = backend(vllm).compile_grammar(Options.CHOICE, '["ab"]', stop_token_ids={1})
    assert grammar.validate_tokens([a, b, 1, 1]) == [a, b, 1]
    mask = torch.full((3, WIDTH // 32), -1, dtype=torch.int32)
    for row, token in enumerate([a, b, 1]):
        grammar.fill_bitmask(mask, row)
        assert grammar.accept_tokens("id", [token])
    assert grammar.is_terminated()
    logits = torch.zeros(3, WIDTH)
    gm.apply_mask(logits, mask)
    assert logits.isfinite().nonzero().tolist() == [[0, a], [1, b], [2, 1]]
    grammar.rollback(2)
    assert not grammar.accept_tokens("id", [b, 0]) and grammar.accept_tokens("id", [b])
    grammar.reset()
    assert grammar.validate_tokens([a]) == [a]


def test_a_json_object_without_white_space(vllm, tokenizer):
    grammar = backend(vllm, compact=True).compile_grammar(Options.JSON_OBJECT, "")
    for text, valid in [('{"a":1}', True), ('{"a": 1}', False), ("[]", False)]:
        ids = [*tokenizer.encode(text), 0]
        assert (grammar.validate_tokens(ids) == ids) is valid


def test_the_operator_s_mistakes_stop_the_start(vllm, monkeypatch):
    with pytest.raises(gm.UsageError, match="so is the backend guidance"):
        backend(vllm, backend="guidance")
    monkeypatch.setenv("GRAMASK_LANGUAGES", "absent.lang")
    with pytest.raises(gm.UsageError, match=r"absent\.lang"):
        vllm.Manager(config())


@pytest.mark.parametrize(
    "entry", ["shop=mysql://ada:hunter2,b@db.invalid/shop", "password=hunter2 host=db.invalid"]
)
def test_a_registered_database_s_password_is_not_repeated(vllm, monkeypatch, entry):
    monkeypatch.setenv("GRAMASK_LANGUAGES", entry)
    with pytest.raises(gm.UsageError, match="not a URL or a connection string") as raised:
        backend(vllm)
    assert "hunter2" not in str(raised.value)
    assert raised.value.__cause__ is None


class Grown(GrammarBase, ABC):
    @abstractmethod
    def jump(self): ...


class Renamed(GrammarBase):
    def rollback(self, num_tokens, keep): ...


@pytest.mark.parametrize(
    ("module", "name", "value", "message"),
    [
        ("backend_xgrammar", "validate_xgrammar_grammar", None, "is missing"),
        ("request", "get_structured_output_key", lambda a, b: 0, r"takes \(a, b\)"),
        ("backend_types", "StructuredOutputGrammar", Grown, "new method jump"),
        ("backend_types", "StructuredOutputGrammar", Renamed, "rollback has changed"),
        ("backend_types", "StructuredOutputOptions", enum.Enum("O", "XML"), "new kind"),
    ],
)
def test_unrecognised_internals(vllm, module, name, value, message):
    attributes = vars(sys.modules[f"{PACKAGE}.{module}"])
    del attributes[name]
    attributes.update({name: value} if value else {})
    with pytest.raises(gm.UsageError, match=f"does not recognise .*{message}"):
        register()


def test_a_manager_that_ignores_the_takeover(vllm):
    vllm.Manager._get_backend = lambda self, backend_name: object()
    with pytest.raises(gm.UsageError, match="builds its backend some other way"):
        backend(vllm)
