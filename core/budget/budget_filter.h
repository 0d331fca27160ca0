// Filters a mask so that the output can be completed within `max_tokens`.
//
// Each state has a known completion: its shortest, and of those the first in a fixed byte order.
// Its cost is the fewest tokens that spell it. A token is allowed if the state after it has a cost
// that fits. The first token of a known completion always does, so there is no dead end.
//
// The naive filter asks that of every token. But a cost never exceeds a length in bytes, and the
// mask cache's steps bound the length after any token. While the budget is ample, that is, above
// this bound, no token is looked at.
#pragma once

#include "budget/shortest_values.h"
#include "masks/mask_cache.h"

namespace gramask {

class BudgetFilter {
 public:
  BudgetFilter(ParserTables& tables, MaskCache& masks, TokenSets& sets);

  // From now on, a distinct part that has not begun costs as if so many values were taken. Gives
  // the number that it was rounded up to. States must be relaxed.
  uint32_t assume_values(uint32_t values);

  bool fits(const State* state, Length tokens);
  // Whether a bound shows that a completion fits after every token.
  bool is_ample(const State* state, Length tokens);
  Lengths& lengths() { return lengths_; }
  ShortestValues& shortest_values() { return shortest_values_; }

  // The allowed tokens after which a completion fits in `tokens` more; null if that is all of them.
  const TokenSet* narrowed(const State* state, Length tokens);

 private:
  // The first step of a known completion: a byte, or else a whole token.
  struct FirstStep {
    int byte;
    const State* after;
  };

  struct Verdict {
    Length tokens;
    Length longest = 0;
    std::vector<TokenId> unfit;
    const State* last = nullptr;  // neighbours mostly lead to one state
    bool last_fits = false;
  };

  // A distinct part with which the known completion begins, and the state after it.
  struct FirstPart {
    const Node* part = nullptr;
    const State* after = nullptr;
  };

  Lengths& padded() { return values_ ? padded_ : lengths_; }
  // Entries are kept apart for each number of values.
  uint64_t key(const void* subject) const {
    return reinterpret_cast<uintptr_t>(subject) | uint64_t(std::bit_width(values_)) << 56;
  }
  Length cost(const State* state);
  Length longest_remainder(const SuffixSet* suffixes, const Item* scan);
  FirstPart first_part(const State* state);
  FirstStep first_step(const State* state);
  std::vector<const State*> after_first_tokens(const State* state);

  Length longest_after(const SuffixSet* suffixes, const State* state);
  Length longest_after(const SuffixSet* suffixes, const Item* item);
  Length longest_after_whole_token(const State* state);

  void judge(const State* after, List<TokenId> ids, Verdict& verdict);
  void judge_below(const TrieNode& node, const State* state, Verdict& verdict);
  const TokenSet* narrow(const State* state, Length tokens);

  Arena& arena_;
  Work& work_;
  Items& items_;
  Parser& parser_;
  MaskCache& masks_;
  TokenSets& sets_;
  const Vocabulary& vocabulary_;
  const Options& options_;
  Lengths lengths_, padded_;
  ShortestValues shortest_values_;
  uint32_t values_ = 0;
  Memo<FirstStep> first_steps_;
  Memo<Length> costs_, longest_, remainders_;
  Memo<Length> walked_;  // the longest length after any token, where a walk has found it
  Memo<const TokenSet*> narrowed_;
};

}  // namespace gramask
