// Finds tokens after which the output of a scoped grammar can be completed in the room that is
// left.
//
// Each token is judged alone, by calls to the host, so only a fixed amount of that is done. A token
// that was not judged is left out.
#pragma once

#include <map>
#include <optional>

#include "budget/lengths.h"
#include "scopes/interpreter.h"

namespace gramask {

// Some tokens, each with a completion that fits after it.
using Endings = std::map<TokenId, std::string>;

class CompletionCheck {
 public:
  // No more than `room` tokens may follow, but the known completion's own tokens always fit.
  CompletionCheck(std::string_view completion, int64_t room, std::string& output,
                  ParserTables& tables, Interpreter& interpreter, Lengths& lengths);

  // The tokens of the mask with which the known completion can begin.
  Endings own_tokens(const MaskWord* mask) const;

  // Adds more tokens of the mask, if it is small. True if none is then missing.
  bool add_others(const Configurations& configs, List<MaskWord> mask, Endings& endings);

 private:
  std::optional<std::string> fitting_suffix(const Configurations& configs);
  std::optional<std::string> fitting_search(const Configurations& configs);

  const std::string_view completion_;
  const std::vector<uint32_t> fewest_;
  const int64_t room_;
  std::string& output_;
  ParserTables& tables_;
  Interpreter& interpreter_;
  Lengths& lengths_;
  int64_t steps_left_;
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
