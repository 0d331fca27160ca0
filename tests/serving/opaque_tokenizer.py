"""SmolLM2's tokenizer with numbers for pieces, so that only its hooks tell the tokens' bytes."""

from pathlib import Path

from tokenizers import Tokenizer
from transformers import AddedToken, PreTrainedTokenizer

_SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]


class OpaqueTokenizer(PreTrainedTokenizer):
    def __init__(self, **options):
        self._hidden = Tokenizer.from_file(str(Path(options["name_or_path"], "hidden.json")))
        added = {id: AddedToken(text, special=True) for id, text in enumerate(_SPECIAL)}
        super().__init__(**options | {"added_tokens_decoder": added, "eos_token": _SPECIAL[2]})

    @property
    def vocab_size(self):
        return self._hidden.get_vocab_size()

    def get_vocab(self):
        return {self._convert_id_to_token(id): id for id in range(self.vocab_size)}

    def _tokenize(self, text):
        return [self._convert_id_to_token(id) for id in self._hidden.encode(text).ids]

    def _convert_id_to_token(self, id):
        return _SPECIAL[id] if id < len(_SPECIAL) else f"#{id}"

    def _convert_token_to_id(self, token):
        return _SPECIAL.index(token) if token in _SPECIAL else int(token[1:])

    def convert_tokens_to_string(self, tokens):
        ids = list(map(self._convert_token_to_id, tokens))
        return self._hidden.decode(ids, skip_special_tokens=False)

    def xgrammar_tokenizer_info(self, vocab_size):
        from xgrammar import TokenizerInfo, VocabType

        pieces = list(map(self._hidden.id_to_token, range(self.vocab_size)))
        return TokenizerInfo(
            pieces, VocabType.BYTE_LEVEL, vocab_size=vocab_size, stop_token_ids=[2]
        )

    def init_xgrammar(self):
        return self.xgrammar_tokenizer_info(self.vocab_size), None
