// Items (dotted rules) and their closures, as in an Earley or LR parser.
//
// An item holds only what comes after the dot: a head, then a tail that is itself an item. Items
// are interned and built on first use, and each one can reach the end of its rule.
//
// An item whose head reads input is a scan. The other heads stand for more items. An item's closure
// lists the scans and the calls of rules that can come next. A call matches non-empty text only;
// where its rule is nullable, what follows it is in the closure too.
#pragma once

#include <unordered_map>

#include "automata/terms.h"
#include "base/byte_set.h"
#include "nodes/quoting.h"

namespace gramask {

struct Item;
struct Key;
struct MembersIndex;
struct State;
class NextElements;

// For each corner of a left-recursive rule, the items just after a leading call to it. Corner 0
// is the rule itself.
struct LeftCorners {
  List<List<const Item*>> after;
};

enum class ItemKind : uint8_t {
  kDone,  // the end of the rule
  // Scans:
  kLiteral,   // `low` bytes at `subject`
  kMarker,    // a literal that special tokens may spell too
  kSpecial,   // the same, but not stop tokens
  kText,      // a regular term, as UTF-8 or with the escapes of a quoting
  kPartial,   // a kText in the middle of one character; see spelling.cpp
  kKeys,      // the keys of a members node; see members.h
  kTokens,    // a token-set node
  kAction,    // an action node
  kDistinct,  // a distinct part in progress; see distinct.h
  kLimited,   // a token-limited part in progress that is not regular; see token_limits.cpp
  // Expanded by the closure:
  kNode,      // a node; of a sequence, the children from `low` on
  kRepeat,    // a node, `low` to `high` times
  kMembers,   // see members.h
  kScopeEnd,  // of the scope `subject`, whose last value is `detail`
  kEnding,    // after a token-limited text, whose ending is the term `subject`
  kStart,     // the start of a left-recursive rule; see left_recursion.cpp
  kClimb,     // what follows one of its left corners
};

// Compared and hashed as bytes, so it has no padding.
struct ItemKey {
  ItemKind kind;
  uint8_t phase = 0, digits = 0, settled = 0;
  uint32_t quota = 0;  // under a token limit: one more than the tokens that may still end in it
  uint32_t low = 0, high = 0;
  const void *subject = nullptr, *detail = nullptr;
  const Item* tail = nullptr;

  const Node* node() const { return static_cast<const Node*>(subject); }
  const Term* term() const { return static_cast<const Term*>(subject); }
  const uint8_t* bytes() const { return static_cast<const uint8_t*>(subject); }
  const Quoting& quoting() const { return *static_cast<const Quoting*>(detail); }
  // A part in progress has a parser state of its own.
  bool has_state() const { return kind == ItemKind::kDistinct || kind == ItemKind::kLimited; }
  const State* state() const { return static_cast<const State*>(subject); }
  bool is_literal() const { return kind >= ItemKind::kLiteral && kind <= ItemKind::kSpecial; }
  bool admits_specials() const {
    return is_text() ? quoting().admits_specials : is_literal() && kind != ItemKind::kLiteral;
  }
  bool reads_bytes() const { return is_literal() || is_text(); }
  bool is_text() const { return kind == ItemKind::kText || kind == ItemKind::kPartial; }
};
static_assert(std::has_unique_object_representations_v<ItemKey>);

struct Call {
  const Item *start, *then;
  const Node* distinct;  // the node, if this is no rule but a distinct part
  uint32_t quota = 0;    // if this is a token-limited part
};

struct Closure {
  ByteSet first;  // the FIRST set: every byte that can come next, and maybe more
  List<const Item*> scans;
  List<Call> calls;
  uint64_t work = 0;              // that it took
  uint32_t rank = 0;              // above that of every rule that it calls
  bool nullable = false;          // the rule can end here
  bool whole_tokens = false;      // a token set, or what admits special tokens, can come next
  bool bars_specials = false;     // a scan that does not admit them can come next
  bool expects_action = false;    // an action can come next
  bool expects_distinct = false;  // a distinct part can begin or go on
  bool counts_rounds = false;     // the next byte can leave such an item on the stack
};

struct Item : ItemKey {
  uint32_t serial;
  bool counted : 1;        // `clamp` may change it
  bool is_star : 1;        // like `x*`: twice in a row matches no more than once does
  bool has_values : 1;     // of distinct parts, or a kLimited: what a relaxed state forgets
  bool ranged : 1;         // has a count, and so may cover a similar item
  bool counts_rounds : 1;  // has a count that the parser keeps, and no automaton
  Published<const Closure*> closure;
  Published<const Item*> clamped;
  InlineBucket items, states, steps;

  bool is_done() const { return kind == ItemKind::kDone; }
};

// One for each thread. The nodes that it is given must outlive it.
class Items {
 public:
  Items(Arena& arena, Work& work, Terms& terms, bool sorts_keys);

  const Item* done() const { return done_; }
  const Item* at(const Node* node, const Item* tail);
  const Item* text(const Term* term, const Quoting& quoting, uint32_t quota, const Item* tail);
  const Item* intern(const ItemKey& key);

  const Closure& closure(const Item* item) {
    const Closure* known = item->closure;
    if (!known) return *compute_closure(item);
    work_.spare(known->work);
    return *known;
  }

  // Where a scan leads on `byte`, or null. Narrows `alike` to bytes that lead to the same place.
  const Item* read(const Item* scan, int byte, ByteRange& alike);

  // A literal or marker without its first `count` bytes.
  const Item* skip(const Item* literal, uint32_t count);

  // Where an item of keys leads on the first of these bytes, and on more until a key ends; or null.
  const Item* read_keys(const Item* keys, std::string_view& bytes);
  // The literals that an item of keys stands for.
  std::vector<const Item*> each_key(const Item* keys);
  NextElements next_elements(const Item* members);
  // What is left of an element once `offset` bytes of its key are read.
  const Item* in_key(const NextElements& elements, const Key& key, size_t offset);

  // The head of a scan, without its tail.
  const Item* alone(const Item* scan);

  // An item that no single token can tell from this one: counts out of a token's reach are dropped.
  const Item* clamp(const Item* item);

 private:
  // Whether the head of an item can match the empty text.
  using Nullable = bool;

  // items.cpp
  Item new_item(const ItemKey& key);
  const Quoting& shared(const Quoting& quoting);
  const Item* literal(ItemKind kind, std::string_view bytes, const Item* tail);
  const Item* repeat(const Node* body, uint32_t at_least, uint32_t at_most, const Item* tail);
  const Item* limited_text(const Node* limited, const Quoting& quoting, const Item* tail);
  const Item* scope_end(const Node* scope, const Item* tail);
  const Item* child_onward(const Node* sequence, uint32_t index, const Item* tail);

  // closure.cpp
  const Closure* compute_closure(const Item* item);
  Nullable predict_head(const Item* item);
  void predict_node(const Node* node, const Item* tail);
  Nullable predict_children(const Node* sequence, uint32_t from, const Item* tail);
  void add_first(const Item* scan, ByteSet& first);

  // members.cpp
  const Item* members_start(const Node* members, const Item* tail);
  MembersIndex make_index(const Node* members);
  const MembersIndex& index_of(const Node* members);
  const Item* after_element(const NextElements& elements, uint32_t element);
  Nullable predict_members(const Item* item);

  // left_recursion.cpp
  const Item* start_of(const Node* callee);
  const Node* body(const Node* rule);
  void predict_left_corners(const Node* rule);
  void predict_climb(const Item* climb);

  // spelling.cpp
  void add_first_of_text(const Item* scan, ByteSet& first);
  const Item* read_text(const Item* scan, int byte, ByteRange& alike);
  const Item* read_partial(const Item* scan, int byte, ByteRange& alike);
  const Item* read_char(const Item* scan, uint32_t code);
  const Item* partial(ItemKey key);

  // A call found while a closure is computed; its rule's start is looked up afterwards.
  struct PredictedCall {
    const Node* callee;
    const Item* then;
  };

  Arena& arena_;
  Work& work_;
  Terms& terms_;
  const uint32_t max_token_length_;
  const bool sorts_keys_;
  InlineTable<Item> table_;
  Memo<const MembersIndex*> indexes_;
  Table<List<uint64_t>> used_sets_;
  Table<Quoting> quotings_;
  std::unordered_map<const Node*, NodeRef> bodies_;
  const Item* done_;

  // What the `predict_` functions have found so far, and the items that they have yet to expand.
  std::vector<const Item*> scans_, pending_;
  std::vector<PredictedCall> calls_;
  std::vector<uint64_t> used_;
};

}  // namespace gramask
