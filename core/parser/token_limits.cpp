// Limits on the tokens of a part. Once its tokens are spent, a part ends at the first token
// boundary at which it can.
//
// A regular part is a text item with a quota. Any other is one item that holds a parser state of
// its own, so each occurrence is judged as a whole, however many stacks it has. Wherever that state
// is complete, the item's tail stands beside it, and dropping the item ends the part.
//
// A limit acts between tokens only, and the shortest completions survive it. So masks and the
// matcher's own budget use the relaxed state, in which such a part is an ordinary call.
#include "parser/builder.h"

namespace gramask {

const Item* Parser::limited(const State* part, uint32_t quota, const Item* tail) {
  return items_.intern({.kind = ItemKind::kLimited, .quota = quota, .subject = part, .tail = tail});
}

const Item* Parser::counted_text(const Item* text) {
  ItemKey key = *text;
  if (key.quota > 1) --key.quota;
  if (key.kind == ItemKind::kText && key.quota == 1) {
    if (key.term()->nullable) return key.tail;
    if (key.tail->kind == ItemKind::kEnding) {
      const Term* rest = terms_.both(key.term(), key.tail->term());
      if (terms_.is_live(rest)) return items_.text(rest, key.quoting(), 1, key.tail->tail);
    }
  }
  return items_.intern(key);
}

const State* Parser::end_of_token(const State* state) {
  const auto is_limited = [](const Edge& edge) {
    return edge.item->quota && (edge.item->is_text() || edge.item->kind == ItemKind::kLimited);
  };
  if (std::ranges::none_of(state->edges, is_limited) || !options_.counts_tokens) return state;
  return rare_transitions_.get(state, UINT64_MAX, [&] {
    work_.descend(4 * state->edges.size());
    Builder next(*this);
    for (const Edge& edge : state->edges) {
      const auto [item, parent] = edge;
      if (!is_limited(edge) || item->is_text()) {
        next.add(is_limited(edge) ? counted_text(item) : item, parent);
        continue;
      }
      const uint32_t quota = std::max(item->quota - 1, 1u);
      if (quota == 1 && item->state()->nullable) continue;
      const State* part = end_of_token(item->state());
      if (!part->edges.empty()) next.add(limited(part, quota, item->tail), parent);
    }
    if (state->has_empty_stack) next.add(bottom_);
    return next.finish();
  });
}

}  // namespace gramask
