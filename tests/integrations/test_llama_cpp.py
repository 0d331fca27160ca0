"""The llama-cpp-python processor, under a model of that library's loop and its traps."""

import weakref
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

import gramask as gm
from gramask.integrations.llama_cpp import GrammarLogitsProcessor, read_vocabulary
from gramask.scope.nodes import slot

PIECES = [b"</s>", b"<eot>", b"<call>", b"a", b"b", b"c" * 100]
CONTROL, USER_DEFINED = 8, 16


class Llama:
    model = draft_model = None

    def n_vocab(self):
        return len(PIECES)

    def complete(self, logits_processor, logit_bias=None, prompt=(3, 3), max_tokens=8):
        if logit_bias is not None:
            logits_processor = logits_processor.extend([lambda _, scores: scores + logit_bias])
        tokens = islice(self.generate(list(prompt), logits_processor), max_tokens)
        return b"".join(PIECES[token] for token in tokens).decode()

    def create_completion(self, logits_processor=None, stream=False):
        tokens = islice(self.generate([3], logits_processor), 2)
        chunks = (self.detokenize([token], prev_tokens=[3]) for token in tokens)
        return chunks if stream else b"".join(chunks)

    def detokenize(self, tokens, prev_tokens=None, special=False):
        return b"".join(PIECES[token][:32] for token in tokens if special or token > 2)

    def generate(self, ids, logits_processor):
        while (token := self.sample(ids, logits_processor)) >= 2:
            ids.append(token)
            yield token

    def sample(self, ids, logits_processor):
        scores = np.zeros((len(PIECES), 3), np.float32)[:, 1]
        scores[:] = range(len(PIECES))
        with suppress(Exception):  # as in a callback from C
            for processor in logits_processor or ():
                scores[:] = processor(np.array(ids, np.intc), scores)
        return scores.argmax()


def to_piece(_vocab, token, buffer, size, _lstrip, _special):
    if len(PIECES[token]) > size:
        return -len(PIECES[token])
    buffer.raw = PIECES[token]
    return len(PIECES[token])


@pytest.fixture
def llama(fake_host):
    api = {
        "Llama": Llama,
        "LLAMA_TOKEN_ATTR_CONTROL": CONTROL,
        "LLAMA_TOKEN_ATTR_UNKNOWN": 1,
        "LLAMA_TOKEN_ATTR_USER_DEFINED": USER_DEFINED,
        "llama_model_get_vocab": lambda model: None,
        "llama_token_to_piece": to_piece,
        "llama_vocab_is_eog": lambda _, token: token < 2,
        "llama_vocab_get_attr": lambda _, token: CONTROL if token < 3 else 4,
    }
    fake_host({"llama_cpp": api})
    return Llama()


def test_the_vocabulary(llama):
    vocabulary = read_vocabulary(llama)
    assert list(vocabulary.tokens) == PIECES
    assert (vocabulary.eos_ids, vocabulary.special_ids) == ((0, 1), {0, 1, 2})


def test_markers_that_llama_cpp_calls_user_defined_stay_special(llama, monkeypatch):
    monkeypatch.setitem(globals(), "PIECES", [b"</s>", b"<eot>", b"<|channel|>", b"<tool_call>"])
    monkeypatch.setattr("llama_cpp.llama_vocab_get_attr", lambda _, token: USER_DEFINED)
    assert read_vocabulary(llama).special_ids == {0, 1, 2}


def test_a_constrained_reply_is_the_text_that_the_grammar_matched(llama):
    processor = GrammarLogitsProcessor(llama, gm.ebnf('root ::= <call> "c"{100}'))
    assert llama.create_completion(processor) == b"<call>" + b"c" * 100
    stream = llama.create_completion(logits_processor=[processor], stream=True)
    assert next(stream) == b"<call>"
    assert llama.detokenize([2, 3]) == b"a"
    assert list(stream) == [b"c" * 100]
    assert llama.create_completion() == b"c" * 64


def test_one_generation_after_another(llama):
    with GrammarLogitsProcessor(llama, gm.regex("a[ab]{2}")) as processor:
        assert llama.complete(processor, max_tokens=2) == "ab"
        for prompt in [(3, 3), (3, 3, 3, 4, 4, 1), (4,)]:
            assert llama.complete(processor, prompt=prompt) == "abb"


def test_a_prompt_that_ends_in_the_last_output_begins_a_new_one(llama):
    processor = GrammarLogitsProcessor(llama, gm.regex("a[ab]{2}"))
    assert llama.complete(processor, max_tokens=2) == "ab"
    assert llama.complete(processor, prompt=(3, 3, 3, 4)) == "abb"
    assert llama.complete(processor, prompt=(3, 3, 3, 4, 3, 4, 4, 3)) == "abb"


def test_a_processor_does_not_keep_its_model_alive(llama):
    other = Llama()
    processor, alive = GrammarLogitsProcessor(other, gm.regex("a")), weakref.ref(other)
    assert other.complete(processor) == "a"
    del other
    assert alive() is None


def test_a_budget(llama):
    with GrammarLogitsProcessor(llama, gm.regex("b+a"), max_tokens=4) as processor:
        assert llama.complete(processor) == "bba"
    assert processor.matcher.was_cut_short


@pytest.mark.parametrize(
    ("pattern", "text", "is_cut"),
    [
        ("b+", "bb", True),
        ("bb|a{1,9}|aab+", "bb", False),
        ("b?bb|ab+", "bb", True),
        ("bb|a+b{5}", "bb", False),
    ],
)
def test_an_output_is_cut_short_only_if_the_budget_changed_it(llama, pattern, text, is_cut):
    with GrammarLogitsProcessor(llama, gm.regex(pattern), max_tokens=3) as processor:
        assert llama.complete(processor) == text
    assert processor.matcher.was_cut_short == is_cut


def test_logit_bias_is_applied_and_the_grammar_kept(llama):
    bias = np.array([0, 0, 0, 5, 0, 0])
    with GrammarLogitsProcessor(llama, gm.regex("[ab]b")) as processor:
        assert llama.complete(processor, bias) == "ab"
        assert llama.complete(processor.extend([lambda _, scores: scores]), bias) == "ab"
    with pytest.raises(gm.UsageError, match="never called"), processor:
        llama.complete([processor], bias)


@pytest.mark.parametrize(
    ("grammar", "bias", "message"),
    [
        (gm.regex("a") + slot(lambda _: 1 / 0, like=gm.regex("b")), None, "division by zero"),
        (gm.regex("ax"), None, "no token of this vocabulary"),
        (gm.regex("ab"), np.array([0, 0, 0, 0, -np.inf, 0]), "bans all"),
    ],
)
def test_an_error_is_raised_by_the_call_that_generates(llama, grammar, bias, message):
    processor = GrammarLogitsProcessor(llama, grammar)
    with pytest.raises(Exception, match=message) as raised:
        llama.complete(processor, bias)
    assert processor.error is raised.value
    assert llama.complete(processor, max_tokens=1) == "a"


def test_a_later_processor_cannot_lift_the_mask_unnoticed(llama):
    processor = GrammarLogitsProcessor(llama, gm.regex("aa"))
    with pytest.raises(gm.UsageError, match="put this processor last"), processor:
        llama.complete([processor, lambda _, scores: np.arange(len(scores))])


def test_misuse(llama):
    with pytest.raises(gm.UsageError, match="not a str"):
        read_vocabulary("model.gguf")
    with pytest.raises(gm.VocabularyError, match="this model's 6 tokens"):
        GrammarLogitsProcessor(llama, gm.regex("a"), engine=gm.Engine(gm.Vocabulary([b"a"])))
    llama.draft_model = object()
    with pytest.raises(gm.UsageError, match="draft_model"):
        GrammarLogitsProcessor(llama, gm.regex("a"))
