#include "parser/parser.h"

#include <unordered_set>

#include "parser/builder.h"
#include "vocabulary/byte_groups.h"

namespace gramask {
namespace {

constexpr int kMaxListedTransitions = 8;

}  // namespace

Parser::Parser(Arena& arena, Work& work, Terms& terms, Items& items, const Vocabulary& vocabulary,
               const Options& options)
    : arena_(arena),
      work_(work),
      terms_(terms),
      items_(items),
      vocabulary_(vocabulary),
      options_(options),
      distinct_(arena, work, items, *this),
      table_(arena),
      unions_(arena),
      rare_transitions_(arena),
      counts_(arena, work, terms, items, *this),
      dead_(intern({}, false)),
      bottom_(intern({}, true)) {}

const State* Parser::intern(List<Edge> edges, bool has_empty_stack) {
  const uint64_t hash = hash_values(edges) + has_empty_stack;
  const InlineBucket* bucket = &InlineBucket::none();
  uint32_t newest = 0;
  for (const auto [item, parent] : edges) {
    if (item->serial > newest) newest = item->serial, bucket = &item->states;
    if (parent->serial > newest) newest = parent->serial, bucket = &parent->states;
  }
  const auto equal = [&](const State& state) {
    return state.has_empty_stack == has_empty_stack && std::ranges::equal(state.edges, edges);
  };
  return table_.intern(*bucket, hash, equal, [&] { return new_state(edges, has_empty_stack); });
}

State Parser::new_state(List<Edge> edges, bool has_empty_stack) {
  work_.spend(8 + edges.size());
  State state{.has_empty_stack = has_empty_stack, .nullable = has_empty_stack};
  for (const Edge& edge : edges) {
    const Closure& closure = items_.closure(edge.item);
    state.ranged |= edge.item->ranged || edge.parent->ranged;
    state.counts_rounds |=
        edge.item->counts_rounds || closure.counts_rounds || edge.parent->counts_rounds;
    state.first |= closure.first;
    state.whole_tokens |= closure.whole_tokens;
    state.bars_specials |= closure.bars_specials;
    state.expects_action |= closure.expects_action;
    state.expects_distinct |= closure.expects_distinct;
    state.initials |= edge.parent->initials | (edge.item->has_values ? initials_in(edge.item) : 0);
    state.has_values |= edge.item->has_values || edge.parent->has_values;
    if (!closure.nullable) continue;
    state.expects_distinct |= edge.parent->expects_distinct;
    state.expects_action |= edge.parent->expects_action;
    state.first |= edge.parent->first;
    state.whole_tokens |= edge.parent->whole_tokens;
    state.bars_specials |= edge.parent->bars_specials;
    state.nullable |= edge.parent->nullable;
  }
  state.edges = arena_.copy(edges);
  state.serial = arena_.next_serial();
  return state;
}

const State* Parser::push(const Item* item, const State* parent) {
  if (item->is_done()) return parent;
  Builder pushed(*this);
  pushed.add(item, parent);
  return pushed.finish();
}

const State* Parser::unite(const State* a, const State* b) {
  if (a == b || b == dead_) return a;
  if (a == dead_) return b;
  if (a->serial > b->serial) std::swap(a, b);
  return unions_.get(b->unions, a, b, [&] {
    work_.descend(8);
    Builder both(*this);
    both.add(a);
    both.add(b);
    return both.finish();
  });
}

const Item* Parser::scan(const Item* item, Symbol symbol, ByteRange& alike) {
  if (symbol.kind == Symbol::kAction) {
    const bool matches = item->kind == ItemKind::kAction &&
                         reinterpret_cast<uintptr_t>(item->node()) == symbol.value;
    return matches ? item->tail : nullptr;
  }
  if (symbol.kind == Symbol::kToken) {
    const bool matches =
        item->kind == ItemKind::kTokens && vocabulary_.is_in(item->node(), symbol.value);
    return matches ? item->tail : nullptr;
  }
  if (symbol.kind == Symbol::kSpecialByte && !item->admits_specials()) return nullptr;
  if (symbol.kind == Symbol::kStopByte && item->kind != ItemKind::kMarker) return nullptr;
  return items_.read(item, symbol.value, alike);
}

DistinctValues::Outcome Parser::scan(const OpenPart& part, Symbol symbol, ByteRange& alike) {
  if (symbol.kind > Symbol::kStopByte) return {};
  const State* state = after_symbol(part.state, symbol, alike);
  if (state == dead_) return {};
  const char byte = symbol.value;
  alike.narrow(symbol.value, symbol.value);
  return distinct_.read(part, {&byte, 1}, state);
}

const State* Parser::advance(const State* state, Symbol symbol, ByteRange& alike) {
  work_.descend(8);
  const auto may_read = [&](const Closure& closure) {
    if (symbol.kind != Symbol::kByte) return symbol.may_follow(closure);
    if (closure.first.has(symbol.value)) return true;
    closure.first.narrow_to_gap(symbol.value, alike);
    return false;
  };
  // Callers outrank their callees, so a heap opens each rule once, with all its callers united.
  const auto comes_later = [](const Prediction& a, const Prediction& b) {
    return a.order < b.order;
  };
  Builder next(*this);
  Scratch predicted(prediction_stack_);
  const auto open = [&](const Closure& closure, const State* parent) {
    work_.spend(1 + closure.scans.size() + closure.calls.size());
    const auto read_part = [&](const OpenPart& part) {
      const auto [goes_on, ends] = scan(part, symbol, alike);
      if (goes_on) next.add(goes_on, parent);
      if (ends) next.add(ends, parent);
    };
    const auto read_limited = [&](const State* part, uint32_t quota, const Item* tail) {
      part = after_symbol(part, symbol, alike);
      if (!part->edges.empty()) next.add(limited(part, quota, tail), parent);
      if (part->nullable) next.add(tail, parent);
    };
    for (const Item* item : closure.scans) {
      if (item->kind == ItemKind::kDistinct) {
        read_part(OpenPart::of(item));
      } else if (item->kind == ItemKind::kLimited) {
        read_limited(item->state(), item->quota, item->tail);
      } else if (const Item* after = scan(item, symbol, alike)) {
        next.add(after, parent);
      }
    }
    for (const Call& call : closure.calls) {
      if (!may_read(*call.start->closure)) continue;
      if (call.distinct) {
        read_part(distinct_.begin(call));
        continue;
      }
      if (call.quota) {
        read_limited(start(call.start), call.quota, call.then);
        continue;
      }
      predicted.push(
          {uint64_t{call.start->closure->rank} << 32 | call.start->serial, call, parent});
      std::ranges::push_heap(predicted.values(), comes_later);
    }
  };
  const auto pop_callers_of = [&](const Item* start) {
    Builder callers(*this);
    while (!predicted.empty() && predicted[0].call.start == start) {
      std::ranges::pop_heap(predicted.values(), comes_later);
      const Prediction next_caller = predicted.pop();
      callers.add(next_caller.call.then, next_caller.parent);
    }
    return callers.finish();
  };

  for (const Edge& edge : state->edges) {
    const Closure& closure = *edge.item->closure;
    if (may_read(closure)) open(closure, edge.parent);
    if (closure.nullable) next.add(after_symbol(edge.parent, symbol, alike));
  }
  while (!predicted.empty()) {
    const Item* start = predicted[0].call.start;
    open(*start->closure, pop_callers_of(start));
  }
  return next.finish();
}

const State* Parser::after_symbol(const State* state, Symbol symbol, ByteRange& alike) {
  if (symbol.kind != Symbol::kByte) {
    if (!symbol.may_follow(*state)) return dead_;
    return rare_transitions_.get(state, symbol.value << 3 | symbol.kind,
                                 [&] { return advance(state, symbol, alike); });
  }
  const int byte = symbol.value;
  if (!state->first.has(byte)) return state->first.narrow_to_gap(byte, alike), dead_;
  const Published<const State*>* row = state->row;
  if (const State* known = row ? static_cast<const State*>(row[byte]) : nullptr) {
    int first = byte, last = byte;
    while (first > alike.first && row[first - 1] == known) --first;
    while (last < alike.last && row[last + 1] == known) ++last;
    return alike.narrow(first, last), known;
  }
  for (const Transition* t = state->transitions; t; t = t->next)
    if (t->first <= byte && byte <= t->last) return alike.narrow(t->first, t->last), t->target;
  ByteRange own;
  const State* target = learn_byte(state, byte, own);
  return alike.narrow(own.first, own.last), target;
}

const State* Parser::learn_byte(const State* state, uint8_t byte, ByteRange& alike) {
  const State* target = advance(state, {Symbol::kByte, byte}, alike);
  // A race here can only lose what was learnt.
  if (target == state) state->loops = state->loops | ascii_groups_within(alike.first, alike.last);
  const Published<const State*>* row = state->row;
  const auto fill = [&](int first, int last, const State* to) {
    for (int at = first; at <= last; ++at) row[at] = to;
  };
  if (!row && (state->transition_count = state->transition_count + 1) > kMaxListedTransitions) {
    row = new (arena_.allocate<Published<const State*>>(256)) Published<const State*>[256];
    for (const Transition* t = state->transitions; t; t = t->next)
      fill(t->first, t->last, t->target);
    state->row = row;
    state->transitions = nullptr;
  }
  if (row) {
    fill(alike.first, alike.last, target);
  } else {
    state->transitions = arena_.make(
        Transition{target, state->transitions, uint8_t(alike.first), uint8_t(alike.last)});
  }
  return target;
}

const State* Parser::after_special_byte(const State* state, uint8_t byte) {
  if (!state->bars_specials) return after_byte(state, byte);
  ByteRange unused;
  return state->first.has(byte) ? after_symbol(state, {Symbol::kSpecialByte, byte}, unused) : dead_;
}

const State* Parser::after_stop_byte(const State* state, uint8_t byte) {
  ByteRange unused;
  return state->first.has(byte) ? after_symbol(state, {Symbol::kStopByte, byte}, unused) : dead_;
}

// Takes one byte or more off the front of `bytes`, and passes no place where an action can come.
inline const State* Parser::after_some(const State* state, std::string_view& bytes) {
  if (const State* skipped = shortcut(state, bytes)) return skipped;
  state = after_byte(state, bytes[0]);
  bytes.remove_prefix(1);
  return state;
}

const State* Parser::after_bytes(const State* state, std::string_view bytes) {
  while (!bytes.empty() && state != dead_) state = after_some(state, bytes);
  return state;
}

const State* Parser::up_to_action(const State* state, std::string_view& bytes) {
  while (!bytes.empty() && state != dead_ && !state->expects_action)
    state = after_some(state, bytes);
  return state;
}

const State* Parser::after_token(const State* state, TokenId token) {
  if (vocabulary_.is_eos(token)) return after_stop_token(state, token);
  const std::string_view bytes = vocabulary_.bytes(token);
  const State* spelled = bytes.empty() ? dead_ : state;
  if (vocabulary_.is_special(token)) {
    for (uint8_t byte : bytes) spelled = after_special_byte(spelled, byte);
  } else {
    spelled = after_bytes(spelled, bytes);
  }
  return end_of_token(unite(spelled, after_whole_token(state, token)));
}

const State* Parser::after_stop_token(const State* state, TokenId token) {
  const std::string_view bytes = vocabulary_.bytes(token);
  const State* spelled = bytes.empty() ? dead_ : state;
  for (size_t i = 0; i < bytes.size() && spelled != dead_; ++i)
    spelled = after_stop_byte(spelled, bytes[i]);
  return end_of_token(unite(spelled, after_whole_token(state, token)));
}

std::vector<const Node*> Parser::upcoming(const State* state, ItemKind kind) {
  const Symbol symbol{kind == ItemKind::kAction ? Symbol::kAction : Symbol::kToken};
  std::vector<const Node*> found;
  std::unordered_set<const void*> seen;
  std::vector<const State*> states{state};
  std::vector<const Closure*> closures;
  while (!states.empty()) {
    const State* next = states.back();
    states.pop_back();
    if (!symbol.may_follow(*next) || !seen.insert(next).second) continue;
    for (const Edge& edge : next->edges) {
      closures.push_back(edge.item->closure);
      if (edge.item->kind == ItemKind::kLimited) states.push_back(edge.item->state());
      if (closures.back()->nullable) states.push_back(edge.parent);
    }
  }
  while (!closures.empty()) {
    const Closure* next = closures.back();
    closures.pop_back();
    if (!symbol.may_follow(*next) || !seen.insert(next).second) continue;
    work_.spend(8);
    for (const Item* item : next->scans)
      if (item->kind == kind && seen.insert(item->node()).second) found.push_back(item->node());
    for (const Call& call : next->calls) closures.push_back(call.start->closure);
  }
  return found;
}

}  // namespace gramask
