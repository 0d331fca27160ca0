// Items inside a members node: a separated list whose elements may come in any order, such as the
// properties of an object. A subset of the elements gets an item only when the output reaches it.
//
//   phase   what comes next
//   low     the first ordered element that may still come
//   detail  the unordered elements already used, as interned bits; null for none
//   quota   how many different elements were used, counted up to `at_least`
//   high    how many elements were used, if there is an `at_most`
//
// The naive closure predicts every element that may come next, which for a whole list is quadratic.
// So the literals with which elements begin, their keys, are sorted once and read by one item. It
// makes the items of an element only when no other key is left.
//
//   subject    the keys that begin with the text so far; `high` is their number
//   low        the length of that text
//   tail       the members item before the key, and not what follows it
#pragma once

#include "parser/items.h"

namespace gramask {

enum MembersPhase : uint8_t { kFirstElementOrEnd, kSeparatorOrEnd, kElement };

using UsedElements = List<uint64_t>;

inline bool is_used(const ItemKey& key, uint32_t element) {
  return key.detail &&
         (*static_cast<const UsedElements*>(key.detail))[element >> 6] >> (element& 63) & 1;
}

struct Key {
  std::string_view text;
  uint32_t element;
};

inline List<Key> keys_of(const Item* item) {
  return {static_cast<const Key*>(item->subject), item->high};
}

// Those of some sorted keys that have this byte at this offset.
inline List<Key> keys_with(List<Key> keys, size_t offset, uint8_t byte) {
  const auto byte_of = [&](const Key& key) { return uint8_t(key.text[offset]); };
  const auto found = std::ranges::equal_range(keys, byte, {}, byte_of);
  return {found.begin(), found.end()};
}

// What is worked out once for a members node.
struct MembersIndex {
  List<Key> keys;         // none is a prefix of another
  List<uint32_t> others;  // the elements without one there, but for those ordered and required
  List<uint32_t> required_from;  // for each element and the end: how many from there are required
  List<uint32_t> next_required;  // the same: the first required ordered element, or `index`
  List<uint64_t> required, early;
  bool is_endless;
};

// Says which elements may come next at a members item, and leave a list that can be finished.
class NextElements {
 public:
  NextElements(const ItemKey& members, const MembersIndex& index);

  bool may_end() const { return needed(required_, members_.quota) == 0; }
  bool has(uint32_t element) const;
  bool has_any(List<Key> keys) const {
    return std::ranges::any_of(keys, [&](const Key& key) { return has(key.element); });
  }
  // The item after an element, but for its set of used elements.
  ItemKey after(uint32_t element) const;

 private:
  uint32_t needed(uint32_t required, uint32_t quota) const {
    return std::max(required, members_.node()->at_least - quota);
  }

  const ItemKey& members_;
  const MembersIndex& index_;
  uint32_t unused_, required_;  // of the elements that may still come
  bool awaits_early_ = false;
};

}  // namespace gramask
