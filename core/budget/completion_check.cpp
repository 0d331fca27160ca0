#include "budget/completion_check.h"

namespace gramask {
std::vector<uint32_t> fewest_tokens(std::string_view text, const Trie& trie) {
  std::vector<uint32_t> fewest(text.size() + 1);
  for (size_t offset = text.size(); offset--;) {
    fewest[offset] = 1 + fewest[offset + 1];
    for_each_first_token(text.substr(offset), trie, [&](TokenId, size_t length) {
      fewest[offset] = std::min(fewest[offset], 1 + fewest[offset + length]);
    });
  }
  return fewest;
}

CompletionCheck::CompletionCheck(std::string_view completion, int64_t room, std::string& output,
                                 ParserTables& tables, Interpreter& interpreter)
    : completion_(completion),
      fewest_(fewest_tokens(completion, tables.vocabulary.ordinary())),
      room_(std::max<int64_t>(room, fewest_[0])),
      output_(output),
      tables_(tables),
      interpreter_(interpreter) {}

std::optional<std::string_view> CompletionCheck::after_token(const Configurations& configs) {
  Configurations after;
  for (size_t offset = completion_.size() + 1; offset--;) {
    if (fewest_[offset] >= room_) continue;
    const Extension extension(output_, completion_.substr(offset));
    after = configs;
    interpreter_.read(after, output_, extension.size());
    if (interpreter_.is_complete(after, output_)) return completion_.substr(offset);
  }
  return std::nullopt;
}

void CompletionCheck::add_tokens(const Configurations& configs, MaskWord* mask) {
  const Trie& trie = tables_.vocabulary.ordinary();
  add_below(trie[Trie::kRoot], configs, mask);
  for (const Trie* special : {&tables_.vocabulary.special(), &tables_.vocabulary.eos()}) {
    for (TokenId token : special->tokens_below((*special)[Trie::kRoot])) {
      const Extension extension(output_, tables_.vocabulary.bytes(token));
      Configurations next = configs;
      interpreter_.read_token(next, output_, token);
      if (!next.empty() && serves(next)) set_bit(mask, token);
    }
  }
  for_each_first_token(completion_, trie, [&](TokenId token, size_t length) {
    if (fewest_[length] < room_) set_bit(mask, token);
  });
}

void CompletionCheck::add_below(const TrieNode& node, const Configurations& configs,
                                MaskWord* mask) {
  const Trie& trie = tables_.vocabulary.ordinary();
  tables_.work.descend(4 * node.child_count);
  Configurations next;
  for (TrieIndex child = node.first_child; child < node.first_child + node.child_count; ++child) {
    const char byte = trie.byte(child);
    const Extension extension(output_, {&byte, 1});
    next = configs;
    interpreter_.read(next, output_, 1);
    if (next.empty()) continue;
    const List<TokenId> tokens = trie.tokens_at(trie[child]);
    if (!tokens.empty() && serves(next))
      for (TokenId token : tokens) set_bit(mask, token);
    if (trie[child].child_count) add_below(trie[child], next, mask);
  }
}

bool CompletionCheck::serves(const Configurations& configs) {
  if (const auto known = verdicts_.find(configs); known != verdicts_.end()) return known->second;
  tables_.work
      .next_step();  // a vocabulary may lead to many configurations, each with calls to the host
  return verdicts_[configs] = after_token(configs).has_value();
}

}  // namespace gramask
