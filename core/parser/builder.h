// Gathers edges in any order and makes the state that they stand for.
#pragma once

#include "parser/parser.h"

namespace gramask {

class Parser::Builder {
 public:
  explicit Builder(Parser& parser) : parser_(parser), edges_(parser.edge_stack_) {}

  void add(const State* state) {
    edges_.append(state->edges);
    has_empty_stack_ |= state->has_empty_stack;
  }

  void add(const Item* item, const State* parent) {
    while (item->kind == ItemKind::kScopeEnd || item->kind == ItemKind::kEnding) item = item->tail;
    if (item->is_done()) return add(parent);
    if (item->is_star && parser_.options_.uses(Optimisation::kAbsorb)) {
      const auto same = std::ranges::find(parent->edges, item, &Edge::item);
      if (same != parent->edges.end()) {  // s (s a | b) is s a | s b
        edges_.push(*same);
        parent = without(parent, *same);
        if (parent == parser_.dead_) return;
      }
    }
    edges_.push({item, parent});
  }

  const State* finish() {
    if (edges_.size() > 1) merge_equal_items();
    if (edges_.size() > 1 && parser_.options_.uses(Optimisation::kPrune) &&
        parser_.counts_.prune(edges_))
      merge_equal_items();
    return parser_.intern(edges_.values(), has_empty_stack_);
  }

 private:
  const State* without(const State* state, Edge dropped) {
    Scratch others(parser_.edge_stack_);
    for (const Edge& edge : state->edges)
      if (edge != dropped) others.push(edge);
    return parser_.intern(others.values(), state->has_empty_stack);
  }

  void merge_equal_items() {
    parser_.work_.spend(edges_.size());
    edges_.sort_unique(
        [](const Edge& e) { return uint64_t{e.item->serial} << 32 | e.parent->serial; });
    size_t last = 0;
    for (size_t i = 1; i < edges_.size(); ++i) {
      if (edges_[i].item == edges_[last].item) {
        const State* parent = parser_.unite(edges_[last].parent, edges_[i].parent);
        edges_[last].parent = parent;
      } else {
        edges_[++last] = edges_[i];
      }
    }
    edges_.truncate(last + 1);
  }

  Parser& parser_;
  Scratch<Edge> edges_;
  bool has_empty_stack_ = false;
};

}  // namespace gramask
