// How the characters of a regular node are spelled in bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string_view>

#include "nodes/node.h"

namespace gramask {

// Bytes only, so that a node can hold one as its text. Characters past ASCII may always be UTF-8.
struct Quoting {
  static constexpr uint8_t kNone = 0xFF;

  uint8_t closer = kNone, escape = kNone, hex_marker = kNone;
  uint8_t minimal = false;               // a bare ASCII character has no hex spelling
  uint8_t admits_specials = false;       // their bytes are read as any others
  std::array<uint8_t, 128> forbidden{};  // may not stand as itself
  std::array<uint8_t, 128> unescaped{};  // the character for a byte after `escape`, or kNone

  Quoting() = default;
  Quoting(std::string_view closer, std::string_view escape, std::string_view forbidden,
          const std::map<std::string, std::string>& short_escapes, std::string_view hex_marker,
          bool minimal);

  bool is_quoted() const { return closer != kNone; }
  bool has_hex() const { return hex_marker != kNone; }

  static const Quoting& plain_utf8();
  static const Quoting& special_utf8();
  static const Quoting& of(const Node* quoted) {
    return *reinterpret_cast<const Quoting*>(quoted->text.data());
  }
};

}  // namespace gramask
