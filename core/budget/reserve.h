// How many tokens a budget holds back for what one more token may add to a scoped grammar's ending.
//
// Only the host's functions know that for certain, and they cannot be asked about every token. So
// the reserve covers the longest part that the grammar's own nodes can open, and some names. A
// language whose functions can add more says so through its `reserve` hook.
#pragma once

#include "budget/lengths.h"
#include "scopes/interpreter.h"

namespace gramask {

// One for each thread.
class Reserve {
 public:
  Reserve(ParserTables& tables, Environments& environments, Lengths& lengths);

  bool has_hooks(const Node* grammar) { return !survey(grammar).hooks.empty(); }
  int64_t tokens(const Node* grammar, List<Configuration> configs);

 private:
  struct Survey {
    Length longest_part;  // of the shortest texts of the alternatives and repeated parts, in bytes
    List<const Node*> hooks;
  };

  Survey survey(const Node* grammar);

  ParserTables& tables_;
  Environments& environments_;
  Lengths& lengths_;
  Memo<Survey> surveys_;
};

}  // namespace gramask
