// A parser for any context-free grammar, on a graph-structured stack (GSS) as in GLR and GLL.
//
// The naive algorithm keeps a set of stacks of items, and reads a byte by predicting calls,
// scanning, and returning to callers. Here that set is one state: an immutable, interned GSS node,
// whose edges are (item on top, state below). Edges with the same item are merged by uniting their
// parents, which bounds a state by the grammar's size under any ambiguity. A state holds no input
// offset, tail calls push nothing, and a star on top of itself is kept once. So states recur, their
// transitions are memoised, and a fork or a rollback copies a pointer.
#pragma once

#include <string_view>

#include "base/options.h"
#include "parser/counts.h"
#include "parser/distinct.h"
#include "vocabulary/vocabulary.h"

namespace gramask {

// One for each thread.
class Parser {
 public:
  Parser(Arena& arena, Work& work, Terms& terms, Items& items, const Vocabulary& vocabulary,
         const Options& options);

  class Builder;

  DistinctValues& distinct() { return distinct_; }
  const State* relaxed(const State* state) { return distinct_.relaxed(state); }
  const State* dead() const { return dead_; }
  Counts& counts() { return counts_; }

  // The state in which exactly what remains of this item's rule is to be read.
  const State* start(const Item* item) { return push(item, bottom_); }

  const State* push(const Item* item, const State* parent);
  const State* unite(const State* a, const State* b);

  const State* after_byte(const State* state, uint8_t byte) {
    if (!state->first.has(byte)) return dead_;
    if (const Published<const State*>* row = state->row) {
      if (const State* known = row[byte]) return known;
    } else {
      for (const Transition* t = state->transitions; t; t = t->next)
        if (t->first <= byte && byte <= t->last) return t->target;
    }
    ByteRange alike;
    return learn_byte(state, byte, alike);
  }

  // A byte of a special token, which only markers and special texts read.
  const State* after_special_byte(const State* state, uint8_t byte);
  // A byte of a stop token, which only markers read.
  const State* after_stop_byte(const State* state, uint8_t byte);

  const State* after_bytes(const State* state, std::string_view bytes);
  const State* after_token(const State* state, TokenId token);
  // For a special token that ends the output, whether or not the vocabulary says so.
  const State* after_stop_token(const State* state, TokenId token);

  // Takes bytes off the front of `bytes` until an action can come next.
  const State* up_to_action(const State* state, std::string_view& bytes);

  const State* after_action(const State* state, const Node* action) {
    ByteRange unused;
    return after_symbol(state, {Symbol::kAction, reinterpret_cast<uintptr_t>(action)}, unused);
  }

  // The part of `after_token` that comes from token-set nodes.
  const State* after_whole_token(const State* state, TokenId token) {
    ByteRange unused;
    return state->whole_tokens ? after_symbol(state, {Symbol::kToken, token}, unused) : dead_;
  }

  // Counts the token that just ended against each token-limited part, and ends those that have no
  // tokens left.
  const State* end_of_token(const State* state);

  // The nodes of these kinds that can come next.
  std::vector<const Node*> token_sets(const State* state) {
    return upcoming(state, ItemKind::kTokens);
  }
  std::vector<const Node*> actions(const State* state) {
    return upcoming(state, ItemKind::kAction);
  }

 private:
  // A byte, a byte of a special or a stop token, one whole token, or an action node.
  struct Symbol {
    enum Kind : uint32_t { kByte, kSpecialByte, kStopByte, kToken, kAction } kind;
    uint64_t value;

    // Of a state or a closure, for a symbol other than a byte.
    bool may_follow(const auto& place) const {
      return kind == kAction ? place.expects_action : place.whole_tokens;
    }
  };

  struct Prediction {
    uint64_t order;
    Call call;
    const State* parent;
  };

  const State* intern(List<Edge> edges, bool has_empty_stack);
  State new_state(List<Edge> edges, bool has_empty_stack);
  const State* after_symbol(const State* state, Symbol symbol, ByteRange& alike);
  const State* learn_byte(const State* state, uint8_t byte, ByteRange& alike);
  const State* advance(const State* state, Symbol symbol, ByteRange& alike);
  const Item* scan(const Item* item, Symbol symbol, ByteRange& alike);
  DistinctValues::Outcome scan(const OpenPart& part, Symbol symbol, ByteRange& alike);
  const State* after_some(const State* state, std::string_view& bytes);
  std::vector<const Node*> upcoming(const State* state, ItemKind kind);

  // token_limits.cpp
  const Item* limited(const State* part, uint32_t quota, const Item* tail);
  const Item* counted_text(const Item* text);

  // shortcuts.cpp
  const State* shortcut(const State* state, std::string_view& bytes);
  const State* shortcut_in_part(const Edge& edge, std::string_view& bytes);
  const Item* after_run(const Item* scan, std::string_view bytes);
  const Item* after_run(const OpenPart& part, std::string_view bytes);

  Arena& arena_;
  Work& work_;
  Terms& terms_;
  Items& items_;
  const Vocabulary& vocabulary_;
  const Options& options_;
  DistinctValues distinct_;
  InlineTable<State> table_;
  InlineMemo<const State*> unions_;
  Memo<const State*> rare_transitions_;
  Counts counts_;
  std::vector<Edge> edge_stack_;
  std::vector<Prediction> prediction_stack_;
  const State *dead_, *bottom_;
};

}  // namespace gramask
