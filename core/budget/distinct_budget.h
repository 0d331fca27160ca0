// Keeps an output within `max_tokens` when its shortest completion would repeat a value.
//
// BudgetFilter sees relaxed states, and charges each distinct part that is still to come as if all
// its shortest values were taken. That leaves a part in progress whose text so far begins like an
// earlier value. Near the end of the budget, each token that leads into one is judged by how that
// part can really end. If no token is known to fit, the mask keeps to a real completion.
#pragma once

#include "budget/budget_filter.h"

namespace gramask {

// One for each thread. For a grammar without distinct parts it is the filter alone.
class DistinctBudget {
 public:
  DistinctBudget(ParserTables& tables, MaskCache& masks, TokenSets& sets, BudgetFilter& filter);

  bool fits(const State* state, Length tokens, const Node* grammar);
  // The allowed tokens after which a completion fits in `tokens` more; null if that is all of them.
  const TokenSet* narrowed(const State* state, Length tokens, const Node* grammar);

 private:
  // Of a state's scopes: the most values in one, and by how many bytes those can lengthen a part.
  struct Taken {
    uint32_t values = 0;
    Length detour = 0;
  };

  Taken taken_in(const State* state);
  Length sum_of_texts(const Node* part);
  template <class Visit>
  void for_each_route(const State* state, Visit visit);
  bool fits(const State* state, Length tokens);
  std::string completion(const State* state);
  int first_byte(const State* state);
  void add_entering(const TrieNode& node, const State* state, std::vector<TokenId>& found);
  const TokenSet* narrow(const State* state, Length tokens);

  ParserTables& tables_;
  Parser& parser_;
  MaskCache& masks_;
  TokenSets& sets_;
  BudgetFilter& filter_;
  const Trie& trie_;
  Memo<Taken> taken_;
  Memo<Length> sums_;
  Memo<int> first_bytes_;
  Memo<List<TokenId>> entering_;
  Memo<const TokenSet*> narrowed_;
};

}  // namespace gramask
