// Items inside a members node: a separated list whose elements may come in any order, such as the
// properties of an object. A subset of the elements gets an item only when the output reaches it.
//
//   phase   what comes next
//   low     the first ordered element that may still come
//   detail  the unordered elements already used, as interned bits; null for none
//   quota   how many different elements were used, counted up to `at_least`
//   high    how many elements were used, if there is an `at_most`
#pragma once

#include "parser/items.h"

namespace gramask {

enum MembersPhase : uint8_t { kFirstElementOrEnd, kSeparatorOrEnd, kElement };

using UsedElements = List<uint64_t>;

inline bool is_used(const ItemKey& key, uint32_t element) {
  return key.detail &&
         (*static_cast<const UsedElements*>(key.detail))[element >> 6] >> (element& 63) & 1;
}

}  // namespace gramask
