#include "parser/counts.h"

#include <functional>

#include "automata/antichain.h"
#include "parser/parser.h"

namespace gramask {
namespace {

using enum ItemKind;

constexpr int kDeepest = 12;  // stacks are compared and changed down to this many items

Count count_of(const Item* item) { return {item->low, item->high}; }

// Equal but for their tails and their counts, which a text keeps in its term. A text under a limit
// on tokens ends as soon as it can, so a larger term might read less.
bool are_alike(const Item* a, const Item* b) {
  if (a->kind != b->kind) return false;
  if (a->kind == kRepeat) return a->subject == b->subject;
  ItemKey key = *a;
  key.tail = b->tail;
  if (a->kind == kText && !a->quota) key.subject = b->subject;
  return !std::memcmp(&key, static_cast<const ItemKey*>(b), sizeof key);
}

bool can_skip(const Item* item) {
  if (item->kind == kText)
    return item->term()->nullable && !item->term()->looks && !item->quoting().is_quoted();
  if (item->kind == kRepeat) return item->low == 0;
  return item->kind == kNode &&
         std::all_of(item->node()->children.begin() + item->low, item->node()->children.end(),
                     [](const Node* child) { return child->nullable; }) &&
         item->node()->kind == NodeKind::kSequence;
}

}  // namespace

Counts::Counts(Arena& arena, Work& work, Terms& terms, Items& items, Parser& parser)
    : work_(work),
      terms_(terms),
      items_(items),
      parser_(parser),
      covered_(arena),
      overlapping_(arena),
      ambiguous_(arena),
      item_bounds_(arena),
      state_bounds_(arena) {}

bool Counts::covers(const Item* a, const Item* b) {
  for (; a != b; a = a->tail) {
    work_.spend(1);
    if (are_alike(a, b) && (a->kind == kText     ? terms_.covers(a->term(), b->term())
                            : a->kind == kRepeat ? count_of(a).covers(count_of(b))
                                                 : true)) {
      b = b->tail;
    } else if (!can_skip(a)) {
      return false;
    }
  }
  return true;
}

bool Counts::covers(const Edge& a, const Edge& b, int depth) {
  return covers(a.item, b.item) && covers(a.parent, b.parent, depth + 1);
}

bool Counts::covers(const State* a, const State* b, int depth) {
  if (a == b) return true;
  if (!a->ranged || depth > kDeepest || b->has_empty_stack > a->nullable) return false;
  return covered_.get(a, b, [&] {
    work_.descend(4);
    return std::ranges::all_of(b->edges, [&](const Edge& edge) {
      return std::ranges::any_of(a->edges, [&](const Edge& e) { return covers(e, edge, depth); });
    });
  });
}

const Item* Counts::joined(const Item* a, const Item* b) {
  work_.descend();
  if (a == b) return a;
  if (!are_alike(a, b)) return nullptr;
  ItemKey key = *a;
  if (a->tail != b->tail) {
    if (a->subject != b->subject || a->low != b->low || a->high != b->high) return nullptr;
    if (!(key.tail = joined(a->tail, b->tail))) return nullptr;
  } else if (a->kind == kText) {
    if (!(key.subject = terms_.joined(a->term(), b->term()))) return nullptr;
  } else {
    const auto count = count_of(a).joined(count_of(b));
    if (!count) return nullptr;
    key.low = count->low, key.high = count->high;
  }
  return items_.intern(key);
}

bool Counts::prune(Scratch<Edge>& edges) {
  const auto is_ranged = [](const Edge& edge) { return edge.item->ranged; };
  if (std::ranges::count_if(edges.values(), is_ranged) < 2) return false;
  const size_t count = std::ranges::partition(edges.values(), std::not_fn(is_ranged)).size();
  keep_antichain(
      edges, edges.size() - count, [](const Edge&) { return 0; },
      [&](const Edge& a, const Edge& b) { return covers(a, b, 0); },
      [&](const Edge& a, const Edge& b) {
        const Item* both = a.parent == b.parent ? joined(a.item, b.item) : nullptr;
        return both ? std::optional(Edge{both, a.parent}) : std::nullopt;
      });
  return true;
}

// Tries a run of one letter, since only letters begin enough tokens to make a walk costly.
bool Counts::rounds_overlap(const Node* body) {
  constexpr int kLongestTried = 12;
  return overlapping_.get(body, 0, [&] {
    const State* start = parser_.start(items_.at(body, items_.done()));
    for (const State* state : {start, parser_.after_byte(start, 'E')}) {
      for (int i = 0; i < kLongestTried && state != parser_.dead(); ++i) {
        const State* next = parser_.after_byte(state, 'e');
        if (state != start && state->nullable && next != parser_.dead()) return true;
        state = next;
      }
    }
    return false;
  });
}

bool Counts::is_ambiguous(const Item* item) {
  for (; item->counts_rounds; item = item->tail) {
    if (item->kind == kRepeat && rounds_overlap(item->node())) return true;
    if (item->kind != kText && !can_skip(item)) break;
  }
  return false;
}

bool Counts::is_ambiguous(const State* state) {
  if (!state->counts_rounds) return false;
  return is_ambiguous(state, 0) || is_ambiguous(parser_.after_byte(state, 'e'), 0);
}

bool Counts::is_ambiguous(const State* state, int depth) {
  if (!state->counts_rounds || depth > kDeepest) return false;
  return ambiguous_.get(state, depth, [&] {
    work_.descend(4);
    return std::ranges::any_of(state->edges, [&](const Edge& edge) {
      const bool may_end = edge.item->closure->nullable ||
                           (edge.item->kind == kText && !edge.item->quoting().is_quoted());
      return is_ambiguous(edge.item) || (may_end && is_ambiguous(edge.parent, depth + 1));
    });
  });
}

Bounds<Item> Counts::bounds(const Item* item, uint32_t rounds) {
  if (item->is_done() || (!item->ranged && !item->is_text())) return {item, item};
  return item_bounds_.get(item, rounds, [&]() -> Bounds<Item> {
    work_.descend(8);
    const auto tail = bounds(item->tail, rounds);
    ItemKey lower = *item, upper = *item;
    lower.tail = tail.lower, upper.tail = tail.upper;
    if (item->is_text()) {
      const auto term = terms_.bounds(item->term(), rounds);
      lower.subject = term.lower, upper.subject = term.upper;
      lower.quota = upper.quota = 0;
    } else if (item->kind == kRepeat && item->high > rounds) {
      lower.high = rounds, upper.high = kUnbounded;
      const bool is_widest = rounds == kFewRounds;
      if (item->low > (is_widest ? 0 : rounds)) {
        lower.low = 0, upper.low = is_widest ? 0 : rounds + 1;
        lower.tail = items_.text(terms_.cut(), Quoting::plain_utf8(), 0, items_.done());
      }
    }
    return {items_.intern(lower), items_.intern(upper)};
  });
}

Bounds<State> Counts::bounds(const State* state, uint32_t rounds, int depth) {
  if (!state->ranged || depth > kDeepest) return {state, state};
  return state_bounds_.get(state, uint64_t{rounds} << 8 | depth, [&] {
    work_.descend(8);
    const State* none = state->has_empty_stack ? parser_.start(items_.done()) : parser_.dead();
    Bounds<State> all{none, none};
    for (const Edge& edge : state->edges) {
      const auto item = bounds(edge.item, rounds);
      const auto parent = bounds(edge.parent, rounds, depth + 1);
      all.lower = parser_.unite(all.lower, parser_.push(item.lower, parent.lower));
      all.upper = parser_.unite(all.upper, parser_.push(item.upper, parent.upper));
    }
    return all;
  });
}

}  // namespace gramask
