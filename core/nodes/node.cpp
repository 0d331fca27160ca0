#include "nodes/node.h"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "base/hash.h"
#include "nodes/actions.h"

namespace gramask {
namespace {

constexpr size_t kMaxPlainWords = 32;

uint64_t hash_of(const NodeContent& content) {
  uint64_t hash = mix(static_cast<uint64_t>(content.kind) << 32 | content.index, uint64_t{0});
  hash = mix(hash, uint64_t{content.at_least} << 32 | content.at_most);
  for (const NodeRef& child : content.children) hash = mix(hash, child->hash);
  if (!content.text.empty()) hash = mix(hash, hash_values(std::span(content.text)));
  if (!content.data.empty()) hash = mix(hash, hash_values(std::span(content.data)));
  return hash;
}

void derive_flags(Node& node) {
  using enum NodeKind;
  const NodeKind kind = node.kind;
  node.regular = kind <= kAutomaton;
  node.plain = kind == kEmpty || kind == kLiteral || kind == kSequence || kind == kChoice ||
               (kind == kWords && node.word_count() <= kMaxPlainWords);
  node.looks = kind == kLookahead;
  node.open = kind == kRef;
  node.names_tokens = kind == kTokens;
  node.reads_specials = kind == kTokens || kind == kMarker || kind == kSpecialText;
  node.limits_tokens = kind == kTokenLimited;
  node.has_distinct = kind == kDistinct;
  node.min_values = kind == kScope ? node.at_least : 0;
  node.scoped = kind == kAction;
  uint64_t size = 1, weight = node.own_weight();
  for (const NodeRef& child : node.children) {
    node.regular &= child->regular;
    node.plain &= child->plain;
    node.looks |= child->looks && (kind == kSequence || kind == kChoice || kind == kRepeat);
    node.open |= child->open && kind != kGroup;
    node.names_tokens |= child->names_tokens;
    node.reads_specials |= child->reads_specials;
    node.limits_tokens |= child->limits_tokens;
    node.has_distinct |= child->has_distinct;
    node.min_values = std::max(node.min_values, child->min_values);
    node.scoped |= child->scoped;
    size += child->size;
    weight += child->weight;
  }
  node.weight = std::min<uint64_t>(weight, kUnbounded);
  node.size = std::min<uint64_t>(size, kUnbounded);
}

bool holds_function(const Node* node) {
  return node->kind == NodeKind::kAction && function_of(node);
}

// A set of nodes, by linear probing. A cell holds the hash too, so that neither a miss nor growth
// reads a node: most nodes are in no CPU cache.
class NodeSet {
 public:
  const Node* find(uint64_t hash, const NodeContent& content) const {
    for (size_t i = wrap(hash); cells_[i].node; i = wrap(i + 1))
      if (cells_[i].hash == hash && static_cast<const NodeContent&>(*cells_[i].node) == content)
        return cells_[i].node;
    return nullptr;
  }

  // Comes before `insert`, which then cannot fail.
  void make_room() {
    if (4 * size_ < 3 * cells_.size()) return;
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(2 * cells_.size())))
      if (cell.node) place(cell);
  }

  void insert(const Node* node) {
    place({node->hash, node});
    ++size_;
  }

  // A later cell moves back into the gap if that lies between its home and itself.
  void erase(const Node* node) {
    size_t gap = wrap(node->hash);
    while (cells_[gap].node != node) gap = wrap(gap + 1);
    for (size_t i = wrap(gap + 1); cells_[i].node; i = wrap(i + 1))
      if (wrap(i - cells_[i].hash) >= wrap(i - gap)) cells_[std::exchange(gap, i)] = cells_[i];
    cells_[gap] = {};
    --size_;
  }

  size_t size() const { return size_; }

 private:
  struct Cell {
    uint64_t hash = 0;
    const Node* node = nullptr;
  };

  size_t wrap(uint64_t index) const { return index & (cells_.size() - 1); }

  void place(Cell cell) {
    size_t i = wrap(cell.hash);
    while (cells_[i].node) i = wrap(i + 1);
    cells_[i] = cell;
  }

  std::vector<Cell> cells_ = std::vector<Cell>(1 << 14);
  size_t size_ = 0;
};

}  // namespace

// A count only reaches zero, or leaves it, under the lock; so a look-up never finds a dying node.
class NodeStore {
 public:
  static NodeStore& instance() {
    static auto* store = new NodeStore;  // outlives every static NodeRef
    return *store;
  }

  NodeRef intern(NodeContent& content) {
    const uint64_t hash = hash_of(content);
    std::lock_guard lock(mutex_);
    if (const Node* known = nodes_.find(hash, content)) return known;
    nodes_.make_room();
    auto* node = new Node{std::move(content)};
    node->hash = hash;
    derive_flags(*node);
    if (holds_function(node)) host->retain(function_of(node));
    nodes_.insert(node);
    return node;
  }

  void release(const Node* node) {
    uint32_t count = node->references.load(std::memory_order_relaxed);
    while (count > 1)
      if (node->references.compare_exchange_weak(count, count - 1, std::memory_order_acq_rel))
        return;
    std::lock_guard lock(mutex_);
    const Node* dying = nullptr;  // a list through next_dying: chains may be very long
    drop(node, dying);
    while (dying) {
      auto* last = const_cast<Node*>(std::exchange(dying, dying->next_dying));
      for (NodeRef& child : last->children) drop(std::exchange(child.node_, nullptr), dying);
      if (holds_function(last)) host->release(function_of(last));
      delete last;
    }
  }

  size_t count() {
    std::lock_guard lock(mutex_);
    return nodes_.size();
  }

 private:
  NodeStore() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  void drop(const Node* node, const Node*& dying) {
    if (node->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    nodes_.erase(node);
    node->next_dying = std::exchange(dying, node);
  }

  std::mutex mutex_;
  NodeSet nodes_;
};

NodeRef::~NodeRef() {
  if (node_) NodeStore::instance().release(node_);
}

NodeRef intern(NodeContent content) { return NodeStore::instance().intern(content); }

size_t live_node_count() { return NodeStore::instance().count(); }

std::vector<const Node*> token_sets_in(const Node* grammar) {
  if (!grammar->names_tokens) return {};
  std::vector<const Node*> found;
  std::unordered_set<const Node*> seen;
  for (std::vector<const Node*> pending{grammar}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (!node->names_tokens || !seen.insert(node).second) continue;
    pending.insert(pending.end(), node->children.begin(), node->children.end());
    if (node->kind == NodeKind::kTokens) found.push_back(node);
  }
  return found;
}

size_t uncounted_bytes(const Node* grammar, uint32_t epoch) {
  size_t bytes = 0;
  for (std::vector<const Node*> pending{grammar}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->charged_to.load(std::memory_order_relaxed) == epoch) continue;
    node->charged_to.store(epoch, std::memory_order_relaxed);
    bytes += node->bytes();
    pending.insert(pending.end(), node->children.begin(), node->children.end());
  }
  return bytes;
}

}  // namespace gramask
