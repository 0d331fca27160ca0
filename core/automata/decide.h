// The node constructors and questions that need an automaton, answered without any engine.
//
// A search starts from empty tables, so its work, and whether it passes its fixed bound, depend on
// the question alone.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/work.h"
#include "nodes/node.h"

namespace gramask {

NodeRef intersection(Nodes parts, Allowance& allowance);
NodeRef complement(NodeRef part, Allowance& allowance);

inline NodeRef intersection(Nodes parts) {
  Allowance allowance;
  return intersection(std::move(parts), allowance);
}

// How many texts the node matches, or `max` if that is fewer. If the automaton is too large to
// visit in full, the result is a lower bound.
uint64_t count_texts(const NodeRef& regular, uint64_t max, Allowance& allowance);

// Every text of the node, sorted. Throws LimitError if they are too many or too long.
std::vector<std::string> list_texts(const NodeRef& regular, Allowance& allowance);

// Matches many texts, and builds each state of a DFA once for all of them. Its work depends only
// on what it has been asked. One for each thread.
class TextMatcher {
 public:
  TextMatcher();
  ~TextMatcher();

  bool matches(const NodeRef& regular, std::string_view text, Allowance& allowance);

 private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
};

// The answer, or the LimitError, of a new TextMatcher. It is usually quicker, and reports no work.
bool matches(const NodeRef& regular, std::string_view text, Caller& caller);

}  // namespace gramask
