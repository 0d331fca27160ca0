// The tokens that cross an action, as far as they can be told without an environment.
//
// An update cannot fail, so a token that crosses only updates is allowed in every environment. One
// that crosses a slot may be allowed if it matches the slot's `like`. Both are cut at the ends of
// rules, as in masks/mask_cache.h, so a new state mostly finds them known for its items.
#pragma once

#include "masks/mask_cache.h"
#include "scopes/lookahead.h"

namespace gramask {

// One for each thread. It takes items and states that have no values.
class Crossings {
 public:
  struct Tokens {
    TokenSetList sets;
    List<const SuffixSet*> context_dependent;  // none, of a state
  };

  // Every token that is allowed after crossing an action is in one of these.
  struct Crossing {
    Tokens sure, possible;
  };

  Crossings(ParserTables& tables, MaskCache& masks, TokenSets& sets, Lookahead& lookahead);

  Crossing of(const SuffixSet* suffixes, const State* state);

 private:
  class Builder;

  Crossing of(const SuffixSet* suffixes, const Item* item, int depth);
  Crossing compute(const SuffixSet* suffixes, const Item* item, int depth);
  Crossing anything(const SuffixSet* suffixes);

  ParserTables& tables_;
  MaskCache& masks_;
  TokenSets& sets_;
  Lookahead& lookahead_;
  Memo<Crossing> known_;
  std::vector<const TokenSet*> sure_sets_, possible_sets_;
  std::vector<const SuffixSet*> sure_suffixes_, possible_suffixes_;
};

}  // namespace gramask
