#include "scopes/lookahead.h"

#include <utility>

namespace gramask {

Ahead Ahead::anything() {
  Ahead all{.end = true, .whole_tokens = true};
  all.first.add(0, 255);
  return all;
}

void Ahead::operator|=(const Ahead& other) {
  first |= other.first;
  end |= other.end;
  whole_tokens |= other.whole_tokens;
}

Ahead Lookahead::of(const Item* item, int depth) {
  const Closure& closure = items_.closure(item);
  Ahead all{closure.first, closure.nullable, closure.whole_tokens};
  if (!closure.expects_action) return all;
  if (depth > kMostActionsInARow && !known_.find(item, 0)) return Ahead::anything();
  return known_.get(item, 0, [&] {
    work_.descend(10 + closure.scans.size() + closure.calls.size());
    const auto add = [&](Ahead head, const Item* then) {
      if (std::exchange(head.end, false)) all |= of(then, depth + 1);
      all |= head;
    };
    for (const Item* scan : closure.scans)
      if (scan->kind == ItemKind::kAction)
        add(is_slot(scan->node()) ? of(like(scan->node())) : Ahead{.end = true}, scan->tail);
    for (const Call& call : closure.calls)
      if (items_.closure(call.start).expects_action) add(of(call.start, depth + 1), call.then);
    return all;
  });
}

Ahead Lookahead::of(const State* state) {
  Ahead all{state->first, state->nullable, state->whole_tokens};
  if (!state->expects_action) return all;
  return known_.get(state, 0, [&] {
    work_.descend(4 * state->edges.size());
    for (const auto [item, parent] : state->edges) {
      Ahead own = of(item);
      if (std::exchange(own.end, false)) all |= of(parent);
      all |= own;
    }
    return all;
  });
}

}  // namespace gramask
