// Each node has two vertices, its beginning and its end, and a path joins a terminal's end to the
// beginning of each that can follow it. No edge passes through a node: a nullable one is passed by
// edges around it, so that its different uses do not leak into each other.
#include "analysis/terminals.h"

#include <unordered_map>

#include "automata/decide.h"
#include "nodes/build.h"
#include "nodes/components.h"
#include "nodes/rules.h"

namespace gramask {
namespace {

using enum NodeKind;

constexpr uint32_t kLargestListedCount = 16;
constexpr uint32_t kNoTerminal = UINT32_MAX;

bool is_large_repeat(const Node* node) {
  return node->kind == kRepeat &&
         (node->at_most == kUnbounded ? node->at_least : node->at_most) > kLargestListedCount;
}

// The same texts or more, told apart by their length alone.
NodeRef without_length_bound(const Node* node) {
  if (node->kind == kQuoted) return quoted(without_length_bound(node->child()), Quoting::of(node));
  if (is_large_repeat(node) && node->child()->kind == kChars)
    return repeat(node->child(), 0, kUnbounded);
  if (node->kind != kIntersection) return node;
  Nodes parts;
  for (const Node* part : node->children) parts.push_back(without_length_bound(part));
  return intersection(std::move(parts));
}

class FollowGraph {
 public:
  FollowGraph(const NodeRef& grammar, Work& work) : work_(work) {
    begin_of(grammar);
    for (size_t i = 0; i < nodes_.size(); ++i) connect(NodeRef(nodes_[i]));
  }

  std::vector<Terminal> finish() {
    std::vector<uint32_t> seen_for(edges_.size(), kNoTerminal), pending;
    for (uint32_t number = 0; number < nodes_.size(); ++number) {
      const uint32_t terminal = terminal_of_[number];
      if (terminal == kNoTerminal) continue;
      for (pending = {2 * number + 1}; !pending.empty();) {
        const uint32_t vertex = pending.back();
        pending.pop_back();
        work_.spend(1);
        if (std::exchange(seen_for[vertex], terminal) == terminal) continue;
        if (vertex % 2 == 0 && terminal_of_[vertex / 2] != kNoTerminal)
          terminals_[terminal].followers.push_back(terminal_of_[vertex / 2]);
        pending.insert(pending.end(), edges_[vertex].begin(), edges_[vertex].end());
      }
    }
    return std::move(terminals_);
  }

 private:
  uint32_t begin_of(const NodeRef& node) {
    const auto [entry, is_new] = numbers_.try_emplace(node, nodes_.size());
    if (is_new) {
      nodes_.push_back(node);
      terminal_of_.push_back(kNoTerminal);
      edges_.resize(edges_.size() + 2);
    }
    return 2 * entry->second;
  }

  uint32_t end_of(const NodeRef& node) { return begin_of(node) + 1; }

  void link(uint32_t from, uint32_t to) {
    work_.spend(2);
    edges_[from].push_back(to);
  }

  bool has_large_repeat(const Node* node) {
    if (node->kind != kSequence && node->kind != kChoice && node->kind != kRepeat) return false;
    if (const auto known = large_.find(node); known != large_.end()) return known->second;
    work_.descend();
    const auto has_one = [&](const Node* child) { return has_large_repeat(child); };
    const bool found = is_large_repeat(node) || std::ranges::any_of(node->children, has_one);
    return large_[node] = found;
  }

  void enclose(const NodeRef& node, const NodeRef& part) {
    link(begin_of(node), begin_of(part));
    link(end_of(part), end_of(node));
  }

  void connect_sequence(const NodeRef& node) {
    std::vector<uint32_t> before{begin_of(node)};
    for (const NodeRef& part : node->children) {
      for (uint32_t vertex : before) link(vertex, begin_of(part));
      if (!part->nullable) before.clear();
      before.push_back(end_of(part));
    }
    for (uint32_t vertex : before)
      if (vertex != begin_of(node)) link(vertex, end_of(node));
  }

  void connect_members(const NodeRef& node) {
    const NodeRef& separator = node->children.back();
    for (const NodeRef& item : std::span(node->children).first(node->item_count())) {
      enclose(node, item);
      link(end_of(item), begin_of(separator));
      link(end_of(separator), begin_of(item));
      if (separator->nullable) link(end_of(item), begin_of(node));
    }
  }

  void connect(const NodeRef& node) {
    if (node->kind == kEmpty) return;
    const bool is_whole =
        node->regular ? node->looks || !has_large_repeat(node)
                      : node->kind == kQuoted || node->kind == kMarker || node->kind == kTokens;
    if (is_whole) {
      terminal_of_[begin_of(node) / 2] = terminals_.size();
      NodeRef relaxed = without_length_bound(node);
      terminals_.push_back({relaxed, relaxed != node});
    } else if (node->kind == kSequence) {
      connect_sequence(node);
    } else if (node->kind == kMembers) {
      connect_members(node);
    } else if (node->kind == kRule) {
      enclose(node, body_of(node, work_));
    } else {
      for (const NodeRef& part : node->children) enclose(node, part);
      if (node->kind == kRepeat && node->at_most > 1)
        link(end_of(node->child()), begin_of(node->child()));
    }
  }

  Work& work_;
  Nodes nodes_;
  std::unordered_map<const Node*, uint32_t> numbers_;
  std::unordered_map<const Node*, bool> large_;
  std::vector<uint32_t> terminal_of_;
  Graph edges_;
  std::vector<Terminal> terminals_;
};

}  // namespace

std::vector<Terminal> terminals_of(const NodeRef& grammar, Work& work) {
  return FollowGraph(grammar, work).finish();
}

}  // namespace gramask
