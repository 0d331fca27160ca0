"""The vLLM plugin, against a model of the names that it relies on. tests/serving has the server."""

import asyncio
import enum
import json
import sys
import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
import torch
from prometheus_client import REGISTRY
from pydantic import BaseModel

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


class Function(BaseModel):
    name: str
    parameters: dict | None = None
    strict: bool | None = None


class Tool(BaseModel):
    type: str = "function"
    function: Function


def tag_of(schemas):
    tags = [
        {"begin": name, "content": {"type": "json_schema", "json_schema": schema}, "end": ""}
        for name, schema in schemas.items()
    ]
    return {"type": "or", "elements": tags}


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
            if backend_name != "xgrammar":
                return object()
            return sys.modules[PACKAGE].XgrammarBackend(self.config, tokenizer, WIDTH)

        @staticmethod
        def _create_grammar(request, backend):
            return backend.compile_grammar(*request.key)

    class Params:
        def __init__(self, *key):
            self.structured_outputs = SimpleNamespace(key=key)

        def _validate_structured_outputs(self, model_config, structured_outputs_config, tokenizer):
            sys.modules[f"{PACKAGE}.backend_xgrammar"].validate_xgrammar_grammar(self)
            backend = structured_outputs_config.backend
            self.structured_outputs._backend = "guidance" if backend == "auto" else backend

    processor = SimpleNamespace(**vars(config()), tokenizer=tokenizer)

    class Offline:
        input_processor = processor

        def add_request(self, request_id, prompt, params, priority=0):
            params._validate_structured_outputs(
                processor.model_config, processor.structured_outputs_config, tokenizer
            )
            return params.structured_outputs._backend

    class Core: ...

    class Client:
        async def call_utility_all_async(self, method, *args):
            return [getattr(Core(), method)(*args)]

    class Online:
        input_processor, engine_core = processor, Client()
        output_processor = SimpleNamespace(has_unfinished_requests=lambda: False)

        async def add_request(self, request_id, prompt, params, priority=0):
            return request_id

    class Parser:
        """Like vLLM's, it passes on the schemas of strict tools alone."""

        tool_strict_level = None

        def adjust_request(self, request):
            functions = [tool.function for tool in request.tools]
            schemas = {f.name: f.parameters if f.strict else True for f in functions}
            request.constraint = Options.STRUCTURAL_TAG, json.dumps(tag_of(schemas))
            return request

    class Parsers:
        @classmethod
        def get_parser(cls, parser=Parser):
            return parser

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
            "vllm.v1.engine.async_llm": {"AsyncLLM": Online},
            "vllm.v1.engine.llm_engine": {"LLMEngine": Offline},
            "vllm.v1.engine.core": {"EngineCore": Core},
            "vllm.v1.engine.core_client": {"AsyncMPClient": Client},
            "vllm.envs": {
                "VLLM_ENFORCE_STRICT_TOOL_CALLING": True,
                "VLLM_USE_RUST_FRONTEND": False,
            },
            "vllm.parser.abstract_parser": {"Parser": Parser},
            "vllm.parser.parser_manager": {"ParserManager": Parsers},
            "vllm.exceptions": {"VLLMValidationError": ValidationError},
            "vllm.sampling_params": {"SamplingParams": Params},
        }
    )
    monkeypatch.setenv("GRAMASK_VLLM", "1")
    return SimpleNamespace(
        Manager=Manager,
        Params=Params,
        Offline=Offline,
        Online=Online,
        Parser=Parser,
        Parsers=Parsers,
    )


def backend(vllm, **options):
    register()
    return vllm.Manager(config(**options))._get_backend("xgrammar")


def test_it_is_opt_in(vllm, monkeypatch):
    monkeypatch.setenv("GRAMASK_VLLM", "0")
    assert type(backend(vllm)) is BackendBase
    monkeypatch.setenv("GRAMASK_VLLM", "perhaps")
    with pytest.raises(gm.UsageError, match="must be 1 or 0"):
        register()


def test_validation_never_turns_to_another_engine(vllm):
    def validate(*key):
        return vllm.Offline().add_request("id", "Hello", vllm.Params(*key))

    register()
    register()
    assert validate(Options.JSON, '{"type": "integer", "multipleOf": 3}') == "xgrammar"
    with pytest.raises(ValidationError, match="gramask: at #/type"):
        validate(Options.JSON, '{"type": "text"}')
    with pytest.raises(ValidationError, match="<absent>"):
        validate(Options.STRUCTURAL_TAG, '{"type": "token", "token": "<absent>"}')


def test_a_front_end_that_names_another_backend_gets_gramask(vllm):
    ours = type(backend(vllm))
    named = vllm.Manager(config())._get_backend("guidance")
    assert type(named) is ours
    with pytest.raises(gm.GrammarError, match="remove this keyword"):
        named.compile_grammar(Options.JSON, json.dumps({"pattern": r"(.)\1"}))


def test_the_event_loop_runs_during_a_compilation(vllm, monkeypatch):
    register()
    has_begun, has_turned = threading.Event(), threading.Event()

    def read(_compiler, source):
        has_begun.set()
        assert has_turned.wait(60)
        return gm.regex(source)

    async def main():
        params = vllm.Params(Options.REGEX, "(")
        request = asyncio.create_task(vllm.Online().add_request("id", "Hello", params))
        await asyncio.to_thread(has_begun.wait)
        has_turned.set()
        await request

    monkeypatch.setattr("gramask.integrations.serving.Compiler._read_regex", read)
    with pytest.raises(ValidationError, match="gramask: line 1"):
        asyncio.run(main())


def test_salts_and_refusals_reach_the_metrics(vllm, monkeypatch):
    def samples():
        names = ["grammar_cache_hits_total", "compile_seconds_count", "refusals_total", "tenants"]
        return [REGISTRY.get_sample_value(f"gramask:{n}", {"process": "api"}) or 0 for n in names]

    async def main():
        engine = vllm.Online()
        nested = {"encoder_prompt": {"cache_salt": "b"}, "decoder_prompt": {}}
        for prompt in [{"cache_salt": "a"}, {"cache_salt": "b"}, nested, "Hello"]:
            await engine.add_request("id", prompt, vllm.Params(Options.REGEX, "a+"))
        with pytest.raises(ValidationError):
            await engine.add_request("id", "Hello", vllm.Params(Options.REGEX, "("))
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    register()
    monkeypatch.setattr(sys.modules["gramask.integrations.vllm.metrics"], "PUBLISH_SECONDS", 0)
    before = samples()
    asyncio.run(main())
    assert [new - old for new, old in zip(samples(), before, strict=True)] == [1, 4, 1, 3]


def test_the_engine_compiles_under_a_request_s_salt(vllm):
    ours = backend(vllm)
    for salt in ["a", "b", None, "b", ""]:
        request = SimpleNamespace(key=(Options.REGEX, "a+"), cache_salt=salt)
        vllm.Manager(config())._create_grammar(request, ours)
    assert ours._compiler.statistics.grammar_cache_hits == 2


LOOSE = {
    "properties": {"a": {"type": "string", "pattern": r"(.)\1"}, "b": {"type": "float"}},
    "required": ["a"],
}


def calls(vllm, tokenizer, functions, texts, parser=None):
    """Those of the texts that the constraint for these tools allows."""
    ours, tools = backend(vllm), [Tool(function=function) for function in functions]
    sent = [tool.model_copy(deep=True) for tool in tools]
    parser = vllm.Parsers.get_parser(parser or vllm.Parser)()
    request = parser.adjust_request(SimpleNamespace(tools=tools, constraint=None))
    assert request.tools == sent
    grammar = ours.compile_grammar(*request.constraint)
    outputs = {text: [*tokenizer.encode(text), 0] for text in texts}
    return [text for text, ids in outputs.items() if grammar.validate_tokens(ids) == ids]


def test_a_tool_without_strict_follows_its_schema_as_far_as_it_can(vllm, tokenizer):
    functions = [Function(name="f", parameters=LOOSE), Function(name="g")]
    good = ['f{"a": "xy", "b": []}', "g{}"]
    bad = ["f[1, 2, 3]", "f{}", 'f{"a": 1}', "g[1]", 'g{"a": 1}']
    assert calls(vllm, tokenizer, functions, good + bad) == good
    with pytest.raises(gm.GrammarError, match="'h'"):
        calls(vllm, tokenizer, [*functions, Function(name="h", parameters=LOOSE, strict=True)], [])


def test_the_operator_s_level_stands(vllm, tokenizer):
    vllm.Parser.tool_strict_level = 0
    assert calls(vllm, tokenizer, [Function(name="f", parameters=LOOSE)], ["f[1]"]) == ["f[1]"]


def test_a_parser_that_refuses_strict_tools_still_serves_others(vllm, tokenizer):
    class Refusing(vllm.Parser):
        def adjust_request(self, request):
            if request.tools[0].function.strict:
                raise ValidationError("cannot guarantee strict tools")
            return super().adjust_request(request)

    assert calls(vllm, tokenizer, [Function(name="f")], ["f[1]"], Refusing) == ["f[1]"]
    with pytest.raises(ValidationError):
        calls(vllm, tokenizer, [Function(name="f", strict=True)], [], Refusing)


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
