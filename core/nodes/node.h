// Grammar nodes: immutable, interned process-wide by content, and freed with their last reference.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gramask {

inline constexpr uint32_t kUnbounded = UINT32_MAX;

enum class NodeKind : uint8_t {
  kNothing,
  kEmpty,
  kLiteral,       // text
  kWords,         // text: sorted words end to end; data: where each starts, and the last ends
  kChars,         // data: first and last of each range, ascending
  kSequence,      // children
  kChoice,        // children
  kRepeat,        // one child, at_least, at_most
  kIntersection,  // children
  kComplement,    // one child
  kLookahead,     // one child
  kAutomaton,     // data: see automaton.h
  kQuoted,        // one child; text: a Quoting
  kTokenLimited,  // children: the part, and its ending if it has one; at_most
  kMarker,        // text
  kSpecialText,   // one child: a literal, a token-limited text, or regular and not plain
  kTokens,        // data: ids; children: a literal for each spelling; index: 1 if negated
  kMembers,       // children: elements, then the separator; text: modes; index: how many ordered
  kDistinct,      // one child; text: a ValueSyntax
  kScope,         // one child, at_least; text and data: its scarce values, as for kWords
  kCall,          // one child
  kRef,           // index
  kGroup,         // children: bodies whose refs name each other; see rules.h
  kRule,          // one child, a group; index
  kAction,        // index: an Action; data: a function; a slot's child is its `like`
};

// How often an element of a members node comes. Each occurrence of a kCounted one counts as a
// different element.
enum class Mode : uint8_t { kOptional, kRequired, kRepeated, kCounted };

// Added to a mode. An element that stands anywhere may also come before or between the ordered
// ones. An early one is required and does so too, and the plain unordered elements come after it.
inline constexpr uint8_t kAnywhere = 4, kEarly = 8, kPlacement = kAnywhere | kEarly;

struct Node;

class NodeRef {
 public:
  NodeRef() = default;
  NodeRef(const Node* node);
  NodeRef(const NodeRef& other) : NodeRef(other.node_) {}
  NodeRef(NodeRef&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  NodeRef& operator=(NodeRef other) noexcept {
    std::swap(node_, other.node_);
    return *this;
  }
  ~NodeRef();

  operator const Node*() const { return node_; }
  const Node* operator->() const { return node_; }

 private:
  friend class NodeStore;
  const Node* node_ = nullptr;
};

using Nodes = std::vector<NodeRef>;

// What identifies a node.
struct NodeContent {
  NodeKind kind;
  bool nullable = false;  // with lookaheads: where the text ends here
  uint32_t index = 0, at_least = 0, at_most = 0;
  Nodes children;
  std::string text;
  std::vector<uint32_t> data;

  bool operator==(const NodeContent&) const = default;
};

struct Node : NodeContent {
  bool regular;
  bool plain;           // regular, and only a few literals: the parser needs no automaton for it
  bool looks;           // has a lookahead that sees past its end
  bool open;            // has an unresolved ref
  bool names_tokens;    // has a token set
  bool reads_specials;  // has a token set, a marker or a special text
  bool limits_tokens;   // has a token-limited text
  bool has_distinct;    // has a distinct part
  bool scoped;          // has an action
  uint32_t min_values;  // the greatest `at_least` of its scopes
  uint32_t size;        // as a tree, saturating
  uint32_t weight;      // the same, of `own_weight`
  uint64_t hash;        // of the content alone; the same in every process, but for actions

  mutable std::atomic<uint32_t> references{0};
  mutable std::atomic<uint32_t> charged_to{0};  // the last epoch to count its bytes
  mutable const Node* next_dying = nullptr;

  const Node* child() const { return children[0]; }
  size_t word_count() const { return data.size() - 1; }
  std::string_view word(size_t i) const { return {text.data() + data[i], data[i + 1] - data[i]}; }
  std::vector<std::string_view> words() const {
    std::vector<std::string_view> all;
    for (size_t i = 0; i < word_count(); ++i) all.push_back(word(i));
    return all;
  }
  size_t element_count() const { return text.size(); }
  Mode mode(size_t element) const { return static_cast<Mode>(text[element] & ~kPlacement); }
  bool stands_anywhere(size_t element) const { return text[element] & kPlacement; }
  bool is_early(size_t element) const { return text[element] & kEarly; }
  size_t own_weight() const { return 1 + children.size() + data.size() / 2 + text.size() / 16; }
  size_t bytes() const {
    return sizeof(Node) + 48 + children.capacity() * 8 + text.size() + data.capacity() * 4;
  }
};

// The one node with this content. Front ends go through build.h, which keeps the invariants.
NodeRef intern(NodeContent content);

size_t live_node_count();

std::vector<const Node*> token_sets_in(const Node* grammar);

// The bytes of the nodes that this epoch has not counted yet.
size_t uncounted_bytes(const Node* grammar, uint32_t epoch);

inline NodeRef::NodeRef(const Node* node) : node_(node) {
  if (node) node->references.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace gramask
