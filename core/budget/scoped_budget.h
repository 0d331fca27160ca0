// Keeps the output of a scoped grammar within `max_tokens`.
//
// The budget is ample while there is room for one token, the reserve for what that token may add,
// and a completion. No mask changes then. A real completion is searched for only when the last
// one's cost, plus the reserves of all steps since, no longer shows that.
//
// From the first step that is not ample, the matcher holds a completion that fits. It allows that
// completion's next tokens, and others only once it has found a completion that fits after them.
#pragma once

#include "budget/completion_check.h"
#include "budget/reserve.h"
#include "scopes/spanning_tokens.h"

namespace gramask {

// One for each matcher. What it decides depends on the tokens accepted alone.
class ScopedBudget {
 public:
  struct Place {
    const Node* grammar;
    List<Configuration> configs;
    std::string& output;
    List<TokenId> accepted, stop_ids;
    int64_t room;  // how many more tokens of text fit
  };

  struct Tools {
    ParserTables& tables;
    TokenSets& sets;
    Lengths& lengths;
    Interpreter& interpreter;
    SpanningTokens& spanning_tokens;
    Reserve& reserve;
  };

  // False if the completion that is known does not fit.
  bool can_begin(const Place& place, const Tools& tools);

  // What the budget leaves of the mask; null if it takes nothing away. Must be called before each
  // token is accepted.
  const TokenSet* narrowed(const Place& place, const Tools& tools);

  void roll_back_to(size_t tokens_accepted);

 private:
  // The tokens that a tight budget allows, each with a completion that fits after it.
  struct Choice {
    Endings endings;
    bool bars_some;
  };

  struct Step {
    int64_t cost_after = kEndless;         // at most, of the completion after the next token
    std::shared_ptr<const Choice> choice;  // null while the budget is ample
  };

  Step next_step(const Place& place, const Tools& tools) const;
  static std::shared_ptr<const Choice> choose(std::string_view completion, const Place& place,
                                              const Tools& tools);

  std::vector<Step> steps_;  // before each token
};

}  // namespace gramask
