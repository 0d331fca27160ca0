#include "parser/members.h"

namespace gramask {
namespace {

// The items on offer that have not been taken.
struct Remaining {
  uint32_t all = 0, required = 0;
  bool is_endless = false, has_early = false;

  explicit Remaining(const PositionKey& key) {
    const Node* node = key.node();
    for (uint32_t i = key.low; i < node->item_count(); ++i) {
      if (is_taken(key, i)) continue;
      ++all;
      required += node->mode(i) == Mode::kRequired;
      has_early |= node->is_early(i);
      is_endless |= node->mode(i) == Mode::kCounted;
    }
  }

  uint32_t needed(const PositionKey& key) const {
    return std::max(required, key.node()->at_least - key.quota);
  }

  bool can_finish(const PositionKey& key) const {
    return (is_endless || needed(key) <= all) &&
           uint64_t{key.high} + needed(key) <= key.node()->at_most;
  }
};

}  // namespace

const Position* Positions::first_member(const Node* members, const Position* tail) {
  return intern(
      {.piece = Piece::kMembers, .phase = kFirstItemOrEnd, .subject = members, .tail = tail});
}

// Opens each item after which the list can still be finished, and says whether there is one.
bool Positions::open_next_items(const PositionKey& key, bool only_ask) {
  const Node* node = key.node();
  const auto taking = [&](uint32_t item) -> const void* {
    std::vector<uint64_t> words((node->item_count() + 63) / 64);
    if (key.detail) std::ranges::copy(*static_cast<const TakenItems*>(key.detail), words.begin());
    words[item >> 6] |= uint64_t{1} << (item & 63);
    const uint64_t hash = hash_items(std::span(words));
    const TakenItems* known =
        member_sets_.find(hash, [&](TakenItems b) { return std::ranges::equal(b, words); });
    return known ? known : member_sets_.insert(hash, arena_.copy<uint64_t>(words));
  };

  work_.spend(node->item_count() / 4);
  bool found = false;
  const Remaining at_start(key);
  Remaining remaining = at_start;
  bool awaits_ordered = false;  // a required ordered item comes before `item`
  for (uint32_t item = key.low; item < node->item_count(); ++item) {
    const Mode mode = node->mode(item);
    const bool ordered = item < node->index, is_new = !is_taken(key, item);
    if (!is_new && mode != Mode::kRepeated) continue;
    const bool anywhere = node->stands_anywhere(item);
    if (!anywhere && (awaits_ordered || (!ordered && at_start.has_early))) continue;
    Remaining after = anywhere ? at_start : remaining;
    after.all -= is_new;
    after.required -= mode == Mode::kRequired;
    PositionKey next = key;
    next.phase = kSeparatorOrEnd;
    if (!anywhere) next.low = ordered ? item + 1 : node->index;
    next.quota += is_new && key.quota < node->at_least;
    next.high += node->at_most != kUnbounded;
    if (after.can_finish(next)) {
      if (only_ask) return true;
      found = true;
      const bool remember =
          mode == Mode::kRepeated ? next.quota < node->at_least : mode != Mode::kCounted;
      if (!ordered && is_new && remember) next.detail = taking(item);
      open_node(node->children[item], intern(next));
    }
    awaits_ordered |= ordered && mode == Mode::kRequired;
    if (ordered) remaining = after;  // passing over an ordered item gives it up
  }
  return found;
}

Positions::Passes Positions::open_members(const PositionKey& key) {
  if (key.phase != kSeparatorOrEnd) {
    open_next_items(key, false);
  } else if (open_next_items(key, true)) {
    const Node* separator = key.node()->children.back();
    PositionKey item = key;
    item.phase = kItem;
    open_node(separator, intern(item));
    if (separator->nullable) open_next_items(key, false);
  }
  return key.phase != kItem && Remaining(key).needed(key) == 0;
}

}  // namespace gramask
