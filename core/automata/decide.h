// The node constructors and questions that need an automaton, answered without any engine.
#pragma once

#include <string_view>

#include "nodes/node.h"

namespace gramask {

NodeRef intersection(Nodes parts);
NodeRef complement(NodeRef part);
bool matches(const NodeRef& regular, std::string_view text);

}  // namespace gramask
