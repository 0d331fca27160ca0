"""The front ends that are written in Rust, and so run no plugin."""

import re

import openai
import pytest

from tests.serving.cases import CITE, CITED, VARIABLES, ask_for, constraint, finished_text, record
from tests.serving.hosts import SERVERS, running

SWITCHES = {"vllm": {"VLLM_USE_RUST_FRONTEND": "1"}, "sglang": {"SGLANG_RUST_SERVER": "1"}}


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    with running(request.param, variables=VARIABLES | SWITCHES[request.param]) as server:
        assert re.search("Launching Rust frontend|Rust server listen", server.log.read_text())
        yield server


def test_a_schema_that_the_stock_backends_refuse(server):
    ask_for(server, record(answer={"enum": ["Paris", "Rome"], "not": {"const": "Paris"}}))


def test_a_refusal_fails_its_own_request(server):
    with pytest.raises(openai.BadRequestError, match=r"gramask: .*unknown language"):
        server.chat("Hello", **constraint(server, "grammar", {"language": "git"}))


def test_a_named_grammar(server):
    reply = server.chat("Cite a source.", **constraint(server, "grammar", CITE))
    assert re.fullmatch(CITED, finished_text(reply))
