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
    use_of(grammar);
    for (uint32_t use = 0; use < uses_.size(); ++use)
      if (uses_[use].terminal == kNoTerminal) connect(use);
  }

  std::vector<Terminal> finish() {
    std::vector<uint32_t> seen_for(edges_.size(), kNoTerminal), pending;
    for (uint32_t use = 0; use < uses_.size(); ++use) {
      const uint32_t terminal = uses_[use].terminal;
      if (terminal == kNoTerminal) continue;
      for (pending = {end_of(use)}; !pending.empty();) {
        const uint32_t vertex = pending.back();
        pending.pop_back();
        work_.spend(1);
        if (std::exchange(seen_for[vertex], terminal) == terminal) continue;
        if (vertex % 2 == 0 && uses_[vertex / 2].terminal != kNoTerminal)
          terminals_[terminal].followers.push_back(uses_[vertex / 2].terminal);
        pending.insert(pending.end(), edges_[vertex].begin(), edges_[vertex].end());
      }
    }
    return std::move(terminals_);
  }

 private:
  struct Use {
    NodeRef node;
    uint32_t terminal;
  };

  static uint32_t begin_of(uint32_t use) { return 2 * use; }
  static uint32_t end_of(uint32_t use) { return 2 * use + 1; }

  // Each use of a terminal is one of its own, which narrows what can follow it. Others are shared.
  uint32_t use_of(const NodeRef& node) {
    uint32_t terminal = kNoTerminal;
    if (is_terminal(node)) {
      terminal = terminals_.size();
      NodeRef relaxed = without_length_bound(node);
      terminals_.push_back({relaxed, relaxed != node});
    } else if (const auto [entry, is_new] = shared_.try_emplace(node, uses_.size()); !is_new) {
      return entry->second;
    }
    uses_.push_back({node, terminal});
    edges_.resize(edges_.size() + 2);
    return uses_.size() - 1;
  }

  bool is_terminal(const Node* node) {
    if (node->regular) return node->kind != kEmpty && (node->looks || !has_large_repeat(node));
    return node->kind == kQuoted || node->kind == kMarker || node->kind == kTokens;
  }

  bool has_large_repeat(const Node* node) {
    if (node->kind != kSequence && node->kind != kChoice && node->kind != kRepeat) return false;
    if (const auto known = large_.find(node); known != large_.end()) return known->second;
    work_.descend();
    const auto has_one = [&](const Node* child) { return has_large_repeat(child); };
    const bool found = is_large_repeat(node) || std::ranges::any_of(node->children, has_one);
    return large_[node] = found;
  }

  void link(uint32_t from, uint32_t to) {
    work_.spend(2);
    edges_[from].push_back(to);
  }

  uint32_t enclose(uint32_t whole, const NodeRef& node) {
    const uint32_t part = use_of(node);
    link(begin_of(whole), begin_of(part));
    link(end_of(part), end_of(whole));
    return part;
  }

  void connect_sequence(uint32_t whole, const Node* node) {
    std::vector<uint32_t> before{begin_of(whole)};
    for (const NodeRef& child : node->children) {
      const uint32_t part = use_of(child);
      for (uint32_t vertex : before) link(vertex, begin_of(part));
      if (!child->nullable) before.clear();
      before.push_back(end_of(part));
    }
    for (uint32_t vertex : before)
      if (vertex != begin_of(whole)) link(vertex, end_of(whole));
  }

  void connect_members(uint32_t whole, const Node* node) {
    const uint32_t separator = use_of(node->children.back());
    link(end_of(separator), begin_of(whole));
    for (size_t i = 0; i < node->element_count(); ++i) {
      const uint32_t element = enclose(whole, node->children[i]);
      link(end_of(element), begin_of(separator));
      if (node->children.back()->nullable) link(end_of(element), begin_of(whole));
    }
  }

  void connect(uint32_t whole) {
    const Node* node = uses_[whole].node;
    if (node->kind == kSequence) return connect_sequence(whole, node);
    if (node->kind == kMembers) return connect_members(whole, node);
    for (const NodeRef& child :
         node->kind == kRule ? Nodes{body_of(node, work_)} : node->children) {
      const uint32_t part = enclose(whole, child);
      if (node->kind == kRepeat && node->at_most > 1) link(end_of(part), begin_of(part));
    }
  }

  Work& work_;
  std::vector<Use> uses_;
  std::unordered_map<const Node*, uint32_t> shared_;
  std::unordered_map<const Node*, bool> large_;
  Graph edges_;
  std::vector<Terminal> terminals_;
};

}  // namespace

std::vector<Terminal> terminals_of(const NodeRef& grammar, Work& work) {
  return FollowGraph(grammar, work).finish();
}

}  // namespace gramask
