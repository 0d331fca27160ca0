// The tokens' bytes as a tree. Siblings are adjacent, and so are the tokens of any subtree.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "vocabulary/byte_groups.h"

namespace gramask {

using TokenId = uint32_t;
using TrieIndex = uint32_t;

struct TrieNode {
  Groups groups;  // of its own byte and all below
  TrieIndex first_child;
  uint32_t first_token, end_token;  // of its subtree, beginning with those that end here
  uint16_t child_count;
  uint16_t longest;  // the longest token in its subtree, in bytes; saturating
};

class Trie {
 public:
  static constexpr TrieIndex kRoot = 0;
  static constexpr int kIndexBits = 24;  // a SuffixEntry packs a byte and an index into one word

  struct Entry {
    std::string_view bytes;  // not empty
    TokenId token;
  };

  Trie() = default;
  explicit Trie(std::vector<Entry> entries);

  const TrieNode& operator[](TrieIndex index) const { return nodes_[index]; }
  uint8_t byte(TrieIndex index) const { return bytes_[index]; }
  size_t size() const { return nodes_.size(); }
  size_t memory() const {
    return size() * (sizeof(TrieNode) + 1) + tokens_.size() * sizeof(TokenId);
  }

  // kRoot if there is none.
  TrieIndex child(const TrieNode& node, uint8_t byte) const {
    const void* found = std::memchr(bytes_.data() + node.first_child, byte, node.child_count);
    return found ? static_cast<const uint8_t*>(found) - bytes_.data() : kRoot;
  }

  // The node that these bytes lead to; kRoot if there is none.
  TrieIndex find(std::string_view bytes) const {
    TrieIndex index = kRoot;
    for (uint8_t byte : bytes)
      if ((index = child(nodes_[index], byte)) == kRoot) break;
    return index;
  }

  std::span<const TokenId> tokens_below(const TrieNode& node) const {
    return {tokens_.data() + node.first_token, node.end_token - node.first_token};
  }

  std::span<const TokenId> tokens_at(const TrieNode& node) const {
    const uint32_t end = node.child_count ? nodes_[node.first_child].first_token : node.end_token;
    return {tokens_.data() + node.first_token, end - node.first_token};
  }

 private:
  std::vector<TrieNode> nodes_;
  std::vector<uint8_t> bytes_;
  std::vector<TokenId> tokens_;
};

}  // namespace gramask
