#include "vocabulary/vocabulary.h"

#include <algorithm>
#include <bit>

#include "base/errors.h"

namespace gramask {
namespace {

// Well-formed UTF-8, whose last character may be cut short.
bool begins_text(std::string_view bytes) {
  for (size_t i = 0; i < bytes.size();) {
    const auto lead = static_cast<uint8_t>(bytes[i++]);
    const int length = sequence_length(lead);
    if (length == 0) return false;
    if (length == 1) continue;
    uint32_t code = lead_bits(lead);
    int missing = length - 1;
    for (; missing && i < bytes.size(); --missing, ++i) {
      if (!is_continuation(uint8_t(bytes[i]))) return false;
      code = code << 6 | (bytes[i] & 0x3F);
    }
    const uint32_t first = code << 6 * missing, last = ((code + 1) << 6 * missing) - 1;
    if (last < kMinOfLength[length] || first > kLastChar) return false;
    if (first >= kHighSurrogate && last <= kLastSurrogate) return false;
  }
  return true;
}

}  // namespace

Vocabulary::Vocabulary(const std::vector<std::string_view>& tokens,
                       const std::vector<TokenId>& special_ids, const std::vector<TokenId>& eos_ids)
    : kinds_(tokens.size(), kOrdinary) {
  if (tokens.empty()) throw VocabularyError("the vocabulary has no tokens");
  for (TokenId token : special_ids) check_id(token), kinds_[token] = kSpecial;
  for (TokenId token : eos_ids) check_id(token), kinds_[token] = kEos;
  for (std::string_view token : tokens) {
    offsets_.push_back(text_.size());
    text_ += token;
    longest_token_ = std::max<size_t>(longest_token_, token.size());
    max_digits_ = std::max<size_t>(
        max_digits_, std::ranges::count_if(token, [](char c) { return c >= '0' && c <= '9'; }));
  }
  offsets_.push_back(text_.size());

  std::vector<Trie::Entry> entries[kEos + 1];
  for (TokenId token = 0; token < size(); ++token)
    if (!bytes(token).empty()) entries[kinds_[token]].push_back({bytes(token), token});
  ordinary_ = Trie(std::move(entries[kOrdinary]));
  special_ = Trie(std::move(entries[kSpecial]));
  eos_ = Trie(std::move(entries[kEos]));
  index_groups();
}

void Vocabulary::index_groups() {
  planes_.resize(size_t{64} * mask_words());
  by_char_count_.resize(longest_token_ + 1);
  for (TokenId token = 0; token < 32 * mask_words(); ++token) {
    const std::string_view text = token < size() && !is_special(token) ? bytes(token) : "";
    Groups groups = text.empty() || !begins_text(text) ? Groups{1} << kMalformedGroup : 0;
    size_t chars = 0;
    for (uint8_t byte : text) groups |= group_of(byte), chars += !is_continuation(byte);
    if (chars) by_char_count_[chars].push_back(token);
    for (; groups; groups &= groups - 1)
      set_bit(planes_.data() + size_t(std::countr_zero(groups)) * mask_words(), token);
  }
}

void Vocabulary::check_id(int64_t token) const {
  if (token < 0 || token >= size())
    throw UsageError("token id " + std::to_string(token) + " is outside the vocabulary of " +
                     std::to_string(size()) + " tokens");
}

std::vector<TokenId> Vocabulary::spelled(std::string_view text) const {
  std::vector<TokenId> found;
  for (const Trie* trie : {&special_, &eos_, &ordinary_}) {
    const TrieIndex index = trie->find(text);
    if (index == Trie::kRoot) continue;
    for (TokenId token : trie->tokens_at((*trie)[index])) found.push_back(token);
  }
  return found;
}

std::vector<TokenId> Vocabulary::named_by(const Node* token_set) const {
  std::vector<TokenId> found;
  for (TokenId token : token_set->data)
    if (token < size()) found.push_back(token);
  for (const Node* spelling : token_set->children)
    for (TokenId token : spelled(spelling->text)) found.push_back(token);
  return found;
}

bool Vocabulary::is_in(const Node* token_set, TokenId token) const {
  const auto spells_it = [&](const Node* n) { return !n->text.empty() && n->text == bytes(token); };
  const bool is_named = std::ranges::binary_search(token_set->data, token) ||
                        std::ranges::any_of(token_set->children, spells_it);
  return token_set->index ? !is_named && can_be_any_token(token) : is_named;
}

void Vocabulary::check_grammar(const Node* grammar) const {
  if (grammar->open || grammar->kind == NodeKind::kNothing || grammar->kind == NodeKind::kGroup)
    throw GrammarError("the grammar has an unresolved reference, or matches no text");
  for (const Node* node : token_sets_in(grammar)) {
    if (node->index) continue;
    if (!node->data.empty() && node->data.back() >= size())
      throw GrammarError("the grammar names token " + std::to_string(node->data.back()) +
                         ", but the vocabulary has only " + std::to_string(size()) + " tokens");
    for (const Node* spelling : node->children)
      if (spelled(spelling->text).empty())
        throw GrammarError("the grammar names the token '" + spelling->text +
                           "', which is not one token of this vocabulary");
  }
}

}  // namespace gramask
