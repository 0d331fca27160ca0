// The adaptive mask cache.
//
// The naive mask feeds every token to the parser from the current state. Here that work is cut at
// the ends of rules. `step(suffixes, item)` gives the tokens that the item accepts whoever called
// its rule, and the context-dependent ones, which run past the rule's end. What is left of those is
// another suffix set, which is stepped in the caller, and so on down the stack. A mask is the union
// of the token sets met on the way.
//
// Steps name items, never grammars, so all grammars share them, and each is computed on first use.
// No step passes an action; see scopes/spanning_tokens.h.
#pragma once

#include "masks/bounded_walker.h"
#include "masks/key_walker.h"
#include "masks/repeats.h"
#include "masks/sized_texts.h"
#include "parser/tables.h"

namespace gramask {

// Of whole masks and of steps.
// Only their own thread writes them.
struct Counters {
  Published<uint64_t> lookups, misses;

  void look_up() { lookups = lookups + 1; }
  void miss() { misses = misses + 1; }
};

class MaskCache {
 public:
  // `trie` spells the ordinary tokens, each as itself or as the representative of its class.
  MaskCache(ParserTables& tables, TokenSets& sets, const Trie& trie, Counters& counters);

  // One step on the way to an action: `suffixes` are left to read at `item`. That item is further
  // on in the same rule or, if there is a `caller`, the start of a rule that was called.
  struct ActionPath {
    const SuffixSet* suffixes;
    const Item *item, *caller;
  };

  struct Step {
    TokenSetList sets;
    List<const SuffixSet*> context_dependent;
    const List<ActionPath>* action_paths = nullptr;
    uint64_t work = 0;  // that it took
  };

  struct PartialMask {
    TokenSetList sets;
    bool reaches_action;
    uint64_t work;
  };

  // The tokens that may follow in this state, stop tokens apart.
  const MaskUnion* mask(const State* state) {
    counters_.look_up();
    const MaskUnion* known = state->mask;
    return known ? known : state->mask = build_mask(state);
  }
  // The same, with those that would repeat a distinct value.
  TokenSetList allowed(const State* state) { return sets_.use(mask(parser_.relaxed(state))); }
  // Adds the tokens of `allowed` that may repeat a value, and some that are not allowed anyway.
  void add_suspects(const State* state, TokenSetList more_sets, std::vector<TokenId>& found);

  Repeats& repeats() { return repeats_; }
  const SuffixSet* all_tokens() const { return suffix_sets_.all(); }
  const SuffixSet* suffixes_below(TrieIndex index) { return suffix_sets_.below(index); }
  // Both take what has no values.
  Step step(const SuffixSet* suffixes, const Item* item, int depth = 0);
  PartialMask partial_mask(const SuffixSet* suffixes, const State* state);

 private:
  using Sets = Scratch<const TokenSet*>;

  // The same special tokens in both roles; null if there are none.
  struct SpecialSets {
    const TokenSet *allowed, *suspects;
  };

  template <class Value, class Compute>
  Value counted(InlineMemo<Value>& memo, const InlineBucket& bucket, const SuffixSet* suffixes,
                const void* subject, Compute compute);
  const MaskUnion* build_mask(const State* state);
  const MaskUnion* build_relaxed_mask(const State* state);
  bool gather(const SuffixSet* suffixes, const State* state, Sets& found);
  SpecialSets special_tokens(const State* state);
  SpecialSets find_special_tokens(const State* state);
  const TokenSet* resolve(const Node* token_set);

  Step compute_step(const SuffixSet* suffixes, const Item* item, int depth);
  Step split(const SuffixSet* suffixes, const Item* item, int depth);
  Step step_each_list(const SuffixSet* suffixes, const Item* text, int depth);
  Walk walk_scan(const SuffixSet* suffixes, const Item* scan);
  Walk cached_walk(const SuffixSet* suffixes, const Item* scan);
  Step stored(const Walk& walk);

  Arena& arena_;
  Work& work_;
  Terms& terms_;
  Items& items_;
  Parser& parser_;
  const Vocabulary& vocabulary_;
  const Options& options_;
  const bool uses_slices_;
  Counters& counters_;
  TokenSets& sets_;
  SuffixSets suffix_sets_;
  Slices slices_;
  Walker walker_;
  KeyWalker key_walker_;
  SizedTexts sized_texts_;
  Repeats repeats_;
  BoundedWalker bounded_walker_;
  InlineMemo<Step> steps_;
  InlineMemo<PartialMask> partial_masks_;
  Memo<const TokenSet*> named_sets_;
  Memo<SpecialSets> special_sets_;
  std::vector<const TokenSet*> set_stack_;
  std::vector<const SuffixSet*> suffix_stack_;
  std::vector<TokenId> token_stack_, suspects_;
  std::vector<ActionPath> action_path_stack_;
};

}  // namespace gramask
