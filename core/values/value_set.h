// Persistent sets of values, and a cursor that tells early when a text can be none of them.
#pragma once

#include "base/arena.h"
#include "values/lexer.h"

namespace gramask {

// A node of a radix tree. An insertion copies one path and shares the rest.
struct RadixNode {
  struct Branch {
    uint8_t byte;  // the first of the child's label
    const RadixNode* child;
  };
  std::string_view label;
  List<Branch> branches;
  bool is_member;

  const RadixNode* child(uint8_t byte) const {
    const auto found = std::ranges::lower_bound(branches, byte, {}, &Branch::byte);
    return found != branches.end() && found->byte == byte ? found->child : nullptr;
  }
};

// The tree holds the canonical text of each member. It also holds every string and word that occurs
// inside one, which the cursor follows.
struct ValueSet {
  const RadixNode* root = nullptr;
  uint32_t size = 0;
  uint32_t longest = 0;  // of the normal forms, in bytes outside numbers

  bool contains(std::string_view canonical_text) const;
  // Unless `is_member`, the value is only one that the cursor must watch for.
  ValueSet with(std::string_view canonical_text, bool is_member, Arena& arena) const;
};

// Follows a value while it is written. It is new once it has a string or a word that begins like
// none in the set, or is longer than all there. Numbers have too many spellings to tell so early.
struct Cursor {
  const RadixNode* node = nullptr;  // null once the value is new
  uint32_t offset = 0;              // in the node's label
  uint32_t length = 0;
  Lexer lexer;
  uint16_t is_in_number = false;
  uint16_t is_in_first_word = true;  // or string; then only members below `node` can equal it

  // Both append to `normal`.
  static Cursor start(const ValueSet& set, const ValueSyntax& syntax, std::string& normal);
  void read(uint8_t byte, const ValueSet& set, const ValueSyntax& syntax, std::string& normal) {
    const size_t before = normal.size();
    lexer.read(byte, syntax, normal);
    for (size_t i = before; node && i < normal.size(); ++i) follow(normal[i], set);
  }

  bool is_new() const { return !node; }
  bool operator==(const Cursor&) const = default;

 private:
  void follow(uint8_t normal_byte, const ValueSet& set);
};
static_assert(std::has_unique_object_representations_v<Cursor>);

}  // namespace gramask
