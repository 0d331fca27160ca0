// A group's text says which members are nullable; its data, which may be left-recursive.
#include "nodes/rules.h"

#include <unordered_map>
#include <unordered_set>

#include "base/hash.h"
#include "nodes/build.h"
#include "nodes/components.h"

namespace gramask {
namespace {

using enum NodeKind;

constexpr uint64_t kMaxWork = 100'000'000, kWorkPerRule = 60;

constexpr uint32_t kLargestInlined = 2000;  // an inlined rule is copied at each use

// Rebuilds the open part of a node. `replace` gives the replacement of a node, or null to go
// inside.
template <class Replace>
class Rewriter {
 public:
  Rewriter(Work& work, Replace replace) : work_(work), replace_(replace) {}

  NodeRef operator()(const Node* node) {
    if (!node->open) return node;
    if (const auto known = done_.find(node); known != done_.end()) return known->second;
    work_.descend(20 + 2 * node->children.size());
    NodeRef result = replace_(node);
    if (!result) {
      Nodes children;
      children.reserve(node->children.size());
      for (const Node* child : node->children) children.push_back((*this)(child));
      result = with_children(node, std::move(children));
    }
    return done_[node] = result;
  }

 private:
  Work& work_;
  Replace replace_;
  std::unordered_map<const Node*, NodeRef> done_;
};

template <class Lookup>
NodeRef substitute(const Node* node, Work& work, Lookup lookup) {
  return Rewriter(work, [&](const Node* part) {
    return part->kind == kRef ? NodeRef(lookup(part->index)) : NodeRef();
  })(node);
}

// What is known of the texts that a node matches; each level implies those before it.
enum Level : uint8_t { kNoText, kSomeText, kEmptyText };

class Resolver {
 public:
  Resolver(Nodes bodies, Work& work) : work_(work), bodies_(std::move(bodies)) {}

  Nodes resolve() {
    const size_t given = bodies_.size();
    work_.spend(kWorkPerRule * given);
    promote_calls();
    for (uint32_t i = 0; i < given; ++i) limit_once(i);
    find_levels();
    for (uint32_t i = 0; i < bodies_.size(); ++i) bodies_[i] = without_endless_rules(i);
    resolved_.resize(bodies_.size());
    graph_ = references();
    for (const auto& component : components(graph_)) {
      if (is_cyclic(graph_, component)) {
        resolve_group(component);
        continue;
      }
      const uint32_t i = component[0];
      NodeRef body = substitute(bodies_[i], work_, [&](uint32_t j) { return resolved_[j]; });
      const bool inlined = i < given && body->regular && body->size <= kLargestInlined;
      resolved_[i] = inlined ? body : call(body);
    }
    resolved_.resize(given);
    return resolved_;
  }

 private:
  // A call on a cycle must be a member of the group, or left recursion could hide in it.
  void promote_calls() {
    const size_t given = bodies_.size();
    Nodes originals;  // keeps alive what the rewriter has seen
    Rewriter promote(work_, [&](const Node* node) -> NodeRef {
      if (node->kind == kRef && node->index >= given)
        throw GrammarError("ref(" + std::to_string(node->index) + ") names no rule");
      if (node->kind != kCall) return node->kind == kRef ? node : nullptr;
      bodies_.push_back(node->child());
      return ref(bodies_.size() - 1);
    });
    for (size_t i = 0; i < bodies_.size(); ++i) {
      const Node* body = originals.emplace_back(bodies_[i]);
      NodeRef promoted = promote(body->kind == kCall && body->open ? body->child() : body);
      bodies_[i] = std::move(promoted);
    }
  }

  // Where a token-limited rule begins or ends with itself, the inner limit ends nothing that the
  // outer one does not. So a list recurs without a limit for each of its items.
  void limit_once(uint32_t rule) {
    const NodeRef limited = bodies_[rule];
    if (limited->kind != kTokenLimited || !limited->open) return;
    const NodeRef own = ref(rule), unlimited = ref(bodies_.size());
    const NodeRef body =
        with_outer(with_outer(limited->child(), true, own, unlimited), false, own, unlimited);
    if (body == limited->child()) return;
    bodies_.push_back(body);
    bodies_[rule] = token_limited(unlimited, limited->at_most);
  }

  // The node with `to` wherever `from` is its first part, or else its last.
  NodeRef with_outer(const Node* node, bool is_first, const Node* from, const Node* to) {
    if (node == from) return to;
    const bool is_optional = node->kind == kRepeat && node->at_most == 1;
    if (!node->open || (node->kind != kSequence && node->kind != kChoice && !is_optional))
      return node;
    work_.descend(20 + 2 * node->children.size());
    Nodes parts = node->children;
    for (NodeRef& part : parts)
      if (node->kind != kSequence || &part == (is_first ? &parts.front() : &parts.back()))
        part = with_outer(part, is_first, from, to);
    return with_children(node, std::move(parts));
  }

  // The refs in a node, in order of appearance; if `leading`, those that can come first.
  void collect_refs(const Node* node, bool leading, std::unordered_set<const Node*>& seen,
                    std::vector<uint32_t>& found) {
    if (!node->open || !seen.insert(node).second) return;
    work_.descend(6 + node->children.size());
    if (node->kind == kRef) found.push_back(node->index);
    for (const Node* child : node->children) {
      collect_refs(child, leading, seen, found);
      if (leading && node->kind == kSequence && level_of(child) != kEmptyText) break;
    }
  }

  std::vector<uint32_t> refs_of(uint32_t rule, bool leading) {
    std::unordered_set<const Node*> seen;
    std::vector<uint32_t> found;
    collect_refs(bodies_[rule], leading, seen, found);
    return found;
  }

  // The left-corner transform would lose a token limit that lies on the cycle.
  void refuse_limited_corners(const std::unordered_set<uint32_t>& cycle) {
    std::unordered_set<const Node*> leading, within_limits;
    std::vector<uint32_t> found;
    for (uint32_t rule : cycle) collect_refs(bodies_[rule], true, leading, found);
    found.clear();
    for (const Node* node : leading)
      if (node->kind == kTokenLimited) collect_refs(node, true, within_limits, found);
    if (std::ranges::any_of(found, [&](uint32_t rule) { return cycle.contains(rule); }))
      throw GrammarError(
          "a rule with max_tokens is left-recursive through another rule or an optional part; put "
          "max_tokens on a new rule that only names it");
  }

  Graph references() {
    Graph graph;
    for (uint32_t i = 0; i < bodies_.size(); ++i) graph.push_back(refs_of(i, false));
    return graph;
  }

  Level level_of(const Node* node) {
    if (node->nullable) return kEmptyText;
    if (!node->open) return node->kind == kNothing ? kNoText : kSomeText;
    if (node->kind == kRef) return levels_[node->index];
    if (const auto known = node_levels_.find(node); known != node_levels_.end())
      return known->second;
    work_.descend(6 + node->children.size());
    Level level = node->kind == kChoice ? kNoText : kEmptyText;
    if (node->kind == kMembers) {
      uint64_t possible = 0;
      level = kSomeText;
      for (size_t i = 0; i < node->element_count(); ++i) {
        const bool matches = level_of(node->children[i]) != kNoText;
        if (matches) possible += node->mode(i) == Mode::kCounted ? kUnbounded : 1;
        if (!matches && node->mode(i) == Mode::kRequired) level = kNoText;
      }
      if (possible < node->at_least) level = kNoText;
    } else {
      for (const Node* child : node->children) {
        const Level part = level_of(child);
        level = node->kind == kChoice ? std::max(level, part) : std::min(level, part);
      }
    }
    return node_levels_[node] = level;
  }

  void forget_node_levels() { decltype(node_levels_)().swap(node_levels_); }

  // The least fixed point: a rule is looked at again whenever one that it uses rises.
  void find_levels() {
    const Graph uses = references();
    Graph users(uses.size());
    for (uint32_t i = 0; i < uses.size(); ++i)
      for (uint32_t used : uses[i]) users[used].push_back(i);
    levels_.assign(uses.size(), kNoText);
    std::vector<uint32_t> queue;
    for (const auto& component : components(uses))
      queue.insert(queue.end(), component.begin(), component.end());
    std::vector<bool> queued(uses.size(), true);
    for (size_t next = 0; next < queue.size(); ++next) {
      const uint32_t rule = queue[next];
      queued[rule] = false;
      const Level level = level_of(bodies_[rule]);
      forget_node_levels();
      if (level == levels_[rule]) continue;
      levels_[rule] = level;
      for (uint32_t user : users[rule])
        if (!queued[user]) queued[user] = true, queue.push_back(user);
    }
    has_endless_rules_ = std::ranges::count(levels_, kNoText);
  }

  NodeRef without_endless_rules(uint32_t rule) {
    if (!has_endless_rules_) return bodies_[rule];
    return substitute(bodies_[rule], work_,
                      [&](uint32_t i) { return levels_[i] == kNoText ? nothing() : ref(i); });
  }

  // Members are numbered in the order of a search from the one of least shape, so that a group is
  // the same node whatever its rules were called and however they were listed.
  std::vector<uint32_t> canonical_order(const std::vector<uint32_t>& component) {
    const auto shape = [&](uint32_t rule) {
      const auto anonymous = [&](uint32_t i) { return resolved_[i] ? resolved_[i] : ref(0); };
      return substitute(bodies_[rule], work_, anonymous)->hash;
    };
    std::pair<uint64_t, uint32_t> entry{UINT64_MAX, component[0]};
    if (component.size() > 1)
      for (uint32_t rule : component) entry = std::min(entry, {shape(rule), rule});
    std::vector<uint32_t> order{entry.second};
    std::unordered_set<uint32_t> seen{entry.second};
    for (size_t i = 0; i < order.size(); ++i)
      for (uint32_t next : graph_[order[i]])
        if (!resolved_[next] && seen.insert(next).second) order.push_back(next);
    return order;
  }

  void resolve_group(const std::vector<uint32_t>& component) {
    const std::vector<uint32_t> order = canonical_order(component);
    std::unordered_map<uint32_t, uint32_t> place;
    for (uint32_t i = 0; i < order.size(); ++i) place[order[i]] = i;
    NodeContent group{.kind = kGroup};
    Graph begins_with;
    for (uint32_t rule : order) {
      group.children.push_back(substitute(bodies_[rule], work_, [&](uint32_t i) {
        return resolved_[i] ? resolved_[i] : ref(place.at(i));
      }));
      group.text.push_back(levels_[rule] == kEmptyText);
      auto& leading = begins_with.emplace_back();
      for (uint32_t i : refs_of(rule, true))
        if (!resolved_[i]) leading.push_back(place.at(i));
    }
    group.data.resize(order.size());
    for (const auto& cycle : components(begins_with)) {
      if (!is_cyclic(begins_with, cycle)) continue;
      std::unordered_set<uint32_t> corners;
      bool limits_tokens = false;
      for (uint32_t member : cycle) {
        group.data[member] = true;
        corners.insert(order[member]);
        limits_tokens |= bodies_[order[member]]->limits_tokens;
      }
      if (limits_tokens) refuse_limited_corners(corners);
    }
    const NodeRef node = intern(std::move(group));
    for (uint32_t i = 0; i < order.size(); ++i) resolved_[order[i]] = rule_of(node, i);
  }

  Work& work_;
  Nodes bodies_, resolved_;
  Graph graph_;
  std::vector<Level> levels_;
  std::unordered_map<const Node*, Level> node_levels_;
  bool has_endless_rules_ = false;
};

}  // namespace

Nodes resolve_rules(Nodes bodies, Work& work) {
  return Resolver(std::move(bodies), work).resolve();
}

Nodes rules(Nodes bodies, Allowance& allowance) {
  try {
    Work work;
    return work.run(allowance, kMaxWork, [&] { return resolve_rules(std::move(bodies), work); });
  } catch (const LimitError&) {
    throw LimitError(
        "these rules are too many or nested too deeply to link within a fixed bound; simplify "
        "them");
  }
}

NodeRef rule_of(const Node* group, uint32_t index) {
  return intern(
      {.kind = kRule, .nullable = group->text[index] != 0, .index = index, .children = {group}});
}

NodeRef body_of(const Node* rule, Work& work) {
  const Node* group = rule->child();
  return substitute(group->children[rule->index], work,
                    [&](uint32_t i) { return rule_of(group, i); });
}

bool is_left_recursive(const Node* callee) {
  return callee->kind == kRule && callee->child()->data[callee->index];
}

}  // namespace gramask
