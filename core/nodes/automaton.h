// An explicit DFA, as stored in a node's data.
#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "nodes/node.h"

namespace gramask {

using AutomatonEdges = std::vector<std::vector<std::tuple<uint32_t, uint32_t, uint32_t>>>;

// Edges that lead to no final state are dropped, so every state that can be reached is live.
NodeRef automaton(const AutomatonEdges& edges, const std::vector<uint32_t>& finals);

// The data of a node with `index` states: each state's distance to a final one, the offsets of each
// state's edges and of their end, then (first, last, target) for each edge.
class AutomatonView {
 public:
  explicit AutomatonView(const Node* node) : data_(node->data), states_(node->index) {}

  uint32_t states() const { return states_; }
  uint32_t distance(uint32_t state) const { return data_[state]; }
  std::span<const uint32_t> edges(uint32_t state) const {
    const uint32_t begin = data_[states_ + state];
    return data_.subspan(begin, data_[states_ + state + 1] - begin);
  }

 private:
  std::span<const uint32_t> data_;
  uint32_t states_;
};

}  // namespace gramask
