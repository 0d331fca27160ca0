// Keeps the alternatives of a union that no other one covers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "base/scratch.h"

namespace gramask {

// How often a repeat may still come.
struct Count {
  uint32_t low, high;

  bool covers(Count other) const { return low <= other.low && high >= other.high; }

  // The union of two ranges, if it has no gap.
  std::optional<Count> joined(Count other) const {
    if (std::max(low, other.low) > uint64_t{std::min(high, other.high)} + 1) return std::nullopt;
    return Count{std::min(low, other.low), std::max(high, other.high)};
  }
};

// Reduces the alternatives from `values[begin]` on, which are sorted by `group`. Within a group,
// `covers(a, b)` may hold only if `a` matches all that `b` does, and `joined(a, b)` may give one
// alternative that matches what the two do. Each is compared with a bounded number of others, so
// that a long union of unrelated parts takes linear time.
template <class T, class Group, class Covers, class Joined>
void keep_antichain(Scratch<T>& values, size_t begin, Group group, Covers covers, Joined joined) {
  constexpr size_t kMostCompared = 64;
  size_t kept = begin;
  for (size_t next = begin; next < values.size(); ++next) {
    T value = values[next];
    bool is_covered = false;
    for (size_t i = kept; !is_covered && i-- > begin && kept - i <= kMostCompared;) {
      const T other = values[i];
      if (group(other) != group(value)) break;
      if (covers(other, value)) {
        is_covered = true;
      } else if (covers(value, other)) {
        values[i] = values[--kept];
      } else if (const auto both = joined(other, value)) {
        value = *both;
        values[i] = values[--kept];
        i = kept;
      }
    }
    if (!is_covered) values[kept++] = value;
  }
  values.truncate(kept);
}

}  // namespace gramask
