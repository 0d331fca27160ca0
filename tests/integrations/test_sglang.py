"""The SGLang plugin, against a model of the names that it relies on."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from types import SimpleNamespace
from unittest import mock

import pytest
import torch

import gramask as gm
from gramask.integrations.sglang import register

BASE, WIDTH = "sglang.srt.constrained.base_grammar_backend", 300


class GrammarBase:
    def __init__(self): ...
    def accept_token(self, token): ...
    def try_accept_tokens(self, tokens): ...
    def rollback(self, k): ...
    def is_terminated(self): ...
    def copy(self): ...
    def allocate_vocab_mask(self, vocab_size, batch_size, device): ...
    def fill_vocab_mask(self, vocab_mask, idx): ...
    def fill_vocab_mask_batched(self, entries, vocab_mask): ...
    def move_vocab_mask(self, vocab_mask, device): ...
    def apply_vocab_mask(self, logits, vocab_mask): ...


class BackendBase:
    def __init__(self, cache_limit_bytes=None):
        self.cache, self.executor = {}, ThreadPoolExecutor(1)

    def get_request_grammar_key(self, key, *, input_ids):
        return key

    def get_cached_or_future_value(self, key, require_reasoning):
        if key in self.cache:
            return self.cache[key], True
        return self.executor.submit(self._init_value_dispatch, key, require_reasoning), False

    def set_cache(self, key, value):
        self.cache[key] = value

    def _init_value_dispatch(self, key, require_reasoning):
        return getattr(self, f"dispatch_{key[0]}")(key[1])

    def dispatch_json(self, key_string): ...
    def compile_framed_grammar(self, grammar, frame): ...
    def set_token_filter(self, vocab_mask, token_ids, batch_idx, is_allowed, reset_vocab_mask): ...

    dispatch_regex = dispatch_ebnf = dispatch_structural_tag = dispatch_json


@dataclass
class Invalid:
    error_message: str


@dataclass
class Stats:
    dispatch_type: str
    is_cache_hit: bool = False
    tree_traversal_time: list = field(default_factory=list)


@dataclass
class Reasoner:
    grammar_backend: object
    reasoning_parser: object
    tokenizer: object
    enable_strict_thinking: bool
    cache_limit_bytes: int = 0


@dataclass
class Request:
    key: tuple
    salt: str | None

    def _plain_cache_salt(self):
        return self.salt


@pytest.fixture
def sglang(fake_host, tokenizer):
    class Context:
        def config_leaf(self, name):
            return "gramask"

    @dataclass
    class Manager:
        backend: object

        def process_req_with_grammar(self, req):
            key = self.backend.get_request_grammar_key(req.key, input_ids=[])
            req.grammar, is_hit = self.backend.get_cached_or_future_value(key, False)
            if not is_hit:
                req.grammar = req.grammar.result()
                self.backend.set_cache(key, req.grammar)

    def create():
        register()
        return host.factories["gramask"](None, tokenizer, WIDTH, {0})

    host = SimpleNamespace(factories={}, choices=[], hooks=[], Context=Context, create=create)
    host.Manager = Manager
    host.serving = SimpleNamespace(
        constrained_json_max_whitespace_cnt=2,
        constrained_json_disable_any_whitespace=False,
        reasoning_parser=None,
        enable_strict_thinking=True,
    )
    modules = {
        "constrained.base_grammar_backend": {
            "register_grammar_backend": lambda name, init_func: host.factories.update(
                {name: init_func}
            ),
            "BaseGrammarBackend": BackendBase,
            "BaseGrammarObject": GrammarBase,
            "GrammarStats": Stats,
            "InvalidGrammarObject": Invalid,
        },
        "constrained.reasoner_grammar_backend": {"ReasonerGrammarBackend": Reasoner},
        "constrained.torch_ops.token_filter_torch_ops": {
            "set_token_filter_torch": BackendBase().set_token_filter
        },
        "server_args": {"add_grammar_backend_choices": host.choices.extend},
        "arg_groups.resolution_hooks": {"register_resolution_hook": lambda name: host.hooks.append},
        "arg_groups.model_override_base": {"resolving_view": lambda arguments: arguments},
        "runtime_context": {
            "RuntimeContext": Context,
            "get_serving": lambda: host.serving,
            "get_observability": lambda: SimpleNamespace(enable_metrics=False),
            "get_parallel": lambda: SimpleNamespace(attn_tp_rank=0, attn_cp_rank=0, pp_rank=0),
        },
        "constrained.grammar_manager": {"GrammarManager": Manager},
        "managers.req": {"Req": Request},
        "parser.reasoning_parser": {"ReasoningParser": mock.Mock()},
        "utils.device": {"is_pin_memory_available": lambda: False},
    }
    fake_host({f"sglang.srt.{name}": attributes for name, attributes in modules.items()})
    with mock.patch.dict(os.environ):
        yield host


def test_only_a_server_that_chose_gramask_is_changed(sglang):
    register()
    assert sglang.choices == list(sglang.factories) == ["gramask"]
    for chosen, seen in [("outlines", "gramask"), ("gramask", "xgrammar")]:
        sglang.hooks[0](SimpleNamespace(grammar_backend=chosen), lambda _: None)
        assert sglang.Context().config_leaf("grammar_backend") == seen
    assert sglang.Context().config_leaf("served_model_name") == "gramask"


def test_unrecognised_internals(sglang):
    register()
    sys.modules[BASE].BaseGrammarObject = type("Changed", (GrammarBase,), {"rollback": lambda: 0})
    with pytest.raises(gm.UsageError, match="rollback has changed"):
        sglang.create()
    sglang.choices.clear()
    del sglang.Context.config_leaf
    with pytest.raises(gm.UsageError, match="config_leaf is missing"):
        register()
    assert not sglang.choices


def test_a_reasoning_parser_gets_its_wrapper(sglang):
    sglang.serving.reasoning_parser = "qwen3"
    wrapper = sglang.create()
    assert wrapper.enable_strict_thinking and wrapper.grammar_backend.is_support_token_filter


def test_a_batch_of_plain_wrapped_and_unconstrained_rows(sglang, tokenizer):
    backend = sglang.create()
    first, inner = backend.dispatch_regex("a"), backend.dispatch_ebnf('root ::= "b"')
    wrapped = SimpleNamespace(fill_vocab_mask=inner.fill_vocab_mask)
    mask = first.allocate_vocab_mask(WIDTH, 3, "cpu")
    first.fill_vocab_mask_batched([(0, wrapped), (2, first)], mask)
    logits = torch.zeros(3, WIDTH)
    first.apply_vocab_mask(logits=logits, vocab_mask=first.move_vocab_mask(mask, "cpu"))
    assert logits.isfinite().sum(dim=1).tolist() == [1, WIDTH, 1]
    assert logits.argmax(dim=1)[[2, 0]].tolist() == tokenizer.encode("ab")


def test_steps_and_copies(sglang, tokenizer):
    a, b = tokenizer.encode("ab")
    grammar = sglang.create().dispatch_regex("ab")
    assert not grammar.try_accept_tokens([a, a]) and grammar.current_token is None
    grammar.accept_token(a)
    with pytest.raises(ValueError, match=f"does not allow token {a}"):
        grammar.accept_token(a)
    assert grammar.try_accept_tokens([b, 0]) and grammar.is_terminated()
    assert grammar.copy().try_accept_tokens([a]) and grammar.copy().grammar_stats.is_cache_hit
    grammar.rollback(1)
    assert not grammar.is_terminated()


UNSTRICT = {"begin": "<call>", "content": {"type": "json_schema"}, "end": "!"}
LEGACY = {"structures": [{"begin": "<call>", "schema": None, "end": "!"}], "triggers": ["<call>"]}


@pytest.mark.parametrize(
    ("kind", "source", "good", "bad"),
    [
        ("json", "$$ANY$$", "[1,  2]", "[1,   2]"),
        ("regex", "a+", "aa", "<call>"),
        ("ebnf", 'start: "a"', "a", "b"),
        ("structural_tag", json.dumps({"format": UNSTRICT}), "<call>[]!", "<call>!"),
        ("structural_tag", json.dumps(LEGACY | {"at_least_one": True}), "<call>1!", "hello"),
        (
            "structural_tag",
            json.dumps(LEGACY | {"stop_after_first": True}),
            "<call>1!",
            "<call>1!a",
        ),
        ("structural_tag", json.dumps(LEGACY | {"excludes": ["no"]}), "yes", "no"),
    ],
)
def test_constraints_alone_and_in_a_frame(sglang, tokenizer, kind, source, good, bad):
    def frame(content):
        return {"type": "sequence", "elements": [{"type": "token", "token": 1}, content]}

    backend = sglang.create()
    grammar = getattr(backend, f"dispatch_{kind}")(source)
    for each, start in [(grammar, []), (backend.compile_framed_grammar(grammar, frame), [1])]:
        assert not each.try_accept_tokens([*start, *tokenizer.encode(bad), 0])
        assert each.try_accept_tokens([*start, *tokenizer.encode(good), 0])


def test_a_frame_keeps_the_layout_and_takes_a_named_grammar(sglang, tokenizer):
    sglang.serving.constrained_json_disable_any_whitespace = True
    backend = sglang.create()
    sql = json.dumps({"language": "sql", "environment": {"t": ["a"]}})
    for grammar, good, bad in [
        (backend.dispatch_json('{"type": "array"}'), "[1, 2]", "[1,2]"),
        (backend.dispatch_ebnf(sql), "SELECT a FROM t", "SELECT b FROM t"),
    ]:
        framed = backend.compile_framed_grammar(
            grammar, lambda content: {"format": UNSTRICT | {"content": content}}
        )
        assert not framed.try_accept_tokens(tokenizer.encode(f"<call>{bad}!"))
        assert framed.try_accept_tokens([*tokenizer.encode(f"<call>{good}!"), 0])


def test_only_equal_salts_share_a_cache(sglang):
    backend = sglang.create()
    manager, hits = sglang.Manager(backend), []
    for salt in [None, "a", "b", "a", None, "c"]:
        manager.process_req_with_grammar(Request(("regex", "a+"), salt))
        hits.append(backend.compiler.report()["changes"]["grammar_cache_hits"])
    assert hits == [0, 0, 0, 1, 1, 0]
    for _ in range(2):
        manager.process_req_with_grammar(Request(("regex", "("), None))
    assert backend.statistics.refusals == 2


def test_bad_constraints_carry_our_message(sglang):
    backend = sglang.create()
    assert backend.dispatch_json('{"type": 1}').error_message.startswith("gramask: at #/type")
    assert "is not valid JSON" in backend.dispatch_structural_tag("{").error_message
    half_a_pair = backend.dispatch_ebnf(json.dumps({"language": "sql", "\ud800": 1}))
    assert b"ud800" in half_a_pair.error_message.encode()
