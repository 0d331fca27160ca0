// A grammar seen as a language over terminals, each a regular set of non-empty texts.
#pragma once

#include <vector>

#include "base/work.h"
#include "nodes/node.h"

namespace gramask {

struct Terminal {
  // Large counts would make its automaton too long to list. A counted repeat is cut into rounds
  // where that is possible; a bound on the length is dropped here, and `counts_chars` set.
  NodeRef node;
  bool counts_chars = false;
  std::vector<uint32_t> followers;  // holds every terminal that can come next
};

std::vector<Terminal> terminals_of(const NodeRef& grammar, Work& work);

}  // namespace gramask
