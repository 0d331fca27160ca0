"""Drafts from the prompt, some of which the grammar forbids: chains in vLLM, trees in SGLang."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.serving.cases import WORD, ask_for, constraint, finished_text, record
from tests.serving.hosts import RELEASES, running

NGRAMS = {"method": "ngram", "num_speculative_tokens": 3, "prompt_lookup_min": 1}
ARGUMENTS = {
    "vllm": ["--speculative-config", json.dumps(NGRAMS | {"prompt_lookup_max": 3})],
    "sglang": [
        *("--speculative-algorithm", "NGRAM", "--speculative-num-draft-tokens", "6"),
        *("--speculative-ngram-max-bfs-breadth", "3", "--speculative-ngram-capacity", "100000"),
    ],
}


@pytest.fixture(scope="module", params=RELEASES)
def server(request):
    with running(request.param, ARGUMENTS[request.param.partition("-")[0]]) as server:
        yield server


def test_drafts_that_fit_are_taken(server):
    text = "one two three four five six seven eight"
    reply = server.chat(f"Repeat: {text}", **constraint(server, "regex", text))
    assert finished_text(reply) == text
    if server.name == "vllm":
        assert re.search(r"num_accepted_tokens_total\{.*\} [1-9]", server.get("metrics"))
    else:
        body = {"text": f"{text}. {text}.", "sampling_params": {"regex": f" {text}"}}
        info = server.client.post(f"{server.url}/generate", body=body, cast_to=object)["meta_info"]
        assert info["spec_verify_ct"] < info["completion_tokens"] - 1


def test_drafts_that_do_not_fit_are_refused(server):
    prompt = 'Repeat: {"city": "Paris 75", "size": 21} {"city": "Paris!", "size": 210}'
    schemas = [record(city=WORD, size={"enum": [size, size + 1]}) for size in (2, 22, 211)]
    with ThreadPoolExecutor(4) as pool:
        unconstrained = pool.submit(server.chat, prompt, max_tokens=16)
        values = list(pool.map(lambda schema: ask_for(server, schema, prompt), schemas))
    assert all(value["city"].startswith("Paris") for value in values)
    assert unconstrained.result().choices[0].message.content
