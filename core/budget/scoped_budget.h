// Keeps the output of a scoped grammar within `max_tokens`, as far as that can be known.
//
// What one more token commits the output to depends on the host's functions, so there is no bound
// on it. A real completion is searched for at intervals that shorten as the budget runs out. Once
// little more than its cost is left, a token is allowed only if that completion, or a suffix of it,
// still works afterwards.
#pragma once

#include "budget/budget_filter.h"
#include "scopes/spanning_tokens.h"

namespace gramask {

// One for each matcher. What it decides depends on the tokens accepted alone.
class ScopedBudget {
 public:
  struct Place {
    List<Configuration> configs;
    std::string& output;
    size_t tokens_accepted;
    int64_t room;  // how many more tokens of text fit
  };

  struct Tools {
    ParserTables& tables;
    TokenSets& sets;
    Lengths& lengths;
    Interpreter& interpreter;
  };

  // False if the completion that is known does not fit.
  bool can_begin(const Place& place, const Tools& tools);

  // What the budget leaves of the mask; null if it takes nothing away.
  const TokenSet* narrowed(const Place& place, const Tools& tools);

  void roll_back_to(size_t tokens_accepted);

 private:
  struct Check {
    size_t at, next;  // in tokens accepted

    std::optional<std::string> completion;  // once the budget is tight
    int64_t room;
    std::vector<MaskWord> mask;  // of the tokens after which the completion still works
  };

  static Check check(const Place& place, const Tools& tools, bool must_finish);
  Check check_after_token(const Place& place, const Tools& tools) const;
  static void keep_to(std::optional<std::string> completion, Check& check, const Place& place,
                      const Tools& tools);

  std::vector<Check> checks_;
};

}  // namespace gramask
