// Reads every special token from a state. They are few and seldom get far, so no steps are cached.
#pragma once

#include "parser/parser.h"

namespace gramask {

// Calls `visit(tokens, after)` for those that the state can read as text, with the relaxed state
// that they lead to. Says whether some token runs into a distinct part.
template <class Visit>
bool walk_special_tokens(const State* start, Parser& parser, const Vocabulary& vocabulary,
                         Work& work, Visit visit) {
  bool meets_distinct = false;
  const auto below = [&](const auto& self, const Trie& trie, const TrieNode& node,
                         const State* state) -> void {
    work.descend(1 + node.child_count);
    meets_distinct |= state->expects_distinct && node.child_count;
    const bool is_eos = &trie == &vocabulary.eos();
    for (TrieIndex index = node.first_child; index < node.first_child + node.child_count; ++index) {
      const uint8_t byte = trie.byte(index);
      const State* next = parser.relaxed(is_eos ? parser.after_stop_byte(state, byte)
                                                : parser.after_special_byte(state, byte));
      if (next == parser.dead()) continue;
      const TrieNode& child = trie[index];
      const bool loops = !is_eos && !state->bars_specials && !(child.groups & ~state->loops);
      const List<TokenId> tokens = loops ? trie.tokens_below(child) : trie.tokens_at(child);
      if (!tokens.empty()) visit(tokens, next);
      if (!loops) self(self, trie, child, next);
    }
  };
  for (const Trie* trie : {&vocabulary.special(), &vocabulary.eos()})
    below(below, *trie, (*trie)[Trie::kRoot], start);
  return meets_distinct;
}

}  // namespace gramask
