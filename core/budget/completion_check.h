// Finds the tokens after which a known completion, or some suffix of it, still completes the output
// of a scoped grammar.
#pragma once

#include <map>
#include <optional>

#include "scopes/interpreter.h"

namespace gramask {

class CompletionCheck {
 public:
  // No more than `room` tokens may follow, but the completion's own tokens always fit.
  CompletionCheck(std::string_view completion, int64_t room, std::string& output,
                  ParserTables& tables, Interpreter& interpreter);

  // The shortest suffix of the completion that completes the output after one more token.
  std::optional<std::string_view> after_token(const Configurations& configs);

  // Adds each token after which there is such a suffix. Tokens that lead to equal configurations
  // are judged as one, though the texts that they capture differ.
  void add_tokens(const Configurations& configs, MaskWord* mask);

 private:
  void add_below(const TrieNode& node, const Configurations& configs, MaskWord* mask);
  bool serves(const Configurations& configs);

  const std::string_view completion_;
  const std::vector<uint32_t> fewest_;
  const int64_t room_;
  std::string& output_;
  ParserTables& tables_;
  Interpreter& interpreter_;
  std::map<Configurations, bool> verdicts_;
};

// Calls `visit(token, length)` for each token that `text` begins with.
template <class Visit>
void for_each_first_token(std::string_view text, const Trie& trie, Visit visit) {
  TrieIndex index = Trie::kRoot;
  for (size_t i = 0; i < text.size() && (index = trie.child(trie[index], text[i])); ++i)
    for (TokenId token : trie.tokens_at(trie[index])) visit(token, i + 1);
}

// For each offset in `text`, and for its end, the fewest tokens that spell what follows. A byte
// that no token spells counts as one.
std::vector<uint32_t> fewest_tokens(std::string_view text, const Trie& trie);

}  // namespace gramask
