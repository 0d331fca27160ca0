#include "parser/members.h"

namespace gramask {
namespace {

// The elements that may still come and have not been used.
struct Remaining {
  uint32_t all = 0, required = 0;
  bool is_endless = false, has_early = false;

  explicit Remaining(const ItemKey& key) {
    const Node* node = key.node();
    for (uint32_t i = key.low; i < node->element_count(); ++i) {
      if (is_used(key, i)) continue;
      ++all;
      required += node->mode(i) == Mode::kRequired;
      has_early |= node->is_early(i);
      is_endless |= node->mode(i) == Mode::kCounted;
    }
  }

  uint32_t needed(const ItemKey& key) const {
    return std::max(required, key.node()->at_least - key.quota);
  }

  bool can_finish(const ItemKey& key) const {
    return (is_endless || needed(key) <= all) &&
           uint64_t{key.high} + needed(key) <= key.node()->at_most;
  }
};

}  // namespace

const Item* Items::members_start(const Node* members, const Item* tail) {
  return intern(
      {.kind = ItemKind::kMembers, .phase = kFirstElementOrEnd, .subject = members, .tail = tail});
}

// Predicts each element after which the list can still be finished, and says whether there is one.
bool Items::predict_next_elements(const ItemKey& key, bool only_ask) {
  const Node* node = key.node();
  const auto used_with = [&](uint32_t element) -> const void* {
    std::vector<uint64_t> words((node->element_count() + 63) / 64);
    if (key.detail) std::ranges::copy(*static_cast<const UsedElements*>(key.detail), words.begin());
    words[element >> 6] |= uint64_t{1} << (element & 63);
    const uint64_t hash = hash_values(std::span(words));
    return used_sets_.intern(
        hash, [&](UsedElements b) { return std::ranges::equal(b, words); },
        [&] { return arena_.copy<uint64_t>(words); });
  };

  work_.spend(node->element_count() / 4);
  bool found = false;
  const Remaining at_start(key);
  Remaining remaining = at_start;
  bool awaits_ordered = false;  // a required ordered element comes before `element`
  for (uint32_t element = key.low; element < node->element_count(); ++element) {
    const Mode mode = node->mode(element);
    const bool ordered = element < node->index, is_new = !is_used(key, element);
    if (!is_new && mode != Mode::kRepeated) continue;
    const bool anywhere = node->stands_anywhere(element);
    if (!anywhere && (awaits_ordered || (!ordered && at_start.has_early))) continue;
    Remaining after = anywhere ? at_start : remaining;
    after.all -= is_new;
    after.required -= mode == Mode::kRequired;
    ItemKey next = key;
    next.phase = kSeparatorOrEnd;
    if (!anywhere) next.low = ordered ? element + 1 : node->index;
    next.quota += is_new && key.quota < node->at_least;
    next.high += node->at_most != kUnbounded;
    if (after.can_finish(next)) {
      if (only_ask) return true;
      found = true;
      const bool remember =
          mode == Mode::kRepeated ? next.quota < node->at_least : mode != Mode::kCounted;
      if (!ordered && is_new && remember) next.detail = used_with(element);
      predict_node(node->children[element], intern(next));
    }
    awaits_ordered |= ordered && mode == Mode::kRequired;
    if (ordered) remaining = after;  // passing over an ordered element gives it up
  }
  return found;
}

Items::Nullable Items::predict_members(const ItemKey& key) {
  if (key.phase != kSeparatorOrEnd) {
    predict_next_elements(key, false);
  } else if (predict_next_elements(key, true)) {
    const Node* separator = key.node()->children.back();
    ItemKey element = key;
    element.phase = kElement;
    predict_node(separator, intern(element));
    if (separator->nullable) predict_next_elements(key, false);
  }
  return key.phase != kElement && Remaining(key).needed(key) == 0;
}

}  // namespace gramask
