#include "nodes/special_text.h"

#include <unordered_map>

#include "nodes/build.h"
#include "nodes/rules.h"

namespace gramask {
namespace {

using enum NodeKind;

constexpr uint64_t kMaxRewritingWork = 200'000'000;

NodeRef special_text(const Node* part) {
  return intern({.kind = kSpecialText, .nullable = part->nullable, .children = {part}});
}

// Keeps the shape of a node, so the parser has the same literals, automata and calls as before.
class SpecialRewriter {
 public:
  explicit SpecialRewriter(Work& work) : work_(work) {}

  NodeRef rewritten(const Node* node) {
    if (const auto known = done_.find(node); known != done_.end()) return known->second;
    work_.descend(20 + 2 * node->children.size());
    NodeRef result = rewrite(node);
    return done_[node] = result;
  }

 private:
  NodeRef rewrite(const Node* node) {
    if (node->kind == kNothing) return node;
    if (node->regular && !node->plain) return special_text(node);
    switch (node->kind) {
      case kLiteral:
        return special_text(node);
      case kTokenLimited:
        return node->child()->regular ? special_text(node) : with_children(node, children_of(node));
      case kWords: {
        Nodes options;
        for (std::string_view word : node->words())
          options.push_back(word.empty() ? empty() : special_text(literal(word)));
        return choice(std::move(options));
      }
      case kSequence:
      case kChoice:
      case kRepeat:
      case kCall:
        return with_children(node, children_of(node));
      case kRule:
        return rules_of(node->child())[node->index];
      default:
        return node;
    }
  }

  Nodes children_of(const Node* node) {
    Nodes children;
    for (const Node* child : node->children) children.push_back(rewritten(child));
    return children;
  }

  const Nodes& rules_of(const Node* group) {
    if (!groups_.contains(group)) groups_.emplace(group, resolve_rules(children_of(group), work_));
    return groups_.at(group);
  }

  Work& work_;
  std::unordered_map<const Node*, NodeRef> done_;
  std::unordered_map<const Node*, Nodes> groups_;
};

}  // namespace

NodeRef with_special_tokens(NodeRef part, Allowance& allowance) {
  if (part->open) throw GrammarError("special tokens cannot be admitted past an unresolved ref");
  Work work;
  return work.run(allowance, kMaxRewritingWork,
                  [&] { return SpecialRewriter(work).rewritten(part); });
}

}  // namespace gramask
