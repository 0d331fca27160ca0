"""Servers with an operator's own choices: a tokenizer, a small cache, and a level for tools."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.serving.cases import (
    BRACKET,
    WORD,
    ask_for,
    constraint,
    metrics_when,
    record,
    tool,
)
from tests.serving.hosts import SERVERS, running
from tests.serving.hosts.isolation import model_folder

BUDGET = 1 << 20
ARGUMENTS = {
    "vllm": "--enable-auto-tool-choice --tool-call-parser hermes --tool-strict-level function "
    "--tokenizer",
    "sglang": "--enable-metrics --tokenizer-path",
}


@pytest.fixture(scope="module")
def tokenizer(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("tokenizer"), Path(model_folder())
    shutil.copy(Path(__file__).with_name("opaque_tokenizer.py"), folder)
    shutil.copy(model / "tokenizer.json", folder / "hidden.json")
    config = {
        "auto_map": {"AutoTokenizer": ["opaque_tokenizer.OpaqueTokenizer", None]},
        "tokenizer_class": "OpaqueTokenizer",
        "chat_template": json.loads((model / "tokenizer_config.json").read_text())["chat_template"],
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tokenizer):
    arguments = [*ARGUMENTS[request.param].split(), str(tokenizer), "--trust-remote-code"]
    variables = {"GRAMASK_LIMITS": f"cache_bytes={BUDGET}", "HF_MODULES_CACHE": f"{tokenizer}/code"}
    with running(request.param, arguments, variables) as server:
        yield server


def test_a_tokenizer_that_only_its_hook_describes(server):
    assert ask_for(server, record(city=WORD)) == {"city": "Paris"}


def test_many_salts_keep_to_one_budget(server):
    def ask(salt):
        options = constraint(server, "regex", "[a-z]{2}")
        options["extra_body"]["cache_salt"] = f"salt-{salt}"
        return server.chat("Hi", **options).choices[0].message.content

    before = metrics_when(server, lambda _: True)["compile_seconds_count"]
    with ThreadPoolExecutor(4) as pool:
        assert {len(text) for text in pool.map(ask, range(16))} == {2}
    now = metrics_when(server, lambda now: now["compile_seconds_count"] >= before + 16)
    assert now["cache_bytes"] <= BUDGET and now["tenants"] < 8 and now["cache_evictions_total"] >= 8


def test_the_operator_s_level_leaves_arguments_free(server):
    if server.name != "vllm":
        pytest.skip("the level is vLLM's")
    options = {"tools": [tool(record(city=WORD))], "tool_choice": "required"}
    options["extra_body"] = {"return_token_ids": True}
    reply = server.chat("Weather?", logit_bias=BRACKET, max_tokens=32, **options)
    assert 75 in reply.choices[0].token_ids
