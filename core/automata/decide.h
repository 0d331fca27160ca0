// The node constructors and questions that need an automaton, answered without any engine.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nodes/node.h"

namespace gramask {

NodeRef intersection(Nodes parts);
NodeRef complement(NodeRef part);
bool matches(const NodeRef& regular, std::string_view text);

// How many texts the node matches, or `max` if that is fewer. If the automaton is too large to
// visit in full, the result is a lower bound.
uint64_t count_texts(const NodeRef& regular, uint64_t max);

// Every text of the node, sorted. Throws LimitError if they are too many or too long.
std::vector<std::string> list_texts(const NodeRef& regular);

}  // namespace gramask
