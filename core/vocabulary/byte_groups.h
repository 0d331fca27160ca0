// Sorts the 256 bytes into at most 64 groups, so that one word can summarise many tokens.
//
// A group of first bytes is also a range of code points, and the groups ascend with those. Each
// punctuation mark has its own, because grammars single them out.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/unicode.h"

namespace gramask {

using Groups = uint64_t;

inline constexpr auto kGroupOfByte = [] {
  constexpr std::string_view kAlsoStartGroups =
      "\t\n\x0b\r\x0e"
      "01AGag\xc3\xc4\xe0\xe1\xe2\xe3\xe4\xee\xf0";
  std::array<uint8_t, 256> groups{};
  uint8_t group = 0;
  for (int byte = 1; byte < 256; ++byte) {
    const bool is_letter = (byte | 32) >= 'a' && (byte | 32) <= 'z';
    const bool is_mark = byte >= ' ' && byte < 0x80 && !is_letter && (byte < '0' || byte > '9');
    group += is_mark || byte == 0xC2 || kAlsoStartGroups.find(char(byte)) != std::string_view::npos;
    groups[byte] = byte < 0x80 || sequence_length(byte) ? group : is_continuation(byte) ? 62 : 63;
  }
  return groups;
}();

inline constexpr int kMalformedGroup = 63;
inline constexpr Groups kContinuationBytes = Groups{1} << 62;

constexpr Groups group_of(uint8_t byte) { return Groups{1} << kGroupOfByte[byte]; }

// The groups of the first bytes of these code points.
constexpr Groups groups_touching(uint32_t first, uint32_t last) {
  return 2 * group_of(lead_byte(last)) - group_of(lead_byte(first));
}

// The ASCII groups that lie wholly in this range of bytes.
constexpr Groups ascii_groups_within(int first, int last) {
  if (first >= 0x80) return 0;
  Groups groups = groups_touching(first, std::min(last, 0x7F));
  if (first > 0) groups &= ~group_of(first - 1);
  return last < 0x7F ? groups & ~group_of(last + 1) : groups;
}

static_assert(kGroupOfByte[0xF4] < 62);

}  // namespace gramask
