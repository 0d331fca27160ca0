// How a text denotes a value, so that two spellings of one value count as a repeat.
#pragma once

#include "nodes/quoting.h"

namespace gramask {

// Bytes only, so that a node can hold one as its text. `_core.pyi` explains the fields.
struct ValueSyntax {
  // What an ASCII character means outside a string.
  enum Role : uint8_t { kLetter, kBlank, kSkipped, kSeparator, kOpenList, kOpenMap, kClose };
  enum Numbers : uint8_t { kAsText, kAsDoubles, kAsDecimals };

  Quoting quoting;
  std::array<Role, 128> roles{};
  Numbers numbers = kAsText;
  uint8_t starts_quoted = false, verbatim = false;

  Role role(uint8_t byte) const { return byte < 0x80 ? roles[byte] : kLetter; }
  // Throws if one of the characters is not ASCII, or has a role already.
  void assign(std::string_view chars, Role role);

  static const ValueSyntax& of(const Node* distinct) {
    return *reinterpret_cast<const ValueSyntax*>(distinct->text.data());
  }
};

}  // namespace gramask
