import json
import subprocess
import sys
import weakref
from functools import cache
from importlib.metadata import distribution
from types import SimpleNamespace

import gguf
import pytest
import sentencepiece
import tiktoken
from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers

from gramask import UsageError, Vocabulary, VocabularyError

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXT = ' {"näme": "日本語 🦜",\n\t"n": 12345}  end'


def shipped(package, path):
    return distribution(package).locate_file(path)


def mistral_file(name):
    return shipped("mistral-common", f"mistral_common/data/{name}")


@cache
def pretrained(source):
    return Vocabulary.from_pretrained(source)


def byte_level(*words):
    pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *words]
    tokenizer = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def llama2_style():
    pieces = ["<unk>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "a", "▁a"]
    vocab = {piece: i for i, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(vocab, [("▁", "a")], unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    return tokenizer


def test_plain_bytes():
    vocab = Vocabulary([b"a", b"<s>", b"</s>"], eos_ids=[2], special_ids=[1], size=5)
    assert vocab.tokens == (b"a", b"<s>", b"</s>", b"", b"")
    assert (vocab.size, vocab.eos_ids, vocab.special_ids) == (5, (2,), {1, 2})
    assert vocab.decode([0, 4, 2]) == b"a</s>"
    assert weakref.ref(vocab)() is vocab
    with pytest.raises(AttributeError):
        vocab.size = 3


def test_only_special_tokens_may_lie_past_the_logits():
    assert Vocabulary([b"a", b"<image>"], special_ids=[1], size=1).special_ids == set()
    with pytest.raises(VocabularyError, match="size is 1, but there are 2 tokens"):
        Vocabulary([b"a", b"b"], size=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([b"a", "b"],), "token 1 is 'b'"),
        (("gpt2",), "from_pretrained"),
        (([],), "at least one"),
        (([b"a"], [1]), "eos_ids holds 1"),
        (([b"a"], "</s>"), "eos_ids must be token ids"),
        (([b"a"], [], [-1]), "special_ids holds -1"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(VocabularyError, match=message):
        Vocabulary(*arguments)


def test_decode_refuses_ids_out_of_range():
    with pytest.raises(UsageError, match="-1"):
        Vocabulary([b"a"]).decode([-1])


def test_longest_match_backs_out_of_dead_ends_and_avoids_special_tokens():
    vocab = Vocabulary([b"ab", b"a", b"bc", b"abc", b"a"], special_ids=[3])
    assert vocab.encode(b"abab") == [0, 0]
    assert vocab.encode(b"abc") == [4, 2]
    with pytest.raises(VocabularyError, match="b'z', at byte 2"):
        vocab.encode(b"abz")


def test_an_encoder_that_alters_the_text_is_overruled():
    vocab = Vocabulary([b"a", b"A"], encoder=lambda text: [0] * len(text))
    assert vocab.encode(b"aA") == [0, 1]


@pytest.mark.parametrize("name", [SMOL, "openai-community/gpt2"])
def test_hub_models_agree_with_their_tokenizers(name):
    from transformers import AutoTokenizer

    vocab, tokenizer = pretrained(name), AutoTokenizer.from_pretrained(name)
    ids = tokenizer.encode(TEXT)
    assert vocab.decode(ids) == TEXT.encode()
    assert vocab.encode(TEXT.encode()) == ids
    assert vocab.eos_ids == (tokenizer.eos_token_id,)
    wrapped = Vocabulary.from_tokenizer(tokenizer)
    assert (wrapped.tokens, wrapped.special_ids) == (vocab.tokens, vocab.special_ids)


def test_encode_continues_the_context():
    vocab = pretrained("openai-community/gpt2")
    whole = vocab.encode(b'":"s')
    assert len(vocab.encode(b"'s")) == 1
    # After a quote, the apostrophe belongs to the run of punctuation.
    context = vocab.encode(b"}}}")
    assert vocab.decode(vocab.encode(b"'s", context)) == b"'s"
    assert len(vocab.encode(b"'s", context)) == 2
    # A token that would straddle the context's end cannot be used.
    assert vocab.decode(vocab.encode(b':"s', vocab.encode(b'"'))) == vocab.decode(whole)[1:]


def test_encode_spells_special_names_and_split_characters_with_ordinary_tokens():
    vocab = pretrained(SMOL)
    for data in (b"<|im_end|>", "🦜".encode()[2:] + b" hello " + "日".encode()[:2]):
        ids = vocab.encode(data)
        assert vocab.decode(ids) == data
        assert vocab.special_ids.isdisjoint(ids)


def test_from_pretrained_imports_no_torch():
    code = f"import gramask, sys; gramask.Vocabulary.from_pretrained({SMOL!r}); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "tokenizers" in modules
    assert "torch" not in modules


def test_added_tokens_are_text_unless_marked_special():
    tokenizer = byte_level()
    tokenizer.add_tokens([AddedToken("<tool_call>"), AddedToken("a b")])
    tokenizer.add_special_tokens(["<|end|>"])
    vocab = Vocabulary.from_tokenizer(tokenizer, eos_ids=258)
    assert vocab.tokens[256:] == (b"<tool_call>", b"a b", b"<|end|>")
    assert vocab.special_ids == {258}
    assert vocab.encode(b"<tool_call>x") == [256, tokenizer.token_to_id("x")]


def test_byte_fallback_keeps_the_leading_space():
    vocab = Vocabulary.from_tokenizer(llama2_style(), eos_ids=[1])
    assert vocab.tokens[2:258] == tuple(bytes([byte]) for byte in range(256))
    assert vocab.tokens[258:] == (b" ", b"a", b" a")
    assert vocab.special_ids == {0, 1}
    assert vocab.encode("a aé".encode()) == [259, 260, 2 + 0xC3, 2 + 0xA9]


def test_unigram():
    vocab = pretrained("google-t5/t5-small")
    assert (vocab.size, vocab.eos_ids) == (32128, (1,))
    assert [vocab.tokens[i] for i in vocab.encode(b" the house")] == [b" the", b" house"]


@pytest.mark.parametrize(
    ("decoder", "message"),
    [
        (None, "no decoder"),
        (decoders.WordPiece(), "WordPiece decoder"),
        (decoders.Sequence([decoders.Strip("a", 1, 0), decoders.ByteLevel()]), "decodes them to"),
    ],
)
def test_unreadable_tokenizers_are_refused(decoder, message):
    tokenizer = byte_level("ab", "zz")
    tokenizer.decoder = decoder
    with pytest.raises(VocabularyError, match=message):
        Vocabulary.from_tokenizer(tokenizer, eos_ids=[0])


def test_an_unknown_stop_token_or_object_is_refused():
    with pytest.raises(VocabularyError, match="pass eos_ids"):
        Vocabulary.from_tokenizer(byte_level())
    with pytest.raises(VocabularyError, match="from_pretrained"):
        Vocabulary.from_tokenizer(SMOL)


def test_a_folder_gives_stop_tokens_width_and_late_additions(tmp_path):
    tokenizer = byte_level("<pad>")
    tokenizer.add_special_tokens(["<a>", "<b>"])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    added = {"259": {"content": "<late>", "special": True}}
    files = {
        "config.json": {"eos_token_id": 257, "text_config": {"vocab_size": 320}},
        "generation_config.json": {"eos_token_id": [258, 257]},
        "tokenizer_config.json": {"pad_token": "<pad>", "added_tokens_decoder": added},
    }
    for name, settings in files.items():
        (tmp_path / name).write_text(json.dumps(settings))
    vocab = Vocabulary.from_pretrained(tmp_path)
    assert (vocab.size, vocab.eos_ids) == (320, (258, 257))
    assert vocab.special_ids == {256, 257, 258, 259}
    assert vocab.tokens[259:261] == (b"<late>", b"")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "", "has none of tokenizer.json"),
        ("tokenizer.json", '{"model": ', "not a readable"),
        ("tokenizer.model", "nonsense", "not a readable"),
        ("tokenizer.model", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_bad_folders(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(VocabularyError, match=message):
        Vocabulary.from_pretrained(tmp_path)
    with pytest.raises(VocabularyError, match="no file or folder"):
        Vocabulary.from_pretrained(tmp_path / "missing")


def test_a_url_is_refused_and_not_repeated():
    with pytest.raises(VocabularyError, match="a URL is not a model") as raised:
        Vocabulary.from_pretrained("https://ada:hunter2@hub.invalid/org/name")
    assert "hunter2" not in str(raised.value)


def test_llama3():
    from llama_models.llama3.tokenizer import Tokenizer as Llama3

    maker = Llama3.get_instance()
    vocab = Vocabulary.from_tokenizer(maker.model, eos_ids=maker.stop_tokens)
    assert vocab.special_ids == set(range(128000, 128256))
    assert vocab.tokens[maker.eot_id] == b"<|eot_id|>"
    assert vocab.encode(TEXT.encode()) == maker.encode(TEXT, bos=False, eos=False)
    path = shipped("llama-models", "llama_models/llama3/tokenizer.model")
    from_file = Vocabulary.from_pretrained(path, eos_ids=[maker.eot_id], size=128256)
    assert from_file.tokens[:128000] == vocab.tokens[:128000]


def test_qwen():
    path = shipped("dashscope", "dashscope/resources/qwen.tiktoken")
    from_file = Vocabulary.from_pretrained(path, eos_ids=[151645], size=151936)
    ranks = {token: i for i, token in enumerate(from_file.tokens) if token}
    specials = {"<|endoftext|>": 151643, "<|im_end|>": 151645}
    encoding = tiktoken.Encoding(
        "qwen", pat_str=r" ?\S+|\s", mergeable_ranks=ranks, special_tokens=specials
    )
    vocab = Vocabulary.from_tokenizer(encoding, size=151936)
    assert (len(ranks), vocab.eos_ids, vocab.special_ids) == (151643, (151643,), {151643, 151645})
    assert vocab.tokens[151644] == b""
    assert vocab.encode(b"Hello world") == [9707, 1879]
    assert from_file.decode(vocab.encode(TEXT.encode())) == TEXT.encode()


def test_mistral_sentencepiece():
    path = mistral_file("mistral_instruct_tokenizer_240323.model.v3")
    vocab, maker = pretrained(path), sentencepiece.SentencePieceProcessor(str(path))
    assert (vocab.size, vocab.eos_ids) == (32768, (2,))
    assert maker.piece_to_id("[TOOL_CALLS]") in vocab.special_ids
    assert vocab.encode(TEXT.encode()) == maker.encode(TEXT[1:])  # the maker adds the space
    assert vocab.encode(b"{") == [maker.piece_to_id("{")]
    assert Vocabulary.from_tokenizer(maker).tokens == vocab.tokens
    assert maker.encode("a", out_type=str) == ["▁a"]


def test_mistral_tekken():
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    maker = Tekkenizer.from_file(mistral_file("tekken_240911.json"))
    vocab = Vocabulary.from_tokenizer(maker)
    assert (vocab.size, vocab.eos_ids, vocab.special_ids) == (131072, (2,), set(range(1000)))
    assert vocab.tokens[:1000] == tuple(maker.id_to_piece(i).encode() for i in range(1000))
    assert vocab.tokens[1000:] == tuple(map(maker.id_to_byte_piece, range(1000, 131072)))
    assert vocab.encode(TEXT.encode()) == maker.encode(TEXT, bos=False, eos=False)


def test_a_wrapper_that_renumbers_its_tokens_is_refused():
    class Shifted:
        sp_model = sentencepiece.SentencePieceProcessor(str(mistral_file("tokenizer.model.v1")))
        all_special_ids, eos_token_id = (2,), 2

        def decode(self, ids, skip_special_tokens):
            return self.sp_model.decode([token - 1 for token in ids])

    with pytest.raises(VocabularyError, match="decodes them to"):
        Vocabulary.from_tokenizer(Shifted())


def test_a_token_that_the_configuration_calls_ordinary_is_text(tmp_path):
    """Kimi's tokenizer gives all its markers to tiktoken as special, to keep them whole."""
    ranks = {bytes([byte]): byte for byte in range(256)}
    markers = {"[EOS]": 256, "<|open|>": 257, "<|reserved|>": 258}
    model = tiktoken.Encoding("kimi", pat_str=".", mergeable_ranks=ranks, special_tokens=markers)
    wrapper = SimpleNamespace(
        model=model,
        added_tokens_decoder={257: AddedToken("<|open|>", special=False)},
        all_special_ids=[256],
        eos_token_id=256,
        decode=lambda ids, skip_special_tokens: model.decode(ids),
    )
    tokenizer = byte_level()
    tokenizer.add_special_tokens(list(markers))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    added = {257: {"content": "<|open|>", "special": False}, 258: {"content": "<|reserved|>"}}
    settings = {"eos_token": "[EOS]", "added_tokens_decoder": added}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    for vocab in (Vocabulary.from_tokenizer(wrapper), Vocabulary.from_pretrained(tmp_path)):
        assert vocab.special_ids == {256, 258}
        assert vocab.encode(b"a<|open|>b")[1:-1] == [257]


@pytest.mark.parametrize("name", ["sp", "tok", "_tokenizer"])
def test_the_wrappers_of_servers(name):
    inner = sentencepiece.SentencePieceProcessor(str(mistral_file("tokenizer.model.v1")))
    vocab = Vocabulary.from_tokenizer(SimpleNamespace(**{name: inner}))
    assert (vocab.size, vocab.eos_ids) == (32000, (2,))


@pytest.mark.parametrize(
    "pieces",
    [["ab", "Ġa", "Ã©", "Ċ"], ["ab", "▁a", "é", "<0x0A>"], ["ab", " a", "é", "\n"], None],
)
def test_a_tokenizer_that_only_lists_its_pieces(pieces):
    tokens = (b"<end>", b"ab", b" a", "é".encode(), b"\n")
    wrapper = SimpleNamespace(
        model="a name",
        get_vocab=lambda: {piece: i for i, piece in enumerate(["<end>", *(pieces or tokens[1:])])},
        all_special_ids=[0],
        eos_token_id=0,
        decode=lambda ids, skip_special_tokens: b"".join(tokens[i] for i in ids).decode(),
    )
    vocab = Vocabulary.from_tokenizer(wrapper)
    assert (vocab.tokens, vocab.special_ids) == (tokens, {0})
    del wrapper.model
    wrapper.decode = lambda ids, skip_special_tokens: " ".join(map(str, ids))
    with pytest.raises(VocabularyError, match="decodes them to"):
        Vocabulary.from_tokenizer(wrapper)


def write_gguf(path, model, pieces, kinds):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model(model)
    writer.add_token_list(["<end>", "<eot>", "<a b>", "[PAD3]", *pieces])
    writer.add_token_types([3, 3, 4, 5, *kinds])
    writer.add_eos_token_id(0)
    writer.add_eot_token_id(1)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


@pytest.mark.parametrize(
    ("model", "pieces", "kinds"),
    [("gpt2", ["Ġa", "Ċ"], [1, 1]), ("llama", ["▁a", "<0x0A>"], [1, 6])],
)
def test_a_gguf_file(tmp_path, model, pieces, kinds):
    vocab = Vocabulary.from_pretrained(write_gguf(tmp_path / "model.gguf", model, pieces, kinds))
    assert vocab.tokens == (b"<end>", b"<eot>", b"<a b>", b"", b" a", b"\n")
    assert (vocab.eos_ids, vocab.special_ids) == ((0, 1), {0, 1})


def test_bad_gguf_files(tmp_path):
    path = write_gguf(tmp_path / "model.gguf", "bert", ["a"], [1])
    with pytest.raises(VocabularyError, match="the kind 'bert'"):
        Vocabulary.from_pretrained(path)
    whole = path.read_bytes()
    for length in (4, 30, len(whole) - 50):
        path.write_bytes(whole[:length])
        with pytest.raises(VocabularyError, match="not a readable GGUF"):
            Vocabulary.from_pretrained(path)
