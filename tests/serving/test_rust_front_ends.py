"""The front ends that are written in Rust, and so run no plugin."""

import re

import pytest

from tests.serving.cases import CITE, CITED, VARIABLES, ask_for, constraint, finished_text, record
from tests.serving.hosts import SERVERS, running

SWITCHES = {"vllm": {"VLLM_USE_RUST_FRONTEND": "1"}, "sglang": {"SGLANG_RUST_SERVER": "1"}}


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    with running(request.param, variables=VARIABLES | SWITCHES[request.param]) as server:
        yield server


def test_a_schema_that_the_stock_backends_refuse(server):
    ask_for(server, record(answer={"enum": ["Paris", "Rome"], "not": {"const": "Paris"}}))


def test_a_named_grammar(server):
    reply = server.chat("Cite a source.", **constraint(server, "grammar", CITE))
    assert re.fullmatch(CITED, finished_text(reply))
