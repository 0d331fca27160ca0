// Searches for a text that completes the output of a scoped grammar.
//
// No table can know what a slot will stand for, so this runs the real actions. It greedily follows
// the completion that `Lengths` estimates to be shortest, until a guard or a slot bars the way. It
// then backtracks to the branches that it passed, first those into a part of the grammar that it
// has not tried. The text found is short, but need not be the shortest.
#pragma once

#include <optional>

#include "budget/lengths.h"
#include "scopes/interpreter.h"

namespace gramask {

// Nothing if none was found within a fixed number of steps.
std::optional<std::string> find_completion(List<Configuration> configs, std::string& output,
                                           ParserTables& tables, Interpreter& interpreter,
                                           Lengths& lengths);

}  // namespace gramask
