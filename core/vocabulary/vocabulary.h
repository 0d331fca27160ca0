// A model's tokens, indexed for walking. Immutable, and shared by any number of engines.
#pragma once

#include <string>
#include <vector>

#include "base/max_token_length.h"
#include "nodes/node.h"
#include "vocabulary/trie.h"

namespace gramask {

using MaskWord = uint32_t;

inline bool has_bit(const MaskWord* mask, TokenId token) {
  return mask[token >> 5] >> (token & 31) & 1;
}
inline void set_bit(MaskWord* mask, TokenId token) { mask[token >> 5] |= 1u << (token & 31); }
inline void clear_bit(MaskWord* mask, TokenId token) { mask[token >> 5] &= ~(1u << (token & 31)); }

class Vocabulary {
 public:
  Vocabulary(const std::vector<std::string_view>& tokens, const std::vector<TokenId>& special_ids,
             const std::vector<TokenId>& eos_ids);

  uint32_t size() const { return kinds_.size(); }
  uint32_t mask_words() const { return (size() + 31) / 32; }
  uint32_t longest_token() const { return longest_token_; }

  // An escaped digit ends in a digit too, and a token may begin one more that it does not finish.
  MaxTokenLength max_token_length() const {
    return {longest_token_, std::min(longest_token_, max_digits_ + 1)};
  }

  std::string_view bytes(TokenId token) const {
    return {text_.data() + offsets_[token], offsets_[token + 1] - offsets_[token]};
  }
  bool is_special(TokenId token) const { return kinds_[token] != kOrdinary; }

  bool is_eos(TokenId token) const { return kinds_[token] == kEos; }

  const Trie& ordinary() const { return ordinary_; }
  const Trie& special() const { return special_; }  // but for those of `eos`
  const Trie& eos() const { return eos_; }

  // A bit plane: the mask of the ordinary tokens with a byte of this group. That of the malformed
  // group also holds every token that is not ordinary or cannot follow a whole character.
  const MaskWord* plane(int group) const { return planes_.data() + size_t(group) * mask_words(); }

  // The ordinary tokens, by how many characters they begin.
  const std::vector<std::vector<TokenId>>& by_char_count() const { return by_char_count_; }

  // The tokens that a token-set node names, whether or not it is negated.
  std::vector<TokenId> named_by(const Node* token_set) const;
  bool is_in(const Node* token_set, TokenId token) const;

  // A negated set leaves out stop tokens and the ids that pad the vocabulary.
  bool can_be_any_token(TokenId token) const { return !is_eos(token) && !bytes(token).empty(); }

  // Throws unless the node is a whole grammar and this vocabulary has every token that it needs.
  void check_grammar(const Node* grammar) const;
  void check_id(int64_t token) const;

 private:
  enum Kind : uint8_t { kOrdinary, kSpecial, kEos };

  void index_groups();
  std::vector<TokenId> spelled(std::string_view bytes) const;

  std::string text_;
  std::vector<uint32_t> offsets_;
  std::vector<Kind> kinds_;
  Trie ordinary_, special_, eos_;
  std::vector<MaskWord> planes_;
  std::vector<std::vector<TokenId>> by_char_count_;
  uint32_t longest_token_ = 1, max_digits_ = 0;
};

}  // namespace gramask
