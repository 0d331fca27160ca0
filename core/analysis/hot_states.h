// Finds a grammar's hot states: those whose masks are worth building before they are needed.
#pragma once

#include <string>
#include <vector>

#include "base/work.h"
#include "vocabulary/vocabulary.h"

namespace gramask {

// Up to `max` outputs. Each leads to a state with an item, or a pair of an item and its caller,
// that no shorter output reaches. Those whose new items admit the most tokens come first.
std::vector<std::string> hot_state_prefixes(const NodeRef& grammar, const Vocabulary& vocabulary,
                                            size_t max, Caller& caller);

}  // namespace gramask
