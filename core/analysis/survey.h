// Finds the states of a grammar whose masks are worth building before they are needed.
#pragma once

#include <string>
#include <vector>

#include "vocabulary/vocabulary.h"

namespace gramask {

// Up to `most` outputs, each leading to a state with a position, or a position and a caller, that
// no shorter one has. Those whose new positions admit the most tokens come first.
std::vector<std::string> survey(const NodeRef& grammar, const Vocabulary& vocabulary, size_t most);

}  // namespace gramask
