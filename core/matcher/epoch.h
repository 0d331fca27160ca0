// An epoch is an engine's caches between two evictions: append-only, shared by all grammars, and
// freed as a whole.
#pragma once

#include <memory>
#include <unordered_map>

#include "budget/budget_filter.h"
#include "scopes/spanning_tokens.h"

namespace gramask {

// Not thread-safe, but a token set never changes and may be read without a lock.
class Epoch : public ParserTables {
 public:
  // A grammar that has been used here. Holding its nodes keeps the entries that name them valid.
  struct GrammarEntry {
    struct Classes {
      Trie trie;
      MaskCache masks;

      Classes(Epoch& epoch, Trie representatives)
          : trie(std::move(representatives)), masks(epoch, epoch.sets, trie, epoch.counters) {}
    };

    NodeRef grammar;
    size_t bytes = 0;  // built while it was being served
    uint64_t last_admitted = 0;
    std::unique_ptr<Classes> classes;
  };

  Epoch(const Vocabulary& vocabulary, const Options& options);

  // Both make this grammar the one being served, to which new memory is charged.
  GrammarEntry& admit(const NodeRef& grammar);
  void serve(GrammarEntry& entry) {
    if (&entry != served_) settle_account(), served_ = &entry;
  }

  // For the grammar that is being served.
  void use_classes(Trie representatives);
  const MaskUnion* mask(const State* state) {
    return (served_->classes ? served_->classes->masks : masks).mask(state);
  }
  TokenSetList allowed(const State* state) { return sets.use(mask(state)); }

  // Memory that live matchers need is no reason to evict, or they would replay at every step.
  bool is_full() const { return arena.bytes() > std::max(options.cache_bytes, 2 * carried_bytes); }
  bool is_mostly_garbage() { return arena.bytes() > next_review_ && review(); }
  uint64_t hits() const { return counters.lookups - counters.misses; }
  uint64_t misses() const { return counters.misses; }

  const uint32_t number;     // unique in the process
  size_t carried_bytes = 0;  // built by replaying live matchers
  Counters counters;
  TokenSets sets;
  MaskCache masks;  // for grammars without classes
  BudgetFilter budget_filter;
  Environments environments;
  Interpreter interpreter;
  SpanningTokens spanning_tokens;
  Configurations next_configs;  // scratch, so that a step allocates nothing

 private:
  void settle_account();
  bool review();

  std::unordered_map<const Node*, GrammarEntry> entries_;
  GrammarEntry* served_ = nullptr;
  size_t accounted_bytes_ = 0, next_review_ = 0;
  uint64_t admissions_ = 0;
};

}  // namespace gramask
