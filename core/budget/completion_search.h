// Searches for a text that completes the output of a scoped grammar.
//
// No table can know what a slot will stand for, so this runs the real actions, and takes a slot's
// own completion where it has one. It greedily follows the way that `Lengths` estimates to be
// shortest, and runs no action off that way. If a guard or a slot bars it, the search begins again,
// runs every action and backtracks, first into the parts of the grammar that it has not tried.
// The text found is short, but need not be the shortest.
#pragma once

#include <optional>

#include "budget/lengths.h"
#include "scopes/interpreter.h"

namespace gramask {

// For one use.
class CompletionSearch {
 public:
  CompletionSearch(std::string& output, ParserTables& tables, Interpreter& interpreter,
                   Lengths& lengths)
      : output_(output), tables_(tables), interpreter_(interpreter), lengths_(lengths) {}

  // These give nothing if they have found none within a fixed number of steps.
  std::optional<std::string> find(const Configurations& configs);
  // Does not backtrack, and takes its steps from `steps_left`.
  std::optional<std::string> greedy(Configurations configs, int64_t& steps_left);

 private:
  class Backtracking;

  void close(Configurations& configs, bool takes_detours, int64_t& steps_left);
  std::optional<uint8_t> best_byte(const Configurations& configs);

  std::string& output_;
  ParserTables& tables_;
  Interpreter& interpreter_;
  Lengths& lengths_;
};

}  // namespace gramask
