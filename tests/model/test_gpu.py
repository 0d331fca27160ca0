"""A model on a GPU writes what it writes on the CPU."""

import copy

import pytest
import torch

import gramask as gm
from gramask.integrations.transformers import GrammarLogitsProcessor

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

PROMPTS = ["Name a day.", "Give the code of ticket 0084, and say no more than that."]
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 99}}}
CONSTRAINTS = [gm.regex("[a-z]{3}-[0-9]{2}"), SCHEMA, gm.languages.sql.grammar({"t": ["a", "b"]})]


@pytest.fixture(params=["llama", "gpt2", "mistral"])
def models(request, make_tiny):
    on_cpu, on_gpu = make_tiny(request.param), make_tiny(request.param)
    on_gpu.model = copy.deepcopy(on_gpu.model).to("cuda")
    return on_cpu, on_gpu


@pytest.mark.parametrize("options", [{}, {"search": False}, {"temperature": 1.0, "seed": 1}])
@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_generate(models, constraint, options):
    found = [llm.generate(PROMPTS, constraint, max_tokens=40, **options) for llm in models]
    assert [each.text for each in found[0]] == [each.text for each in found[1]]


def test_search_and_classify(models):
    found = [llm.search(PROMPTS[0], CONSTRAINTS[0], n=3) for llm in models]
    assert [each.text for each in found[0]] == [each.text for each in found[1]]
    labels = [llm.classify(PROMPTS[0], ["day", "night", "noon"]).label for llm in models]
    assert labels[0] == labels[1]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_the_logits_processor(models, dtype):
    llm = models[1]
    inputs = llm.tokenizer(PROMPTS[0], return_tensors="pt").to("cuda")
    with GrammarLogitsProcessor(llm.engine, CONSTRAINTS[0]) as processor:
        output = llm.model.to(dtype).generate(
            **inputs, logits_processor=[processor], max_new_tokens=9, num_beams=2
        )
    new = output[0, inputs.input_ids.shape[1] :]
    assert CONSTRAINTS[0].accepts(llm.tokenizer.decode(new, skip_special_tokens=True))
