// Positions inside a members node. The subsets of an unordered list arise only as they are reached.
//
//   phase   what comes next
//   low     the first ordered item still on offer
//   detail  the unordered items already taken, as interned bits; null for none
//   quota   how many different items were taken, counted up to `at_least`
//   high    how many items were taken, if there is an `at_most`
#pragma once

#include "parser/positions.h"

namespace gramask {

enum MembersPhase : uint8_t { kFirstItemOrEnd, kSeparatorOrEnd, kItem };

using TakenItems = List<uint64_t>;

inline bool is_taken(const PositionKey& key, uint32_t item) {
  return key.detail && (*static_cast<const TakenItems*>(key.detail))[item >> 6] >> (item& 63) & 1;
}

}  // namespace gramask
