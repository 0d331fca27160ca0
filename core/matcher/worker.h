// What one thread needs to use an epoch: views of its tables, scratch, an arena and a work count.
#pragma once

#include <unordered_map>

#include "budget/distinct_budget.h"
#include "budget/scoped_budget.h"
#include "scopes/spanning_tokens.h"

namespace gramask {

class Epoch;

// A grammar that has been used in an epoch. Holding its nodes keeps what names them valid.
struct GrammarEntry {
  struct Classes {
    Trie trie;
    SharedTables tables;
  };

  NodeRef grammar;
  uint64_t last_admitted = 0;          // under the epoch's lock
  std::atomic<size_t> bytes = 0;       // built while it was being served
  std::atomic<uint32_t> refusals = 0;  // of steps that passed a limit
  Published<Classes*> classes;
  std::unique_ptr<Classes> owned_classes;
};

// One thread at a time.
class Worker : public ParserTables {
 public:
  Worker(Epoch& epoch, const Vocabulary& vocabulary, const Options& options);

  // New memory is charged to this grammar, until `settle_account`.
  void serve(GrammarEntry& entry) { served_ = &entry; }
  void settle_account() {
    if (arena.bytes() != accounted_bytes_) charge_new_bytes();
    served_ = nullptr;
  }

  // For the grammar that is being served.
  const MaskUnion* mask(const State* state) {
    return (state->mask || !served_->classes ? masks : masks_by_class()).mask(state);
  }

  Epoch& epoch;
  Counters counters;
  TokenSets sets;
  MaskCache masks;  // for grammars without classes
  BudgetFilter budget_filter;
  DistinctBudget budget;
  Environments environments;
  Interpreter interpreter;
  SpanningTokens spanning_tokens;
  Reserve reserve;
  Configurations next_configs;  // scratch, so that a step allocates nothing

 private:
  void charge_new_bytes();
  MaskCache& masks_by_class();

  std::unordered_map<const GrammarEntry*, MaskCache> masks_by_class_;
  GrammarEntry* served_ = nullptr;
  size_t accounted_bytes_ = 0;
};

}  // namespace gramask
