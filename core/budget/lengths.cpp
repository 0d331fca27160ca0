#include "budget/lengths.h"

#include <optional>
#include <queue>

#include "base/unicode.h"
#include "nodes/actions.h"
#include "parser/members.h"

namespace gramask {
namespace {

// An unused key or item is assumed to be at most this many bytes longer than the shortest one.
constexpr Length kSlackOfASlot = 8;

Length capped(Length length) { return std::min(length, kEndless); }

// The fewest bytes that spell one character of a move.
Length spelled_length(const Move& move, const Quoting& quoting) {
  constexpr Length kHexEscape = 6;
  Length minimum =
      move.last < 0x80 ? kHexEscape : sequence_length(lead_byte(std::max(move.first, 0x80u)));
  for (uint32_t code = move.first; code <= move.last && code < 0x80; ++code) {
    if (!quoting.forbidden[code]) return 1;
    if (std::ranges::count(quoting.unescaped, code)) minimum = 2;
  }
  return minimum;
}

// Lowers each of `count` lengths to what `improved` gives, until none changes.
template <class Improved>
std::vector<Length> least_solution(size_t count, Improved improved) {
  std::vector<Length> lengths(count, kEndless);
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t i = count; i--;) {
      const Length length = improved(i, lengths);
      if (length < lengths[i]) lengths[i] = length, changed = true;
    }
  }
  return lengths;
}

}  // namespace

Lengths::Lengths(Arena& arena, Work& work, Terms& terms, Items& items)
    : arena_(arena),
      work_(work),
      terms_(terms),
      items_(items),
      known_(arena),
      texts_(arena),
      recursive_(arena) {}

Length Lengths::of(const State* state) {
  if (state->nullable) return 0;
  return known_.get(state, values_, [&] {
    work_.descend(4);
    Length minimum = kEndless;
    for (const Edge& edge : state->edges)
      minimum = std::min(minimum, of(edge.item) + of(edge.parent));
    return minimum;
  });
}

Length Lengths::of(const Item* item) {
  if (item->is_done()) return 0;
  return known_.get(item, values_, [&] {
    work_.descend(4);
    if (item->kind != ItemKind::kKeys) return capped(of_head(item) + of(item->tail));
    Length minimum = kEndless;
    for (const Item* literal : items_.each_key(item)) minimum = std::min(minimum, of(literal));
    return minimum;
  });
}

Length Lengths::of_head(const Item* item) {
  switch (item->kind) {
    case ItemKind::kLiteral:
    case ItemKind::kMarker:
    case ItemKind::kSpecial:
      return item->low;
    case ItemKind::kText:
      return of_text(item->term(), item->quoting());
    case ItemKind::kPartial:
      return of_partial(items_.alone(item));
    case ItemKind::kRepeat:
      return item->low * of_node(item->node());
    case ItemKind::kMembers:
      return of_members(*item, [&](const Node* child) { return of_node(child); });
    case ItemKind::kDistinct:
    case ItemKind::kLimited:
      return of(item->state());
    case ItemKind::kScopeEnd:
    case ItemKind::kEnding:
      return 0;
    case ItemKind::kClimb:
      return of_climb(item);
    default:
      break;
  }
  if (item->low == 0) return of_node(item->node());
  Length sum = 0;
  for (const Node* child : std::span(item->node()->children).subspan(item->low))
    sum += of_node(child);
  return sum;
}

// A* over the term's automaton; a character takes a byte at least, so `shortest` never overshoots.
Length Lengths::of_text(const Term* start, const Quoting& quoting) {
  struct Reached {
    Length spent;
    const Term* from;
  };
  const auto known = [&](const Term* term) -> std::optional<Length> {
    if (term->nullable) return quoting.is_quoted();
    const Length* length = texts_.find(term, &quoting);
    return length ? std::optional(*length) : std::nullopt;
  };
  if (const auto length = known(start)) return *length;

  std::unordered_map<const Term*, Reached> reached{{start, {0, nullptr}}};
  std::priority_queue<std::tuple<int64_t, Length, const Term*>> frontier;  // the farthest of equals
  for (frontier.emplace(0, 0, start); !frontier.empty();) {
    const auto [_, spent, term] = frontier.top();
    frontier.pop();
    if (spent > reached[term].spent) continue;
    if (const auto left = known(term)) {
      for (const Term* on = reached[term].from; on; on = reached[on].from)
        texts_.get(on, &quoting, [&, total = spent + *left] { return total - reached[on].spent; });
      return spent + *left;
    }
    for (const Move& move : terms_.moves(term)) {
      work_.spend(20);
      const Length next = spent + spelled_length(move, quoting);
      const auto [entry, is_new] = reached.try_emplace(move.target);
      if (!is_new && entry->second.spent <= next) continue;
      entry->second = {next, term};
      const Length left = known(move.target).value_or(move.target->shortest + quoting.is_quoted());
      frontier.emplace(-int64_t(next + left), next, move.target);
    }
  }
  return kEndless;
}

Length Lengths::of_partial(const Item* partial) {
  Length minimum = kEndless;
  const ByteSet& first = items_.closure(partial).first;
  for (int byte = first.next(0); byte < 256;) {
    ByteRange alike;
    if (const Item* next = items_.read(partial, byte, alike))
      minimum = std::min(minimum, 1 + of(next));
    byte = first.next(alike.last + 1);
  }
  return minimum;
}

// What follows a corner ends in a climb from another, so all corners are solved together.
Length Lengths::of_climb(const Item* climb) {
  const auto& after = static_cast<const LeftCorners*>(climb->subject)->after;
  const auto improved = [&](size_t corner, const std::vector<Length>& lengths) {
    Length minimum = corner == 0 ? 0 : kEndless;
    for (const Item* next : after[corner]) {
      Length sum = 0;
      for (; next->kind != ItemKind::kClimb; next = next->tail) sum += capped(of_head(next));
      minimum = std::min(minimum, sum + lengths[next->low]);
    }
    work_.spend(after[corner].size());
    return minimum;
  };
  return recursive_.get(climb->subject, values_, [&] {
    return arena_.copy<Length>(least_solution(after.size(), improved));
  })[climb->low];
}

// Every required element, then the shortest others until there are enough.
template <class OfChild>
Length Lengths::of_members(const ItemKey& key, OfChild of_child) {
  const Node* node = key.node();
  Length sum = 0, count = 0, shortest_repeat = kEndless, shortest_counted = kEndless;
  std::vector<Length> optional;
  for (uint32_t element = key.low; element < node->element_count(); ++element) {
    if (!is_used(key, element) && node->mode(element) == Mode::kRequired)
      sum += of_child(node->children[element]), ++count;
  }
  const Length wanted = std::max<Length>(node->at_least - key.quota, key.phase == kElement);
  for (uint32_t element = key.low; count < wanted && element < node->element_count(); ++element) {
    const Mode mode = node->mode(element);
    if (mode == Mode::kRequired || (is_used(key, element) && mode != Mode::kRepeated)) continue;
    const Length length = of_child(node->children[element]);
    if (!is_used(key, element)) optional.push_back(length);
    shortest_repeat = std::min(shortest_repeat, length);
    if (mode == Mode::kCounted) shortest_counted = std::min(shortest_counted, length);
  }
  if (count < wanted && key.quota == node->at_least) optional = {shortest_repeat};
  std::ranges::sort(optional);
  for (size_t i = 0; count < wanted && i < optional.size(); ++i, ++count)
    sum += std::min(optional[i], shortest_counted);
  if (count < wanted) sum += (wanted - count) * shortest_counted, count = wanted;
  const Length separators = count - (count && key.phase != kSeparatorOrEnd);
  return capped(sum + separators * of_node(node->children.back()));
}

template <class OfChild>
Length Lengths::of_composite(const Node* node, OfChild of_child) {
  work_.descend(node->children.size());
  if (node->kind == NodeKind::kMembers)
    return of_members({.phase = kFirstElementOrEnd, .subject = node}, of_child);
  const bool is_choice = node->kind == NodeKind::kChoice;
  Length length = is_choice ? kEndless : 0;
  for (const Node* child : node->children)
    length = is_choice ? std::min(length, of_child(child)) : capped(length + of_child(child));
  return node->kind == NodeKind::kRepeat ? capped(length * node->at_least) : length;
}

Length Lengths::of_node(const Node* node) {
  if (node->nullable) return 0;
  return known_.get(node, values_, [&]() -> Length {
    if (node->kind == NodeKind::kLiteral || node->kind == NodeKind::kMarker)
      return node->text.size();
    if (node->regular) return of_text(terms_.of(node), Quoting::plain_utf8());
    if (node->kind == NodeKind::kQuoted)
      return of_text(terms_.of(node->child()), Quoting::of(node));
    if (node->kind == NodeKind::kTokens) return 1;
    if (node->kind == NodeKind::kTokenLimited) return of_node(node->child());
    if (node->kind == NodeKind::kDistinct && values_) return of_part_(node);
    if (node->kind == NodeKind::kAction) {
      const bool has_text = is_slot(node) && node->child()->kind != NodeKind::kEmpty;
      return has_text ? of_node(node->child()) + kSlackOfASlot : 0;
    }
    if (node->kind == NodeKind::kRule) return of_rule(node);
    return of_composite(node, [&](const Node* child) { return of_node(child); });
  });
}

Length Lengths::of_rule(const Node* rule) {
  const Node* group = rule->child();
  const auto improved = [&](size_t member, const std::vector<Length>& lengths) {
    std::unordered_map<const Node*, Length> seen;
    const auto of_open = [&](const auto& self, const Node* node) -> Length {
      if (!node->open || node->nullable) return of_node(node);
      if (node->kind == NodeKind::kRef) return lengths[node->index];
      if (const auto known = seen.find(node); known != seen.end()) return known->second;
      const Length length = of_composite(node, [&](const Node* part) { return self(self, part); });
      return seen[node] = length;
    };
    return of_open(of_open, group->children[member]);
  };
  return recursive_.get(group, values_, [&] {
    return arena_.copy<Length>(least_solution(group->children.size(), improved));
  })[rule->index];
}

}  // namespace gramask
