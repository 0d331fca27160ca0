"""Tiny random models: left alone they write noise, so any valid output is the processor's work."""

import re

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM, LogitsProcessorList
from transformers.generation.continuous_batching.cb_logits_processors import (
    ContinuousBatchingLogitsProcessorList,
)

import gramask as gm
from gramask.integrations.transformers import GrammarLogitsProcessor

EOS, PAD, WIDTH = 256, 257, 320
TOKENS = [*(bytes([byte]) for byte in range(256)), b"</s>", b"<pad>", b"ab", b"12", b"],["]
VOCAB = gm.Vocabulary(TOKENS, eos_ids=[EOS], special_ids=[PAD])
PATTERN = r"\[[ab]{2,6}\](,\[[12]{1,4}\]){1,3}"


def tiny(seed):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    ids = {"eos_token_id": EOS, "pad_token_id": PAD, "bos_token_id": None}
    config = LlamaConfig(
        vocab_size=WIDTH, num_hidden_layers=1, initializer_range=1.0, **sizes, **ids
    )
    return LlamaForCausalLM(config).eval()


@pytest.fixture(scope="module")
def model():
    return tiny(0)


def processor(*patterns, **options):
    grammars = [gm.regex(pattern) for pattern in patterns or [PATTERN]]
    return GrammarLogitsProcessor(gm.Engine(VOCAB), grammars, **options)


def generate(model, constrain, prompts, **options):
    """The outputs, each of which must have reached its stop token."""
    width = max(map(len, prompts))
    ids = torch.tensor([[PAD] * (width - len(prompt)) + list(prompt) for prompt in prompts])
    options = {"max_new_tokens": 40, "attention_mask": (ids != PAD).long()} | options
    rows = model.generate(ids, logits_processor=[constrain], **options)[:, width:].tolist()
    return [VOCAB.decode(row[: row.index(EOS)]).decode() for row in rows]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_sample": True, "num_return_sequences": 3},
        {"num_beams": 4, "num_return_sequences": 2},
        {"num_beams": 3, "do_sample": True},
    ],
)
def test_padded_batches(model, options):
    torch.manual_seed(0)
    outputs = generate(model, processor(), [b"a", b"a longer one", b"[ab"], **options)
    assert len(set(outputs)) > 1
    assert all(re.fullmatch(PATTERN, output) for output in outputs)


def test_more_beams_than_sentences(model):
    assert generate(model, processor("yes|no"), [b"?"], num_beams=6)[0] in ("yes", "no")


def test_a_grammar_for_each_prompt(model):
    outputs = generate(model, processor("x{3}", "y{9}"), [b"?", b"?"], num_beams=2)
    assert outputs == ["xxx", "y" * 9]
    with pytest.raises(gm.UsageError, match="2 grammars cannot share 3 rows"):
        generate(model, processor("x", "y"), [b"?"] * 3)


@pytest.mark.parametrize("prompt", [b"[ab],[1],[2]x[ab],[12]", b"[[[[", b"ab]ab]\n"])
def test_drafts_do_not_change_the_greedy_output(model, prompt):
    constrain = processor()
    plain = generate(model, constrain, [prompt])
    for assistant in (tiny(1), tiny(0)):
        assistant.generation_config.assistant_confidence_threshold = 0
        assert generate(model, constrain, [prompt], assistant_model=assistant) == plain
    assert generate(model, constrain, [prompt], prompt_lookup_num_tokens=4) == plain


def test_later_calls_start_afresh(model):
    constrain = processor()
    raw = model.generate(torch.tensor([[*b"Q:"]]), logits_processor=[constrain], max_new_tokens=40)
    turn = raw[0].tolist()
    for prompt in ([*turn, *b"more"], turn, b"Q:", b"Q: ", b"R:", b"Q", b"Q:[aa],[1] and"):
        generate(model, constrain, [b"Q:"])
        assert generate(model, constrain, [prompt]) == generate(model, processor(), [prompt])


def test_a_prompt_that_ends_in_the_last_output_resumes_it_unless_reset(model):
    constrain = processor("abc")
    generate(model, constrain, [b"?"])
    assert generate(model, constrain, [b"?a"]) == ["bc"]
    constrain.reset()
    assert generate(model, constrain, [b"?a"]) == ["abc"]


def test_stepping_back_from_an_illegal_draft():
    constrain = processor("x[yz]w")

    def allowed(text):
        scores = torch.zeros(1, WIDTH)
        masked = constrain(torch.tensor([[*text]]), scores)
        assert not scores.any()
        return bytes(masked[0].isfinite().nonzero().flatten().tolist())

    assert [allowed(b"?"), allowed(b"?x")] == [b"x", b"yz"]
    for draft in (b"?x!", b"?x!!", b"?x!!x"):
        allowed(draft)
    assert allowed(b"?xz") == b"w"


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("in_place", [False, True])
def test_scores_are_copied_unless_in_place(dtype, in_place):
    scores = torch.zeros(1, WIDTH, dtype=dtype)
    scores[0, ord("y")] = -torch.inf
    masked = processor("[yz]", in_place=in_place)(torch.tensor([[1]]), scores)
    assert masked[0].isfinite().nonzero().tolist() == [[ord("z")]]
    assert torch.equal(scores, masked) is in_place


def test_a_budget_closes_every_row(model):
    constrain = processor(r"\[[a-z]{1,500}\]", max_tokens=8)
    outputs = generate(model, constrain, [b"a", b"bb"], max_new_tokens=8)
    assert all(re.fullmatch(r"\[[a-z]+\]", output) for output in outputs)
    assert any(matcher.was_cut_short for matcher in constrain.matchers)


def test_the_grammar_overrules_a_ban_on_all_that_it_allows(model):
    with pytest.warns(UserWarning, match="min_new_tokens"):
        assert generate(model, processor("no"), [b"?"], min_new_tokens=10) == ["no"]


def test_misuse():
    with pytest.raises(gm.VocabularyError, match="has 100 logits"):
        processor()(torch.tensor([[1]]), torch.zeros(1, 100))
    with pytest.raises(gm.UsageError, match="must be a Grammar"):
        GrammarLogitsProcessor(gm.Engine(VOCAB), {"type": "string"})
    with pytest.raises(gm.UsageError, match="Engine"):
        GrammarLogitsProcessor(VOCAB, gm.regex("a"))


@pytest.mark.parametrize("options", [{}, {"prompt_lookup_num_tokens": 3}])
def test_a_row_is_cut_short_only_if_the_budget_changed_it(model, options):
    pattern, marks = "([a-m]{1,4}|[n-z]{6,9})!", set()
    for prompt in (b"abnoab" + bytes([letter]) for letter in range(65, 85)):
        constrain = processor(pattern, max_tokens=6)
        closed = generate(model, constrain, [prompt], **options)
        is_changed = closed != generate(model, processor(pattern), [prompt])
        assert constrain.matchers[0].was_cut_short == is_changed
        marks.add(is_changed)
    assert marks == {False, True}


def test_continuous_batching_is_refused(model):
    for start in (
        lambda given: model.generate(
            torch.tensor([[1]]), logits_processor=given, cache_implementation="paged"
        ),
        lambda given: model.generate_batch([[1]], logits_processor=given),
        lambda given: model.generate_batch([[1]], misspelt=given),
        ContinuousBatchingLogitsProcessorList,
    ):
        with pytest.raises(gm.UsageError, match="continuous batching"):
            start(LogitsProcessorList([processor()]))


def test_continuous_batching_without_the_processor_is_left_alone(model, monkeypatch):
    logits_processor = [processor()]
    module = "transformers.generation.continuous_batching.continuous_api"
    monkeypatch.setattr(f"{module}.ContinuousBatchingManager", dict)
    assert model.init_continuous_batching()["model"] is model
    assert not logits_processor[0].matchers


def test_a_with_block_notices_a_generate_that_ignores_processors(model):
    with processor("no") as constrain:
        assert generate(model, constrain, [b"?"]) == ["no"]
    assert constrain.matchers[0].is_complete
    ids = torch.tensor([[1]])
    with pytest.raises(gm.UsageError, match="never called"), constrain:
        model.generate(
            ids,
            logits_processor=[constrain],
            custom_generate=lambda *_, **__: ids,
            max_new_tokens=1,
        )
